//! The API description.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Backend, Server};

fn references<'a>(value: &'a Value, found: &mut BTreeSet<&'a str>) {
    found.extend(value.get("$ref").and_then(Value::as_str));
    let objects = value
        .as_object()
        .into_iter()
        .flat_map(|object| object.values());
    for inner in objects.chain(value.as_array().into_iter().flatten()) {
        references(inner, found);
    }
}

#[test]
fn the_description_is_whole() {
    let server = Server::start();
    let api = server
        .admin
        .with_token("")
        .get("/api/v1/openapi.json")
        .expect(200);

    let mut found = BTreeSet::new();
    references(&api, &mut found);
    for reference in found {
        assert!(
            api.pointer(&reference[1..]).is_some(),
            "{reference} is not defined"
        );
    }

    let mut ids = BTreeSet::new();
    for (path, item) in api["paths"].as_object().unwrap() {
        let in_path: BTreeSet<_> = path
            .split('/')
            .filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'))
            .collect();
        for operation in item.as_object().unwrap().values() {
            assert!(
                ids.insert(operation["operationId"].as_str().unwrap()),
                "{path} repeats an id"
            );
            let parameters = operation["parameters"].as_array().into_iter().flatten();
            let declared = parameters.filter(|parameter| parameter["in"] == "path");
            assert_eq!(
                declared
                    .map(|parameter| parameter["name"].as_str().unwrap())
                    .collect::<BTreeSet<_>>(),
                in_path,
                "{path}"
            );
        }
    }
    assert!(ids.contains("project_rollback"));
}

#[test]
fn the_description_gives_words_and_bodies_as_they_are_sent() {
    let api = Server::start().admin.get("/api/v1/openapi.json").json();
    let schemas = &api["components"]["schemas"];
    assert_eq!(
        schemas["Role"]["enum"],
        json!(["viewer", "member", "admin"])
    );
    for field in ["version_id", "expected_generation"] {
        assert!(schemas["Choice"]["properties"][field].is_object());
    }
}

#[test]
fn nul_in_text_is_refused_on_either_database() {
    let server = Server::start_in(Backend::whole().home());
    let admin = &server.admin;
    let proposal = admin.put_recipe("notes", "Text.", json!({ "propose": true }));
    let id = proposal.expect(202)["proposal_id"].clone();
    let comments = format!("/api/v1/proposals/{}/comments", id.as_str().unwrap());
    let said = admin.post(&comments, json!({ "text": "a\0b" }));
    said.error(400, "bad_request");

    for path in [
        "tokens/%00",
        "links/%00",
        "webhooks/%00",
        "scanner/waivers/%00",
    ] {
        let status = admin.delete(&format!("/api/v1/{path}")).status;
        assert!([400, 404].contains(&status), "{path}: {status}");
    }
    for query in ["audit?type=%00", "audit?name=%00", "proposals?push_id=%00"] {
        let status = admin.get(&format!("/api/v1/{query}")).status;
        assert!([200, 400].contains(&status), "{query}: {status}");
    }
}
