//! Pages show what the API would, and offer what the policy allows.

use super::*;
use crate::support::Server;

#[test]
fn what_may_not_be_seen_looks_absent() {
    let server = Server::start();
    let admin = &server.admin;
    let (outsider, viewer) = (
        Tab::of(&admin.user("outsider", None)),
        Tab::of(&admin.user("viewer", Some("viewer"))),
    );
    let pages = || {
        let of_project = ["", "/skills/tides", "/skills/tides/raw/SKILL.md", "/jobs"];
        let asked = of_project.map(|path| outsider.get(&format!("/projects/secret{path}")));
        let drafts =
            ["", "/history", "?version=1"].map(|path| viewer.get(&format!("{SKILLS}/tides{path}")));
        let lists = [
            outsider.get("/catalog"),
            viewer.get("/projects/lab"),
            viewer.get("/review"),
        ];
        let gist = |page: Response| {
            let html = page.text();
            let parts: Vec<_> = html
                .split("name=\"csrf\"")
                .map(|part| part.split_once('>').unwrap().1)
                .collect();
            (page.status, parts.concat())
        };
        asked
            .into_iter()
            .chain(drafts)
            .chain(lists)
            .map(gist)
            .collect::<Vec<_>>()
    };
    let before = pages();
    admin
        .post("/api/v1/projects", json!({ "id": "secret" }))
        .expect(201);
    admin
        .put(
            "/api/v1/projects/secret/skills/tides",
            json!({ "files": { "SKILL.md": "Hush." } }),
        )
        .expect(201);
    admin
        .put_recipe("tides", "Soon.", json!({ "draft": true }))
        .expect(201);
    admin
        .put_recipe("tides", "Later.", json!({ "propose": true }))
        .expect(202);
    assert_eq!(pages(), before);
    assert!(before[..7].iter().all(|(status, _)| *status == 404));
}

#[test]
fn going_back_is_offered_as_the_policy_has_it() {
    let server = Server::start();
    let admin = &server.admin;
    admin.put_code("tides", "a = 1\n").expect(201);
    admin.put_code("tides", "a = 2\n").expect(201);
    let history = |api: &Api| Tab::of(api).page(&format!("{SKILLS}/tides/history"));
    assert_has(&history(admin), &[">Roll back<", "Recall…"]);
    let member = history(&admin.user("author", Some("member")));
    assert_has(&member, &[">Propose rollback<"]);
    assert_lacks(&member, &[">Roll back<", "Recall…"]);
    assert_lacks(
        &history(&admin.user("viewer", Some("viewer"))),
        &["/restore", "/edit"],
    );

    let tab = Tab::of(admin);
    let builtin = header(&tab.get(&format!("{SKILLS}/example_stats")), "location").to_owned();
    assert_eq!(builtin, "/builtin/skills/example_stats");
    assert_lacks(&tab.page(&builtin), &["/history", "/edit"]);
}

#[test]
fn a_decision_covers_the_proposals_that_were_shown() {
    let server = Server::start();
    let (admin, home) = (&server.admin, server.admin.home());
    admin
        .put("/api/v1/policy", json!({ "second_reviewer": true }))
        .expect(200);
    for name in ["one", "two"] {
        home.skill(&format!("all/{name}"), "Import it.");
        home.write(&format!("all/{name}/kernel.py"), "a = 1\n");
    }
    home.ok(&["push", "all", "--scope", "project:lab"]);
    let (own, reviewer) = (
        Tab::of(admin),
        Tab::of(&admin.user("reviewer", Some("admin"))),
    );
    let push = format!(
        "/review/pushes/{}",
        between(&own.page("/review"), "/review/pushes/", "\"")
    );
    assert_lacks(&own.page(&push), &["value=\"approve\""]);
    let page = reviewer.page(&push);
    assert_has(&page, &["Approve all 2"]);
    let ids = between(&page, "name=\"ids\" value=\"", "\"");
    reviewer
        .submit(
            "/review/decide",
            &[("ruling", "approve"), ("ids", ids), ("comment", "")],
        )
        .expect(303);
    assert_eq!(
        [&admin.live("one")["number"], &admin.live("two")["number"]],
        [1, 1]
    );
}

#[test]
fn each_form_of_the_settings_does_its_work() {
    let home = crate::support::Backend::chosen().home();
    let server = Server::start_in(home.with_env("SKILLYARD_OUTBOUND_ALLOW", "127.0.0.0/8"));
    let (admin, tab) = (&server.admin, Tab::of(&server.admin));
    admin.publish("tides", "Wrong.");
    let cluster = crate::compute::holding().to_string();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let own = format!("http://{}", listener.local_addr().unwrap());
    let source = format!("git+{own}/skills.git");
    let lab = ("project", "lab");
    type Case<'a> = (&'a str, &'a [(&'a str, &'a str)], &'a str, &'a str);
    #[rustfmt::skip]
    let cases: [Case; 10] = [
        ("members/add-user", &[("id", "author")], "users", "author"),
        ("members/set", &[lab, ("user", "author"), ("role", "member")], "projects/lab/members", "author"),
        ("tokens/create", &[("name", "helper"), ("kind", "agent"), ("days", ""), lab], "tokens", "helper"),
        ("links/create", &[("scope", "project:lab"), ("name", "workshop")], "links", "workshop"),
        ("mirrors/create", &[("id", "public"), ("source", &source)], "mirrors", "public"),
        ("providers/create", &[("id", "far"), ("kind", "kubernetes"), ("projects", "lab"), ("settings", &cluster)], "projects/lab/compute", "far"),
        ("webhooks/create", &[("url", &own), ("format", "chat")], "webhooks", "chat"),
        ("quotas/storage", &[("max_skills", "777")], "quota", ":777"),
        ("quotas/compute", &[lab, ("max_concurrent", "3"), ("gpu_hours", "7.5")], "projects/lab/compute", "7.5"),
        ("inventory/recall", &[("scope", "project:lab"), ("name", "tides"), ("version", "1"), ("reason", "Misleads")], "recalls", "Misleads"),
    ];
    for (action, form, route, effect) in cases {
        let list = || admin.get(&format!("/api/v1/{route}")).text();
        assert_lacks(&list(), &[effect]);
        let answer = tab.submit(&format!("/settings/{action}"), form);
        answer.expect(303);
        assert_has(&list(), &[effect]);
        assert_has(
            &tab.page(header(&answer, "location")),
            &[effect.trim_start_matches(':')],
        );
    }
    assert_has(
        &tab.page("/settings/audit?type=recall_changed"),
        &["Misleads"],
    );
    assert_has(&tab.page("/projects/lab"), &["tides/history", ">recalled<"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_reviewer_runs_the_evaluations_and_sees_their_scores() {
    let server = crate::compute::with_local();
    let (admin, tab) = (&server.admin, Tab::of(&server.admin));
    let put = |api: &Api, score: &str| {
        let recipe =
            "---\nevals:\n  - name: accuracy\n    run: cat $SKILLYARD_SKILL_DIR/score.txt\n---\n";
        api.put(
            "/api/v1/projects/lab/skills/tides",
            json!({ "files": { "SKILL.md": recipe, "score.txt": score } }),
        )
    };
    put(admin, "0.5\n").expect(201);
    let proposal = put(&admin.agent(), "0.75\n").expect(202);
    let path = format!("/review/{}", proposal["proposal_id"].as_str().unwrap());
    assert_has(
        &tab.page(&path),
        &["accuracy", "not run", "Run the evaluations"],
    );
    tab.submit(&format!("{path}/evaluate"), &[("project", "lab")])
        .expect(303);
    let mut pages = (0..600).map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        tab.page(&path)
    });
    assert_has(
        &pages.find(|page| !page.contains(">running<")).unwrap(),
        &[">0.500<", ">0.750<"],
    );
}
