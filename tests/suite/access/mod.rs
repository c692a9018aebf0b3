//! Every route against every kind of caller.

mod areas;
mod table;
mod world;

use std::collections::BTreeSet;

use serde_json::json;
use table::{Row, rows};
use world::{CALLERS, World};

use crate::support::{Response, Server, document};

#[test]
fn every_route_has_a_row_that_knows_whether_it_is_public() {
    let api = Server::start()
        .admin
        .get("/api/v1/openapi.json")
        .expect(200);
    let mut served = BTreeSet::new();
    for (path, item) in api["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            served.insert((
                format!("{} {path}", method.to_uppercase()),
                operation["security"] == json!([{}]),
            ));
        }
    }
    let listed = |row: &Row| {
        (
            row.route.split('?').next().unwrap().to_owned(),
            row.expected == "*",
        )
    };
    let tested: BTreeSet<_> = rows().iter().map(listed).collect();
    assert_eq!(
        served.symmetric_difference(&tested).collect::<Vec<_>>(),
        [] as [&(String, bool); 0]
    );
}

#[test]
fn each_caller_gets_what_the_table_says() {
    let world = World::new();
    let mismatch = |row: Row| {
        // The body is not read, since the feed's has no end.
        let status = |column| {
            world
                .request(&row, column)
                .send()
                .unwrap()
                .status()
                .as_u16()
        };
        let statuses: Vec<_> = (0..CALLERS.len()).map(status).collect();
        let letter = |status: &u16| match status {
            202 => 'p',
            200..300 => 'y',
            400 => 'b',
            401 => 'u',
            403 => 'n',
            404 => '-',
            405 => 'm',
            _ => '?',
        };
        let holds = match &*row.expected {
            "*" => statuses
                .iter()
                .all(|status| *status == statuses[0] && *status < 500),
            expected => statuses.iter().map(letter).eq(expected.chars()),
        };
        (!holds).then(|| format!("{}: expected {}, got {statuses:?}", row.route, row.expected))
    };
    let mismatches: Vec<_> = rows().into_iter().filter_map(mismatch).collect();
    assert!(
        mismatches.is_empty(),
        "{CALLERS:?}\n{}",
        mismatches.join("\n")
    );
}

#[test]
fn an_outsider_cannot_tell_that_a_project_has_come_to_exist() {
    let world = World::new();
    let outsider = world.caller("outsider");
    let given = |placeholder: &str| {
        matches!(
            placeholder,
            "project" | "agent" | "name" | "slug" | "new" | "id" | "user" | "finding"
        )
        .then(|| "secret".to_owned())
    };
    // Not the list of their own tokens, whose times of last use move, nor the metrics, nor a
    // sign-in link or form, which is new each time.
    let is_steady = |row: &Row| {
        ![
            "GET /api/v1/tokens",
            "GET /metrics",
            "POST /api/v1/browser-links",
            "GET /auth/sign-in",
            "POST /auth/sign-in",
        ]
        .contains(&&*row.route)
    };
    let answers = || {
        let ask = |row: Row| {
            (
                Response::of(world.request_with(&row, outsider, given)).gist(),
                row.route,
            )
        };
        let mut answers: Vec<_> = rows()
            .into_iter()
            .filter(is_steady)
            .filter(|row| !row.route.contains(" /api/v1/skills"))
            .filter(|row| !row.route.contains(" /clawhub/personal"))
            .map(ask)
            .collect();
        let lists = [
            "/api/v1/view/skills",
            "/api/v1/view/skills/secret",
            "/api/v1/proposals?all=true",
        ];
        answers.extend(lists.map(|path| (outsider.get(path).gist(), path.to_owned())));
        answers
    };
    let before = answers();

    world
        .admin
        .post("/api/v1/projects", json!({ "id": "secret" }))
        .expect(201);
    world
        .admin
        .post(
            "/api/v1/agents",
            json!({ "id": "secret", "project": "secret" }),
        )
        .expect(201);
    for base in [
        "/api/v1/projects/secret/skills",
        "/api/v1/agents/secret/skills",
        "/api/v1/skills",
    ] {
        let put = |text, draft| json!({ "files": { "SKILL.md": document("secret", text) }, "propose": draft });
        world
            .admin
            .put(&format!("{base}/secret"), put("Live.", false))
            .expect(201);
        world
            .admin
            .put(&format!("{base}/secret"), put("Proposed.", true))
            .expect(202);
    }
    let draft = json!({ "files": { "SKILL.md": document("secret", "Soon.") }, "draft": true });
    world
        .admin
        .put("/api/v1/org/skills/secret", draft)
        .expect(201);

    let after = answers();
    assert!(before.len() > 100);
    for (before, after) in before.iter().zip(&after) {
        assert_eq!(before, after);
    }
}
