//! Who a person signs in as, with which roles, and in what session.

use serde_json::{Value, json};

use super::{fixture::*, *};

#[track_caller]
fn user_of(provider: &Provider, claims: Value) -> String {
    let mut browser = provider.browser_of(claims);
    let page = browser.open(&browser.url("account")).text();
    between(&page, "id=\"user\">", "<").to_owned()
}

fn role_of(server: &Server, user: &str) -> Value {
    let list = server.admin.get("/api/v1/projects/lab/members").expect(200);
    let mut members = list["members"].as_array().unwrap().iter();
    members
        .find(|member| member["user"] == user)
        .map_or(Value::Null, |member| member["role"].clone())
}

#[test]
#[ignore = "needs oidc-provider"]
fn the_subject_decides_the_user_and_a_name_takes_nobody_over() {
    let (server, provider) = start();
    let mail =
        |sub, email, verified| json!({ "sub": sub, "email": email, "email_verified": verified });
    assert_eq!(
        user_of(&provider, mail("1", "Ada@Example.org", true)),
        "ada@example.org"
    );
    assert_eq!(
        user_of(&provider, mail("1", "renamed@example.org", true)),
        "ada@example.org"
    );
    assert_eq!(
        user_of(&provider, mail("2", "ada@example.org", true)),
        "ada@example.org-2"
    );
    assert_eq!(
        user_of(&provider, mail("3", "boss@example.org", false)),
        "user"
    );
    let named = |sub, name| json!({ "sub": sub, "preferred_username": name });
    assert_eq!(user_of(&provider, named("4", "boss@example.org")), "boss");
    assert_eq!(user_of(&provider, named("5", "admin")), "admin-2");
    provider
        .browser_of(named("5", "admin"))
        .login()
        .get("/api/v1/sign-in")
        .error(403, "forbidden");

    // The same subject at another issuer is another person.
    let other = Provider::start(&server);
    assert_eq!(user_of(&other, named("4", "boss")), "boss-2");
}

#[test]
#[ignore = "needs oidc-provider"]
fn an_administrator_links_a_person_on_purpose() {
    let (server, provider) = start();
    let claims = json!({ "sub": "s-1", "preferred_username": "ada" });
    let as_ada = provider.browser_of(claims.clone()).login();
    let link = |api: &Api| {
        api.put(
            "/api/v1/sign-in/identities/admin",
            json!({ "subject": "s-1" }),
        )
    };

    let deputy = server.admin.user("deputy", None);
    let appoint = server
        .admin
        .request(reqwest::Method::PATCH, "/api/v1/users/deputy");
    Response::of(appoint.json(&json!({ "admin": true }))).expect(200);
    assert!(link(&deputy).error(403, "forbidden").contains("operator"));

    link(&server.admin).expect(200);
    whoami(&as_ada).error(401, "unauthorized");
    assert_eq!(user_of(&provider, claims), "admin");
}

#[test]
#[ignore = "needs oidc-provider"]
fn a_provisioned_user_is_linked_once() {
    let (server, provider) = start();
    let token = server
        .admin
        .post("/api/v1/tokens", json!({ "name": "idp", "kind": "scim" }))
        .expect(201);
    let user = json!({ "schemas": ["urn:ietf:params:scim:schemas:core:2.0:User"], "userName": "ada@example.org" });
    let made = server
        .admin
        .with_token(text(&token["token"]))
        .post("/scim/v2/Users", user)
        .expect(201);
    let mail = |sub, verified| json!({ "sub": sub, "email": "ada@example.org", "email_verified": verified });
    assert_ne!(user_of(&provider, mail("1", false)), made["id"]);
    assert_eq!(user_of(&provider, mail("2", true)), made["id"]);
    assert_ne!(user_of(&provider, mail("3", true)), made["id"]);
}

#[test]
#[ignore = "needs oidc-provider"]
fn roles_follow_groups_and_leave_the_others_alone() {
    for args in [&[][..], &["claims-in-id-token"]] {
        let server = server();
        let provider = Provider::start_with(&server.admin, args);
        let groups = json!([
            { "group": "leads", "project": "lab", "role": "admin" },
            { "group": "staff", "project": "lab", "role": "member" },
        ]);
        provider.configure(json!({ "groups": groups })).expect(200);
        let role_with = |groups: &[&str]| {
            let claims = json!({ "sub": "1", "email": "a@example.org", "preferred_username": "ada", "groups": groups });
            role_of(&server, &user_of(&provider, claims))
        };
        assert_eq!(role_with(&["staff", "other"]), "member");
        assert_eq!(role_with(&["staff", "leads"]), "admin");
        assert_eq!(role_with(&["staff"]), "member");
        assert_eq!(role_with(&[]), Value::Null);

        assert_eq!(role_with(&["staff"]), "member");
        server
            .admin
            .put(
                "/api/v1/projects/lab/members/ada",
                json!({ "role": "viewer" }),
            )
            .expect(200);
        assert_eq!(role_with(&["leads"]), "viewer");
        assert_eq!(role_with(&[]), "viewer");
    }
}

#[test]
#[ignore = "needs oidc-provider"]
fn a_disabled_user_loses_every_way_in() {
    let (server, provider) = start();
    let mut browser = provider.browser("ada");
    let tokens = browser.tokens();
    let approved = start_device(&server.admin);
    browser
        .confirm(text(&approved["verification_uri_complete"]))
        .expect(200);

    let disable = server
        .admin
        .request(reqwest::Method::PATCH, "/api/v1/users/ada");
    Response::of(disable.json(&json!({ "disabled": true }))).expect(200);
    whoami(&holder(&server, &tokens)).error(401, "unauthorized");
    assert_eq!(
        refresh(&server.admin, &tokens).expect(400)["error"],
        "invalid_grant"
    );
    assert_eq!(
        poll(&server.admin, &approved).expect(400)["error"],
        "access_denied"
    );
    let page = browser.open(&browser.url("account"));
    page.expect(403);
    assert_says(&page, &["is disabled"]);
}

#[test]
#[ignore = "needs oidc-provider"]
fn only_the_browser_that_started_a_sign_in_finishes_it() {
    let (_server, provider) = start();
    let mut browser = provider.browser("ada");
    let mut callback = browser.url("account");
    while !callback.contains("/callback?") {
        callback = browser.step(&callback).1.unwrap();
    }
    let mut victim = provider.browser("bob");
    victim.open(&callback).expect(400);
    victim.step(&victim.url("account"));
    victim.open(&callback).expect(400);
    assert!(!victim.cookies.contains_key("skillyard_session"));

    let before = browser.cookies.clone();
    let (response, next) = browser.step(&callback);
    assert_eq!(next, Some(browser.url("account")));
    let cookies = format!(
        "{:?}",
        response
            .headers
            .get_all("set-cookie")
            .iter()
            .collect::<Vec<_>>()
    );
    let session = between(&cookies, "skillyard_session=", "\"");
    for attribute in ["HttpOnly", "SameSite=Lax", "Path=/;"] {
        assert!(session.contains(attribute), "{session}");
    }
    // The provider takes a code once.
    browser.cookies = before;
    browser.open(&callback).expect(502);

    let mut refused = provider.browser_of(json!({}));
    refused.open(&refused.url("account")).expect(403);
}

#[test]
#[ignore = "needs oidc-provider"]
fn a_page_is_locked_down_and_signing_out_ends_the_session() {
    let (_server, provider) = start();
    let mut browser = provider.browser("ada");
    let (account, sign_out) = (browser.url("account"), browser.url("sign-out"));
    let page = browser.open(&account);
    let policy = page.headers["content-security-policy"].to_str().unwrap();
    assert!(policy.contains("default-src 'none'") && policy.contains("frame-ancestors 'none'"));
    assert_eq!(page.headers["cache-control"], "no-store");

    let stolen = browser.cookies.clone();
    browser.post(&sign_out, &[("csrf", "")]).expect(403);
    browser.step(&account).0.expect(200);
    browser
        .post(&sign_out, &[("csrf", csrf(&page.text()))])
        .expect(200);
    browser.cookies = stolen;
    browser.step(&account).0.expect(303);
}
