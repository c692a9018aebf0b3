//! Who gets a session, and for how long.

use serde_json::json;

use super::*;
use crate::{
    compute,
    sign_in::fixture::{self, Provider, start_device},
    support::{BASE, Backend, Home, Process, Server},
};

fn token(admin: &Api, mut more: Value) -> (Api, String) {
    (more["name"], more["kind"]) = (json!("laptop"), json!("human"));
    let made = admin.post("/api/v1/tokens", more).expect(201);
    let text = |field: &str| made[field].as_str().unwrap().to_owned();
    (admin.with_token(&text("token")), text("id"))
}

#[test]
fn the_link_of_open_signs_in_once() {
    let home = Backend::chosen().home();
    let server = Server::start_in(home.with_env("SKILLYARD_PUBLIC_URL", "https://yard.example"));
    let link = server.admin.home().ok(&["open", "--print"]).stdout;
    assert!(link.starts_with("https://yard.example/auth/"), "{link}");
    let mut tab = Tab::signed_out(&server.admin);
    let asked = tab.get("/projects/lab?q=a");
    assert_eq!(
        header(&asked, "location"),
        "/auth/sign-in?to=%2Fprojects%2Flab%3Fq%3Da"
    );

    let entered = tab.enter(link.trim());
    assert_has(
        header(&entered, "set-cookie"),
        &["HttpOnly", "SameSite=Lax", "Secure"],
    );
    tab.enter(link.trim()).expect(403);
    tab.cookies = cookies_of(&entered);
    assert_eq!(header(&tab.get("/"), "location"), "/projects/lab");
    assert_has(
        &tab.page("/projects/lab"),
        &["lab has no skills of its own yet", "skillyard push"],
    );

    tab.submit("/auth/default/sign-out", &[]).expect(200);
    tab.get("/projects/lab").expect(303);
}

#[test]
fn of_many_who_race_for_a_link_one_gets_in() {
    let server = Server::start();
    let (link, tab) = (link_for(&server.admin), Tab::signed_out(&server.admin));
    let statuses = std::thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(|| tab.enter(&link).status))
            .map(|it| it.join().unwrap())
    });
    assert_eq!(statuses.iter().filter(|&&status| status == 303).count(), 1);
}

#[test]
fn only_the_first_start_prints_a_link() {
    let home = Home::new();
    let server = Process::serve(&home);
    let link = || {
        home.read("out.txt")
            .split_whitespace()
            .filter(|it| it.contains("/enter?"))
            .collect::<String>()
    };
    let (first, mut tab) = (link(), Tab::signed_out(&server.first_admin()));
    tab.cookies = cookies_of(&tab.enter(&first));
    assert_has(&tab.page("/catalog"), &["Create a project"]);
    drop(server);
    let _server = Process::serve(&home);
    assert_eq!(link(), first);
}

#[test]
fn a_typed_token_signs_in_if_it_is_a_persons() {
    let server = Server::start();
    let (admin, agent) = (&server.admin, server.admin.agent());
    let mut tab = Tab::signed_out(admin);
    let door = tab.get("/auth/sign-in");
    let (html, cookies) = (door.text(), cookies_of(&door));
    let type_in = |tab: &Tab, token: &str, to: &str| {
        tab.post(
            "/auth/sign-in",
            &[("token", token), ("to", to), ("csrf", csrf(&html))],
        )
    };
    // As from another site, which cannot set the cookie.
    type_in(&tab, &admin.token, "/").expect(403);
    tab.cookies = cookies;
    type_in(&tab, "wrong", "/").expect(401);
    type_in(&tab, &agent.token, "/").expect(403);
    let opened = agent.home().ok(&["open", "--json"]).json();
    assert_eq!(
        opened,
        json!({ "url": format!("{}/", admin.url), "signs_in": false })
    );

    assert_eq!(
        header(
            &type_in(&tab, &admin.token, "/review?closed=true"),
            "location"
        ),
        "/review?closed=true"
    );
    for elsewhere in [
        "//a.example",
        "/\\a.example",
        "https://a.example",
        "/.//a.example",
        "/\t/a.example",
    ] {
        assert_eq!(
            header(&type_in(&tab, &admin.token, elsewhere), "location"),
            "/"
        );
    }
}

#[test]
fn a_session_is_no_stronger_than_its_token_and_ends_with_it() {
    let server = Server::start();
    let admin = &server.admin;
    let (reader, _) = token(admin, json!({ "read_only": true }));
    Tab::of(&reader)
        .submit("/settings/members/add-project", &[("id", "new")])
        .expect(403);

    let (brief, id) = token(admin, json!({ "expires_in_s": 600 }));
    let (tab, unused) = (Tab::of(&brief), link_for(&brief));
    tab.submit(
        "/settings/tokens/create",
        &[("name", "lasting"), ("kind", "human")],
    )
    .expect(303);
    tab.submit("/settings/links/create", &[("scope", "project:lab")])
        .expect(303);
    admin.delete(&format!("/api/v1/tokens/{id}")).expect(204);
    tab.get("/review").expect(303);
    tab.enter(&unused).expect(403);
    assert_lacks(&admin.get("/api/v1/tokens").text(), &["lasting"]);
    assert_eq!(admin.get("/api/v1/links").expect(200)["links"], json!([]));
}

#[test]
#[ignore = "needs oidc-provider"]
fn a_provider_signs_a_browser_in_and_a_saved_login_never_does() {
    let server = fixture::server();
    let provider = Provider::start(&server);
    let mut browser = provider.browser("admin");
    let door = browser.open(&format!("{}/review", server.admin.url)).text();
    let path = between(&door, "primary wide\" href=\"", "\"");
    assert_has(
        &browser.open(&format!("{}{path}", server.admin.url)).text(),
        &["Nothing waits for review"],
    );

    let login = browser.login();
    login
        .post("/api/v1/browser-links", json!({}))
        .error(403, "forbidden");
    let request = json!({ "method": "POST", "path": "/api/v1/browser-links", "body": {} });
    let asked = login.post("/api/v1/confirmations", request).expect(201);
    browser.confirm(asked["url"].as_str().unwrap());
    let answer = login.get(&format!(
        "/api/v1/confirmations/{}",
        asked["id"].as_str().unwrap()
    ));
    assert_eq!(answer.expect(200)["status"], 403);

    // Nor does a token's session make a login, which would have none of its limits.
    let code = start_device(&server.admin)["user_code"]
        .as_str()
        .unwrap()
        .to_owned();
    let decision = format!("/auth/default/device/decision?user_code={code}");
    Tab::of(&server.admin)
        .submit(&decision, &[("agreed", "true")])
        .expect(403);
}

#[test]
#[ignore = "needs Postgres and S3"]
fn a_link_a_session_and_a_form_work_on_any_replica() {
    let server = Server::start_in(Backend::Team.home());
    let (link, replica) = (link_for(&server.admin), server.replica());
    let [mut here, mut there] = [&server.admin, &replica.first_admin()].map(Tab::signed_out);
    here.cookies = cookies_of(&there.enter(&link));
    there.cookies.clone_from(&here.cookies);
    here.enter(&link).expect(403);
    let made = there.post(
        "/settings/members/add-project",
        &[("id", "new"), ("csrf", &here.csrf())],
    );
    here.cookies = format!("{}; {}", here.cookies, cookies_of(&made));
    assert_has(&here.page("/projects/new"), &["is ready"]);
}

#[test]
fn a_job_that_waits_ends_with_the_token_of_its_session() {
    let server = Server::start();
    let admin = &server.admin;
    compute::set_provider(admin, "far", compute::holding());
    let put = |api: &Api, run: &str| {
        let recipe = format!("---\nevals:\n  - name: accuracy\n    run: {run}\n---\n");
        let body = json!({ "files": { "SKILL.md": recipe } });
        api.put(&format!("{BASE}/tides"), body)
    };
    put(admin, "echo 1").expect(201);
    let proposal = put(&admin.agent(), "echo 2").expect(202);
    let (leaked, id) = token(admin, json!({}));
    let path = format!("/review/{}", proposal["proposal_id"].as_str().unwrap());
    Tab::of(&leaked)
        .submit(&format!("{path}/evaluate"), &[("project", "lab")])
        .expect(303);
    admin.delete(&format!("/api/v1/tokens/{id}")).expect(204);
    let jobs = admin.get(compute::JOBS).expect(200);
    let job = compute::ended(admin, jobs["jobs"][0]["id"].as_str().unwrap());
    assert_eq!(job["code"], "token_revoked");
}
