//! Publishing and reading skills, over HTTP.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{BASE, Response, Server, column, document, sha256};

#[test]
fn a_version_comes_back_as_it_went_in() {
    let server = Server::start();
    let files = json!({ "SKILL.md": document("tides", "One.\r\n"), "a b/潮汐 100%.sh": "#!/bin/sh\n", "empty.txt": "" });
    for base in [BASE, "/api/v1/skills", "/api/v1/org/skills"] {
        let body = json!({ "files": files, "executable": ["a b/潮汐 100%.sh"] });
        let put = server
            .admin
            .put(&format!("{base}/tides"), body.clone())
            .expect(201);
        assert_eq!(
            (&put["state"], &put["number"], &put["generation"]),
            (&json!("active"), &json!(1), &json!(1))
        );
        assert_eq!(
            server.admin.put(&format!("{base}/tides"), body).expect(200)["generation"],
            1
        );

        let live = server.admin.get(&format!("{base}/tides")).expect(200);
        assert_eq!(
            (&live["version_id"], &live["has_code"]),
            (&put["version_id"], &json!(true))
        );
        assert_eq!(
            column(&live["files"], "executable"),
            json!([false, true, false])
        );
        for (path, text) in files.as_object().unwrap() {
            let file = server
                .admin
                .get(&format!("{base}/tides/files/{}", path.replace('%', "%25")));
            assert_eq!((file.status, json!(file.text())), (200, text.clone()));
        }
    }
}

#[test]
fn an_etag_saves_a_download_until_the_file_changes() {
    let server = Server::start();
    server.admin.publish("tides", "One.");
    let path = format!("{BASE}/tides/files/SKILL.md");
    let tag = format!("\"{}\"", sha256(document("tides", "One.")));
    assert_eq!(server.admin.get(&path).headers["etag"], tag);
    let again = || {
        Response::of(
            server
                .admin
                .request(Method::GET, &path)
                .header("if-none-match", &tag),
        )
    };
    assert_eq!(again().status, 304);
    server.admin.publish("tides", "Two.");
    assert_eq!(again().status, 200);
    assert!(
        server
            .admin
            .get(&format!("{path}?version=1"))
            .text()
            .contains("One.")
    );
    server
        .admin
        .get(&format!("{BASE}/tides/files/other.md"))
        .error(404, "not_found");
}

#[test]
fn two_names_with_one_portable_form_cannot_both_be_live() {
    let server = Server::start();
    server.admin.publish("trading::risk", "One.");
    let message = server
        .admin
        .put_recipe("trading_risk", "Two.", json!({}))
        .error(409, "skill_name_conflict");
    assert!(message.contains("trading::risk"), "{message}");
}

#[test]
fn a_diff_lists_only_what_differs() {
    let server = Server::start();
    let files = |more: Value| json!({ "files": more });
    server
        .admin
        .put_recipe(
            "tides",
            "One.",
            files(json!({ "same.txt": "s", "gone.txt": "g\n", "run.sh": "r" })),
        )
        .expect(201);
    let mut second = files(json!({ "same.txt": "s", "new.bin": "\u{0}", "run.sh": "r" }));
    second["executable"] = json!(["run.sh"]);
    server.admin.put_recipe("tides", "Two.", second).expect(201);

    let diff = &server
        .admin
        .get(&format!("{BASE}/tides/diff?from=1"))
        .expect(200)["files"];
    assert_eq!(
        column(diff, "path"),
        json!(["SKILL.md", "gone.txt", "new.bin", "run.sh"])
    );
    assert_eq!(
        column(diff, "status"),
        json!(["modified", "removed", "added", "modified"])
    );
    assert!(
        diff[0]["patch"]
            .as_str()
            .unwrap()
            .ends_with("-One.\n+Two.\n")
    );
    assert_eq!(
        (&diff[2]["patch"], &diff[3]["patch"], &diff[3]["executable"]),
        (&json!(null), &json!(""), &json!(true))
    );
}

#[test]
fn lists_page_and_a_bare_name_resolves_in_order() {
    let server = Server::start().without_library();
    for name in ["c", "a", "b"] {
        server.admin.publish(name, "In the project.");
    }
    let page = server.admin.get(&format!("{BASE}?limit=2")).expect(200);
    assert_eq!(
        (column(&page["skills"], "name"), &page["next_offset"]),
        (json!(["a", "b"]), &json!(2))
    );
    let page = server
        .admin
        .get(&format!("{BASE}?limit=2&offset=2"))
        .expect(200);
    assert_eq!(
        (column(&page["skills"], "name"), &page["next_offset"]),
        (json!(["c"]), &json!(null))
    );

    let put = |base: &str, name: &str| {
        server.admin.put(
            &format!("{base}/{name}"),
            json!({ "files": { "SKILL.md": document(name, base) } }),
        )
    };
    put("/api/v1/org/skills", "a").expect(201);
    put("/api/v1/skills", "b").expect(201);
    assert_eq!(server.admin.publish("a", "Again.")["shadowed_by"], "org");
    assert_eq!(
        put("/api/v1/org/skills", "example_stats").expect(201)["shadowed_by"],
        "builtin"
    );
    let view = server
        .admin
        .get("/api/v1/view/skills?project=lab")
        .expect(200);
    assert_eq!(
        column(&view["skills"], "scope"),
        json!(["org", "project:lab", "project:lab", "builtin"])
    );
    assert_eq!(
        server.admin.get("/api/v1/view/skills/b").json()["content"],
        document("b", "/api/v1/skills")
    );
}

#[test]
fn bad_input_names_the_file_and_stores_nothing() {
    let server = Server::start();
    let good = document("tides", "One.");
    for (files, status, word) in [
        (json!({}), 422, "SKILL.md"),
        (json!({ "SKILL.md": "" }), 422, "SKILL.md"),
        (
            json!({ "SKILL.md": document("moon", "Full.") }),
            422,
            "moon",
        ),
        (json!({ "SKILL.md": good, "../up.md": "x" }), 422, "up.md"),
        (
            json!({ "SKILL.md": good, "a.md": "x", "A.md": "y" }),
            422,
            "a.md",
        ),
        (
            json!({ "SKILL.md": good, "lib/kernel.py": "return 1" }),
            422,
            "lib/kernel.py",
        ),
        (
            json!({ "SKILL.md": good, "big.txt": "x".repeat((10 << 20) + 1) }),
            413,
            "big.txt",
        ),
        (
            json!({ "a/SKILL.md": good, "b/SKILL.md": document("moon", "Full.") }),
            422,
            "only",
        ),
        (json!({ "SKILL.md": 7 }), 400, "string"),
    ] {
        let problem = server
            .admin
            .put(&format!("{BASE}/tides"), json!({ "files": files }))
            .expect(status);
        assert!(
            problem["error"].as_str().unwrap().contains(word),
            "{problem}"
        );
    }
    server
        .admin
        .get(&format!("{BASE}/tides/versions"))
        .error(404, "skill_no_version_history");
}
