//! The real git.

use std::{fs, os::unix::fs::PermissionsExt};

use super::*;
use crate::support::{BASE, LAB, Outcome, Server, tree};

fn git(home: &Home, line: &str) -> String {
    let words: Vec<_> = line.split(' ').collect();
    home.client("git", &words).stdout
}

fn refused(home: &Home, args: &[&str], words: &str) {
    let outcome = Outcome::of(&mut home.client_command("git", args));
    assert!(
        outcome.code != 0 && outcome.stderr.contains(words),
        "{outcome:?}"
    );
}

#[test]
#[ignore = "needs git"]
fn a_clone_is_sound_and_has_the_stored_bytes() {
    let server = Server::start();
    let (home, _) = machine(&server.admin);
    for name in ["tides", "tide_table", "aux", "set/member"] {
        home.skill(&format!("in/{name}"), "Read it.");
        home.write(&format!("in/{name}/notes/same.txt"), "one\ntwo\n");
    }
    home.write(
        "in/set/COLLECTION.json",
        r#"{"id": "set", "prompt_line": "A set."}"#,
    );
    home.write(
        "in/tides/notes.txt",
        "Sorts between a name and its folder.\r\n",
    );
    // Git reports progress only on a pack of a hundred objects.
    for number in 0..100 {
        home.write(&format!("in/aux/{number}.txt"), number.to_string());
    }
    // Enough for several steps of the stream.
    for name in ["aux", "tides"] {
        let noise: Vec<_> = (0..2_200_000).map(|_| fastrand::u8(..)).collect();
        home.write(&format!("in/{name}/noise.bin"), noise);
    }
    let script = home.write("in/tides/run.sh", "#!/bin/sh\n");
    fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
    let stored = tree(&home.path().join("in/tides"));
    home.write("in/tides/.gitattributes", "* text eol=crlf\n");
    for name in [".gitmodules", "a/.GitModules", "gitmod~1", "gi7eb~10"] {
        let modules = "[submodule \"../x\"]\npath = x\nurl = -x\n";
        home.write(&format!("in/tides/{name}"), modules);
    }
    home.ok(&["push", "in", "--scope", LAB]);

    let (url, strict) = (
        url(&server.admin),
        "-c transfer.fsckObjects=true -c core.autocrlf=true",
    );
    git(&home, &format!("{strict} clone {url} full"));
    assert_eq!(
        home.client("git", &["clone", "-q", &url, "quiet"]).stderr,
        ""
    );
    git(&home, &format!("{strict} clone --depth 1 {url} shallow"));
    for clone in ["full", "shallow"] {
        git(&home, &format!("-C {clone} fsck --strict"));
        assert_eq!(git(&home, &format!("-C {clone} status --short")), "");
        assert_eq!(
            git(&home, &format!("-C {clone} rev-list --count main")),
            "1\n"
        );
        assert_eq!(tree(&home.path().join(clone).join("skills/tides")), stored);
    }
    let folders = git(&home, "-C full ls-tree --name-only HEAD:skills");
    assert_eq!(folders, "aux_\nmember\ntide-table\ntides\n");
    assert!(
        home.read("full/skills/tide-table/SKILL.md")
            .contains("tide-table")
    );
}

#[test]
#[ignore = "needs git"]
fn a_fetch_follows_a_change_and_a_delete_leaves_nothing() {
    let server = Server::start();
    let (api, (home, _)) = (&server.admin, machine(&server.admin));
    let url = url(api);
    git(&home, &format!("clone {url} full"));
    api.publish("leak", "A secret.");
    git(&home, &format!("clone --depth 1 {url} shallow"));
    let secret = git(&home, "-C shallow rev-parse HEAD:skills/leak/SKILL.md");

    api.publish("tides", "High.");
    assert!(api.delete(&format!("{BASE}/leak")).status < 300);
    for (clone, fetch) in [("full", "fetch"), ("shallow", "fetch --depth 1")] {
        git(&home, &format!("-C {clone} {fetch}"));
        git(&home, &format!("-C {clone} reset --hard origin/main"));
        git(&home, &format!("-C {clone} fsck --strict"));
        let files = tree(&home.path().join(clone).join("skills"));
        assert_eq!(files.into_keys().collect::<Vec<_>>(), ["tides/SKILL.md"]);
    }
    let objects = git(&home, "-C full cat-file --batch-all-objects --batch-check");
    assert!(!objects.contains(secret.trim()));

    // Enough commits of its own that git negotiates in rounds.
    for _ in 0..80 {
        git(
            &home,
            "-C full -c user.name=a -c user.email=a@invalid commit --allow-empty -m x",
        );
    }
    api.publish("winds", "Strong.");
    git(&home, "-C full fetch");
    git(
        &home,
        "-C full cat-file -e origin/main:skills/winds/SKILL.md",
    );

    refused(
        &home,
        &["-C", "full", "push"],
        "read-only; publish with `skillyard push",
    );
    let absent = url.replace("lab", "none");
    refused(&home, &["clone", &absent], "there is no project `none`");
}

#[test]
#[ignore = "needs git"]
fn an_agents_own_skills_are_a_repository() {
    let server = Server::start();
    let (api, (home, _)) = (&server.admin, machine(&server.admin));
    home.ok(&["agent", "create", "tide-bot", "--project", "lab"]);
    home.skill("tides", "High.");
    home.ok(&["push", "tides", "--scope", "agent:tide-bot"]);
    git(
        &home,
        &format!("clone {}/git/agent-tide-bot.git out", api.url),
    );
    assert_eq!(
        home.read("out/skills/tides/SKILL.md"),
        home.read("tides/SKILL.md")
    );
}
