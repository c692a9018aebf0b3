//! SCIM, with requests in the shapes that Okta and Entra ID send.

use reqwest::Method;
use serde_json::{Value, json};

use super::{ask, change, mint, service_account, works};
use crate::support::{Api, BASE, Backend, Response, Server};

const MEDIA_TYPE: &str = "application/scim+json";
const USER: &str = "urn:ietf:params:scim:schemas:core:2.0:User";

struct Provider(Api);

impl Provider {
    fn of(admin: &Api) -> Self {
        Self(mint(admin, json!({ "kind": "scim" })))
    }

    fn send(&self, method: Method, path: &str, body: Value) -> Response {
        let request = self.0.request(method, &format!("/scim/v2/{path}"));
        let request = request.header("content-type", format!("{MEDIA_TYPE}; charset=utf-8"));
        Response::of(request.body(body.to_string()))
    }

    fn get(&self, path: &str) -> Response {
        self.0.get(&format!("/scim/v2/{path}"))
    }

    fn create(&self, name: &str, external_id: &str) -> Response {
        let user = json!({
            "schemas": [USER], "userName": name, "externalId": external_id, "active": true,
            "name": { "givenName": "A", "familyName": "B" }, "password": "not kept",
            "emails": [{ "primary": true, "type": "work", "value": name }], "groups": [],
        });
        self.send(Method::POST, "Users", user)
    }

    fn patch(&self, id: &str, operations: Value) -> Response {
        let patch = json!({
            "schemas": ["urn:ietf:params:scim:api:messages:2.0:PatchOp"], "Operations": operations,
        });
        self.send(Method::PATCH, &format!("Users/{id}"), patch)
    }

    fn set_active(&self, id: &str, active: bool) -> Response {
        self.patch(
            id,
            json!([{ "op": "replace", "value": { "active": active } }]),
        )
    }

    fn filter(&self, filter: &str) -> Response {
        let request = self.0.request(Method::GET, "/scim/v2/Users");
        Response::of(request.query(&[("filter", filter)]))
    }

    fn found(&self, filter: &str) -> Vec<Value> {
        let list = self.filter(filter).expect(200);
        let users = list["Resources"].as_array().unwrap();
        assert_eq!(list["totalResults"], users.len());
        users.iter().map(|user| user["id"].clone()).collect()
    }
}

/// Checks SCIM's form of an error, and gives its `scimType`.
#[track_caller]
fn refusal(response: Response, status: u16) -> Value {
    let error = response.expect(status);
    assert_eq!(response.headers["content-type"], MEDIA_TYPE);
    assert_eq!(
        error["schemas"],
        json!(["urn:ietf:params:scim:api:messages:2.0:Error"])
    );
    assert_eq!(error["status"], status.to_string());
    error["scimType"].clone()
}

#[test]
fn a_provider_creates_finds_and_renames_users() {
    let server = Server::start();
    let provider = Provider::of(&server.admin);
    let created = provider.create("Mia@Example.org", "00uA");
    let mia = created.expect(201);
    assert_eq!(created.headers["content-type"], MEDIA_TYPE);
    assert_eq!(
        mia["meta"]["location"],
        created.headers["location"].to_str().unwrap()
    );
    assert_eq!(mia["userName"], "Mia@Example.org");
    assert_eq!(provider.get("Users/mia@example.org").expect(200), mia);
    let tokens = server.admin.get("/api/v1/tokens?user=mia@example.org");
    assert_eq!(tokens.expect(200)["tokens"], json!([]));

    assert_eq!(
        provider.found(r#"username EQ "MIA@example.org""#),
        ["mia@example.org"]
    );
    assert_eq!(
        provider.found(r#"externalId eq "00uA""#),
        ["mia@example.org"]
    );
    assert!(provider.found(r#"externalId eq "00ua""#).is_empty());
    for (name, external_id) in [
        ("mia@example.org", "other"),
        ("other", "00uA"),
        ("Admin", "x"),
    ] {
        assert_eq!(
            refusal(provider.create(name, external_id), 409),
            "uniqueness"
        );
    }

    let renamed = provider.patch(
        "mia@example.org",
        json!([
            { "op": "Replace", "path": "emails[type eq \"work\"].value", "value": "m@example.org" },
            { "op": "Replace", "path": "userName", "value": "M@example.org" },
            { "op": "Remove", "path": "externalId" },
        ]),
    );
    assert_eq!(renamed.expect(200).get("externalId"), None);
    assert_eq!(
        provider.found(r#"userName eq "m@example.org""#),
        ["mia@example.org"]
    );
    assert!(
        provider
            .found(r#"userName eq "mia@example.org""#)
            .is_empty()
    );

    for name in ["mia@example.org", "o'brien_x.org#EXT#@example.org", "潮"] {
        let id = provider.create(name, name).expect(201)["id"].clone();
        assert_ne!(id, mia["id"]);
        assert_eq!(
            provider.found(&format!("userName eq {}", json!(name))),
            [id]
        );
    }
}

#[test]
fn every_way_to_deactivate_ends_the_access_of_a_user_made_by_hand() {
    let server = Server::start();
    let provider = Provider::of(&server.admin);
    let patch = |operation| (Method::PATCH, json!({ "Operations": [operation] }), 200);
    let ways = [
        patch(json!({ "op": "Replace", "path": "active", "value": "False" })),
        patch(json!({ "op": "replace", "path": "active", "value": false })),
        patch(json!({ "op": "replace", "value": { "active": false, "name.givenName": "A" } })),
        patch(json!({ "op": "Add", "path": format!("{USER}:active"), "value": false })),
        (
            Method::PUT,
            json!({ "schemas": [USER], "userName": "put", "active": false }),
            200,
        ),
        (Method::DELETE, Value::Null, 204),
    ];
    for (number, (method, body, status)) in ways.into_iter().enumerate() {
        let id = format!("user{number}@example.org");
        let user = server.admin.user(&id, Some("member"));
        assert_eq!(
            provider.found(&format!("userName eq \"{}\"", id.to_uppercase())),
            [&*id]
        );
        provider
            .send(method, &format!("Users/{id}"), body)
            .expect(status);
        assert!(!works(&user), "{id}");
    }
}

#[test]
fn a_routine_update_does_not_undo_an_administrators_disabling() {
    let server = Server::start();
    let provider = Provider::of(&server.admin);
    provider.create("mia", "1").expect(201);
    change(&server.admin, "mia", json!({ "disabled": true })).expect(200);
    let said = [true, false, true].map(|active| provider.set_active("mia", active).expect(200));
    assert_eq!(
        said.map(|user| user["active"] == true),
        [false, false, true]
    );
}

#[test]
fn a_deleted_user_returns_but_a_namesake_inherits_nothing() {
    let server = Server::start();
    let provider = Provider::of(&server.admin);
    let delete = || provider.0.delete("/scim/v2/Users/mia");
    provider.create("mia", "1").expect(201);
    delete().expect(204);
    refusal(delete(), 404);
    refusal(provider.get("Users/mia"), 404);
    assert!(provider.found(r#"userName eq "mia""#).is_empty());

    let back = provider.create("mia", "1").expect(201);
    assert_eq!(
        (&back["id"], &back["active"]),
        (&json!("mia"), &json!(true))
    );
    delete().expect(204);
    assert_ne!(provider.create("mia", "2").expect(201)["id"], "mia");
}

#[test]
fn lists_are_paged_and_hold_only_the_tenants_people() {
    let server = Server::start();
    let provider = Provider::of(&server.admin);
    service_account(&server.admin, "ci");
    Provider::of(&server.admin.tenant("globex"))
        .create("b", "b")
        .expect(201);
    for name in ["b", "c", "d"] {
        provider.create(name, name).expect(201);
    }
    for (query, length, first) in [
        ("startIndex=2&count=2", 2, json!("b")),
        ("startIndex=-5", 4, json!("admin")),
        ("count=0", 0, Value::Null),
        ("startIndex=9223372036854775807", 0, Value::Null),
    ] {
        let page = provider.get(&format!("Users?{query}")).expect(200);
        assert_eq!(
            (&page["totalResults"], &page["itemsPerPage"]),
            (&json!(4), &json!(length))
        );
        assert_eq!(page["Resources"][0]["id"], first);
    }
    refusal(provider.set_active("ci", false), 404);
    assert_eq!(
        provider.get("ServiceProviderConfig").expect(200)["patch"]["supported"],
        true
    );
    assert_eq!(
        provider.get("ResourceTypes").expect(200)["Resources"][0]["schema"],
        USER
    );
    assert_eq!(
        provider.get("Schemas").expect(200)["Resources"][0]["id"],
        USER
    );
}

#[test]
fn refusals_have_scims_form() {
    let server = Server::start_in(Backend::whole().home());
    let admin = &server.admin.tenant("globex");
    let (provider, mia) = (Provider::of(admin), admin.user("mia", None));
    refusal(Provider(admin.with_token("")).get("Users"), 401);
    refusal(Provider(mia.clone()).get("Users"), 403);
    ask(&mia, json!({ "kind": "scim" })).error(403, "forbidden");
    provider.0.get(BASE).expect(404);
    provider.0.get("/api/v1/users").error(403, "forbidden");
    ask(&provider.0, json!({})).error(403, "forbidden");

    refusal(provider.set_active("admin", false), 409);
    refusal(provider.0.delete("/scim/v2/Users/admin"), 409);
    assert!(works(admin));
    for absent in ["Users/nobody", "Users/No%00Body", "Groups"] {
        refusal(provider.get(absent), 404);
    }
    for filter in [
        r#"userName co "m""#,
        r#"title eq "m""#,
        r#"userName eq "mia" or userName eq "admin""#,
        r#"userName eq "\u0000""#,
    ] {
        assert_eq!(refusal(provider.filter(filter), 400), "invalidFilter");
    }
    for refused in [
        provider.create("a\0b", "1"),
        provider.send(Method::POST, "Users", json!({ "active": true })),
        provider.patch(
            "mia",
            json!([{ "op": "replace", "path": "active", "value": "no" }]),
        ),
        provider.patch(
            "mia",
            json!([{ "op": "move", "path": "active", "value": false }]),
        ),
    ] {
        assert_eq!(refusal(refused, 400), "invalidValue");
    }
    assert!(works(&mia));
}
