//! Who makes a link, what ends it, and where its secret must not show.

use std::{thread::sleep, time::Duration};

use reqwest::Method;
use serde_json::{Value, json};

use super::{INDEX, LEGACY, LINKS, Link, fetch};
use crate::{
    sign_in::fixture::{self, Provider, between},
    support::{Api, BASE, Backend, LAB, Response, Server, column},
};

const ARCHIVE: &str = "/.well-known/agent-skills/tides/skill.zip";

fn listed(api: &Api, field: &str) -> Value {
    column(&api.get(LINKS).expect(200)["links"], field)
}

#[test]
fn only_an_admin_of_the_scope_makes_lists_and_revokes() {
    let server = Server::start();
    let admin = &server.admin;
    let (lead, member) = (
        admin.user("lead", Some("admin")),
        admin.user("mel", Some("member")),
    );
    let ask = |api: &Api, scope: &str| api.post(LINKS, json!({ "scope": scope }));
    ask(&member, LAB).error(403, "forbidden");
    ask(&lead.agent(), LAB).error(403, "forbidden");
    ask(&lead, "org").error(403, "forbidden");
    ask(&admin.user("out", None), LAB).error(404, "not_found");
    for wrong in [
        json!({ "scope": LAB, "expires_in_s": 0 }),
        json!({ "scope": LAB, "expires_in_s": u64::MAX }),
        json!({ "scope": LAB, "expires": 5 }),
        json!({ "scope": LAB, "name": "a\0b" }),
    ] {
        lead.post(LINKS, wrong).error(400, "bad_request");
    }

    let (link, org) = (
        Link::by(admin),
        Link::asked(admin, json!({ "scope": "org" })),
    );
    assert_eq!(listed(admin, "scope"), json!([LAB, "org"]));
    assert_eq!(listed(&member, "id"), json!([]));
    let seen = lead.get(LINKS).expect(200)["links"].clone();
    assert_eq!(column(&seen, "id"), json!([link.id]));
    let time = |field: &str| seen[0][field].as_i64().unwrap();
    assert_eq!(time("expires_at") - time("created_at"), 86_400_000);

    link.revoke(&member).error(404, "not_found");
    link.revoke(&admin.tenant("other")).error(404, "not_found");
    org.revoke(&lead).error(404, "not_found");
    link.revoke(&lead.agent()).error(403, "forbidden");
    link.revoke(&lead).expect(204);
    link.revoke(&lead).error(404, "not_found");
    assert_eq!(listed(admin, "id"), json!([org.id]));
    org.get(INDEX).expect(200);
}

#[test]
fn a_link_that_has_ended_answers_as_one_that_never_was() {
    let server = Server::start();
    let admin = &server.admin;
    admin.publish("tides", "Text.");
    let [demoted, disabled] = ["demoted", "disabled"].map(|id| admin.user(id, Some("admin")));
    let brief = json!({ "name": "brief", "kind": "human", "expires_in_s": 600 });
    let brief = admin.post("/api/v1/tokens", brief).expect(201);
    let holder = admin.with_token(brief["token"].as_str().unwrap());
    let [revoked, b, c, orphan] = [admin, &demoted, &disabled, &holder].map(Link::by);
    let ends = holder.get("/api/v1/whoami").expect(200)["expires_at"].clone();
    assert_eq!(listed(admin, "expires_at")[3], ends);
    for link in [&revoked, &b, &c, &orphan] {
        link.get(ARCHIVE).expect(200);
    }
    let expired = Link::asked(admin, json!({ "scope": LAB, "expires_in_s": 1 }));

    revoked.revoke(admin).expect(204);
    let role = json!({ "role": "member" });
    admin
        .put("/api/v1/projects/lab/members/demoted", role)
        .expect(200);
    for disabled in [true, false] {
        let request = admin.request(Method::PATCH, "/api/v1/users/disabled");
        Response::of(request.json(&json!({ "disabled": disabled }))).expect(200);
    }
    let token = format!("/api/v1/tokens/{}", brief["id"].as_str().unwrap());
    admin.delete(&token).expect(204);
    sleep(Duration::from_secs(1));

    for path in [INDEX, LEGACY, ARCHIVE, "/tides/index.json"] {
        let unknown = fetch(&format!("{}/links/nothing{path}", admin.url));
        unknown.error(404, "not_found");
        for link in [&revoked, &b, &c, &orphan, &expired] {
            assert_eq!(link.get(path).gist(), unknown.gist(), "{path}");
        }
    }
    assert_eq!(listed(admin, "id"), json!([b.id]));
    assert_eq!(listed(admin, "suspended"), json!([true]));
}

#[test]
fn a_link_is_no_token_and_its_secret_is_kept_nowhere() {
    let server = Server::start_in(Backend::whole().home().with_env("SKILLYARD_LOG", "debug"));
    let admin = &server.admin;
    admin.publish("tides", "Text.");
    let link = Link::by(admin);
    let secret = link.secret();
    admin
        .with_token(secret)
        .get(BASE)
        .error(401, "unauthorized");
    let token = admin.user("lead", Some("admin")).token;
    fetch(&format!("{}/links/{token}{INDEX}", admin.url)).error(404, "not_found");

    let (cut, random) = (&secret[..secret.len() - 1], &secret[16..secret.len() - 1]);
    let mut said = String::new();
    for shown in [secret, cut, &secret[1..], &secret.replace('_', "%5F")] {
        for rest in [
            "",
            "/",
            INDEX,
            LEGACY,
            ARCHIVE,
            "/tides/%FF",
            "/no/SKILL.md",
        ] {
            let path = format!("/links/{shown}{rest}");
            said += &fetch(&format!("{}{path}", admin.url)).text();
            said += &admin.post(&path, json!({})).text();
        }
        said += &admin.delete(&format!("{LINKS}/{shown}")).text();
    }
    link.revoke(admin).expect(204);
    for path in [LINKS, "/api/v1/tokens", "/api/v1/audit", "/metrics"] {
        let answer = admin.get(path);
        answer.expect(200);
        said += &answer.text();
    }
    admin.get("/the-end");
    said += &server.log_with("/the-end");
    assert!(said.contains(&format!("/links/REDACTED{ARCHIVE}")));
    assert_eq!(said.lines().find(|line| line.contains(random)), None);
}

#[test]
fn a_greedy_link_loses_its_index_first_and_costs_no_token() {
    let home = Backend::whole().home();
    let server = Server::start_in(home.with_env("SKILLYARD_LINK_RATE_LIMIT", "1"));
    let admin = &server.admin;
    let files = json!({ "files": { "big.txt": "x".repeat(45 << 16) } });
    admin.put_recipe("tides", "Text.", files).expect(201);
    let (greedy, other) = (Link::by(admin), Link::by(admin));
    let big = || greedy.get("/tides/big.txt");

    big().expect(200);
    greedy.get(INDEX).error(429, "rate_limited");
    big().expect(200);
    big().error(429, "rate_limited");
    other.get(LEGACY).expect(200);

    // More links are no way around it.
    let more: Vec<_> = (0..6).map(|_| Link::by(admin)).collect();
    let mut answers = more.iter().map(|link| link.get("/tides/big.txt").status);
    assert!(answers.any(|status| status == 429));
    admin.live("tides");
}

#[test]
fn a_scope_has_a_hundred_links() {
    let server = Server::start();
    let links: Vec<_> = (0..100).map(|_| Link::by(&server.admin)).collect();
    let one_more = || server.admin.post(LINKS, json!({ "scope": LAB }));
    one_more().error(409, "quota_exceeded");
    links[0].revoke(&server.admin).expect(204);
    one_more().expect(201);
    links[1].get(INDEX).expect(200);
}

#[test]
fn the_command_prints_the_link_and_commands_without_telemetry() {
    let server = Server::start();
    let home = server.admin.home();
    let made = home.ok(&["link", "create", "--scope", LAB, "--name", "workshop"]);
    let url = made.stdout.trim();
    fetch(&format!("{url}{INDEX}")).expect(200);
    for command in [
        format!("npx skills add {url}\n"),
        "npx skills update\n".to_owned(),
        format!("openprogram skills install NAME --source {url}/NAME/index.json\n"),
    ] {
        let quiet = format!("DO_NOT_TRACK=1 DISABLE_TELEMETRY=1 {command}");
        assert!(made.stderr.contains(&quiet), "{}", made.stderr);
    }
    let list = home.ok(&["link", "list", "--json"]).json();
    assert_eq!(list["links"][0]["name"], "workshop");
    let revoke = ["link", "revoke", list["links"][0]["id"].as_str().unwrap()];
    home.ok(&revoke);
    home.refused(&revoke, &["skillyard link list"]);

    let made = home.ok(&["link", "create", "--scope=org", "--expires=2h", "--json"]);
    let time = |field: &str| made.json()[field].as_i64().unwrap();
    assert_eq!(time("expires_at") - time("created_at"), 7_200_000);
}

#[test]
#[ignore = "needs Postgres and S3"]
fn every_replica_knows_of_a_link_and_of_its_end_at_once() {
    let server = Server::start_in(Backend::Team.home());
    let replica = server.replica();
    for _ in 0..5 {
        let link = Link::by(&server.admin);
        let there = format!("{}/links/{}{INDEX}", replica.url, link.secret());
        fetch(&there).expect(200);
        link.revoke(&server.admin).expect(204);
        fetch(&there).error(404, "not_found");
    }
}

#[test]
#[ignore = "needs oidc-provider"]
fn a_saved_login_never_sees_the_link_that_its_person_confirmed() {
    let server = fixture::server();
    server.admin.user("ada", Some("admin"));
    let provider = Provider::start(&server);
    let (login, mut browser) = (provider.sign_in("ada"), provider.browser("ada"));
    let body = json!({ "scope": LAB });
    login
        .post(LINKS, body.clone())
        .error(403, "confirmation_required");
    let ask = json!({ "method": "POST", "path": LINKS, "body": body });
    let asked = login.post("/api/v1/confirmations", ask).expect(201);

    let page = browser.open(asked["url"].as_str().unwrap());
    assert!(
        page.text()
            .contains("anyone reads the skills of project:lab")
    );
    let result = browser.press(&page, true).text();
    let url = between(&result, "class=\"secret\">", "<");
    let id = asked["id"].as_str().unwrap();
    let done = login.get(&format!("/api/v1/confirmations/{id}"));
    assert_eq!(done.expect(200)["status"], 201);
    assert!(!done.text().contains("sky_"), "{}", done.text());

    let csrf = [("csrf", fixture::csrf(&result))];
    browser.post(&browser.url("sign-out"), &csrf).expect(200);
    fetch(&format!("{url}{INDEX}")).expect(200);
}
