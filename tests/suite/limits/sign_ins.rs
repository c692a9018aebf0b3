use reqwest::Method;

use super::{PROBE, admitted};
use crate::support::{Backend, Home, Response, Server};

fn two_a_minute() -> Home {
    Backend::whole()
        .home()
        .with_env("SKILLYARD_FAILED_SIGN_IN_LIMIT", "2")
}

fn fail_as(server: &Server, forwarded_for: &str) -> u16 {
    let request = server.admin.with_token("wrong").request(Method::GET, PROBE);
    Response::of(request.header("x-forwarded-for", forwarded_for)).status
}

#[test]
fn failures_are_limited_and_lock_out_no_valid_token_at_the_same_address() {
    let server = Server::start_in(two_a_minute());
    let (count, refusal) = admitted(&server.admin.with_token("wrong"), 401);
    assert_eq!(count, 2);
    refusal.error(429, "rate_limited");
    let wait = refusal.headers["retry-after"].to_str().unwrap();
    assert!((1..=30).contains(&wait.parse::<u32>().unwrap()), "{wait}");

    assert_eq!(fail_as(&server, "192.0.2.1"), 429);
    server.admin.get(PROBE).expect(200);
}

#[test]
fn clients_behind_a_trusted_proxy_are_counted_apart() {
    let server =
        Server::start_in(two_a_minute().with_env("SKILLYARD_TRUSTED_PROXIES", "127.0.0.1"));
    let clients = [
        "192.0.2.1",
        "192.0.2.1",
        "192.0.2.7, 192.0.2.1",
        "192.0.2.2",
    ];
    assert_eq!(
        clients.map(|client| fail_as(&server, client)),
        [401, 401, 429, 401]
    );
}
