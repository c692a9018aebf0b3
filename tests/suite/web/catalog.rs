//! Paging, filters and badges, and the routes that only pages need.

use std::{thread::sleep, time::Duration};

use super::*;
use crate::support::{BASE, LAB, Server, column};

fn names(page: &str) -> Vec<&str> {
    let links = page.split("<a class=\"name\"").skip(1);
    links.map(|link| between(link, ">", "<")).collect()
}

#[test]
fn a_catalog_is_paged_and_filtered_and_a_collection_is_one_row() {
    let server = Server::start();
    let (admin, home) = (&server.admin, server.admin.home());
    for number in 0..60 {
        home.skill(&format!("all/s{number:02}"), "Do it.");
    }
    home.write(
        "all/bio/COLLECTION.json",
        r#"{"id": "bio", "prompt_line": "Has {count} skills."}"#,
    );
    home.skill("all/bio/align", "Align reads.");
    home.write(
        "all/bio/fold/SKILL.md",
        "---\ndescription: Folds proteins.\ntags: [Heavy]\nrequirements: [gpu]\n---\n",
    );
    home.ok(&["push", "all", "--scope", LAB]);
    admin
        .put(
            "/api/v1/org/skills/s00",
            json!({ "files": { "SKILL.md": "First." } }),
        )
        .expect(201);
    admin
        .put_recipe("s01", "Soon.", json!({ "draft": true }))
        .expect(201);

    let tab = Tab::of(admin);
    let own = |query: &str| tab.page(&format!("/projects/lab?scope=project:lab&{query}"));
    let (first, second) = (own(""), own("offset=50"));
    let expected = ["bio".to_owned()]
        .into_iter()
        .chain((0..60).map(|number| format!("s{number:02}")));
    assert_eq!(
        [names(&first), names(&second)].concat(),
        expected.collect::<Vec<_>>()
    );
    assert_has(
        &first,
        &[
            "1–50 of 61",
            "collection of 2",
            "Has 2 skills.",
            "shadowed by org",
            ">draft<",
            "offset=50",
        ],
    );
    assert_eq!(names(&own("collection=bio")), ["align", "fold"]);
    assert_eq!(names(&own("collection=bio&readiness=ready")), ["align"]);
    for query in ["tag=heavy", "readiness=gpu", "q=proteins", "q=OL"] {
        let page = own(query);
        assert_eq!(names(&page), ["fold"], "{query}");
        assert_has(&page, &[">GPU<"]);
    }
    admin.delete(&format!("{BASE}/align")).expect(200);
    assert_eq!(names(&own("collection=bio")), ["fold"]);
}

#[test]
fn a_switch_holds_for_whom_it_is_set() {
    let server = Server::start();
    let (admin, viewer) = (&server.admin, server.admin.user("viewer", Some("viewer")));
    admin.publish("tides", "Read the table.");
    let switch = |api, level, on| {
        let form = [("name", "project:lab/tides"), ("level", level), ("on", on)];
        Tab::of(api)
            .submit("/projects/lab/switch", &form)
            .expect(303);
    };
    let offered = || {
        [admin, &viewer].map(|api| {
            api.get("/api/v1/view/resolve?project=lab&name=tides")
                .status
        })
    };
    switch(admin, "project:lab", "false");
    assert_eq!(offered(), [404, 404]);
    assert_has(
        &Tab::of(&viewer).page("/projects/lab"),
        &["off for project lab"],
    );
    switch(&viewer, "user:viewer", "true");
    assert_eq!(offered(), [404, 200]);
    switch(admin, "project:lab", "true");
    assert_eq!(offered(), [200, 200]);
}

#[test]
fn use_is_counted_by_day_and_looking_is_no_use() {
    let server = Server::start();
    let (admin, tab) = (&server.admin, Tab::of(&server.admin));
    admin.publish("tides", "Read the table.");
    for expected in [1, 2] {
        tab.page(&format!("{SKILLS}/tides"));
        admin
            .get("/api/v1/view/skills/tides?project=lab")
            .expect(200);
        let mut totals = (0..400).map(|_| {
            sleep(Duration::from_millis(50));
            let loads = column(
                &admin.get(&format!("{BASE}/tides/uses")).expect(200)["days"],
                "loads",
            );
            loads
                .as_array()
                .unwrap()
                .iter()
                .map(|day| day.as_i64().unwrap())
                .sum::<i64>()
        });
        assert_eq!(totals.find(|&total| total >= expected), Some(expected));
    }
    assert_has(
        &tab.page(&format!("{SKILLS}/tides")),
        &["2 loads and 0 installs"],
    );
}

#[test]
fn the_log_reads_the_same_from_either_end() {
    let server = Server::start();
    let page = |query: &str| {
        server
            .admin
            .get(&format!("/api/v1/audit?{query}"))
            .expect(200)
    };
    let (mut backwards, mut next) = (Vec::new(), Some(0));
    while let Some(offset) = next {
        let page = page(&format!("newest_first=true&limit=2&offset={offset}"));
        backwards.extend(page["events"].as_array().unwrap().iter().cloned());
        next = page["next_offset"].as_u64();
    }
    backwards.reverse();
    assert_eq!(page("")["events"], json!(backwards));
}
