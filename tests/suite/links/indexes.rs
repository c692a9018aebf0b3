//! What a link offers.

use std::io::{Cursor, read_to_string};

use serde_json::json;

use super::{INDEX, LEGACY, Link, fetch, stock};
use crate::support::{BASE, LAB, Server, document, sha256};

#[test]
fn each_address_offers_its_skills_in_both_forms() {
    let server = Server::start();
    stock(&server.admin);
    let link = Link::by(&server.admin);
    for (address, names) in [
        ("", json!(["lone-wolf", "sea", "tides", "winds"])),
        ("/collection:sea", json!(["tides", "winds"])),
        ("/sea", json!(["sea"])),
        ("/lone_wolf", json!(["lone-wolf"])),
    ] {
        assert_eq!(link.names(&format!("{address}{LEGACY}")), names);
        assert_eq!(link.names(&format!("{address}{INDEX}")), names);
        let url: reqwest::Url = format!("{}{address}{INDEX}", link.url).parse().unwrap();
        for entry in fetch(url.as_str()).json()["skills"].as_array().unwrap() {
            let zip = fetch(url.join(entry["url"].as_str().unwrap()).unwrap().as_str());
            assert_eq!(entry["digest"], format!("sha256:{}", sha256(&zip.body)));
            let mut zip = zip::ZipArchive::new(Cursor::new(zip.body)).unwrap();
            let recipe = read_to_string(zip.by_name("SKILL.md").unwrap()).unwrap();
            let name = entry["name"].as_str().unwrap();
            assert!(recipe.contains(name), "{recipe}");
            let file = format!("{address}/.well-known/skills/{name}/SKILL.md");
            assert_eq!(link.get(&file).text(), recipe);
        }
    }
    for absent in [
        &format!("/nothing{INDEX}"),
        &format!("/collection:tides{LEGACY}"),
        "/sea/.well-known/agent-skills/tides/skill.zip",
        "/collection:sea/COLLECTION.json",
        "/tides/nothing.md",
    ] {
        link.get(absent).error(404, "not_found");
    }
    for root in [INDEX, LEGACY] {
        fetch(&format!("{}{root}", server.admin.url)).error(404, "not_found");
    }
}

#[test]
fn a_json_index_has_its_files_beside_it_and_none_runs_as_a_page() {
    let server = Server::start();
    let admin = &server.admin;
    stock(admin);
    let link = Link::by(admin);
    let index = link.get("/lone-wolf/index.json");
    assert_eq!(index.headers["content-type"], "application/json");
    let listed = json!([{
        "name": "lone-wolf",
        "description": "Use when: alone",
        "files": ["SKILL.md", "notes/a page.html"],
    }]);
    assert_eq!(index.expect(200)["skills"], listed);
    let page = link.get("/lone-wolf/notes/a page.html");
    assert_eq!(page.text(), "<script></script>");
    for (header, value) in [
        ("content-type", "application/octet-stream"),
        ("x-content-type-options", "nosniff"),
        ("content-security-policy", "sandbox; default-src 'none'"),
        ("referrer-policy", "no-referrer"),
        ("cache-control", "no-store"),
    ] {
        assert_eq!(page.headers[header], value);
    }

    for (name, path) in [
        ("own", "index.json"),
        ("dots", "a..b.md"),
        ("sharp", "c#.md"),
    ] {
        let files = json!({ "files": { path: "[1]" } });
        admin.put_recipe(name, "Text.", files).expect(201);
    }
    assert_eq!(link.get("/own/index.json").text(), "[1]");
    assert_eq!(link.names("/own/skill:index.json"), json!(["own"]));
    link.get("/sharp/index.json").error(409, "conflict");
    let whole = json!(["lone-wolf", "own", "sea", "tides", "winds"]);
    assert_eq!(link.names(LEGACY), whole);
    assert_eq!(link.names(INDEX).as_array().unwrap().len(), 7);
}

#[test]
fn only_what_is_live_and_on_for_everyone_in_the_one_scope_is_served() {
    let server = Server::start();
    let admin = &server.admin;
    let names = ["deleted", "mine", "project", "tenant"];
    for name in names {
        admin.publish(name, "Live.");
    }
    for name in ["mine", "unborn"] {
        let draft = admin.put_recipe(name, "Draft.", json!({ "draft": true }));
        assert_eq!(draft.json()["state"], "draft");
    }
    for (base, name) in [("/api/v1/org/skills", "wide"), ("/api/v1/skills", "own")] {
        let files = json!({ "files": { "SKILL.md": document(name, "Text.") } });
        admin.put(&format!("{base}/{name}"), files).expect(201);
    }
    let link = Link::by(admin);
    assert_eq!(link.names(INDEX), json!(names));

    admin.delete(&format!("{BASE}/deleted"));
    for (name, level) in [
        ("mine", "user:admin"),
        ("project", LAB),
        ("tenant", "tenant"),
    ] {
        let off = json!({ "name": format!("{LAB}/{name}"), "level": level, "state": "disabled" });
        admin.put("/api/v1/switches", off).expect(200);
    }
    assert_eq!(link.names(INDEX), json!(["mine"]));
    assert!(link.get("/mine/SKILL.md").text().contains("Live."));
    for name in ["deleted", "project", "tenant", "unborn", "wide", "own"] {
        for path in [
            format!("/.well-known/agent-skills/{name}/skill.zip"),
            format!("/.well-known/skills/{name}/SKILL.md"),
            format!("/{name}/index.json"),
        ] {
            link.get(&path).error(404, "not_found");
        }
    }

    for (scope, name) in [("org", "wide"), ("personal", "own")] {
        let link = Link::asked(admin, json!({ "scope": scope }));
        assert_eq!(link.names(INDEX), json!([name]));
    }
    let foreign = Link::asked(&admin.tenant("other"), json!({ "scope": "org" }));
    assert_eq!(foreign.names(INDEX), json!([]));
}
