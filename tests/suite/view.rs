//! The view: name modes, switches, and loading in pieces.

use serde_json::{Value, json};

use crate::support::{Api, BASE, Backend, LAB, Response, Server, document};

fn put(api: &Api, base: &str, name: &str) {
    api.put(
        &format!("{base}/{name}"),
        json!({ "files": { "SKILL.md": document(name, base) } }),
    )
    .expect(201);
}

fn switch(api: &Api, name: &str, level: &str, state: Option<&str>) -> Response {
    api.put(
        "/api/v1/switches",
        json!({ "name": name, "level": level, "state": state }),
    )
}

/// Each skill that is offered in the project, as `SCOPE/NAME`, without the built-in ones.
fn offered(api: &Api, query: &str) -> Vec<String> {
    let list = api
        .get(&format!(
            "/api/v1/view/skills?project=lab&members=true&{query}"
        ))
        .expect(200);
    let label = |skill: &Value| {
        format!(
            "{}/{}",
            skill["scope"].as_str().unwrap(),
            skill["name"].as_str().unwrap()
        )
    };
    list["skills"]
        .as_array()
        .unwrap()
        .iter()
        .map(label)
        .filter(|label| !label.starts_with("builtin"))
        .collect()
}

#[test]
fn a_large_tenant_is_loaded_whole_and_gets_suggestions() {
    let mut server = Server::start();
    let home = server.admin.home();
    // The catalog loads 500 at a time, so one page ends within a scope and one with the last skill.
    for (scope, folder, count) in [("org", "z", 300), (LAB, "harbour", 2200)] {
        (0..count).for_each(|n| home.skill(&format!("{folder}/{folder}{n}"), "A recipe"));
        home.ok(&["push", folder, "--scope", scope]);
    }
    let before = offered(&server.admin, "limit=5000");
    assert!(before.len() == 2500 && before[0] == "project:lab/harbour0");
    server.restart();
    assert_eq!(offered(&server.admin, "limit=5000"), before);

    let miss = |name: &str| {
        let path = format!("/api/v1/view/skills/{name}?project=lab");
        server.admin.get(&path).error(404, "skill_not_found")
    };
    for (name, meant) in [("harbour9x9", "`harbour99`"), ("harbou", "`harbour0`")] {
        assert!(miss(name).contains(meant), "{}", miss(name));
    }
    // Only the names that start alike are compared.
    assert!(!miss("xarbour99").contains("`harbour99`"));
}

#[test]
fn a_bare_name_shadows_or_is_refused_and_a_qualified_one_always_works() {
    let server = Server::start();
    for base in ["/api/v1/org/skills", BASE, "/api/v1/skills"] {
        put(&server.admin, base, "pdf");
    }
    let load = |name: &str, names: &str| {
        server.admin.get(&format!(
            "/api/v1/view/skills/{name}?project=lab&names={names}"
        ))
    };
    assert_eq!(offered(&server.admin, ""), ["org/pdf"]);
    assert_eq!(
        load("pdf", "shadow").expect(200)["shadows"],
        json!([LAB, "personal"])
    );
    assert_eq!(
        offered(&server.admin, "names=qualify"),
        ["org/pdf", "project:lab/pdf", "personal/pdf"]
    );
    let message = load("pdf", "qualify").error(409, "ambiguous_name");
    assert!(
        message.contains("`org/pdf` or `project:lab/pdf` or `personal/pdf`"),
        "{message}"
    );
    for (name, names) in [
        ("project:lab/pdf", "shadow"),
        ("project:lab%2Fpdf", "qualify"),
    ] {
        assert_eq!(
            load(name, names).expect(200)["content"],
            document("pdf", BASE)
        );
    }

    let listed = server
        .admin
        .home()
        .ok(&["list", "--project", "lab", "--hidden"])
        .stdout;
    assert!(
        listed.contains("org (shadows project:lab")
            && listed.contains("personal (shadowed by org)"),
        "{listed}"
    );
}

#[test]
fn the_most_specific_switch_wins_but_no_block_is_undone_below() {
    let mut server = Server::start();
    put(&server.admin, "/api/v1/org/skills", "pdf");
    put(&server.admin, BASE, "pdf");
    let (mia, lead) = (
        server.admin.user("mia", Some("member")),
        server.admin.user("lead", Some("admin")),
    );
    let winners = |admin: &Api| [&mia, &lead].map(|api| offered(&api.at(&admin.url), "").concat());

    switch(&server.admin, "org/pdf", "tenant", Some("disabled")).expect(200);
    assert_eq!(
        winners(&server.admin),
        ["project:lab/pdf", "project:lab/pdf"]
    );
    switch(&lead, "org/pdf", LAB, Some("enabled")).expect(200);
    switch(&mia, "org/pdf", "user:mia", Some("disabled")).expect(200);
    assert_eq!(winners(&server.admin), ["project:lab/pdf", "org/pdf"]);

    switch(&server.admin, "org/pdf", "tenant", Some("blocked")).expect(200);
    assert!(
        switch(&mia, "org/pdf", "user:mia", Some("enabled"))
            .error(403, "forbidden")
            .contains("blocked")
    );
    for name in ["org/pdf", "org/pdf@1"] {
        lead.home()
            .refused(&["install", name, "--dir", "out"], &["pdf"]);
    }
    switch(&mia, "org/pdf", LAB, None).error(403, "forbidden");
    switch(&mia, "org/pdf", "user:lead", None).error(403, "forbidden");
    switch(&mia.agent(), "org/pdf", "user:mia", None).error(403, "forbidden");
    server.restart();
    assert_eq!(
        winners(&server.admin),
        ["project:lab/pdf", "project:lab/pdf"]
    );
    switch(&server.admin, "org/pdf", "tenant", None).expect(200);
    assert_eq!(winners(&server.admin), ["project:lab/pdf", "org/pdf"]);
}

#[test]
fn a_collection_is_switched_whole_and_a_member_can_differ() {
    let server = Server::start().without_library();
    let home = server.admin.home();
    home.write(
        "sea/COLLECTION.json",
        r#"{"id": "sea", "prompt_line": "{count} skills"}"#,
    );
    for name in ["sea/tides", "sea/winds"] {
        home.skill(name, "Text.");
    }
    home.ok(&["push", "sea", "--scope", LAB]);
    let collections =
        || server.admin.get("/api/v1/view/skills?project=lab").json()["collections"].clone();
    home.ok(&["disable", "winds", "--project", "lab"]);
    assert_eq!(collections()[0]["count"], 1);
    assert_eq!(
        server
            .admin
            .get("/api/v1/view/skills/collection:sea?project=lab")
            .json()["content"],
        "1 skills"
    );
    home.ok(&["disable", "collection:sea", "--for", LAB]);
    assert_eq!(
        (offered(&server.admin, ""), collections()),
        (vec![], json!([]))
    );
    home.ok(&["enable", "project:lab/winds"]);
    home.ok(&["install", "--all", "--scope", LAB, "--dir", "out"]);
    assert!(home.path().join("out/winds").exists() && !home.path().join("out/tides").exists());
}

#[test]
fn a_built_in_skill_that_an_upgrade_adds_gives_way_to_a_namesake() {
    let mut server = Server::start_in(Backend::Embedded.home());
    let other = server.admin.tenant("other");
    put(&server.admin, BASE, "example_stats");
    let winner = |api: &Api, query: &str| {
        api.get(&format!("/api/v1/view/resolve?name=example_stats{query}"))
            .expect(200)["scope"]
            .clone()
    };
    server.restart();
    assert_eq!(winner(&server.admin, "&project=lab"), "builtin");

    // As the database of a release that did not ship it.
    server.kill();
    crate::support::sql(
        &format!(
            "sqlite:{}",
            server.home().path().join("data/skillyard.db").display()
        ),
        "DELETE FROM shipped_skills",
    );
    server.restart();
    assert_eq!(
        [
            winner(&server.admin, "&project=lab"),
            winner(&other.at(&server.admin.url), "")
        ],
        [LAB, "builtin"]
    );
}

#[test]
fn a_long_text_comes_in_marked_pieces_that_join_up() {
    let server = Server::start();
    let recipe = format!(
        "---\nname: tides\ndescription: Tides.\nauto_load: [notes/a.md]\n---\n{}\n",
        "潮".repeat(70_000)
    );
    let files = json!({ "SKILL.md": recipe, "notes/a.md": "é".repeat(50_000), "notes/b.md": "Not loaded.", "chart.dat": "\u{0}\u{1}" });
    server
        .admin
        .put(&format!("{BASE}/tides"), json!({ "files": files }))
        .expect(201);
    let whole = |path: &str| {
        let (mut text, mut offset) = (String::new(), json!(0));
        while !offset.is_null() {
            let piece = server
                .admin
                .get(&format!("{path}&project=lab&offset={offset}"))
                .expect(200);
            let content = piece["content"].as_str().unwrap();
            offset = piece["next_offset"].clone();
            assert!(content.chars().count() <= 50_000 && piece["truncated"] != offset.is_null());
            let marker = format!("\n… [truncated; go on with offset {offset}]");
            text += if offset.is_null() {
                content
            } else {
                content.strip_suffix(&marker).unwrap()
            };
        }
        text
    };
    let loaded = whole("/api/v1/view/skills/tides?");
    assert!(
        loaded
            == format!(
                "{recipe}\n\n[Loaded with this skill: `notes/a.md`]\n\n{}",
                "é".repeat(50_000)
            )
    );
    assert!(whole("/api/v1/view/file?name=tides") == recipe);

    let read = |query: &str| {
        server
            .admin
            .get(&format!("/api/v1/view/file?project=lab&name=tides&{query}"))
    };
    assert_eq!(read("path=notes/a.md").expect(200)["truncated"], false);
    read("path=notes/b.md&offset=12").error(400, "bad_request");
    read("path=../a.md").error(404, "not_found");
    let binary = read("path=chart.dat").expect(200);
    assert!(
        binary["binary"] == true && binary["content"].as_str().unwrap().contains("2 bytes"),
        "{binary}"
    );
}

#[test]
fn a_near_miss_suggests_only_what_is_offered() {
    let server = Server::start();
    let mia = server.admin.user("mia", Some("member"));
    server.admin.publish("tide-table", "Text.");
    let miss = |name: &str| {
        mia.get(&format!("/api/v1/view/skills/{name}?project=lab"))
            .error(404, "skill_not_found")
    };
    let before = ["tide-tabel", "tide", "moon"].map(miss);
    assert_eq!(
        before
            .each_ref()
            .map(|message| message.ends_with("did you mean `tide-table`?")),
        [true, true, false]
    );

    put(&server.admin, "/api/v1/skills", "tide-tables");
    server.admin.publish("moon", "Full.");
    switch(
        &server.admin,
        "project:lab/moon",
        "tenant",
        Some("disabled"),
    )
    .expect(200);
    assert_eq!(["tide-tabel", "tide", "moon"].map(miss), before);
    mia.home()
        .refused(&["show", "tide-tabel", "--project", "lab"], &["tide-table"]);
}

#[test]
fn an_agent_stays_under_its_projects_block_in_another_project() {
    let server = Server::start();
    server
        .admin
        .post("/api/v1/projects", json!({ "id": "other" }))
        .expect(201);
    server
        .admin
        .post("/api/v1/agents", json!({ "id": "bot", "project": "lab" }))
        .expect(201);
    put(&server.admin, "/api/v1/org/skills", "net");
    switch(&server.admin, "org/net", LAB, Some("blocked")).expect(200);
    let load = |query: &str| {
        server
            .admin
            .get(&format!("/api/v1/view/skills/net?project=other{query}"))
            .status
    };
    assert_eq!([load(""), load("&agent=bot")], [200, 404]);
}
