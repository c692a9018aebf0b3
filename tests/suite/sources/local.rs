//! Folders and archives on this machine, and the rules of selection that every source shares.

use serde_json::json;

use super::{depending, gist, install, zip_of};
use crate::support::{Home, column, document};

#[test]
fn a_path_is_recorded_absolute_and_updates_from_anywhere() {
    let home = Home::new();
    home.skill("src/tides", "First");
    home.write(
        "moon.zip",
        zip_of(&[("SKILL.md", &document("moon", "Body"))]),
    );
    let outcome = install(&home, &["./src", "./moon.zip"]);
    assert_eq!(gist(&outcome), json!([["moon", "tides"], []]));

    home.skill("src/tides", "Second");
    let mut update = home.command(&["update", "--all", "--dir", "."]);
    let updated = update
        .current_dir(home.path().join("out"))
        .output()
        .unwrap();
    assert!(updated.status.success(), "{updated:?}");
    assert!(home.read("out/tides/SKILL.md").contains("Second"));

    let found = home.ok(&["search", "tide", "--source", "./src", "--json"]);
    assert_eq!(column(&found.json()["results"], "name"), json!(["tides"]));
    home.refused(&["install", "./absent", "--dir", "out"], &["was not found"]);
}

#[test]
fn names_pins_collections_and_dependencies_select() {
    let home = Home::new();
    home.skill("src/moon", "Body");
    home.skill("src/sea/waves", "Body");
    home.write(
        "src/sea/COLLECTION.json",
        r#"{"id": "sea", "prompt_line": "The sea"}"#,
    );
    for (name, on) in [("tides", "moon"), ("lost", "absent"), ("loop", "loop")] {
        home.write(&format!("src/{name}/SKILL.md"), depending(name, on));
    }
    home.skill("src/broken", "Body");
    home.write("src/broken/kernel.py", "def (");
    let other = format!("moon@sha256:{}", "0".repeat(64));
    let faults = ["dependency_cycle", "dependency_missing", "kernel_invalid"];
    for (args, expected) in [
        (&["tides"][..], json!([["moon", "tides"], []])),
        (&["tides", "--no-deps"], json!([["tides"], []])),
        (&["--collection", "sea"], json!([["waves"], []])),
        (&["--all"], json!([["moon", "tides"], faults])),
        (&["broken"], json!([[], ["kernel_invalid"]])),
        (
            &["absent", "org/moon"],
            json!([[], ["skill_not_found", "source_unreadable"]]),
        ),
        (&[&other], json!([[], ["version_not_found"]])),
    ] {
        let outcome = install(&home, &[args, &["--source", "./src", "--dry-run"]].concat());
        assert_eq!(gist(&outcome), expected, "{args:?}");
    }
    home.ok(&[
        "install", "moon", "--source", "./src", "--as", "luna", "--dir", "out",
    ]);
    assert!(home.path().join("out/luna/SKILL.md").exists());
}
