//! `skillyard watch`

use std::{
    io::{self, Write},
    ops::ControlFlow,
    time::Duration,
};

use anyhow::{Context as _, Result};
use skillyard_api::Notice;

use skillyard_domain::Scope;

use crate::{
    Exit,
    context::Context,
    error::may_pass,
    render,
    text::{escape, escape_json, short_id, when},
};

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(15);

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Only this scope
    #[arg(long)]
    scope: Option<Scope>,
}

struct Watch<'a> {
    ctx: &'a Context,
    scope: Option<Scope>,
    /// None until the first connection is made.
    last_id: Option<String>,
    backoff: Backoff,
}

/// The waits between tries, each longer than the last.
#[derive(Default)]
pub(crate) struct Backoff(Option<Duration>);

impl Backoff {
    /// Whether nothing has been waited for yet.
    pub fn is_fresh(&self) -> bool {
        self.0.is_none()
    }

    /// Spread out, since every watcher of a replica loses it at the same moment.
    pub fn next_wait(&mut self) -> Duration {
        let longest = self
            .0
            .map_or(FIRST_RETRY, |last| (2 * last).min(LONGEST_RETRY));
        self.0.insert(longest).mul_f32(0.5 + fastrand::f32() / 2.0)
    }
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let mut watch = Watch {
        ctx,
        scope: args.scope,
        last_id: None,
        backoff: Backoff::default(),
    };
    loop {
        match watch.follow().await {
            Ok(ControlFlow::Break(())) => return Ok(Exit::Success),
            Ok(ControlFlow::Continue(())) => {}
            Err(error) if watch.last_id.is_some() && may_pass(&error) => {
                if watch.backoff.is_fresh() {
                    ctx.printer.warn(format_args!("{error}; trying again"));
                }
            }
            Err(error) => return Err(error),
        }
        tokio::time::sleep(watch.backoff.next_wait()).await;
    }
}

impl Watch<'_> {
    /// Prints one connection's changes. Breaks once nobody reads them.
    async fn follow(&mut self) -> Result<ControlFlow<()>> {
        let (client, printer) = (self.ctx.client()?, &self.ctx.printer);
        let mut feed = client
            .feed(self.scope.as_ref(), self.last_id.as_deref())
            .await?;
        while let Some(event) = feed.next().await? {
            if self.last_id.replace(event.id).is_none() {
                printer.note(format_args!("watching {}", client.address()));
            }
            self.backoff = Backoff::default();
            let line = match &event.notice {
                Some(notice) if printer.is_json() => {
                    escape_json(&serde_json::to_string(notice)?).into_owned()
                }
                Some(notice) => escape(&describe(notice)).into_owned(),
                None if event.is_reset && printer.is_json() => r#"{"type":"reset"}"#.to_owned(),
                None if event.is_reset => {
                    "The registry's history was replaced; changes may have been missed".to_owned()
                }
                None => continue,
            };
            if emit(&format!("{line}\n"))?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

fn describe(notice: &Notice) -> String {
    let Notice {
        kind,
        scope,
        name,
        detail,
        ..
    } = notice;
    let owner = notice.owner.as_ref().map(|owner| format!(":{owner}"));
    let mut words = vec![
        when(notice.at),
        kind.to_string(),
        format!("{scope}{}/{name}", owner.unwrap_or_default()),
    ];
    words.extend(detail.cause.map(|cause| cause.to_string()));
    words.extend(detail.tag.as_ref().map(ToString::to_string));
    words.extend(detail.version_id.map(short_id));
    words.extend(detail.proposal_id.clone());
    words.extend(detail.reason.clone());
    words.push(format!(
        "by {}",
        render::author(&notice.actor, notice.actor_kind)
    ));
    words.join("  ")
}

/// Writes escaped text of an output that has no set end, and breaks once its reader has left.
pub(super) fn emit(text: &str) -> Result<ControlFlow<()>> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(ControlFlow::Break(())),
        written => written
            .map(ControlFlow::Continue)
            .context("cannot write to standard output"),
    }
}
