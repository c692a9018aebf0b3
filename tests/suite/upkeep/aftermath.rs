//! What credentials, clients, replicas and jobs make of a restore to an earlier point.

use std::fs::File;

use serde_json::json;

use super::{FILE, back_up, furnished};
use crate::{
    compute::{holding, in_state, set_provider, shell, submit},
    events::receiver::Receiver,
    projects::{SUBSCRIBED, project, recipe, watch::Watcher},
    support::{Api, BASE, Backend, Home, LAB, Process, Server, eventually, free_port},
};

const KEEP: &[&str] = &["--keep-tokens"];

/// A server that keeps its address.
struct Site {
    admin: Api,
    home: Home,
    process: Option<Process>,
}

impl Site {
    fn start() -> Self {
        let home = (Backend::chosen().home())
            .with_env("SKILLYARD_LISTEN", &format!("127.0.0.1:{}", free_port()))
            .with_env("SKILLYARD_OUTBOUND_ALLOW", "127.0.0.1");
        let process = Process::spawn(&home, home.command(&["serve"]));
        let (admin, process) = (process.first_admin(), Some(process));
        admin
            .post("/api/v1/projects", json!({ "id": "lab" }))
            .expect(201);
        Self {
            admin,
            home,
            process,
        }
    }

    fn while_stopped(&mut self, args: &[&str]) -> String {
        self.process = None;
        let printed = self.home.ok(args).stdout;
        self.process = Some(Process::spawn(&self.home, self.home.command(&["serve"])));
        printed.trim().to_owned()
    }

    fn restore(&mut self, flags: &[&str]) -> String {
        self.while_stopped(&[&["admin", "restore", FILE, "--replace"], flags].concat())
    }
}

#[test]
fn old_credentials_are_off_unless_kept_and_each_tenant_has_a_way_in() {
    let mut site = Site::start();
    let admin = site.admin.clone();
    let (mia, acme) = (admin.user("mia", Some("member")), furnished(&admin, "acme"));
    let link = admin
        .post("/api/v1/links", json!({ "scope": LAB }))
        .expect(201);
    let link = admin.with_token("").at(link["url"].as_str().unwrap());
    let index = || link.get("/.well-known/agent-skills/index.json").status;
    back_up(&site.home, FILE);

    site.restore(KEEP);
    assert_eq!((mia.get(BASE).status, index()), (200, 200));

    let operator = admin.with_token(&site.restore(&[]));
    for old in [&admin, &mia, &acme] {
        old.home().refused(&["whoami"], &["restored from a backup"]);
    }
    assert_eq!(index(), 404);
    let log = operator.get("/api/v1/audit?type=restored").expect(200);
    assert_eq!(log["events"][0]["event"]["tokens_kept"], false);
    let new = operator.post("/api/v1/users/mia/tokens", json!({})).json();
    mia.with_token(new["token"].as_str().unwrap())
        .get(BASE)
        .expect(200);
    let token = site.while_stopped(&["admin", "recover", "--tenant", "acme"]);
    acme.with_token(&token).live("tides");
}

#[test]
fn a_precondition_from_the_lost_history_never_holds_again() {
    let mut site = Site::start();
    let (admin, author) = (site.admin.clone(), site.admin.home());
    let push = |name: &str| author.run(&["push", name, "--project", "lab"]);
    for text in ["Kept.", "Lost."] {
        for name in ["tides", "moon"] {
            author.skill(name, text);
            assert_eq!(push(name).code, 0);
        }
        if text == "Kept." {
            back_up(&site.home, FILE);
        }
    }
    site.restore(KEEP);

    let at = |generation| json!({ "expected_generation": generation });
    admin
        .put_recipe("tides", "A colleague's.", at(1))
        .expect(201);
    admin
        .put_recipe("tides", "Blind.", at(2))
        .error(409, "conflict");
    let refused = push("tides");
    assert!(
        refused.stderr.contains("this folder is behind"),
        "{refused:?}"
    );
    // Where nobody has been since, the lost work goes straight back.
    assert_eq!(push("moon").code, 0);
    author.skill("moon", "Newer.");
    assert_eq!(push("moon").code, 0);
    assert_eq!(admin.live("moon")["number"], 3);

    author.ok(&["export", "all.export", "--scope", LAB]);
    admin
        .post("/api/v1/projects", json!({ "id": "copy" }))
        .expect(201);
    author.ok(&["import", "all.export", "--scope", "project:copy"]);
}

#[test]
fn a_lost_recall_is_refused_by_who_saw_it_until_the_key_is_rotated() {
    let mut site = Site::start();
    let admin = site.admin.clone();
    admin.publish("tides", "Good.");
    admin.publish("tides", "Bad.");
    admin.publish("moon", "Kept.");
    back_up(&site.home, FILE);
    let recall = json!({ "name": "tides", "version": "2", "reason": "Bad." });
    let recall = || admin.post("/api/v1/recalls?scope=project:lab", recall.clone());
    assert!(recall().status < 300);
    admin.publish("moon", "Lost.");
    let machine = project(&admin, SUBSCRIBED);
    machine.ok(&["sync"]);

    site.restore(KEEP);
    machine.refused(&["sync"], &["restored from a backup"]);
    assert!(recipe(&machine, "tides").contains("Good."));
    let newcomer = project(&admin, SUBSCRIBED);
    newcomer.ok(&["sync"]);
    assert!(recipe(&newcomer, "tides").contains("Bad."));

    assert!(recall().status < 300);
    admin.home().ok(&["key", "rotate"]);
    for machine in [machine, newcomer] {
        machine.ok(&["sync"]);
        assert!(recipe(&machine, "tides").contains("Good."));
        assert!(recipe(&machine, "moon").contains("Kept."));
    }
}

#[test]
fn watchers_and_webhooks_go_on_and_unfinished_jobs_are_cancelled() {
    let (mut site, receiver) = (Site::start(), Receiver::answering(200));
    let (admin, machine) = (site.admin.clone(), project(&site.admin, SUBSCRIBED));
    let hook = json!({ "url": receiver.url, "events": ["pointer.moved"] });
    admin.post("/api/v1/webhooks", hook).expect(201);
    set_provider(&admin, "here", holding());
    let job = submit(&admin, shell("true", json!({})));
    // Makes the tenant's signing key, which would otherwise be lost too.
    admin.home().ok(&["key"]);
    back_up(&site.home, FILE);
    let _watchers = [&["watch"][..], &["sync", "--watch"]].map(|args| {
        let log = File::create(machine.path().join(args[0])).unwrap();
        let mut command = machine.command(args);
        Watcher(
            command
                .stdout(log.try_clone().unwrap())
                .stderr(log)
                .spawn()
                .unwrap(),
        )
    });
    let has = |name: &str| !recipe(&machine, name).is_empty();
    eventually("it watches", || machine.read("watch").contains("watching"));
    admin.publish("lost", "Text.");
    receiver.answered(200, 1);
    eventually("it syncs", || has("lost"));

    site.restore(KEEP);
    eventually("it is told", || {
        machine.read("watch").contains("history was replaced")
    });
    admin.publish("fresh", "Text.");
    eventually("both follow", || {
        machine.read("watch").contains("fresh") && has("fresh") && !has("lost")
    });
    let sent = receiver.answered(200, 2);
    assert!(sent[1].body.contains("fresh") && sent[0].id() != sent[1].id());
    assert_eq!(in_state(&admin, &job, "cancelled")["code"], "restored");
    let later = submit(&admin, shell("true", json!({})));
    admin.agent();
    in_state(&admin, &later, "queued");
}

#[test]
#[ignore = "needs Postgres and S3"]
fn a_replica_that_was_left_running_serves_the_restored_state_at_once() {
    let server = Server::start_in(Backend::Team.home());
    let (admin, home) = (&server.admin, server.home());
    let kept = admin.publish("tides", "Kept.");
    back_up(home, FILE);
    admin.publish("tides", "Lost.");
    let mia = admin.user("mia", Some("member"));
    mia.live("tides");

    home.ok(&["admin", "restore", FILE, "--replace", "--keep-tokens"]);
    assert_eq!(admin.live("tides")["version_id"], kept["version_id"]);
    mia.get(BASE).error(401, "unauthorized");
    admin.publish("tides", "Lost.");
    home.ok(&["admin", "gc"]);
    home.ok(&["admin", "verify"]);
}
