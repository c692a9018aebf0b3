use std::{
    io::{self, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    thread,
};

use serde_json::{Value, json};

use super::{check, warnings};
use crate::support::{Api, Home, LAB, Server};

const PDF: &str = "Extract text and tables from PDF files, fill forms and merge documents.";
const PDF_AGAIN: &str =
    "Use this to extract tables and text from a PDF document, or to fill in its forms.";
const ROUTE: &str = "/api/v1/view/rivals?project=lab";

fn describe(home: &Home, folder: &str, description: &str) {
    let name = folder.rsplit('/').next().unwrap();
    let document = format!("---\nname: {name}\ndescription: {description}\n---\nDo it.\n");
    home.write(&format!("{folder}/SKILL.md"), document);
}

/// `name>rival`.
fn pairs(report: &Value) -> Vec<String> {
    let pair = |line: &String| {
        let (name, message) = line.split_once(':').unwrap();
        format!("{name}>{}", message.split('`').nth(1).unwrap())
    };
    warnings(report, "description_competes")
        .iter()
        .map(pair)
        .collect()
}

fn push(home: &Home, args: &[&str]) -> Vec<String> {
    let outcome = home.ok(&[&["push", "--json", "--scope", LAB], args].concat());
    assert!(!outcome.stderr.contains("did not say"), "{outcome:?}");
    pairs(&outcome.json())
}

/// Makes the project's shelf the largest, which a view does not search for what it withholds.
fn fill(home: &Home) {
    for n in 0..20 {
        describe(home, &format!("many/f{n}"), &format!("a{n} b{n} c{n}"));
    }
    push(home, &["many"]);
}

fn ask(api: &Api) -> Value {
    let skills = json!([{ "name": "reader", "description": PDF_AGAIN }]);
    api.post(ROUTE, json!({ "skills": skills })).expect(200)["rivals"].clone()
}

#[test]
fn check_compares_what_it_is_given_and_never_refuses_a_rival() {
    let home = Home::new();
    describe(&home, "all/pdf", PDF);
    describe(&home, "all/reader", PDF_AGAIN);
    describe(
        &home,
        "all/manual",
        &format!("{PDF}\ndisable-model-invocation: true"),
    );
    describe(
        &home,
        "all/slack",
        "Manage Slack workspaces, channels and messages through the Slack API.",
    );
    describe(
        &home,
        "all/discord",
        "Manage Discord servers, channels and messages through the Discord API.",
    );
    let report = home.ok(&["check", "--strict", "--json", "all"]).json();
    assert_eq!(pairs(&report), ["pdf>reader", "reader>pdf"]);
    assert_eq!(pairs(&check(&home, "all/pdf")), [""; 0]);
}

#[test]
fn the_stock_phrases_of_chinese_and_japanese_make_no_rivals() {
    let home = Home::new();
    for (name, description) in [
        ("pdf", "当用户需要从PDF文件中提取文本和表格时使用此技能。"),
        ("reader", "从PDF文件提取表格和文本。"),
        ("mail", "当用户需要发送电子邮件时使用此技能。"),
        ("sms", "当用户需要发送短信时使用此技能。"),
        (
            "tenki",
            "ユーザーが天気を調べたいときにこのスキルを使用してください。",
        ),
        (
            "meeru",
            "ユーザーがメールを送りたいときにこのスキルを使用してください。",
        ),
    ] {
        describe(&home, &format!("all/{name}"), description);
    }
    assert_eq!(pairs(&check(&home, "all")), ["pdf>reader", "reader>pdf"]);
}

#[test]
fn push_compares_with_the_view_and_within_itself_but_not_with_what_it_replaces() {
    let server = Server::start();
    let home = server.admin.home();
    describe(&home, "pdf", PDF);
    describe(&home, "reader", PDF_AGAIN);
    assert_eq!(
        push(&home, &["pdf", "reader", "--dry-run"]),
        ["pdf>reader", "reader>pdf"]
    );
    assert_eq!(push(&home, &["pdf"]), [""; 0]);
    describe(&home, "pdf", &format!("{PDF} Fast."));
    assert_eq!(push(&home, &["pdf"]), [""; 0]);
    assert_eq!(push(&home, &["reader", "--prune", "--dry-run"]), [""; 0]);
    assert_eq!(push(&home, &["pdf", "reader"]), ["reader>project:lab/pdf"]);

    home.write("reader/notes.md", "The description stays.");
    assert_eq!(push(&home, &["reader"]), [""; 0]);

    describe(&home, "third", PDF);
    let stderr = home.ok(&["push", "third", "--scope", LAB]).stderr;
    assert!(
        stderr.contains("like that of `project:lab/pdf`, so an agent may"),
        "{stderr}"
    );
}

#[test]
fn members_of_one_collection_do_not_compete() {
    let server = Server::start();
    let home = server.admin.home();
    home.write(
        "docs/COLLECTION.json",
        r#"{"id": "docs", "prompt_line": "Documents"}"#,
    );
    describe(&home, "docs/pdf", PDF);
    assert_eq!(push(&home, &["docs"]), [""; 0]);
    describe(&home, "docs/reader", PDF_AGAIN);
    assert_eq!(pairs(&check(&home, "docs")), [""; 0]);
    assert_eq!(push(&home, &["docs"]), [""; 0]);
    describe(&home, "loner", PDF);
    assert_eq!(push(&home, &["loner"]), ["loner>project:lab/pdf"]);
}

#[test]
fn a_hidden_skill_is_no_rival_and_changes_no_score() {
    let server = Server::start();
    let (admin, home) = (&server.admin, server.admin.home());
    fill(&home);
    describe(&home, "pdf", PDF);
    push(&home, &["pdf"]);
    let token = json!({ "name": "few", "kind": "agent", "skills": ["pdf"] });
    let token = admin.post("/api/v1/tokens", token).expect(201);
    let limited = admin.with_token(token["token"].as_str().unwrap());
    let member = admin.user("ada", Some("member"));
    let before = [ask(&member), ask(&limited)];
    assert_eq!(before[0][0]["rival"], "project:lab/pdf");
    assert_eq!(before[1][0]["rival"], "project:lab/pdf");

    describe(&home, "twin", PDF_AGAIN);
    home.ok(&["push", "twin"]);
    assert_eq!(ask(admin)[0]["rival"], "personal/twin");
    assert_eq!([ask(&member), ask(&limited)], before);

    push(&home, &["twin"]);
    assert_eq!(ask(&member)[0]["rival"], "project:lab/twin");
    let off = json!({ "name": "project:lab/twin", "level": "user:ada", "state": "disabled" });
    member.put("/api/v1/switches", off).expect(200);
    assert_eq!([ask(&member), ask(&limited)], before);

    let outsider = admin.user("eve", None);
    outsider.post(ROUTE, json!({ "skills": [] })).expect(404);
}

#[test]
fn rivals_follow_edits_deletions_shadows_and_the_switches_of_collections() {
    let server = Server::start();
    let (admin, home) = (&server.admin, server.admin.home());
    let rival = || ask(admin)[0]["rival"].clone();
    let other = "Predict the tides of a harbour from the phases of the moon";
    fill(&home);
    describe(&home, "pdf", PDF);
    push(&home, &["pdf"]);
    let first = ask(admin);
    assert_eq!(rival(), "project:lab/pdf");

    describe(&home, "above/pdf", other);
    home.ok(&["push", "above/pdf", "--scope", "org"]);
    assert_eq!(rival(), Value::Null);
    home.ok(&["delete", "org/pdf"]);
    assert_eq!(ask(admin), first);
    home.ok(&["rollback", "org/pdf"]);
    home.ok(&["recall", "org/pdf@1", "--reason", "wrong"]);
    assert_eq!(rival(), Value::Null);

    describe(&home, "forms", PDF);
    push(&home, &["forms"]);
    assert_eq!(rival(), "project:lab/forms");
    describe(&home, "forms", other);
    push(&home, &["forms"]);
    assert_eq!(rival(), Value::Null);

    describe(&home, "all/office/sheets", PDF);
    home.write(
        "all/office/COLLECTION.json",
        r#"{"id": "office", "prompt_line": "Office"}"#,
    );
    push(&home, &["all"]);
    assert_eq!(rival(), "project:lab/sheets");
    let name = "project:lab/collection:office";
    let off = json!({ "name": name, "level": "user:admin", "state": "disabled" });
    admin.put("/api/v1/switches", off).expect(200);
    assert_eq!(rival(), Value::Null);
}

#[test]
fn a_request_is_bounded() {
    let server = Server::start();
    let skills = |count| {
        let skill = |n| json!({ "name": format!("s{n}"), "description": PDF });
        json!({ "skills": (0..count).map(skill).collect::<Vec<_>>() })
    };
    let answer = server.admin.post(ROUTE, skills(2_000)).expect(200);
    assert_eq!(answer["rivals"].as_array().unwrap().len(), 2_000);
    server
        .admin
        .post(ROUTE, skills(2_001))
        .error(413, "too_large");
}

/// A proxy that answers the question about rivals with `reply`, and passes on the rest.
fn proxy(url: &str, reply: &'static str) -> String {
    let upstream = url.trim_start_matches("http://").to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let relay = move |mut client: TcpStream, mut server: TcpStream| -> io::Result<()> {
        let (mut from, mut to) = (server.try_clone()?, client.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to));
        let (mut buffer, mut is_taken) = ([0; 1 << 16], false);
        while let read @ 1.. = client.read(&mut buffer)? {
            if buffer[..read].starts_with(b"POST /api/v1/view/rivals") {
                is_taken = true;
                client.write_all(reply.as_bytes())?;
            } else if !is_taken {
                server.write_all(&buffer[..read])?;
            }
        }
        server.shutdown(Shutdown::Both)
    };
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(&upstream).unwrap();
            thread::spawn(move || relay(client, server));
        }
    });
    url
}

#[test]
fn a_push_succeeds_when_the_question_fails_or_is_never_answered() {
    let server = Server::start();
    let failure = "HTTP/1.1 500 Oops\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";
    for (name, reply) in [("failed", failure), ("ignored", "")] {
        let home = server.admin.at(&proxy(&server.admin.url, reply)).home();
        describe(&home, name, PDF);
        let stderr = home.ok(&["push", name, "--scope", LAB]).stderr;
        assert!(stderr.contains("did not say whether"), "{stderr}");
        server.admin.live(name);
    }
}
