use serde_json::json;

use super::{export, history, import, kept, rich, states};
use crate::support::{BASE, LAB, Server, column, provided};

#[test]
fn an_import_gives_the_same_ids_and_history_and_can_be_repeated() {
    let (source, target) = (rich(), Server::start());
    let importer = target.admin.tenant("empty");
    let archive = export(&source.admin, &["--tenant"]);

    let rehearsal = import(&importer, &archive, &["--dry-run"]).json();
    assert_eq!(rehearsal["created"], json!([LAB]));
    importer.get(BASE).expect(404);

    let all = |state| json!({"gone": state, "memo": state, "notes": state, "tool": state});
    assert_eq!(states(&importer, &archive, &[]), all("replayed"));
    assert_eq!(states(&importer, &archive, &[]), all("kept"));
    for name in ["gone", "memo", "notes", "tool"] {
        assert_eq!(kept(&importer, name), kept(&source.admin, name), "{name}");
    }
    let events = history(&importer, "memo")["events"].take();
    let first = &events.as_array().unwrap().last().unwrap()["metadata"];
    assert_eq!(first["actor"], "mia");
    assert_eq!(first["imported"]["by"], "admin");

    // The installer verifies signatures, and this version was live only under the former name.
    let home = importer.home();
    home.ok(&["install", "project:lab/memo@stable", "--dir", "out"]);
    assert!(home.read("out/memo/SKILL.md").contains("One."));

    let onward = export(&importer, &["--tenant"]);
    states(&target.admin, &onward, &[]);
    assert_eq!(kept(&target.admin, "memo"), kept(&source.admin, "memo"));
}

#[test]
fn a_later_archive_continues_a_history_and_overwrites_no_other() {
    let (source, target) = (Server::start(), Server::start());
    let (there, here) = (&source.admin, &target.admin);
    there.publish("followed", "One.");
    there.publish("forked", "One.");
    states(here, &export(there, &["--scope", LAB]), &[]);

    there.publish("followed", "Two.");
    there.publish("forked", "Theirs.");
    let ours = here.publish("forked", "Ours.");
    assert_eq!(
        states(here, &export(there, &["--scope", LAB]), &[]),
        json!({"followed": "replayed", "forked": "proposed"})
    );
    assert_eq!(kept(here, "followed"), kept(there, "followed"));
    let forked = history(here, "forked");
    assert_eq!(forked["status"]["active_version_id"], ours["version_id"]);
    assert_eq!(column(&forked["versions"], "number"), json!([3, 2, 1]));
}

#[test]
fn a_scope_with_no_place_here_stops_everything_or_goes_elsewhere() {
    let (source, target) = (Server::start(), Server::start());
    source.admin.publish("shared", "Ours.");
    let home = source.admin.user("mia", None).home();
    home.skill("diary", "Mine.");
    home.ok(&["push", "diary"]);
    let archive = export(&source.admin, &["--tenant"]);

    let refused = import(&target.admin, &archive, &[]);
    assert!(refused.stdout.contains("personal:mia"), "{refused:?}");
    target.admin.get(&format!("{BASE}/shared")).expect(404);

    assert_eq!(import(&target.admin, &archive, &["--keep-going"]).code, 1);
    target.admin.live("shared");

    let moved = ["--from", "personal:mia", "--scope", LAB];
    let moved = states(&target.admin, &archive, &moved);
    assert_eq!(moved, json!({"diary": "replayed"}));
    target.admin.live("diary");
}

#[test]
fn an_agent_and_its_collection_are_made_again() {
    let (source, target) = (Server::start(), Server::start());
    let agent = json!({"id": "scout", "project": "lab"});
    source.admin.post("/api/v1/agents", agent).expect(201);
    let home = source.admin.home();
    let collection = json!({"id": "sea", "prompt_line": "Of the sea."});
    home.write("sea/COLLECTION.json", collection.to_string());
    home.skill("sea/tides", "Twice a day.");
    home.ok(&["push", "sea", "--scope", "agent:scout"]);

    let importer = target.admin.tenant("empty");
    let report = import(&importer, &export(&source.admin, &["--tenant"]), &[]).json();
    assert_eq!(report["created"], json!([LAB, "agent:lab/scout"]));
    assert_eq!(
        column(&report["results"], "state"),
        json!(["replayed", "replayed"])
    );
    let tides = importer
        .get("/api/v1/agents/scout/skills/tides")
        .expect(200);
    assert_eq!(tides["collection"], "sea");
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_comes_back_whole() {
    let (source, target) = (Server::start(), Server::start());
    let corpus = provided("SKILLYARD_TEST_CORPUS");
    source.admin.home().ok(&["push", &corpus, "--scope", LAB]);
    states(&target.admin, &export(&source.admin, &["--tenant"]), &[]);

    let installed = |server: &Server| {
        let home = server.admin.home();
        home.ok(&[
            "install",
            "--all",
            "--with-collections",
            "--scope",
            LAB,
            "--dir",
            "out",
        ]);
        let mut files = crate::support::tree(&home.path().join("out"));
        files.retain(|path, _| !path.contains(".skillyard"));
        files
    };
    let expected = installed(&source);
    assert!(expected.len() > 611);
    assert!(installed(&target) == expected);
}

#[test]
fn a_recall_travels_with_the_archive() {
    let (source, site) = (Server::start(), Server::start());
    source.admin.publish("tides", "Bad.");
    let carry = || import(&site.admin, &export(&source.admin, &["--scope", LAB]), &[]);
    assert_eq!(carry().code, 0);
    let home = site.admin.home();
    home.skill("tides", "A namesake.");
    home.ok(&["push", "tides"]);

    let recall = ["recall", "project:lab/tides@1", "--reason", "It is bad."];
    source.admin.home().ok(&recall);
    assert_eq!(carry().code, 0);
    home.refused(
        &["install", "project:lab/tides@1", "--dir", "out"],
        &["It is bad"],
    );
    assert_eq!(home.run(&["show", "tides", "--project", "lab"]).code, 1);
}
