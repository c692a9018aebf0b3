//! `skillyard job`, and the job tools of MCP.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    os::unix::fs::{PermissionsExt, symlink},
    process::{Child, Command, Stdio},
    sync::mpsc::{Receiver, channel},
};

use serde_json::{Value, json};

use super::{ended, set_provider, status, with_local};
use crate::{
    mcp::peer::{Peer, each},
    support::{Api, Home, Outcome, Server, sha256},
};

fn run_args<'a>(flags: &'a str, script: &'a str) -> Vec<&'a str> {
    let words = ["job", "run"].into_iter().chain(flags.split_whitespace());
    words.chain(["--", "sh", "-c", script]).collect()
}

fn spawn(home: &Home, args: &[&str]) -> Child {
    let mut command = home.command(args);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

fn line_with(stream: impl Read, words: &str) -> String {
    let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
    let line = lines.find(|line| line.contains(words));
    line.unwrap_or_else(|| panic!("it never said `{words}`"))
}

#[track_caller]
fn assert_ends(outcome: &Outcome, code: i32, words: &str) {
    assert!(
        outcome.code == code && outcome.stderr.contains(words),
        "{outcome:?}"
    );
}

/// A broker that gives these answers in turn, and passes on each request's head.
fn scripted(answers: Vec<String>) -> (Home, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (seen, heads) = channel();
    std::thread::spawn(move || {
        for answer in answers {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let mut head = String::new();
            while stream.read_line(&mut head).unwrap() > 2 {}
            let length = header(&head, "content-length").map_or(0, |it| it.parse().unwrap());
            stream.read_exact(&mut vec![0; length]).unwrap();
            seen.send(head).unwrap();
            stream.get_mut().write_all(answer.as_bytes()).unwrap();
        }
    });
    let token = "a-token".to_owned();
    (Api { url, token }.home(), heads)
}

fn header<'a>(head: &'a str, name: &str) -> Option<&'a str> {
    head.lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}

/// With `lost` bytes, the connection breaks before them.
fn answer(body: impl ToString, lost: usize) -> String {
    let body = body.to_string();
    let length = body.len() + lost;
    format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}")
}

fn job(state: &str, outputs: Value) -> String {
    let job = json!({
        "id": "j1", "project": "lab", "provider": "here", "state": state,
        "cancel_requested": false, "command": ["true"], "cpus": 1, "memory_mb": 1, "gpus": 0,
        "timeout_s": 1, "outputs": outputs, "submitted_by": "admin", "submitter_kind": "human",
        "created_at": 0, "secrets": [], "inputs": [],
    });
    answer(job, 0)
}

#[test]
fn a_lost_answer_makes_no_second_job_and_a_broken_log_resumes() {
    let (home, heads) = scripted(vec![
        String::new(),
        job("queued", json!([])),
        answer("one\x1b[0m ", 9),
        answer("two ", 0),
        job("succeeded", json!([])),
        answer("three", 0),
    ]);
    let outcome = home.ok(&run_args("--project lab", "true"));
    assert_eq!(outcome.stdout, "one\x1b[0m two three");
    let heads: Vec<_> = heads.try_iter().collect();
    let key = |index: usize| header(&heads[index], "idempotency-key").unwrap();
    assert_eq!(key(0), key(1));
    assert!(heads[3].contains("offset=8&"), "{heads:?}");
    assert!(heads[5].contains("offset=12&"), "{heads:?}");
}

#[test]
fn a_download_trusts_neither_the_broker_nor_the_folder() {
    let with = |path| {
        let output = json!({ "path": path, "size": 4, "sha256": sha256("good") });
        job("succeeded", json!([output]))
    };
    let (home, _heads) = scripted(vec![
        with("../out.txt"),
        with("out.txt"),
        answer("evil", 0),
        with("linked/out.txt"),
        with("mine.txt"),
        with("mine.txt"),
        answer("good", 0),
        with("mine.txt"),
    ]);
    let plain = ["job", "download", "j1", "to", "--project", "lab"];
    let forced = [&plain[..], &["--force"]].concat();
    home.refused(&forced, &["leave its folder"]);
    home.refused(&forced, &["wrong hash"]);
    assert_eq!(home.path().join("to").read_dir().unwrap().count(), 0);

    symlink(home.path(), home.path().join("to/linked")).unwrap();
    home.refused(&forced, &["is a link"]);
    assert!(!home.path().join("out.txt").exists());

    home.write("to/mine.txt", "mine");
    home.refused(&plain, &["--force"]);
    assert_eq!(home.read("to/mine.txt"), "mine");
    home.ok(&forced);
    assert_eq!(home.read("to/mine.txt"), "good");
    home.ok(&plain);
}

#[test]
fn wrong_usage_is_refused_before_anything_is_sent() {
    let server = Server::start();
    let home = server.admin.home();
    home.write("a", "a");
    home.write("b", "b");
    for (flags, words) in [
        ("--input a --input b:a", "is `a` too"),
        ("--input a:../a", "leave its folder"),
        ("--input a:/a", "cannot send a"),
        ("--memory 16", "16GiB"),
        ("--download out", "--output"),
    ] {
        assert_ends(&home.run(&run_args(flags, "true")), 2, words);
    }
    let second = server
        .admin
        .post("/api/v1/projects", json!({ "id": "two" }));
    second.expect(201);
    assert_ends(&home.run(&["job", "list"]), 2, "lab, two");
}

#[test]
#[ignore = "needs bubblewrap"]
fn run_sends_inputs_prints_the_log_and_saves_outputs() {
    let server = with_local();
    let home = server.admin.home();
    let script = home.write(
        "src/go.sh",
        "#!/bin/sh\ncat src/deep/a b >'out/c d'; echo done",
    );
    std::fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
    home.write("src/deep/a", "1");
    symlink(home.write("other", "2"), home.path().join("src/link")).unwrap();

    let flags = "--input ./src --input other:b --output out/* --download got";
    let outcome = home.ok(&run_args(
        flags,
        "test ! -e src/link && mkdir out && src/go.sh",
    ));
    assert_eq!(outcome.stdout, "done\n");
    assert_eq!(home.read("got/out/c d"), "12");

    let list = home
        .ok(&["job", "list", "--state", "succeeded", "--json"])
        .json();
    let id = list["jobs"][0]["id"].as_str().unwrap();
    assert!(
        home.ok(&["job", "show", id])
            .stdout
            .contains("out/c d (2 B)")
    );
    assert_eq!(home.ok(&["job", "logs", id]).stdout, "done\n");
    assert_eq!(
        home.ok(&["job", "logs", id, "--json"]).json()["log"],
        "done\n"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn run_exits_with_the_jobs_status() {
    let server = with_local();
    let home = server.admin.home();
    for (flags, script, code, words) in [
        ("", "exit 7", 7, "exited with 7"),
        ("--timeout 1s", "sleep 60", 124, "timed out"),
        ("--output absent.txt", "true", 125, "absent.txt"),
    ] {
        assert_ends(&home.run(&run_args(flags, script)), code, words);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_job_waits_for_approval_and_ctrl_c_cancels_it() {
    let server = with_local();
    let home = server.admin.agent().home();
    let mut child = spawn(&home, &run_args("", "echo started; sleep 60"));
    let asked = line_with(child.stderr.as_mut().unwrap(), "skillyard job approve");
    let approve: Vec<_> = asked
        .split('`')
        .nth(1)
        .unwrap()
        .split(' ')
        .skip(1)
        .collect();
    home.refused(&approve, &[]);
    server.admin.home().ok(&approve);
    line_with(child.stdout.as_mut().unwrap(), "started");

    let mut interrupt = Command::new("kill");
    interrupt.args(["-INT", &child.id().to_string()]);
    assert!(interrupt.status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(status(&server.admin, approve[2])["state"], "cancelled");
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_agent_runs_a_job_over_either_transport() {
    let server = Server::start();
    let (api, home) = (&server.admin, server.admin.home());
    let offers_jobs = |peer: &mut Peer| {
        each(&peer.ask("tools/list", json!({}))["tools"], "name").contains(&"run_job")
    };
    assert!(!offers_jobs(&mut Peer::http(api)));
    set_provider(api, "here", json!({ "kind": "local" }));

    for mut peer in [Peer::http(api), Peer::stdio(&home, &[])] {
        assert!(offers_jobs(&mut peer));
        let asked = json!({
            "command": ["sh", "-c", "seq 5000; cp in.txt out.txt"],
            "files": { "in.txt": "潮".repeat(14_000) }, "outputs": ["out.txt"],
        });
        let job = peer.json("run_job", asked.clone());
        let id = job["id"].as_str().unwrap();
        assert_eq!(job["state"], "awaiting_approval");
        assert!(
            job["note"]
                .to_string()
                .contains(&format!("job approve {id}"))
        );
        home.ok(&["job", "approve", id]);

        let job = peer.json("job_status", json!({ "id": id, "wait_s": 50 }));
        let log = job["log"].as_str().unwrap();
        assert_eq!(job["state"], "succeeded");
        assert!(log.len() == 4000 && log.ends_with("\n5000\n"), "{job}");
        let mut read = |offset: usize| {
            let page = json!({ "id": id, "path": "out.txt", "offset": offset });
            peer.text("read_job_output", page)
        };
        assert!(read(0).ends_with("潮\n… [more at offset 39999]"));
        assert_eq!(read(39_999), "潮".repeat(667));

        let id = peer.json("run_job", asked)["id"].take();
        peer.json("cancel_job", json!({ "id": id }));
        assert_eq!(ended(api, id.as_str().unwrap())["state"], "cancelled");
        let list = peer.json("list_jobs", json!({}));
        assert_eq!(each(&list["providers"], "id"), ["here"]);
        assert_eq!(list["jobs"][0]["id"], id);
    }
}
