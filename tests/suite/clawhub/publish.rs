use serde_json::json;

use super::{HUB, LOOSE, get, post, publish, put_lossy, refused, send, staged};
use crate::{
    projects::{eventually, revise},
    support::{Api, BASE, Server, column, document},
};

/// Returns once the registry has noted it.
fn download(api: &Api, slug: &str) {
    let held = || api.get("/api/v1/inventory").expect(200)["holders"].take();
    let before = held();
    assert_eq!(get(api, &format!("/download?slug={slug}")).status, 200);
    eventually(|| held() != before);
}

#[test]
fn an_edit_of_a_stale_copy_replaces_nothing() {
    let server = Server::start();
    let (admin, mia) = (&server.admin, &server.admin.user("mia", Some("member")));
    // As the client does, it takes the number after whatever is live.
    let attempt = |api: &Api, body: &str| {
        let version = format!("1.0.{}", admin.live("moon")["generation"]);
        publish(
            api,
            "moon",
            &version,
            &[("SKILL.md", &document("moon", body))],
        )
    };
    let is_stale = |api: &Api| refused(&attempt(api, "Stale."), 409, "have not downloaded");
    admin.publish("moon", "First.");
    is_stale(mia);
    download(mia, "moon");
    revise(admin, "moon", "A colleague's.");
    is_stale(mia);

    download(mia, "moon");
    attempt(mia, "Mine.").expect(200);
    let mine = admin.live("moon");
    attempt(mia, "Mine again.").expect(200);
    is_stale(admin);
    revise(mia, "moon", "Mine, from another folder.");
    is_stale(mia);

    download(mia, "moon");
    admin.roll_back("moon", &mine).expect(200);
    is_stale(mia);
}

#[test]
fn a_publish_is_judged_as_any_other_write_and_may_be_retried() {
    let server = Server::start();
    let api = &server.admin;
    let member = api.user("mia", Some("member"));
    let text = document("moon", "First.");
    let recipe = staged(&member, "moon", "1.0.0", &[("SKILL.md", &text)]);
    for _ in 0..2 {
        assert_eq!(
            post(&member, &recipe).expect(200)["publicationStatus"],
            "published"
        );
    }
    let history = api.get(&format!("{BASE}/moon/versions")).expect(200);
    assert_eq!(
        column(&column(&history["events"], "metadata"), "channel"),
        json!(["clawhub"])
    );

    let code = staged(
        &member,
        "moon",
        "1.0.1",
        &[("SKILL.md", &text), ("kernel.py", "x = 1\n")],
    );
    for _ in 0..2 {
        assert_eq!(
            post(&member, &code).expect(200)["publicationStatus"],
            "pending"
        );
    }
    let edit = document("moon", "A model's.");
    let agent = api.agent();
    download(&agent, "moon");
    let proposed = publish(&agent, "moon", "1.0.1", &[("SKILL.md", &edit)]);
    assert_eq!(proposed.expect(200)["publicationStatus"], "pending");
    assert_eq!(api.live("moon")["generation"], 1);
    let open = api.get("/api/v1/proposals").expect(200);
    assert_eq!(open["proposals"].as_array().unwrap().len(), 2);

    let viewer = api.user("vic", Some("viewer"));
    refused(&send(&viewer, HUB, &text), 403, "member");
    refused(&post(&viewer, &recipe), 403, "member");
    refused(
        &send(api, "/clawhub/builtin/api/v1", &text),
        403,
        "read-only",
    );
    let broken = [("SKILL.md", text.as_str()), ("kernel.py", "def (")];
    refused(&publish(api, "moon", "1.0.1", &broken), 422, "kernel.py");
    refused(
        &publish(api, "sun", "1.0.0", &[("SKILL.md", &text)]),
        422,
        "declare the name",
    );
    refused(
        &publish(api, "moon", "1.0.1", &[("SKILL.md", &text), ("../x", "")]),
        422,
        "../x",
    );
}

#[test]
fn nothing_is_overwritten_or_brought_back_unseen() {
    let server = Server::start();
    let api = &server.admin;
    let attempt = |version, body| {
        publish(
            api,
            "moon",
            version,
            &[("SKILL.md", &document("moon", body))],
        )
    };
    let first = api.publish("moon", "First.");
    api.publish("moon", "Second.");
    refused(&attempt("1.0.1", "Mine."), 409, "next version is 1.0.2");
    refused(&attempt("2.0.0", "Mine."), 400, "--version");
    refused(&attempt("1.0.2", "First."), 409, "files of 1.0.0");
    let mut beta = staged(
        api,
        "moon",
        "1.0.2",
        &[("SKILL.md", &document("moon", "Beta."))],
    );
    beta["tags"] = json!(["beta"]);
    refused(&post(api, &beta), 400, "--tags");

    api.roll_back("moon", &first).expect(200);
    refused(&attempt("1.0.3", "Second."), 409, "files of 1.0.1");
    api.delete(&format!("{BASE}/moon")).expect(200);
    refused(&attempt("1.0.0", "Second."), 409, "rolled back from");
    attempt("1.0.0", "Third.").expect(200);
    assert_eq!(
        get(api, "/skills/moon").expect(200)["latestVersion"]["version"],
        "1.0.4"
    );
}

#[test]
fn what_the_client_cannot_send_is_kept() {
    let server = Server::start();
    let api = &server.admin;
    let original = put_lossy(api);
    let before = api.live("tide_table");
    let served = get(api, "/skills/tide-table/file?path=SKILL.md").text();
    let attempt = |version, text: &str| {
        publish(
            api,
            "tide-table",
            version,
            &[("SKILL.md", text), ("run.sh", "echo tide\n")],
        )
        .expect(200)
    };
    assert_eq!(
        attempt("1.0.1", &served)["versionId"],
        original["version_id"]
    );
    assert_eq!(attempt("1.0.1", LOOSE)["versionId"], original["version_id"]);

    attempt("1.0.1", &served.replace("First.", "Second."));
    let stored = || api.get(&format!("{BASE}/tide_table/files/SKILL.md")).text();
    assert_eq!(stored(), LOOSE.replace("First.", "Second."));
    let reworded = served.replace("high and low", "ebb and flow");
    attempt("1.0.2", &reworded);
    assert_eq!(stored(), reworded);
    let after = api.live("tide_table");
    assert_eq!(after["name"], "tide_table");
    for field in ["path", "executable"] {
        assert_eq!(
            column(&after["files"], field),
            column(&before["files"], field)
        );
    }

    publish(api, "tide-table", "1.0.3", &[("SKILL.md", &reworded)]).expect(200);
    api.get(&format!("{BASE}/tide_table/files/run.sh"))
        .expect(404);
}

#[test]
fn a_description_that_was_cut_for_the_client_does_not_replace_the_whole() {
    let server = Server::start();
    let api = &server.admin;
    let long = format!(
        "---\nname: moon\ndescription: {}end\n---\n\nBody.\n",
        "word ".repeat(300)
    );
    api.put(
        &format!("{BASE}/moon"),
        json!({ "files": { "SKILL.md": long } }),
    )
    .expect(201);
    let served = get(api, "/skills/moon/file?path=SKILL.md").text();
    let edited = served.replace("name: moon\n", "name: moon\nlicense: MIT\n");
    refused(
        &publish(api, "moon", "1.0.1", &[("SKILL.md", &edited)]),
        422,
        "would be lost",
    );
}
