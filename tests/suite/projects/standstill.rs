//! A sync that follows an idle one takes a shortcut, which must miss nothing.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use serde_json::json;

use super::{LOCK, MANIFEST, SUBSCRIBED, block, eventually, project, proxy::Proxy, recipe, revise};
use crate::support::{Api, Home, Server, tree};

const NOTES: &str = "out/tides/references/notes.md";

type Edit = fn(&Path);

struct Settled {
    admin: Api,
    home: Home,
    proxy: Proxy,
    _server: Server,
}

impl Settled {
    fn new() -> Self {
        let server = Server::start();
        let (admin, proxy) = (server.admin.clone(), Proxy::to(&server.admin.url));
        let files = json!({ "files": { "references/notes.md": "High." } });
        admin.put_recipe("tides", "One.", files).expect(201);
        admin.publish("winds", "One.");
        Self {
            home: project(&admin.at(&proxy.url), SUBSCRIBED),
            admin,
            proxy,
            _server: server,
        }
    }

    /// Syncs until the registry is asked for nothing but its fingerprint.
    fn settle(&self, command: &[&str]) {
        eventually(|| {
            self.proxy.traffic();
            self.home.ok(command);
            self.proxy.was_sent("\"fingerprint_only\":true") && self.proxy.traffic().0 == 1
        });
    }
}

#[test]
fn the_shortcut_says_what_a_whole_sync_says_and_follows_the_registry() {
    let it = Settled::new();
    let (admin, home) = (&it.admin, &it.home);
    it.settle(&["sync"]);
    let (short, whole) = (home.ok(&["sync"]), home.ok(&["sync", "--force"]));
    assert!((short.stdout.clone() + &short.stderr).contains("Unchanged 2 skills"));
    assert_eq!((short.stdout, short.stderr), (whole.stdout, whole.stderr));
    let listed = home.ok(&["sync", "--json"]).json();
    assert_eq!(listed["skills"].as_array().unwrap().len(), 2);

    let changes: [(&dyn Fn(), &str, &str); 4] = [
        (&|| revise(admin, "winds", "Two."), "winds", "Two."),
        (&|| revise(admin, "waves", "New."), "waves", "New."),
        (&|| block(admin, "waves"), "waves", ""),
        (&|| recall(admin, "winds@2"), "winds", "One."),
    ];
    for (change, name, text) in changes {
        it.settle(&["sync"]);
        change();
        home.ok(&["sync"]);
        let now = recipe(home, name);
        assert!(
            now.contains(text) && now.is_empty() == text.is_empty(),
            "{now}"
        );
    }

    it.settle(&["sync", "--frozen"]);
    recall(admin, "winds@1");
    home.refused(&["sync", "--frozen"], &["recalled"]);
    assert_eq!(recipe(home, "winds"), "");
}

#[test]
fn the_shortcut_notices_every_edit() {
    let it = Settled::new();
    let notes = it.home.path().join(NOTES);
    let in_disguise = |notes: &Path| {
        let modified = notes.metadata().unwrap().modified().unwrap();
        fs::write(notes, "Low..").unwrap();
        let file = fs::File::options().write(true).open(notes).unwrap();
        file.set_modified(modified).unwrap();
    };
    let edits: [(Edit, &str); 3] = [
        (in_disguise, "was edited"),
        (
            |notes| fs::write(notes.with_file_name("mine.md"), "").unwrap(),
            "was added",
        ),
        (
            |notes| fs::set_permissions(notes, PermissionsExt::from_mode(0o755)).unwrap(),
            "exec bit",
        ),
    ];
    for (edit, complaint) in edits {
        it.settle(&["sync"]);
        edit(&notes);
        // Twice, since a sync that complained must leave no shortcut.
        it.home.refused(&["sync"], &[complaint]);
        it.home.refused(&["sync"], &[complaint]);
        it.home.ok(&["sync", "--force"]);
    }
}

#[test]
fn the_shortcut_notices_what_is_missing_and_what_is_asked_for() {
    let it = Settled::new();
    let (home, at) = (&it.home, |path| it.home.path().join(path));
    it.settle(&["sync"]);
    let before = (tree(&at("out/tides")), home.read(LOCK));
    for gone in [NOTES, LOCK] {
        it.settle(&["sync"]);
        fs::remove_file(at(gone)).unwrap();
        home.ok(&["sync"]);
        assert_eq!((tree(&at("out/tides")), home.read(LOCK)), before);
    }

    it.settle(&["sync"]);
    fs::remove_dir_all(at(".cache/skillyard/versions-v1")).unwrap();
    home.ok(&["sync"]);
    fs::remove_dir_all(at("out")).unwrap();
    home.ok(&["sync", "--offline"]);

    it.settle(&["sync"]);
    home.ok(&["sync", "--dir", "other"]);
    assert_eq!(tree(&at("other/tides")), before.0);

    it.settle(&["sync"]);
    let fewer = "dirs = [\"out\"]\nscope = \"project:lab\"\n[skills]\ntides = \"*\"\n";
    home.write(MANIFEST, fewer);
    home.ok(&["sync"]);
    assert_eq!(recipe(home, "winds"), "");
}

fn recall(admin: &Api, version: &str) {
    let version = format!("project:lab/{version}");
    admin.home().ok(&["recall", &version, "--reason", "wrong"]);
}
