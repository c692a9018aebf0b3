use serde_json::json;

use super::{BURST, PROBE, admitted, strict};
use crate::support::{Backend, Server, eventually};

#[test]
fn a_token_over_its_limit_is_told_when_to_come_back_and_slows_no_other() {
    let server = Server::start_in(strict(Backend::whole()));
    let busy = server.admin.agent();

    let (count, refusal) = admitted(&busy, 200);
    assert!(count >= BURST, "{count}");
    assert!(refusal.error(429, "rate_limited").contains("this token"));
    assert_eq!(refusal.headers["retry-after"], "1");

    // What was refused is not held against the tenant.
    for _ in 0..10 * BURST {
        busy.get(PROBE);
    }
    server.admin.get(PROBE).expect(200);
    busy.get("/readyz").expect(200);
    eventually("the token is let in again", || {
        busy.get(PROBE).status == 200
    });
}

#[test]
fn many_tokens_together_meet_their_tenants_limit_and_no_other_tenant_does() {
    let server = Server::start_in(strict(Backend::whole()));
    let other = server.admin.tenant("other");
    let fleet = [(); 7].map(|()| server.admin.agent());

    let answers = fleet
        .iter()
        .cycle()
        .take(1000)
        .map(|agent| agent.get(PROBE));
    let mut refusals = answers.filter(|answer| answer.status != 200);
    let refusal = refusals.find(|it| it.error(429, "rate_limited").contains("this tenant"));
    assert_eq!(refusal.unwrap().headers["retry-after"], "1");
    other
        .post("/api/v1/projects", json!({ "id": "lab" }))
        .expect(201);
}

#[test]
fn a_limit_of_zero_stops_the_start() {
    let home = Backend::Embedded
        .home()
        .with_env("SKILLYARD_RATE_LIMIT", "0");
    assert!(super::failed_start(&home).contains("--rate-limit"));
}
