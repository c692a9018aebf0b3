//! Parts die while clients write and read, and no promise breaks. See docs/failures.md.

mod checker;
mod checker_tests;
mod credentials;
mod history;
mod load;
mod machine;
mod outages;
mod relay;
mod rig;
mod skills;

use std::time::Instant;

use load::Load;
use rig::{Fault, Rig};

use crate::support::{Home, Redis, Replicas, Stores, eventually};

/// Clients keep using tokens that were revoked.
fn forgiving(home: Home) -> Home {
    home.with_env("SKILLYARD_FAILED_SIGN_IN_LIMIT", "10000000")
}

/// With deadlines that a test can wait out.
fn impatient(home: Home) -> Home {
    forgiving(home)
        .with_env("SKILLYARD_DATABASE_TIMEOUT", "3")
        .with_env("AWS_TIMEOUT", "2s")
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a number"))
}

/// `make soak` is this test with larger settings.
#[test]
#[ignore = "needs Postgres, Redis, S3, nginx, and root"]
#[allow(clippy::print_stdout, reason = "a long run shows its progress")]
fn under_every_kind_of_fault_the_history_is_linearizable() {
    let seed = setting("SKILLYARD_TEST_SEED", 1);
    let faults = setting("SKILLYARD_TEST_FAULTS", Fault::ALL.len() as u64);
    let operations = setting("SKILLYARD_TEST_OPERATIONS", 1000);
    println!("seed {seed}");

    let (mut rig, mut random) = (Rig::start(), fastrand::Rng::with_seed(seed));
    let (load, started) = (Load::everywhere(&rig.replicas), Instant::now());
    load.during(random.u64(..), || {
        let mut round = Vec::new();
        for done in 0..faults {
            load.reach(operations * (done + 1) / (faults + 1));
            // So that requests are under way again, whatever was reached before.
            load.advance(20);
            if round.is_empty() {
                round.extend(Fault::ALL);
                random.shuffle(&mut round);
            }
            let (fault, began) = (round.pop().unwrap(), Instant::now());
            rig.suffer(fault, &mut random);
            let (took, count) = (began.elapsed(), load.history.count());
            println!(
                "{}. {fault:?}, over in {took:.1?}; {count} answered",
                done + 1
            );
        }
        load.reach(operations);
    });
    let versions = load.verify();
    let unanswered = load.history.unanswered.lock().unwrap().len();
    assert!(unanswered > 0, "no fault reached a client");
    println!(
        "no violation in {:.0?}: {faults} faults, {} operations answered and {unanswered} not, \
         {versions} versions read back\n{:#?}",
        started.elapsed(),
        load.history.count(),
        load.history.answered.lock().unwrap(),
    );
}

#[test]
#[ignore = "needs Postgres, Redis, S3, nginx, and debug builds"]
fn with_the_freshness_check_broken_the_checker_finds_stale_reads() {
    let home = forgiving(Stores::provided().home());
    let replicas = Replicas::start(&home.with_env("SKILLYARD_FAIL_POINT", "stale-heads"));
    let load = Load::everywhere(&replicas);
    load.during(1, || load.reach(400));
    let found = load.history.violations();
    let is_stale_read = |it: &String| it.starts_with("skill-") && it.contains("step: Saw");
    assert!(found.iter().any(is_stale_read), "{found:#?}");
}

#[track_caller]
fn assert_nothing_failed(load: &Load) {
    load.verify();
    let failed = load.history.unanswered.lock().unwrap();
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
#[ignore = "needs Postgres, Redis, S3 and nginx"]
fn a_rolling_restart_under_load_fails_no_request() {
    let mut replicas = Replicas::start(&forgiving(Stores::provided().home()));
    let load = Load::through_gateway(&replicas);
    load.during(2, || {
        for replica in Replicas::all() {
            load.advance(100);
            assert!(replicas.terminate(replica).success());
            replicas.revive(replica);
        }
        load.advance(100);
    });
    assert_nothing_failed(&load);
}

#[test]
#[ignore = "needs Postgres, Redis, S3 and nginx"]
fn losing_redis_under_load_fails_no_request() {
    let mut redis = Redis::stopped();
    redis.start();
    let stores = Stores {
        redis_url: redis.url(),
        ..Stores::provided()
    };
    let replicas = Replicas::start(&forgiving(stores.home()));
    let load = Load::through_gateway(&replicas);
    let await_all = |connected: u8| {
        let line = format!("\nskillyard_redis_connected {connected}\n");
        for replica in Replicas::all() {
            let api = replicas.first_admin().at(&replicas.url_of(replica));
            eventually(&line, || api.get("/metrics").text().contains(&line));
        }
        load.advance(150);
    };
    load.during(3, || {
        await_all(1);
        redis.stop();
        await_all(0);
        redis.start();
        await_all(1);
        redis.signal("STOP");
        await_all(0);
    });
    assert_nothing_failed(&load);
}
