//! What replicas tell each other through Redis: commits, and the use of limits.
//!
//! It all happens in one task that no request waits for, so Redis can come and go.

use std::{
    convert::Infallible,
    sync::LazyLock,
    time::{Duration, Instant},
};

use actix_web::web::Data;
use anyhow::{Context, Result, bail};
use futures_util::StreamExt;
use redis::{
    AsyncConnectionConfig, Client, Script,
    aio::{MultiplexedConnection, PubSubSink, PubSubStream},
};
use secrecy::{ExposeSecret, SecretString};
use skillyard_telemetry::metrics::METRICS;
use tokio::{
    sync::broadcast::error::RecvError,
    time::{sleep, timeout},
};

use crate::{
    Platform,
    limits::{Buckets, Spent},
};

const REPORT_PAUSE: Duration = Duration::from_millis(100);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// After this much silence Redis counts as lost.
const PATIENCE: Duration = Duration::from_secs(2);
/// Redis does nothing else while a script runs.
const KEYS_PER_CALL: usize = 500;

/// Adds each amount to the moment at which its bucket is full, and answers how far off those
/// moments are. All times are microseconds on Redis's clock, so replicas' clocks need not agree.
static SPEND: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local time = redis.call('TIME')
        local now, most, answers = time[1] * 1e6 + time[2], tonumber(ARGV[1]), {}
        for i, key in ipairs(KEYS) do
            local left = math.max((tonumber(redis.call('GET', key)) or 0) - now, 0)
            left = math.min(math.max(left + ARGV[i + 1], 0), most)
            redis.call('SET', key, string.format('%.0f', now + left), 'PX', math.ceil(left / 1e3) + 1)
            answers[i] = left
        end
        return answers",
    )
});

pub(crate) struct Redis {
    client: Client,
    /// Starts every key, and is the channel of commits.
    prefix: String,
    /// Lets this process pass over its own announcements.
    own_id: String,
}

impl Redis {
    /// Connects to nothing yet. Installations that share a Redis are told apart by the names of
    /// their databases.
    pub fn new(url: &SecretString, database: &str) -> Result<Self> {
        // The parser's error is dropped, as it may quote the password.
        let client = Client::open(url.expose_secret()).ok();
        Ok(Self {
            client: client.context("SKILLYARD_REDIS_URL must be a redis:// or rediss:// URL")?,
            prefix: format!("skillyard:{database}"),
            own_id: format!("{:x}", fastrand::u64(..)),
        })
    }

    async fn connect(&self) -> Result<(MultiplexedConnection, PubSubSink, PubSubStream)> {
        let config = AsyncConnectionConfig::new().set_response_timeout(Some(PATIENCE));
        let client = &self.client;
        let commands = client
            .get_multiplexed_async_connection_with_config(&config)
            .await?;
        let (mut sink, stream) = client.get_async_pubsub().await?.split();
        sink.subscribe(&self.prefix).await?;
        Ok((commands, sink, stream))
    }

    /// Runs until Redis is lost.
    async fn share(&self, platform: &Platform) -> Result<Infallible> {
        let (commands, sink, stream) = timeout(PATIENCE, self.connect()).await??;
        // Subscribed before anyone is told to rely on it.
        let announcing = self.announce(platform, commands.clone());
        note_connected(platform, true);
        tracing::info!("connected to Redis");
        tokio::select! {
            lost = announcing => lost,
            lost = self.listen(platform, stream) => lost,
            lost = self.reconcile(platform, commands) => lost,
            lost = watch_over(sink) => lost,
        }
    }

    fn announce(
        &self,
        platform: &Platform,
        mut commands: MultiplexedConnection,
    ) -> impl Future<Output = Result<Infallible>> {
        let mut commits = platform.db.commits();
        async move {
            loop {
                let tenant = match commits.recv().await {
                    // The others find those by polling.
                    Err(RecvError::Lagged(_)) => continue,
                    tenant => tenant?,
                };
                let mut publish = redis::cmd("PUBLISH");
                publish
                    .arg(&self.prefix)
                    .arg(format!("{} {tenant}", self.own_id));
                publish.exec_async(&mut commands).await?;
            }
        }
    }

    async fn listen(&self, platform: &Platform, mut stream: PubSubStream) -> Result<Infallible> {
        while let Some(message) = stream.next().await {
            let text = String::from_utf8_lossy(message.get_payload_bytes());
            if let Some((sender, tenant)) = text.split_once(' ')
                && sender != self.own_id
                && let Ok(tenant) = tenant.parse()
            {
                platform.wakeups.wake(&tenant);
            }
        }
        bail!("the connection was closed")
    }

    async fn reconcile(
        &self,
        platform: &Platform,
        mut commands: MultiplexedConnection,
    ) -> Result<Infallible> {
        loop {
            for buckets in platform.limits.all() {
                for report in buckets.report(Instant::now()).chunks(KEYS_PER_CALL) {
                    self.spend(buckets, report, &mut commands).await?;
                }
            }
            sleep(REPORT_PAUSE).await;
        }
    }

    async fn spend(
        &self,
        buckets: &Buckets,
        report: &[Spent],
        commands: &mut MultiplexedConnection,
    ) -> Result<()> {
        let mut call = SPEND.arg(buckets.longest_refill().as_micros() as u64);
        for Spent { key, micros } in report {
            call.key(format!("{}:{}:{key}", self.prefix, buckets.name))
                .arg(micros);
        }
        let answers: Vec<u64> = call.invoke_async(commands).await?;
        let now = Instant::now();
        for (spent, micros) in report.iter().zip(answers) {
            buckets.learn(&spent.key, Duration::from_micros(micros), now);
        }
        Ok(())
    }
}

/// A subscriber only listens, so it would never notice a peer that vanished.
async fn watch_over(mut sink: PubSubSink) -> Result<Infallible> {
    loop {
        sleep(PATIENCE).await;
        timeout(PATIENCE, sink.ping::<redis::Value>()).await??;
    }
}

/// Tells whether it was connected before.
fn note_connected(platform: &Platform, connected: bool) -> bool {
    let is_only_writer = platform.embedded.is_some();
    platform
        .wakeups
        .set_hears_every_writer(connected || is_only_writer);
    METRICS.redis_connected.set([], connected.into()) != 0
}

/// Shares with the other replicas whenever Redis is there, and prunes the limits when it is not.
pub(crate) async fn keep_in_step(platform: Data<Platform>, redis: Option<Redis>) {
    let mut warned = false;
    loop {
        if let Some(redis) = &redis {
            let Err(cause) = redis.share(&platform).await;
            if note_connected(&platform, false) || !warned {
                tracing::warn!(%cause, "Redis is unavailable; limits count on this replica alone");
            }
            warned = true;
        }
        for buckets in platform.limits.all() {
            buckets.report(Instant::now());
        }
        sleep(RETRY_PAUSE).await;
    }
}
