//! Following what is live, and reproducing a lockfile.

use std::{fs, os::unix::fs::MetadataExt};

use serde_json::json;

use super::{LOCK, MANIFEST, SUBSCRIBED, block, project, proxy::Proxy, recipe, revise};
use crate::support::{BASE, Server, tree};

fn noise(length: usize) -> String {
    (0..length).map(|_| fastrand::alphanumeric()).collect()
}

#[test]
fn an_idle_sync_is_one_request_and_an_update_brings_only_what_changed() {
    let server = Server::start();
    let (admin, proxy) = (&server.admin, Proxy::to(&server.admin.url));
    let data = json!({ "files": { "data.txt": noise(200_000) } });
    admin.put_recipe("big", "One.", data.clone()).expect(201);
    admin.publish("pinned", "One.");
    let manifest =
        format!("{SUBSCRIBED}[skills]\npinned = {{ scope = \"project:lab\", version = \"1\" }}\n");
    let home = project(&admin.at(&proxy.url), &manifest);
    home.ok(&["sync"]);
    assert!(proxy.traffic().1 > 100_000);

    let files = [LOCK, "out/big/SKILL.md", "out/.skillyard/receipts.json"];
    let stamps = || {
        files.map(|it| {
            fs::metadata(home.path().join(it))
                .map(|it| (it.ino(), it.modified().unwrap()))
                .unwrap()
        })
    };
    let before = stamps();
    for args in [&["sync"][..], &["sync", "--frozen"]] {
        home.ok(args);
        assert_eq!((proxy.traffic().0, stamps()), (1, before));
    }

    admin.put_recipe("big", "Two.", data);
    revise(admin, "pinned", "Two.");
    home.ok(&["sync"]);
    // The second request is the report of what changed.
    assert!(matches!(proxy.traffic(), (2, ..10_000)));
    assert!(recipe(&home, "big").contains("Two.") && recipe(&home, "pinned").contains("One."));
}

#[test]
fn a_lockfile_reproduces_a_project_for_anyone_and_offline() {
    let server = Server::start();
    let (admin, proxy) = (&server.admin, Proxy::to(&server.admin.url));
    let first = admin.publish("base", "One.");
    let top = "---\nname: top\ndescription: Builds on it.\ndepends: [base]\n---\nText.\n";
    admin
        .put(
            &format!("{BASE}/top"),
            json!({ "files": { "SKILL.md": top } }),
        )
        .expect(201);
    let manifest = "scope = \"project:lab\"\ndirs = [\"out\"]\n[skills]\ntop = \"*\"\n";
    let author = project(admin, manifest);
    author.refused(&["sync", "--frozen"], &["skillyard.lock", "does not exist"]);
    author.ok(&["sync"]);
    let lock = author.read(LOCK);

    revise(admin, "base", "Two.");
    let peer = project(&admin.user("peer", Some("viewer")).at(&proxy.url), manifest);
    peer.write(LOCK, &lock);
    peer.refused(&["sync", "--offline"], &["cache lacks", "`base`", "`top`"]);
    peer.ok(&["sync", "--frozen"]);
    fs::remove_dir_all(peer.path().join("out")).unwrap();
    proxy.traffic();
    peer.ok(&["sync", "--offline"]);
    assert_eq!(proxy.traffic(), (0, 0));
    for name in ["out/base", "out/top"] {
        assert_eq!(
            tree(&peer.path().join(name)),
            tree(&author.path().join(name))
        );
    }

    peer.ok(&["sync"]);
    assert_ne!(peer.read(LOCK), lock);
    admin.roll_back("base", &first).expect(200);
    peer.ok(&["sync"]);
    assert_eq!(peer.read(LOCK), lock);

    let foreign = format!("name = \"base\"\nsource = \"{}/x.zip\"", proxy.url);
    peer.write(LOCK, lock.replace("name = \"base\"", &foreign));
    proxy.traffic();
    peer.refused(&["sync", "--frozen"], &["does not name"]);
    assert_eq!(proxy.traffic(), (0, 0));
    author.write(MANIFEST, format!("{manifest}other = \"*\"\n"));
    author.refused(&["sync", "--frozen"], &["does not answer `other`"]);

    block(admin, "base");
    author.write(MANIFEST, manifest);
    author.refused(&["sync", "--frozen"], &["base", "nothing was changed"]);
    author.refused(&["sync"], &["base"]);
    assert!(recipe(&author, "base").is_empty() && !recipe(&author, "top").is_empty());
}

#[test]
fn only_what_is_withdrawn_and_unedited_is_removed() {
    let server = Server::start();
    let (admin, proxy) = (&server.admin, Proxy::to(&server.admin.url));
    let names = ["big", "gone", "edited", "mine"];
    for name in names {
        admin.publish(name, "One.");
    }
    let home = project(&admin.at(&proxy.url), SUBSCRIBED);
    home.ok(&["sync"]);
    home.ok(&["install", "project:lab/mine", "--dir", "out"]);
    let lock = home.read(LOCK);

    admin.put_recipe(
        "big",
        "Two.",
        json!({ "files": { "data.txt": noise(400_000) } }),
    );
    for limit in [0, 50_000] {
        proxy.cut_after(Some(limit));
        home.refused(&["sync"], &[]);
        assert!(recipe(&home, "big").contains("One."));
        assert_eq!(home.read(LOCK), lock);
    }
    proxy.cut_after(None);

    home.write("out/edited/SKILL.md", "My notes.");
    for name in &names[1..] {
        admin.delete(&format!("{BASE}/{name}"));
    }
    home.refused(&["sync"], &["edited"]);
    assert_eq!(
        names.map(|it| recipe(&home, it).is_empty()),
        [false, true, false, false]
    );

    fs::remove_dir_all(home.path().join("out")).unwrap();
    for file in fs::read_dir(home.path().join(".cache/skillyard/versions-v1")).unwrap() {
        fs::write(file.unwrap().path(), "damaged").unwrap();
    }
    home.ok(&["sync"]);
    assert!(recipe(&home, "big").contains("Two."));
}

#[test]
fn a_collection_is_locked_with_its_guide() {
    let server = Server::start();
    let manifest = "scope = \"org\"\ntargets = [\"opendatasci\"]\n";
    let author = project(&server.admin, manifest);
    author.write("in/trading/manifest.md", "# Trading\n\nThe guide.\n");
    author.write("in/trading/risk.md", "# Risk\n\nMind it.\n");
    author.ok(&["push", "in"]);
    author.ok(&["add", "--collection", "trading"]);

    let peer = project(&server.admin, &author.read(MANIFEST));
    peer.write(LOCK, author.read(LOCK));
    peer.ok(&["sync", "--frozen"]);
    let guide = ".opendatasci/skill_domains/trading/manifest.md";
    assert!(peer.read(guide).contains("The guide."));
    peer.ok(&["remove", "collection:trading"]);
    assert!(!peer.path().join(guide).exists());
}
