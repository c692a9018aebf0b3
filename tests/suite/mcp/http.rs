//! What `/mcp` does before a message reaches the server.

use serde_json::json;

use super::peer::{ENDPOINT, Peer, each, post};
use crate::support::{Backend, Response, Server};

#[test]
fn a_caller_without_a_token_is_pointed_at_sign_in() {
    let server = Server::start();
    let (nobody, url) = (server.admin.with_token(""), &server.admin.url);
    for (query, tenant) in [("", "default"), ("?tenant=acme", "acme")] {
        let refusal = Response::of(post(&nobody, &format!("/mcp{query}"), "ping", json!({})));
        refusal.error(401, "unauthorized");
        let metadata = format!("/.well-known/oauth-protected-resource/mcp{query}");
        assert_eq!(
            refusal.headers["www-authenticate"],
            format!("Bearer resource_metadata=\"{url}{metadata}\"")
        );
        let resource = nobody.get(&metadata).expect(200);
        assert_eq!(resource["resource"], format!("{url}/mcp"));
        let sign_in = nobody
            .get(&format!(
                "/.well-known/oauth-authorization-server/auth/{tenant}"
            ))
            .expect(200);
        assert_eq!(
            resource["authorization_servers"],
            json!([sign_in["issuer"]])
        );
        assert_eq!(
            sign_in["token_endpoint"],
            format!("{url}/auth/{tenant}/token")
        );
    }
}

#[test]
fn any_host_is_served_but_no_other_origin_or_huge_body() {
    let server = Server::start();
    let api = &server.admin;
    let ping = |name, value: &str| {
        Response::of(post(api, ENDPOINT, "ping", json!({})).header(name, value))
    };
    ping("Host", "skills.example").expect(200);
    ping("Origin", &api.url).expect(200);
    ping("Origin", "https://other.example").error(403, "forbidden");
    assert_eq!(api.get("/mcp").status, 405);
    Response::of(post(api, "/mcp?names=nope", "ping", json!({}))).error(400, "bad_request");
    let huge = json!({ "padding": "x".repeat(4 << 20) });
    Response::of(post(api, ENDPOINT, "ping", huge)).error(413, "too_large");
}

#[test]
fn the_tools_that_touch_a_machine_are_not_served() {
    let server = Server::start();
    let mut peer = Peer::http(&server.admin);
    assert!(
        peer.initialize()["instructions"]
            .as_str()
            .unwrap()
            .contains("search_skills")
    );
    assert_eq!(
        each(&peer.ask("tools/list", json!({}))["tools"], "name"),
        [
            "search_skills",
            "load_skill",
            "read_skill_file",
            "list_skills",
            "skill_status",
            "skill_history",
            "rollback_skill_version",
            "edit_skill",
            "report_skill_outcome"
        ]
    );
    let reply = peer.reply("tools/call", json!({ "name": "run_skill_script" }));
    assert_eq!(reply["error"]["code"], -32602);
}

#[test]
#[ignore = "needs Postgres and S3"]
fn a_conversation_goes_on_at_another_replica() {
    let server = Server::start_in(Backend::Team.home());
    let replica = server.replica();
    Peer::http(&server.admin).initialize();
    let mut other = Peer::http(&server.admin.at(&replica.url));
    other.refused("load_skill", json!({ "name": "tides" }), "tides");
    server.admin.publish("tides", "Watch the moon.");
    assert!(
        other
            .text("load_skill", json!({ "name": "tides" }))
            .contains("Watch the moon.")
    );
}
