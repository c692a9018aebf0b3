//! The queue, and what a reviewer is shown.

use super::*;
use crate::support::{BASE, LAB, Server, column, document};

fn page_of(proposal: &Value) -> String {
    format!("/review/{}", proposal["proposal_id"].as_str().unwrap())
}

#[test]
fn the_queue_is_paged_by_push() {
    let server = Server::start();
    let (admin, author) = (&server.admin, server.admin.user("author", Some("member")));
    let home = author.home();
    for number in 0..7 {
        home.skill(&format!("all/s{number}"), "Import it.");
        home.write(&format!("all/s{number}/kernel.py"), "a = 1\n");
    }
    home.ok(&["push", "all", "--scope", LAB]);
    let last = author.put_code("last", "a = 1\n").expect(202);
    let queue = |api: &Api, query: &str| {
        let page = api
            .get(&format!("/api/v1/review-queue?{query}"))
            .expect(200);
        json!([column(&page["pushes"], "count"), page["next_offset"]])
    };
    assert_eq!(queue(admin, "limit=1"), json!([[1], 1]));
    assert_eq!(queue(admin, "limit=1&offset=1"), json!([[7], null]));
    let other = admin.user("other", Some("member"));
    assert_eq!(queue(&other, ""), json!([[], null]));

    let id = last["proposal_id"].as_str().unwrap();
    admin
        .post(&format!("/api/v1/proposals/{id}/approve"), json!({}))
        .expect(200);
    assert_eq!(queue(admin, "closed=true"), json!([[1], null]));
    let tab = Tab::of(admin);
    let open = tab.page("/review");
    assert_has(&open, &["7 proposals", "and 2 more"]);
    assert_lacks(&open, &["Publish last"]);
    assert_has(&tab.page("/review?closed=true"), &["Publish last"]);

    // A history links to a proposal only for those who may open it.
    let history = format!("{SKILLS}/last/history");
    assert_has(&tab.page(&history), &[&page_of(&last)]);
    assert_lacks(&Tab::of(&other).page(&history), &[&page_of(&last)]);
}

#[test]
fn a_lone_carriage_return_passes_no_code_off_as_unchanged_or_as_a_comment() {
    let server = Server::start();
    let (admin, tab) = (&server.admin, Tab::of(&server.admin));
    admin.put_code("odd", "a = 1\rold = 2\r").expect(201);
    let changed = admin
        .agent()
        .put_code("odd", "a = 1\rnew = 2\r")
        .expect(202);
    let page = tab.page(&page_of(&changed));
    assert_has(
        between(&page, "<tr class=\"removed\"", "</tr>"),
        &["old = 2"],
    );
    assert_has(between(&page, "<tr class=\"added\"", "</tr>"), &["new = 2"]);

    let added = admin
        .agent()
        .put_code("new", "# one\n# two\ra = 1\n")
        .expect(202);
    let page = tab.page(&page_of(&added));
    assert_has(&page, &["<span class=\"c\">", "<td># two<mark"]);
}

#[test]
fn what_would_swell_a_page_is_left_out_and_the_reviewer_is_told() {
    let server = Server::start();
    let (admin, tab) = (&server.admin, Tab::of(&server.admin));
    let files = json!({
        "SKILL.md": document("odd", "Read them."),
        "lines.txt": "\n".repeat(100_000),
        "marks.txt": "\u{1}".repeat(100_000),
    });
    let proposal = admin
        .put(
            &format!("{BASE}/odd"),
            json!({ "files": files, "propose": true }),
        )
        .expect(202);
    for file in ["lines.txt", "marks.txt"] {
        assert_has(
            &tab.page(&format!("{SKILLS}/odd/files/{file}")),
            &["too large to show"],
        );
    }
    let page = tab.page(&page_of(&proposal));
    assert!(page.contains("Some files are not shown in full"));
    assert!(!page.contains("exactly this") && !page.contains("U+0001"));
}
