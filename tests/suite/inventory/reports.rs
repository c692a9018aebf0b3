//! What is reported, when, and who may read it.

use serde_json::{Value, json};

use super::{await_copies, copies, install, recall};
use crate::{
    projects::{SUBSCRIBED, project, proxy::Proxy, revise},
    support::{Api, LAB, Response, Server, column},
};

const MACHINE: &str = "/api/v1/inventory/machines/0123456789abcdef0123456789abcdef";

fn claim(api: &Api, scope: &str, versions: &[&Value]) -> Response {
    let skill =
        |it: &&Value| json!({ "name": it["name"], "scope": scope, "version_id": it["version_id"] });
    let skills: Vec<_> = versions.iter().map(skill).collect();
    let folders = json!([{ "folder": "f", "skills": skills }]);
    api.put(
        MACHINE,
        json!({ "tenant": "default", "host": "h", "folders": folders }),
    )
}

#[test]
fn the_inventory_follows_installs_updates_and_removals() {
    let server = Server::start();
    let admin = &server.admin;
    admin.publish("pdf", "One.");
    let home = admin.user("mia", Some("viewer")).agent().home();
    install(&home, "pdf", "a");
    install(&home, "pdf", "b");
    await_copies(
        admin,
        "",
        &["mia cli ~/a pdf@1 live", "mia cli ~/b pdf@1 live"],
    );

    revise(admin, "pdf", "Two.");
    home.ok(&["update", "--all", "--dir", "b"]);
    await_copies(
        admin,
        "",
        &["mia cli ~/a pdf@1 behind", "mia cli ~/b pdf@2 live"],
    );
    let shown = admin.home().ok(&["inventory", "pdf@1"]).stdout;
    assert!(shown.contains(":~/a") && !shown.contains("~/b"), "{shown}");
    assert!(admin.home().ok(&["inventory"]).stdout.contains("behind"));

    home.ok(&["uninstall", "pdf", "--dir", "a"]);
    await_copies(admin, "name=pdf", &["mia cli ~/b pdf@2 live"]);
}

#[test]
fn only_a_change_is_reported_and_a_missed_one_is_made_up_for() {
    let server = Server::start();
    let (admin, proxy) = (&server.admin, Proxy::to(&server.admin.url));
    admin.publish("pdf", "One.");
    let home = project(&admin.at(&proxy.url), SUBSCRIBED);
    let requests_of = |args: &[&str]| {
        home.ok(args);
        proxy.traffic().0
    };
    let mut silent = home.command(&["sync"]);
    let silent = silent.env("SKILLYARD_INVENTORY", "off").output().unwrap();
    assert_eq!((silent.status.code(), proxy.traffic().0), (Some(0), 1));
    assert_eq!([requests_of(&["sync"]), requests_of(&["sync"])], [2, 1]);

    // Another source's skill is no news to this registry.
    home.skill("local/notes", "Mine.");
    assert_eq!(
        requests_of(&["install", "./local/notes", "--dir", "out"]),
        0
    );
    assert_eq!(requests_of(&["sync"]), 1);

    install(&home, "pdf", "other");
    await_copies(
        admin,
        "",
        &["admin cli ~/other pdf@1 live", "admin cli ~/out pdf@1 live"],
    );
    proxy.cut_after(Some(0));
    home.ok(&["uninstall", "pdf", "--dir", "other"]);
    proxy.cut_after(None);
    proxy.traffic();
    assert_eq!(requests_of(&["sync"]), 2);
    await_copies(admin, "", &["admin cli ~/out pdf@1 live"]);
}

#[test]
fn people_see_their_own_and_admins_their_scopes() {
    let server = Server::start();
    let admin = &server.admin;
    let pdf = admin.publish("pdf", "One.");
    let (mia, lead) = (
        admin.user("mia", Some("member")),
        admin.user("lead", Some("admin")),
    );
    let (sam, out) = (admin.user("sam", Some("member")), admin.user("out", None));
    let own = mia.put(
        "/api/v1/skills/own",
        json!({ "files": { "SKILL.md": "Mine." } }),
    );
    own.expect(201);
    let home = mia.home();
    home.ok(&["install", "own", "project:lab/pdf", "--dir", "a"]);
    // One id is another machine for each user.
    for user in [&out, &sam] {
        claim(user, LAB, &[&pdf]).expect(200);
    }
    await_copies(
        &lead,
        "",
        &["mia cli ~/a pdf@1 live", "sam cli f pdf@1 live"],
    );
    assert_eq!(
        copies(&mia, ""),
        ["mia cli ~/a own@1 live", "mia cli ~/a pdf@1 live"]
    );
    assert!(copies(&out, "").is_empty() && copies(&lead.agent(), "").is_empty());
    let second = lead.get("/api/v1/inventory?limit=1&offset=1").expect(200);
    assert_eq!(column(&second["holders"], "user"), json!(["sam"]));

    recall(admin, "pdf@1");
    let heard = |api, scope| claim(api, scope, &[&pdf]).expect(200)["recalled"].clone();
    assert_eq!(column(&heard(&sam, LAB), "scope"), json!([LAB]));
    for scope in [LAB, "org", "project:absent"] {
        assert_eq!(heard(&out, scope), json!([]));
    }
}

#[test]
fn a_report_has_limits() {
    let server = Server::start();
    let admin = &server.admin;
    let pdf = admin.publish("pdf", "One.");
    claim(admin, LAB, &vec![&pdf; 10_000]).expect(200);
    claim(admin, LAB, &vec![&pdf; 10_001]).expect(413);
    let report = |tenant, host| json!({ "tenant": tenant, "host": host, "folders": [] });
    admin.put(MACHINE, report("default", "a\0b")).expect(400);
    admin.put(MACHINE, report("other", "h")).expect(400);
    admin
        .put(&format!("{MACHINE}0"), report("default", "h"))
        .expect(400);
}

#[test]
fn other_clients_fetches_are_noted() {
    let server = Server::start();
    let admin = &server.admin;
    admin.publish("pdf", "One.");
    let get = |path: &str| admin.get(path).expect(200);
    get("/clawhub/projects/lab/api/v1/download?slug=pdf");
    get("/api/v1/view/skills/pdf?project=lab");
    let link = admin
        .post("/api/v1/links", json!({ "scope": LAB }))
        .expect(201);
    let path = link["url"]
        .as_str()
        .unwrap()
        .split_once("/links/")
        .unwrap()
        .1;
    get(&format!(
        "/links/{path}/.well-known/agent-skills/pdf/skill.zip"
    ));

    let refs = admin
        .get("/git/project-lab.git/info/refs?service=git-upload-pack")
        .text();
    let commit = &refs[..refs.find(" HEAD").unwrap()];
    let want = format!("0032want {}\n00000009done\n", &commit[commit.len() - 40..]);
    let pack = admin.request(
        reqwest::Method::POST,
        "/git/project-lab.git/git-upload-pack",
    );
    Response::of(pack.body(want)).expect(200);

    recall(admin, "pdf@1");
    let expected =
        ["api", "clawhub", "git", "link"].map(|it| format!("admin {it} - pdf@1 recalled"));
    await_copies(
        admin,
        "unreached=true",
        &expected.each_ref().map(String::as_str),
    );
}
