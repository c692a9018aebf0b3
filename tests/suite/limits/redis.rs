use std::{
    io::{BufRead, BufReader},
    sync::mpsc,
    time::Duration,
};

use reqwest::Method;

use super::{BURST, PROBE, admitted, failed_start, strict};
use crate::support::{Api, Backend, Redis, Server, eventually, provided};

fn await_connected(replicas: [&Api; 2], connected: bool) {
    let line = format!("\nskillyard_redis_connected {}\n", u8::from(connected));
    for replica in replicas {
        eventually(&line, || {
            replica
                .with_token("")
                .get("/metrics")
                .text()
                .contains(&line)
        });
    }
}

/// Whether the second replica refuses a new token before that could have emptied a bucket there.
fn limit_is_shared([first, second]: [&Api; 2]) -> bool {
    let caller = first.tenant(&format!("t{}", fastrand::u64(..)));
    (1..BURST).any(|_| {
        admitted(&caller, 200).1.error(429, "rate_limited");
        std::thread::sleep(Duration::from_millis(200));
        let status = caller.at(&second.url).get(PROBE).status;
        assert!(matches!(status, 200 | 429), "{status}");
        status == 429
    })
}

/// Fails unless a change at the first replica comes out of the second one's feed, and sooner
/// than a replica that trusts Redis would poll.
fn assert_change_is_heard([first, second]: [&Api; 2], name: &'static str) {
    let feed = second.request(Method::GET, "/api/v1/feed");
    let feed = feed.timeout(Duration::from_secs(120)).send().unwrap();
    let mut lines = BufReader::new(feed).lines().map_while(Result::ok);
    assert!(lines.any(|line| line.contains("ready")));
    first.publish(name, "Text.");
    let (heard, hearing) = mpsc::channel();
    std::thread::spawn(move || heard.send(lines.any(|line| line.contains(name))));
    assert_eq!(hearing.recv_timeout(Duration::from_secs(6)), Ok(true));
}

#[test]
#[ignore = "needs Postgres, S3 and Redis"]
fn replicas_share_limits_and_wake_each_other() {
    let url = provided("SKILLYARD_TEST_REDIS_URL");
    let server = Server::start_in(strict(Backend::Team).with_env("SKILLYARD_REDIS_URL", &url));
    let replica = server.replica();
    let both = [&server.admin, &replica.first_admin()];
    await_connected(both, true);
    assert!(limit_is_shared(both));
    assert_change_is_heard(both, "announced");
}

#[test]
#[ignore = "needs Postgres, S3 and redis-server"]
fn redis_may_come_late_die_hang_and_return() {
    let mut redis = Redis::stopped();
    let home = strict(Backend::Team).with_env("SKILLYARD_REDIS_URL", &redis.url());
    let server = Server::start_in(home);
    let replica = server.replica();
    let both = [&server.admin, &replica.first_admin()];
    assert!(!limit_is_shared(both));

    redis.start();
    await_connected(both, true);
    assert!(limit_is_shared(both));

    redis.stop();
    assert_change_is_heard(both, "polled");
    await_connected(both, false);
    assert!(!limit_is_shared(both));

    redis.start();
    await_connected(both, true);
    redis.signal("STOP");
    server.admin.publish("meanwhile", "Text.");
    await_connected(both, false);

    redis.signal("CONT");
    await_connected(both, true);
    assert!(limit_is_shared(both));
    assert!(
        !server
            .log_with("Redis is unavailable")
            .contains(Redis::PASSWORD)
    );
}

#[test]
fn a_malformed_url_stops_the_start_and_is_not_repeated() {
    let url = format!("reds://:{}@127.0.0.1", Redis::PASSWORD);
    let said = failed_start(
        &Backend::Embedded
            .home()
            .with_env("SKILLYARD_REDIS_URL", &url),
    );
    assert!(
        said.contains("SKILLYARD_REDIS_URL") && !said.contains(Redis::PASSWORD),
        "{said}"
    );
}
