//! Editing a manifest, and what a stranger's may not do.

use std::{fs, os::unix::fs::symlink};

use super::{LOCK, MANIFEST, SUBSCRIBED, project, proxy::Proxy, recipe};
use crate::support::{Home, Outcome, Server};

#[test]
fn add_and_remove_keep_the_layout_and_change_nothing_on_failure() {
    let server = Server::start();
    let admin = &server.admin;
    for name in ["pdf", "csv", "taken"] {
        admin.publish(name, "Ours.");
    }
    let written = format!(
        "\u{feff}# Ours\r\nregistry = \"{}\"\r\nscope  = 'project:lab' # here\r\ndirs = [\"out\"]\r\n\r\n[skills]\r\npdf = 1 # why\r\n",
        admin.url
    );
    let home = project(admin, &written);
    home.ok(&["add", "csv"]);
    assert_eq!(home.read(MANIFEST), format!("{written}csv = \"*\"\r\n"));
    home.ok(&["remove", "csv"]);
    assert!(recipe(&home, "csv").is_empty());

    let lock = home.read(LOCK);
    home.skill("out/taken", "Mine.");
    home.skill("vendor/pdf", "Theirs.");
    home.refused(&["add", "csv", "absent"], &["absent"]);
    home.refused(&["add", "csv", "taken"], &["did not install"]);
    home.refused(&["add", "./vendor"], &["belongs to the registry", "--as"]);
    home.refused(&["add", "pdf", "--source", "./vendor"], &["--as"]);
    home.refused(&["add", "--subscribe", "project:none"], &["project:none"]);
    home.refused(&["remove", "pdf", "absent"], &["absent"]);
    home.ok(&["add", "csv", "--dry-run"]);
    assert_eq!((home.read(MANIFEST), home.read(LOCK)), (written, lock));
    assert!(recipe(&home, "csv").is_empty());

    home.ok(&["add", "pdf", "--source", "./vendor", "--as", "theirs"]);
    assert!(recipe(&home, "theirs").contains("Theirs.") && recipe(&home, "pdf").contains("Ours."));
    home.ok(&["add", "pdf", "--source", "./vendor", "--force"]);
    assert!(recipe(&home, "pdf").contains("Theirs."));

    home.skill("fresh", "Text.");
    home.ok(&["push", "fresh"]);
    admin.live("fresh");
}

#[test]
fn a_folder_source_is_relative_to_the_manifest() {
    let [home, clone] = [Home::new(), Home::new()];
    home.write(MANIFEST, "dirs = [\"out\"]\n");
    home.skill("vendor/pdf", "One.");
    let mut add = home.command(&["add", "../vendor"]);
    let added = Outcome::of(add.current_dir(home.path().join("vendor")));
    assert_eq!(added.code, 0, "{added:?}");
    for file in [MANIFEST, LOCK] {
        assert!(!home.read(file).contains(home.path().to_str().unwrap()));
        clone.write(file, home.read(file));
    }
    clone.skill("vendor/pdf", "Two.");
    clone.refused(&["sync", "--frozen"], &["pdf"]);
    clone.skill("vendor/pdf", "One.");
    clone.ok(&["sync", "--frozen"]);
    assert!(recipe(&clone, "pdf").contains("One."));
    clone.write("vendor/pdf/SKILL.md", "---\nname: pdf\n");
    clone.refused(&["sync"], &["pdf"]);
    assert!(recipe(&clone, "pdf").contains("One."));
    clone.ok(&["remove", "./vendor"]);
    assert!(recipe(&clone, "pdf").is_empty());
}

#[test]
fn a_cloned_manifest_reaches_neither_the_token_nor_other_folders() {
    let server = Server::start();
    let (other, outside) = (Proxy::to(&server.admin.url), Home::new());
    let home = project(
        &server.admin,
        &format!("registry = \"{}\"\n{SUBSCRIBED}", other.url),
    );
    home.refused(&["sync"], &["not signed in"]);
    home.write(
        MANIFEST,
        format!("[skills]\npdf = {{ source = \"skillyard+{}\" }}", other.url),
    );
    home.refused(&["sync"], &["not signed in"]);
    assert_eq!(other.traffic(), (0, 0));

    symlink(outside.path(), home.path().join(".claude")).unwrap();
    for (text, cause) in [
        ("dirs = [\"../x\"]", "out of the project"),
        ("dirs = [\".claude/x\"]", "out of the project"),
        ("targets = [\"claude\"]", "out of the project"),
        ("dirs = [\"a/../.GIT/hooks\"]", "into `.git`"),
        ("targets = [\"nobody\"]", "no agent `nobody`"),
        ("\ntarget = []", "line 2: unknown field `target`"),
        (
            "skills.pdf = { verison = \"1\" }",
            "unknown field `verison`",
        ),
        ("format = 2\nlater = 1", "upgrade"),
    ] {
        home.write(MANIFEST, text);
        home.refused(&["sync"], &[cause]);
    }
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}

#[test]
fn a_withdrawn_name_does_not_pass_to_another_source() {
    let server = Server::start();
    let manifest = "dirs = [\"out\"]\nsubscribe = [\"project:lab\", { source = \"./public\" }]\n";
    let (admin, home) = (&server.admin, super::project(&server.admin, manifest));
    admin.publish("pdf", "Private.");
    home.skill("public/other", "Public.");
    home.ok(&["sync"]);

    home.skill("public/pdf", "Public.");
    super::revise(admin, "pdf", "Newer.");
    home.refused(&["sync"], &["belongs to the registry"]);
    assert!(super::recipe(&home, "pdf").contains("Newer."));
    super::block(admin, "pdf");
    for _ in 0..2 {
        home.refused(&["sync"], &["belongs to the registry"]);
        assert_eq!(super::recipe(&home, "pdf"), "");
    }
    home.ok(&["add", "pdf", "--source", "./public"]);
    assert!(super::recipe(&home, "pdf").contains("Public."));
}

#[test]
fn a_lockfile_adds_no_skill_of_its_own() {
    let server = Server::start();
    let (admin, manifest) = (
        &server.admin,
        "dirs = [\"out\"]\nproject = \"lab\"\n[skills]\npdf = \"*\"\n",
    );
    admin.publish("pdf", "One.");
    admin.publish("extra", "One.");
    let wider = super::project(admin, &format!("{manifest}extra = \"*\"\n"));
    wider.ok(&["sync"]);
    let lock = wider.read(super::LOCK).replace("    \"extra\",\n", "");
    let claimed = lock.replace("name = \"pdf\"", "name = \"pdf\"\ndepends = [\"extra\"]");

    let home = super::project(admin, manifest);
    for lock in [lock, claimed] {
        home.write(super::LOCK, lock);
        home.refused(&["sync", "--frozen"], &["lists `extra`"]);
        assert!(!home.path().join("out").exists());
    }
}

#[test]
fn add_keeps_to_its_repository_and_warns_of_a_personal_skill() {
    let server = Server::start();
    let home = super::project(&server.admin, "dirs = [\"out\"]\n");
    home.skill("mine", "One.");
    home.ok(&["push", "mine"]);
    home.write("inner/.git/HEAD", "");
    let mut add = home.command(&["add", "mine"]);
    let added = crate::support::Outcome::of(add.current_dir(home.path().join("inner")));
    assert!(added.stdout.contains("inner/skillyard.toml"), "{added:?}");
    assert!(added.stderr.contains("nobody else can sync"), "{added:?}");
}

#[test]
fn a_cloned_manifest_reads_nothing_outside_its_repository() {
    let home = Home::new();
    let (private, app) = (home.path().join("private"), home.path().join("clone/app"));
    home.skill("private/diary", "Mine.");
    home.skill("clone/shared/pdf", "Ours.");
    let sync = |source: &str| {
        let manifest = format!("dirs = ['out']\nsubscribe = [{{ source = '{source}' }}]");
        home.write("clone/app/skillyard.toml", manifest);
        Outcome::of(home.command(&["sync"]).current_dir(&app))
    };
    let is_refused = |source: &str| {
        let said = sync(source);
        assert!(
            said.code == 1 && said.stderr.contains("out of the project"),
            "{said:?}"
        );
    };
    home.write(".git/HEAD", "");
    is_refused("../shared");

    home.write("clone/.git/HEAD", "");
    symlink(&private, app.join("link")).unwrap();
    let (absolute, url) = (
        private.to_str().unwrap(),
        format!("file://{}", private.display()),
    );
    for source in ["../../private", "./link", "./link/diary", absolute, &url] {
        is_refused(source);
    }
    assert!(!app.join("out/diary").exists());
    assert_eq!(sync("../shared").code, 0);
    assert!(home.read("clone/app/out/pdf/SKILL.md").contains("Ours."));
    home.ok(&["add", "--user", absolute, "--dir", "own"]);
    assert!(home.read("own/diary/SKILL.md").contains("Mine."));
}
