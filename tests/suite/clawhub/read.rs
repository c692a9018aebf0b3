use std::io::{Cursor, read_to_string};

use serde_json::json;

use super::{HUB, LOOSE, get, put_lossy, refused, resolve};
use crate::support::{Api, BASE, Server, column, document, sha256};

fn downloaded(api: &Api, query: &str) -> String {
    let response = get(api, &format!("/download?{query}"));
    response.expect(200);
    let mut zip = zip::ZipArchive::new(Cursor::new(response.body)).unwrap();
    read_to_string(zip.by_name("SKILL.md").unwrap()).unwrap()
}

#[test]
fn a_rollback_is_a_higher_version_and_every_number_keeps_its_bytes() {
    let server = Server::start();
    let api = &server.admin;
    let first = api.publish("moon", "First.");
    api.publish("moon", "Second.");
    api.put_recipe("moon", "Draft.", json!({ "draft": true }))
        .expect(201);
    api.delete(&format!("{BASE}/moon")).expect(200);
    refused(
        &get(api, "/download?slug=moon&version=1.0.0"),
        404,
        "skill not found",
    );
    api.roll_back("moon", &first).expect(200);

    let page = get(api, "/skills/moon/versions?limit=2").expect(200);
    assert_eq!(column(&page["items"], "version"), json!(["1.0.3", "1.0.1"]));
    let cursor = page["nextCursor"].as_str().unwrap();
    let rest = get(api, &format!("/skills/moon/versions?cursor={cursor}")).expect(200);
    assert_eq!(column(&rest["items"], "version"), json!(["1.0.0"]));
    assert!(rest["nextCursor"].is_null());

    let (old, new) = (document("moon", "First."), document("moon", "Second."));
    for (version, text) in [("1.0.0", &old), ("1.0.1", &new), ("1.0.3", &old)] {
        assert_eq!(
            downloaded(api, &format!("slug=moon&version={version}")),
            *text
        );
    }
    for absent in ["1.0.2", "1.0.4", "1.0.01", "2", "1.0.18446744073709551615"] {
        refused(
            &get(api, &format!("/skills/moon/versions/{absent}")),
            404,
            "no version",
        );
    }
    let matched = |text: &str| resolve(api, "moon", &[("SKILL.md", text)])["match"].clone();
    assert_eq!(matched(&old)["version"], "1.0.3");
    assert_eq!(matched(&new)["version"], "1.0.1");
    assert!(matched(&document("moon", "Draft.")).is_null());
}

#[test]
fn a_skill_is_served_as_its_rendition() {
    let server = Server::start();
    let api = &server.admin;
    put_lossy(api);
    let served = downloaded(api, "slug=tide-table");
    assert!(served.contains("name: tide-table\n") && served != LOOSE);
    assert_eq!(
        get(api, "/skills/tide-table/file?path=SKILL.md").text(),
        served
    );
    refused(&get(api, "/skills/tide-table/file?path=x"), 404, "no file");
    refused(
        &get(api, "/skills/tide-table/file?path=run.sh&tag=beta"),
        404,
        "no tag",
    );

    let version = get(api, "/skills/tide-table/versions/1.0.0").expect(200);
    let listed = json!({ "path": "SKILL.md", "size": served.len(), "sha256": sha256(&served) });
    assert!(
        version["version"]["files"]
            .as_array()
            .unwrap()
            .contains(&listed)
    );
    let skill = get(api, "/skills/tide-table").expect(200);
    assert_eq!(skill["skill"]["summary"], "Tides: high and low");

    let copy = [
        ("run.sh", "echo tide\n"),
        ("skill-card.md", "A card.\n"),
        ("SKILL.md", &served),
    ];
    assert_eq!(
        resolve(api, "tide-table", &copy)["match"]["version"],
        "1.0.0"
    );
}

#[test]
fn the_fingerprint_sorts_paths_as_javascript_does() {
    let server = Server::start();
    let paths = [
        "a_b",
        "a-b",
        "a.b",
        "a/b",
        "a1",
        "a10",
        "a2",
        "ab",
        "é",
        "f",
        "README.md",
        "scripts/a.sh",
        "SKILL.md",
    ];
    let text = document("moon", "Sorted.");
    let files = paths.map(|path| (path, text.as_str()));
    let body = json!({ "files": std::collections::HashMap::from(files) });
    server.admin.put_recipe("moon", "Sorted.", body).expect(201);
    assert_eq!(
        resolve(&server.admin, "moon", &files)["match"]["version"],
        "1.0.0"
    );
}

#[test]
fn what_is_out_of_the_view_is_absent() {
    let server = Server::start();
    let api = &server.admin;
    let paths = [
        "/skills/moon",
        "/skills/moon/versions",
        "/skills/moon/versions/1.0.0",
        "/skills/moon/file?path=SKILL.md",
        "/download?slug=moon",
        "/skills",
        "/skills?prefix=mo",
        "/search?q=moon",
        "/search?q=moon&mode=exact",
        &format!("/resolve?slug=moon&hash={}", sha256("")),
    ];
    let answers = |api: &Api| paths.map(|path| get(api, path).gist());
    api.publish("sun", "Shines.");
    let before = answers(api);
    api.publish("moon", "Waxes.");
    for (shown, absent) in answers(api).iter().zip(&before) {
        assert!(shown.0 == 200 && shown != absent, "{shown:?}");
    }

    let few = json!({ "name": "few", "kind": "agent", "skills": ["sun"] });
    let few = api.post("/api/v1/tokens", few).expect(201);
    assert_eq!(
        answers(&api.with_token(few["token"].as_str().unwrap())),
        before
    );
    let off = json!({ "name": "project:lab/moon", "level": "project:lab", "state": "disabled" });
    api.put("/api/v1/switches", off).expect(200);
    assert_eq!(answers(api), before);

    refused(
        &get(&api.user("stranger", None), "/skills"),
        404,
        "no project",
    );
    refused(
        &api.with_token("").get(&format!("{HUB}/whoami")),
        401,
        "needs a token",
    );
}

#[test]
fn each_scope_has_its_own_address() {
    let server = Server::start();
    let api = &server.admin;
    api.post("/api/v1/agents", json!({ "id": "scout", "project": "lab" }))
        .expect(201);
    let scopes = [
        ("personal", "skills"),
        ("org", "org/skills"),
        ("agents/scout", "agents/scout/skills"),
    ];
    for (index, (hub, rest)) in scopes.into_iter().enumerate() {
        let name = format!("only-{index}");
        let files = json!({ "files": { "SKILL.md": document(&name, "Here.") } });
        api.put(&format!("/api/v1/{rest}/{name}"), files)
            .expect(201);
        let list = api
            .get(&format!("/clawhub/{hub}/api/v1/skills"))
            .expect(200);
        assert_eq!(column(&list["items"], "slug"), json!([name]));
    }
    let builtin = |path: &str| {
        api.get(&format!("/clawhub/builtin/api/v1{path}"))
            .expect(200)
    };
    let page = builtin("/skills?limit=1");
    let slug = page["items"][0]["slug"].as_str().unwrap();
    let versions = builtin(&format!("/skills/{slug}/versions"));
    assert_eq!(
        column(&versions["items"], "version"),
        json!([env!("CARGO_PKG_VERSION")])
    );
    builtin(&format!("/download?slug={slug}"));
    assert_ne!(
        builtin("/skills?limit=1&cursor=1")["items"][0]["slug"],
        slug
    );
}
