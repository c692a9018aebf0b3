//! A saved login asks, and its person decides.

use serde_json::{Value, json};

use super::{fixture::*, *};

fn new_project(login: &Api, id: &str) -> Value {
    ask(login, "POST", "/api/v1/projects", json!({ "id": id })).expect(201)
}

fn has_project(server: &Server, id: &str) -> bool {
    server
        .admin
        .get(&format!("/api/v1/projects/{id}/members"))
        .status
        == 200
}

#[test]
#[ignore = "needs oidc-provider"]
fn only_its_own_person_confirms_a_request() {
    let (server, provider) = start();
    let (mut browser, mut other) = (provider.browser("admin"), provider.browser("eve"));
    let login = browser.login();
    login
        .post("/api/v1/projects", json!({ "id": "new" }))
        .error(403, "confirmation_required");
    let asked = new_project(&login, "new");
    let url = text(&asked["url"]);
    let page = browser.open(url);
    assert_says(&page, &["Create the project new", "POST /api/v1/projects"]);

    other.open(url).expect(404);
    let theirs = other.open(&other.url("account")).text();
    let form = [("csrf", csrf(&theirs)), ("agreed", "true")];
    other.post(url, &form).expect(404);
    browser.post(url, &form).expect(403);
    browser.post(url, &[("agreed", "true")]).expect(403);
    let html = page.text();
    let form = [("csrf", csrf(&html)), ("agreed", "true")];
    Response::of(
        login
            .request(reqwest::Method::POST, url.strip_prefix(&login.url).unwrap())
            .form(&form),
    )
    .expect(403);
    browser
        .login()
        .get(&format!("/api/v1/confirmations/{}", text(&asked["id"])))
        .error(404, "not_found");
    assert_eq!(status(&login, &asked), json!({ "state": "pending" }));
    assert!(!has_project(&server, "new"));

    browser.press(&page, true).expect(200);
    let done = status(&login, &asked);
    assert_eq!(
        (&done["state"], &done["status"], &done["body"]["id"]),
        (&json!("done"), &json!(201), &json!("new"))
    );
    assert!(has_project(&server, "new"));

    // A refusal is an answer too.
    let again = new_project(&login, "new");
    assert_says(&browser.confirm(text(&again["url"])), &["exists already"]);
    assert_eq!(status(&login, &again)["body"]["code"], "already_exists");
}

#[test]
#[ignore = "needs oidc-provider"]
fn what_was_declined_or_lost_its_login_is_never_sent() {
    let (server, provider) = start();
    let mut browser = provider.browser("admin");
    let login = browser.login();
    let declined = new_project(&login, "new");
    let page = browser.open(text(&declined["url"]));
    browser.press(&page, false).expect(200);
    browser.press(&page, true).expect(409);
    assert_eq!(status(&login, &declined), json!({ "state": "declined" }));

    let page = browser.open(text(&new_project(&login, "new")["url"]));
    let me = whoami(&login).expect(200);
    login
        .delete(&format!("/api/v1/tokens/{}", text(&me["token_id"])))
        .expect(204);
    browser.press(&page, true).expect(409);
    assert!(!has_project(&server, "new"));
}

#[test]
#[ignore = "needs oidc-provider"]
fn a_human_token_is_made_once_and_shown_only_in_the_browser() {
    let (server, provider) = start();
    let mut browser = provider.browser("ada");
    let login = browser.login();
    let token = json!({ "name": "mine", "kind": "human" });
    login
        .post("/api/v1/tokens", token.clone())
        .error(403, "confirmation_required");
    let asked = ask(&login, "POST", "/api/v1/tokens", token).expect(201);
    let page = browser.open(text(&asked["url"]));

    let tabs = [(); 6].map(|()| {
        let mut tab = provider.browser_of(Value::Null);
        tab.cookies = browser.cookies.clone();
        tab
    });
    let mut results = std::thread::scope(|scope| {
        let page = &page;
        tabs.map(|mut tab| scope.spawn(move || tab.press(page, true)))
            .map(|tab| tab.join().unwrap())
    });
    results.sort_by_key(|result| result.status);
    assert_eq!(
        results.each_ref().map(|result| result.status),
        [200, 409, 409, 409, 409, 409]
    );
    assert_eq!(
        login
            .get("/api/v1/tokens")
            .text()
            .matches("\"mine\"")
            .count(),
        1
    );

    let human = server
        .admin
        .with_token(between(&results[0].text(), "class=\"secret\">", "<"));
    let done = status(&login, &asked);
    assert_eq!(done["body"]["token"], "");
    assert!(!done.to_string().contains(&human.token));
    browser
        .post(&browser.url("sign-out"), &[("csrf", csrf(&page.text()))])
        .expect(200);
    assert_eq!(whoami(&human).expect(200)["kind"], "human");
}

#[test]
#[ignore = "needs oidc-provider"]
fn a_login_binds_a_token_to_an_agent_only_with_its_person() {
    let (server, provider) = start();
    let agent = json!({ "id": "bot", "project": "lab" });
    server.admin.post("/api/v1/agents", agent).expect(201);
    let mut browser = provider.browser("ada");
    let login = browser.login();
    let role = json!({ "role": "member" });
    assert!(
        server
            .admin
            .put("/api/v1/projects/lab/members/ada", role)
            .status
            < 300
    );
    let token = json!({ "name": "bound", "kind": "agent", "agent": "bot" });
    let asks = |api: &Api| api.post("/api/v1/tokens", token.clone());
    asks(&login).error(403, "confirmation_required");
    asks(&login.agent()).error(403, "forbidden");

    let asked = ask(&login, "POST", "/api/v1/tokens", token.clone()).expect(201);
    let page = browser.open(text(&asked["url"]));
    assert_says(&page, &["of the kind agent, bound to the agent bot</h2>"]);
    let page = browser.press(&page, true).text();
    let bound = login.with_token(between(&page, "class=\"secret\">", "<"));
    asks(&bound).expect(201);
}

#[test]
#[ignore = "needs oidc-provider"]
fn a_request_stays_inside_the_api_and_few_wait_at_once() {
    let (server, provider) = start();
    let login = provider.sign_in("ada");
    for path in [
        "/auth/default/sign-out",
        "api/v1/tokens",
        "/api/v1/",
        "/api/v1//confirmations",
        "/api/v1/../../metrics",
        "/api/v1/%2e%2e/x",
        "/api/v1/a\\..\\..\\x",
        "/api/v1/confirmations",
        "/api/v1/%63onfirmations",
        "/api/v1/%64ecisions",
        "/api/v1/deci\tsions",
        "/api/v1/tokens#x",
        "/api/v1/tokens?\0",
    ] {
        assert_eq!(ask(&login, "POST", path, json!({})).status, 400, "{path}");
    }
    ask(&login, "GET", "/api/v1/tokens", Value::Null).error(400, "bad_request");
    ask(&login, "POST", "/api/v1/tokens", json!(["a", "human"])).error(400, "bad_request");
    for api in [&server.admin, &login.agent()] {
        ask(api, "POST", "/api/v1/tokens", json!({})).error(403, "forbidden");
    }

    for _ in 0..20 {
        ask(
            &login,
            "DELETE",
            "/api/v1/skills/caf%C3%A9?expected_generation=1",
            Value::Null,
        )
        .expect(201);
    }
    ask(&login, "POST", "/api/v1/tokens", json!({})).error(429, "rate_limited");
    new_project(&provider.sign_in("ada"), "new");
}

#[test]
#[ignore = "needs oidc-provider"]
fn nothing_in_a_request_hides_or_becomes_markup() {
    let (_server, provider) = start();
    let mut browser = provider.browser("ada");
    let body = json!({ "name": "<script>a\u{202e}b\u{200b}\0", "kind": "agent" });
    let asked = ask(&browser.login(), "POST", "/api/v1/tokens", body).expect(201);
    let page = browser.open(text(&asked["url"]));
    assert_says(&page, &["a⟨U+202E⟩b⟨U+200B⟩⟨U+0000⟩"]);
    assert!(!page.text().contains("<script") && !page.text().contains(['\u{202e}', '\u{200b}']));
}

#[test]
#[ignore = "needs oidc-provider"]
fn a_secret_in_a_request_stays_off_its_page() {
    let (_server, provider) = start();
    let mut browser = provider.browser("admin");
    let login = browser.login();
    for (path, field) in [
        ("/api/v1/projects/lab/secrets/KEY", "value"),
        ("/api/v1/sign-in", "client_secret"),
    ] {
        let asked = ask(&login, "PUT", path, json!({ field: "open sesame" })).expect(201);
        let page = browser.open(text(&asked["url"]));
        assert_says(&page, &[path, field, "(hidden)"]);
        assert!(!page.text().contains("open sesame"), "{path}");
    }
}
