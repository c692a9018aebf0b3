//! ClawHub, as a mock and as our own server speaks it.

use serde_json::{Value, json};

use super::{
    gist, install,
    site::{Page, Site},
    zip_of,
};
use crate::support::{Home, Server, document};

fn release(hub: &Site, version: &str, moderation: Value) {
    let skill = json!({"latestVersion": {"version": version}, "moderation": moderation});
    hub.put("/hub/api/v1/skills/tides", Page::of(skill.to_string()));
    let zip = zip_of(&[("SKILL.md", &document("tides", version))]);
    let download = format!("/hub/api/v1/download?slug=tides&version={version}");
    hub.put(&download, Page::of(zip));
}

#[test]
fn a_slug_installs_updates_and_keeps_to_a_version() {
    let hub = Site::start();
    let home = Home::new().with_env("CLAWHUB_REGISTRY", &format!("{}/hub", hub.url));
    release(&hub, "1.0.0", Value::Null);
    let outcome = install(&home, &["clawhub:tides"]);
    assert_eq!(outcome.json()["skills"][0]["ref"], "1.0.0");

    release(&hub, "1.1.0", Value::Null);
    home.ok(&["update", "--all", "--dir", "out"]);
    assert!(home.read("out/tides/SKILL.md").contains("1.1.0"));
    home.ok(&["install", "clawhub:tides@1.0.0", "--dir", "out"]);
    home.ok(&["update", "--all", "--dir", "out"]);
    assert!(home.read("out/tides/SKILL.md").contains("1.0.0"));

    release(&hub, "1.2.0", json!({"isMalwareBlocked": true}));
    home.refused(&["install", "clawhub:tides", "--dir", "out"], &["malware"]);
    home.refused(&["install", "clawhub:", "--dir", "out"], &["clawhub:SLUG"]);
}

#[test]
fn our_own_hub_is_searched_and_installed_from() {
    let server = Server::start();
    server.admin.publish("tides", "Body");
    let hub = format!("{}/clawhub/projects/lab", server.admin.url);
    let home = Home::new().with_env("CLAWHUB_REGISTRY", &hub);
    let search = ["search", "tides", "--source", "clawhub:", "--json"];
    assert_eq!(home.run(&search).json()["code"], "source_unauthorized");

    let home = home.with_env("SKILLYARD_CLAWHUB_TOKEN", &server.admin.token);
    assert_eq!(home.ok(&search).json()["results"][0]["name"], "tides");
    let outcome = install(&home, &["tides", "absent", "--source", "clawhub:"]);
    assert_eq!(gist(&outcome), json!([["tides"], ["source_not_found"]]));
}
