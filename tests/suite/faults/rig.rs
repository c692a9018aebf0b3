//! A deployment, and what can be done to it.

use std::{thread::sleep, time::Duration};

use reqwest::Method;
use serde_json::json;

use super::{
    impatient,
    machine::{Disk, Postgres},
    relay::{Relay, Trap},
};
use crate::support::{
    BASE, Redis, Replica, Replicas, Response, Service, Stores, document, eventually, provided,
};

#[derive(Debug, Clone, Copy)]
pub enum Fault {
    KillServices,
    RestartPostgres,
    CrashPostgres,
    FillDisk,
    RemoveRedis,
    Cut(Link),
    Stall(Link),
    Silence(Link),
    AtCommit(Trap),
}

#[derive(Debug, Clone, Copy)]
pub enum Link {
    Database,
    Bucket,
}

impl Fault {
    pub const ALL: [Self; 13] = [
        Self::KillServices,
        Self::RestartPostgres,
        Self::CrashPostgres,
        Self::FillDisk,
        Self::RemoveRedis,
        Self::Cut(Link::Database),
        Self::Cut(Link::Bucket),
        Self::Stall(Link::Database),
        Self::Stall(Link::Bucket),
        Self::Silence(Link::Database),
        Self::Silence(Link::Bucket),
        Self::AtCommit(Trap::LoseAnswer),
        Self::AtCommit(Trap::Swallow),
    ];
}

pub struct Rig {
    pub replicas: Replicas,
    database: Relay,
    bucket: Relay,
    redis: Redis,
    postgres: Postgres,
}

impl Rig {
    pub fn start() -> Self {
        let (postgres, mut redis) = (Postgres::create(Disk::mount(512)), Redis::stopped());
        redis.start();
        let database = Relay::to(&postgres.url());
        let bucket = Relay::to(&provided("AWS_ENDPOINT"));
        let stores = Stores {
            postgres_url: database.url.clone(),
            redis_url: redis.url(),
            s3_endpoint: bucket.url.clone(),
        };
        // So that every read of bytes shows whether the store has them.
        let home = impatient(stores.home()).with_env("SKILLYARD_BLOB_CACHE_BYTES", "1");
        Self {
            replicas: Replicas::start(&home),
            database,
            bucket,
            redis,
            postgres,
        }
    }

    /// Returns once the fault is over and every replica writes again, with no help.
    pub fn suffer(&mut self, fault: Fault, random: &mut fastrand::Rng) {
        let span = Duration::from_millis(random.u64(200..1000));
        match fault {
            Fault::KillServices => {
                let victims = Service::ALL.map(|service| (service, random.usize(..2)));
                victims.iter().for_each(|&it| self.replicas.kill(it));
                sleep(span / 2);
                victims.iter().for_each(|&it| self.replicas.revive(it));
            }
            Fault::RestartPostgres => self.stop_postgres("INT", span),
            Fault::CrashPostgres => self.stop_postgres("QUIT", span),
            Fault::FillDisk => {
                let before = self.postgres.complaints();
                eventually("Postgres meets the full disk", || {
                    self.postgres.disk.fill();
                    self.postgres.complaints() > before
                });
                sleep(span);
                self.postgres.disk.free();
            }
            Fault::RemoveRedis => {
                self.redis.stop();
                sleep(span);
                self.redis.start();
            }
            Fault::Cut(link) => self.interrupt(link, Relay::cut, span),
            Fault::Stall(link) => {
                // Past the time-outs, a write may land after its caller was told 503.
                let longer = Duration::from_secs(4) * u32::from(random.bool());
                self.interrupt(link, Relay::stall, span + longer);
            }
            Fault::Silence(link) => self.interrupt(link, Relay::silence, span),
            // Several, since a background task's commit may spring one.
            Fault::AtCommit(trap @ Trap::LoseAnswer) => (0..4).for_each(|_| self.spring(trap)),
            Fault::AtCommit(trap) => self.spring(trap),
        }
        // Several faults leave it down.
        self.postgres.start();
        std::thread::scope(|scope| {
            for replica in Replicas::all() {
                let (replicas, what) = (&self.replicas, format!("{replica:?} gets over {fault:?}"));
                scope.spawn(move || eventually(&what, || takes_a_write(replicas, replica)));
            }
        });
        self.database.reap();
        self.bucket.reap();
    }

    fn stop_postgres(&mut self, signal: &str, span: Duration) {
        self.postgres.stop(signal);
        sleep(span / 2);
    }

    fn interrupt(&self, link: Link, how: fn(&Relay), span: Duration) {
        let relay = match link {
            Link::Database => &self.database,
            Link::Bucket => &self.bucket,
        };
        how(relay);
        sleep(span);
        relay.mend();
    }

    fn spring(&self, trap: Trap) {
        self.database.set(trap);
        eventually("something commits", || self.database.has_sprung());
    }
}

fn takes_a_write(replicas: &Replicas, replica: Replica) -> bool {
    let api = replicas.first_admin().at(&replicas.url_of(replica));
    let unique = format!("probe-{:x}", fastrand::u64(..));
    let request = match replica.0 {
        Service::Auth => {
            (api.request(Method::POST, "/api/v1/projects")).json(&json!({ "id": unique }))
        }
        Service::Registry => (api.request(Method::PUT, &format!("{BASE}/probe")))
            .json(&json!({ "files": { "SKILL.md": document("probe", &unique) } })),
        Service::Broker => (api.request(Method::PUT, "/api/v1/projects/lab/secrets/PROBE"))
            .json(&json!({ "value": unique })),
    };
    let answer = Response::of(request);
    assert!(
        matches!(answer.status, 200 | 201 | 503),
        "{}",
        answer.text()
    );
    answer.status != 503
}
