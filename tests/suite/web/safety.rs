//! A skill's text stays text, and no other site acts with a session.

use super::*;
use crate::support::{BASE, Server, document};

const RECIPE: &str = r#"<script>alert(1)</script>

<!-- an aside for the agent -->

Some <img src=x onerror=alert(1)> and [a script](javascript:alert(1)), [a page](data:text/html,x),
![far](https://a.example/pixel.png), ![near](logo.png), ![drawn](logo.svg), [the notes](./notes/a%20b.md#Two),
`page.html`, [the web](https://a.example/"onmouseover="x), [out](../../../api/v1/tokens), [away](//a.example).

| a |
|--:|
| b |

```x" onclick="y
<b>
```"#;

fn hostile() -> (Server, Tab) {
    let server = Server::start();
    let files = json!({
        "SKILL.md": document("odd", RECIPE).replace("Does one thing well.", "<u>Loud</u> \"x\""),
        "notes/a b.md": "# Two\n[back](../SKILL.md)",
        "page.html": "<script>alert(1)</script>",
        "logo.svg": "<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)'/>",
        "logo.png": "<script>alert(1)</script>",
        "blob.bin": "\0<html>",
    });
    server
        .admin
        .put(&format!("{BASE}/odd"), json!({ "files": files }))
        .expect(201);
    let tab = Tab::of(&server.admin);
    (server, tab)
}

#[test]
fn markdown_can_only_be_read() {
    let (_server, tab) = hostile();
    let page = tab.page(&format!("{SKILLS}/odd"));
    assert_lacks(
        &page,
        &[
            "<script",
            "<!--",
            "<u>",
            "<b>",
            "<img src=x",
            "style=",
            "onclick=\"",
            "onmouseover=\"",
            "href=\"javascript",
            "href=\"data",
            "href=\"//",
            "href=\"..",
            "src=\"http",
            "raw/logo.svg",
        ],
    );
    assert_has(
        &page,
        &[
            "an aside for the agent",
            "<img src=\"/projects/lab/skills/odd/raw/logo.png\"",
            "href=\"/projects/lab/skills/odd/files/notes/a%20b.md#h-two\"",
            "<a href=\"/projects/lab/skills/odd/files/page.html\"><code>",
        ],
    );
    let notes = tab.page(&format!("{SKILLS}/odd/files/notes/a%20b.md"));
    assert_has(&notes, &["<h2 id=\"h-two\">", "odd/files/SKILL.md\" rel"]);
    for path in [
        "",
        "?q=%22%3E%3Cu%3E&tag=%22%3E%3Cu%3E",
        "/prompt",
        "/skills/odd/files/page.html",
    ] {
        assert_lacks(
            &tab.page(&format!("/projects/lab{path}")),
            &["<u>", "<script"],
        );
    }
}

#[test]
fn pages_load_nothing_foreign_and_raw_files_never_run() {
    let (_server, tab) = hostile();
    for path in [
        "/projects/lab",
        "/projects/lab/skills/odd",
        "/projects/lab/skills/none",
        "/editor",
    ] {
        assert_eq!(
            header(&tab.get(path), "content-security-policy"),
            "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
             form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
        );
    }
    for (path, kind) in [
        ("page.html", "text/plain; charset=utf-8"),
        ("logo.svg", "text/plain; charset=utf-8"),
        ("logo.png", "image/png"),
        ("blob.bin", "application/octet-stream"),
    ] {
        let raw = tab.get(&format!("{SKILLS}/odd/raw/{path}"));
        let headers = [
            "content-type",
            "content-security-policy",
            "x-content-type-options",
        ];
        assert_eq!(
            headers.map(|name| header(&raw, name)),
            [kind, "default-src 'none'; sandbox", "nosniff"]
        );
    }
}

#[test]
fn a_change_needs_a_form_of_its_own_session() {
    let server = Server::start();
    let (tab, other) = (Tab::of(&server.admin), Tab::of(&server.admin));
    let (path, id) = ("/settings/members/add-project", ("id", "new"));
    tab.post(path, &[id]).expect(403);
    tab.post(path, &[id, ("csrf", &other.csrf())]).expect(403);
    tab.get(&format!("{path}?id=new&csrf={}", tab.csrf()))
        .expect(404);
    let to = |path| tab.client.post(format!("{}{path}", tab.url));
    tab.send(to("/editor/save").body("{}")).expect(403);
    tab.send(to("/api/v1/projects").json(&json!({ "id": "new" })))
        .expect(401);
    server.admin.get("/api/v1/projects/new/members").expect(404);

    tab.submit(path, &[id]).expect(303);
    let log = server
        .admin
        .get("/api/v1/audit?newest_first=true&limit=1")
        .expect(200);
    let entry = &log["events"][0];
    assert_eq!(
        (&entry["type"], &entry["origin"]["channel"]),
        (&json!("project_created"), &json!("web"))
    );
}

#[test]
fn a_reviewer_sees_code_first_and_nothing_hidden() {
    let server = Server::start();
    let author = server.admin.user("author", Some("member"));
    let proposal = author
        .put_code("odd", "ok = 1  # \u{202e}evil\u{200b}\r\n")
        .expect(202);
    let path = format!("/review/{}", proposal["proposal_id"].as_str().unwrap());
    let page = Tab::of(&server.admin).page(&path);
    assert_has(
        &page,
        &[
            ">U+202E</mark>",
            ">U+200B</mark>",
            "Carriage return",
            "<span class=\"n\">1</span>",
        ],
    );
    assert_lacks(&page, &["\u{202e}", "\u{200b}"]);
    assert_has(between(&page, "card diff", "</summary>"), &["kernel.py"]);
}

#[test]
fn a_page_shows_all_that_an_agent_reads() {
    let server = Server::start();
    let (admin, tab) = (&server.admin, Tab::of(&server.admin));
    let plain =
        "# A\n\n1. [b](https://a.example) `c` &amp; \\*\n\n```sh\nls\n```\n\n| d |\n|---|\n| e |\n";
    admin.publish("plain", plain);
    assert_lacks(&tab.page(&format!("{SKILLS}/plain")), &["leaves out"]);

    let body = "[//]: # (aside-1)\n[//]: # (aside-2)\n\n[a](https://a.example 'aside-3')\n\n\
                ```sh aside-4\nls\n```\n\n| b |\n|---|\n| c | aside-5 |\n\n[d]: <aside-6>";
    let recipe = document("odd", body).replace("one thing", "one\u{200b}thing");
    admin
        .put(
            &format!("{BASE}/odd"),
            json!({ "files": { "SKILL.md": recipe } }),
        )
        .expect(201);
    let page = tab.page(&format!("{SKILLS}/odd"));
    for number in 1..=6 {
        assert_has(
            between(&page, "leaves out", "</pre>"),
            &[&format!("aside-{number}")],
        );
    }
    assert_has(&tab.page("/projects/lab"), &[">U+200B</mark>thing"]);
}
