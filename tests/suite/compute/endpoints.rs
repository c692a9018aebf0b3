//! Model endpoints, against a mock that each test answers for by hand.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::mpsc::{Receiver, channel},
    thread,
    time::Duration,
};

use reqwest::{
    Method,
    blocking::{Body, RequestBuilder},
};
use serde_json::{Value, json};

use crate::support::{Api, Backend, Response, Server};

const LLM: &str = "/api/v1/projects/lab/endpoints/llm";
const KEY: &str = "sk-upstream/0123456789";
const PATIENCE: Duration = Duration::from_secs(30);
const EVENTS: &str = "200 OK\r\ncontent-type: text/event-stream";
const JSON: &str = "200 OK\r\ncontent-type: application/json";

struct Mock {
    url: String,
    calls: Receiver<Call>,
}

struct Call {
    head: String,
    stream: BufReader<TcpStream>,
}

impl Mock {
    fn start() -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, (sender, calls)) = (
            format!("http://{}", socket.local_addr().unwrap()),
            channel(),
        );
        thread::spawn(move || {
            for stream in socket.incoming().flatten() {
                stream.set_read_timeout(Some(PATIENCE)).unwrap();
                let mut call = Call {
                    head: String::new(),
                    stream: BufReader::new(stream),
                };
                call.head = call.read_to("\r\n\r\n");
                let _ = sender.send(call);
            }
        });
        Self { url, calls }
    }

    fn next(&self) -> Call {
        self.calls.recv_timeout(PATIENCE).unwrap()
    }

    /// Answers the one call that `caller` causes, and gives that call's head as well.
    fn answering<T: Send>(
        &self,
        head: &str,
        body: &str,
        caller: impl FnOnce() -> T + Send,
    ) -> (T, String) {
        thread::scope(|scope| {
            let caller = scope.spawn(caller);
            let mut call = self.next();
            let length = call
                .head
                .lines()
                .find_map(|it| it.strip_prefix("content-length: "));
            let mut sent = vec![0; length.map_or(0, |it| it.parse().unwrap())];
            call.stream.read_exact(&mut sent).unwrap();
            call.begin(head);
            call.write(body);
            drop(call.stream);
            (
                caller.join().unwrap(),
                call.head + str::from_utf8(&sent).unwrap(),
            )
        })
    }
}

impl Call {
    fn read_to(&mut self, end: &str) -> String {
        read_to(&mut self.stream, end)
    }

    fn begin(&mut self, head: &str) {
        self.write(&format!("HTTP/1.1 {head}\r\nconnection: close\r\n\r\n"));
    }

    fn write(&mut self, text: &str) {
        self.stream.get_mut().write_all(text.as_bytes()).unwrap();
    }
}

fn read_to(from: &mut impl Read, end: &str) -> String {
    let mut text = String::new();
    while !text.ends_with(end) {
        let mut byte = [0];
        from.read_exact(&mut byte).unwrap();
        text.push(byte[0].into());
    }
    text
}

fn start(mut more: Value) -> (Server, Mock) {
    let home = Backend::chosen().home();
    let server = Server::start_in(home.with_env("SKILLYARD_OUTBOUND_ALLOW", "127.0.0.1/32"));
    let mock = Mock::start();
    (more["url"], more["credential"]) = (format!("{}/team/v1", mock.url).into(), KEY.into());
    server.admin.put(LLM, more).expect(200);
    (server, mock)
}

fn chat(api: &Api) -> RequestBuilder {
    api.request(Method::POST, &format!("{LLM}/v1/chat/completions"))
}

fn models(api: &Api) -> Response {
    api.get(&format!("{LLM}/v1/models"))
}

#[test]
fn each_side_sees_only_its_own_credential() {
    let (server, mock) = start(json!({}));
    let agent = server.admin.user("ann", Some("member")).agent();
    let request = chat(&agent)
        .query(&[("v", "1")])
        .json(&json!({ "model": "m" }));
    let request = request
        .header("cookie", "ours=1")
        .header("x-api-key", &agent.token);
    let head =
        format!("400 Bad\r\nset-cookie: a=b\r\nretry-after: {KEY}\r\ncontent-type: text/html");
    let echo = format!(
        "<p>{KEY} {} {}",
        KEY.replace('/', r"\/"),
        KEY.replace('/', "%2F")
    );
    let (answer, sent) = mock.answering(&head, &echo, || Response::of(request));

    assert!(
        sent.starts_with("POST /team/v1/chat/completions?v=1 "),
        "{sent}"
    );
    assert!(
        sent.contains(&format!("authorization: Bearer {KEY}\r\n")),
        "{sent}"
    );
    assert!(sent.ends_with(r#"{"model":"m"}"#), "{sent}");
    assert!(
        !sent.contains(&agent.token) && !sent.contains("cookie"),
        "{sent}"
    );
    assert_eq!((answer.status, &*answer.text()), (400, "<p>*** *** ***"));
    assert_eq!(answer.headers["content-type"], "application/octet-stream");
    assert_eq!(answer.headers["retry-after"], "***");
    assert!(
        answer.headers["content-security-policy"]
            .as_bytes()
            .starts_with(b"sandbox")
    );
    assert!(!answer.headers.contains_key("set-cookie"));

    let listed = agent.get("/api/v1/projects/lab/endpoints").text();
    assert!(
        listed.contains("/endpoints/llm/v1") && !listed.contains(&mock.url),
        "{listed}"
    );
    let audit = server.admin.get("/api/v1/audit").text();
    assert!(audit.contains("lab/llm"), "{audit}");
    for text in [listed, audit, server.log_with("chat/completions")] {
        assert!(!text.contains("sk-upstream"), "{text}");
    }
}

#[test]
fn both_bodies_stream_and_hanging_up_ends_the_call() {
    let (server, mock) = start(json!({}));
    let mut caller = TcpStream::connect(server.admin.url.trim_start_matches("http://")).unwrap();
    caller.set_read_timeout(Some(PATIENCE)).unwrap();
    let token = &server.admin.token;
    write!(
        caller,
        "POST {LLM}/v1/completions HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {token}\r\n\
         content-length: 6\r\n\r\none"
    )
    .unwrap();
    let mut call = mock.next();
    call.read_to("one");
    caller.write_all(b"two").unwrap();
    call.read_to("two");

    call.begin(EVENTS);
    let (start, end) = KEY.split_at(6);
    call.write(&format!("data: first {start}"));
    read_to(&mut caller, "data: first ");
    call.write(&format!("{end}\n\n"));
    assert!(read_to(&mut caller, "\n\n").ends_with("\r\n***\n\n"));
    drop(caller);
    assert!(call.stream.fill_buf().unwrap().is_empty());
}

#[test]
fn an_answer_that_is_cut_does_not_look_whole() {
    let (server, mock) = start(json!({}));
    let head = format!("{JSON}\r\ncontent-length: 100");
    let (answer, _) = mock.answering(&head, "{", || Response::try_of(chat(&server.admin)));
    assert!(answer.is_err());
}

#[test]
fn an_endpoints_refusals_and_redirects_are_not_ours() {
    let (server, mock) = start(json!({}));
    let redirect = format!("307 There\r\nlocation: {}/other", mock.url);
    for (head, code) in [
        ("401 No\r\nwww-authenticate: Basic", "endpoint_unauthorized"),
        (&*redirect, "endpoint_unusable"),
        ("200 OK\r\ncontent-encoding: br", "endpoint_unusable"),
    ] {
        let (answer, _) = mock.answering(head, KEY, || models(&server.admin));
        assert!(!answer.error(502, code).contains(KEY));
    }
    assert!(mock.calls.try_recv().is_err());

    let probe = || {
        server
            .admin
            .post(&format!("{LLM}/probe"), json!({}))
            .expect(200)
    };
    let (up, down) = (
        mock.answering(JSON, "", probe),
        mock.answering("503 No", "", probe).0,
    );
    assert!(up.1.starts_with("GET /team/v1/models "), "{}", up.1);
    assert_eq!(
        json!([up.0["healthy"], down["healthy"], down["status"]]),
        json!([true, false, 503])
    );

    let hung_up = thread::scope(|scope| {
        let caller = scope.spawn(|| models(&server.admin));
        drop(mock.next());
        caller.join().unwrap()
    });
    hung_up.error(502, "endpoint_unreachable");
}

#[test]
fn only_allowed_paths_and_sizes_go_upstream() {
    let (server, mock) = start(json!({}));
    (server.admin.get(&format!("{LLM}/v1/files"))).error(403, "path_not_allowed");
    // A client library would resolve some of these before it sent them.
    let status = |target: &str, more: &str| {
        let mut caller =
            TcpStream::connect(server.admin.url.trim_start_matches("http://")).unwrap();
        let token = &server.admin.token;
        let head = format!("host: x\r\nauthorization: Bearer {token}\r\n{more}\r\n");
        write!(caller, "POST {LLM}/v1/models/{target} HTTP/1.1\r\n{head}").unwrap();
        read_to(&mut caller, "\r\n")[9..12].to_owned()
    };
    for path in [
        "../files",
        "%2e%2e/files",
        "..%2ffiles",
        "%252e%252e/x",
        "..;/files",
        "..%5cx",
    ] {
        assert_eq!(status(path, ""), "400", "{path}");
    }
    assert_eq!(status("m", "content-length: 200000000\r\n"), "413");
    assert!(mock.calls.try_recv().is_err());

    let endless = Body::new(std::io::repeat(b' ').take(101 << 20));
    thread::scope(|scope| {
        scope.spawn(|| Response::try_of(chat(&server.admin).body(endless)));
        let passed = std::io::copy(&mut mock.next().stream, &mut std::io::sink()).unwrap();
        assert!((90 << 20..101 << 20).contains(&passed), "{passed}");
    });
}

#[test]
fn a_credential_stays_with_its_origin() {
    let (server, mock) = start(json!({}));
    let (admin, other) = (&server.admin, Mock::start());
    admin.put(LLM, json!({ "url": mock.url })).expect(200);
    assert!(mock.answering(JSON, "", || models(admin)).1.contains(KEY));
    let moved = admin.put(LLM, json!({ "url": other.url })).expect(200);
    assert_eq!(moved["has_credential"], false);
    assert!(
        !other
            .answering(JSON, "", || models(admin))
            .1
            .contains("authorization")
    );

    for bad in [
        json!({ "url": format!("{}/?key=1", mock.url) }),
        json!({ "url": mock.url.replace("//", "//user:word@") }),
        json!({ "credential": "two\nlines of it" }),
        json!({ "credential": KEY, "credential_header": "host" }),
        json!({ "health_path": "/../x" }),
        json!({ "requests_per_minute": 0 }),
    ] {
        admin.put(LLM, bad).error(400, "bad_request");
    }
    let guarded = Server::start().admin.put(LLM, json!({ "url": mock.url }));
    assert!(
        guarded
            .error(400, "bad_request")
            .contains("SKILLYARD_OUTBOUND_ALLOW")
    );
}

#[test]
fn the_rate_limit_holds_for_all_callers_and_replicas_together() {
    let (server, mock) = start(json!({ "requests_per_minute": 2 }));
    let replica = (Backend::chosen() == Backend::Team).then(|| server.replica());
    let member = server.admin.user("ann", Some("member"));
    let member = replica
        .as_ref()
        .map_or(member.clone(), |it| member.at(&it.url));
    let mut answers: Vec<_> = thread::scope(|scope| {
        let callers = [&member, &server.admin].repeat(4).into_iter();
        let callers: Vec<_> = callers.map(|api| scope.spawn(|| models(api))).collect();
        (0..2).for_each(|_| mock.next().begin(JSON));
        callers.into_iter().map(|it| it.join().unwrap()).collect()
    });
    answers.retain(|answer| answer.status != 200);
    assert_eq!(answers.len(), 6);
    for answer in answers {
        answer.error(429, "rate_limited");
        assert!(answer.headers.contains_key("retry-after"));
    }
}

#[test]
fn the_command_line_registers_probes_and_calls() {
    let (server, mock) = start(json!({}));
    let home = server.admin.home();
    let run = |words: &str| {
        let args = ["endpoint", "--project", "lab"]
            .into_iter()
            .chain(words.split(' '));
        home.run(&args.collect::<Vec<_>>())
    };
    home.write("key", "another-key\n");
    let set = format!(
        "set nim {} --credential-file key --credential-header api-key",
        mock.url
    );
    assert_eq!(
        run(&format!("{set} --allow /fold --health-path /ready")).code,
        0
    );
    assert!(run("list").stdout.contains("/endpoints/nim/v1"));

    let (probed, sent) = mock.answering(JSON, "", || run("probe nim --json"));
    assert_eq!(probed.json()["healthy"], true);
    assert!(
        sent.starts_with("GET /ready ") && sent.contains("api-key: another-key\r\n"),
        "{sent}"
    );
    let (called, sent) = mock.answering(JSON, "[2]", || run("call nim /fold --data [1]"));
    assert_eq!(
        (called.code, &*called.stdout, sent.ends_with("[1]")),
        (0, "[2]", true)
    );
    let (failed, _) = mock.answering("422 No", "[3]", || run("call nim /fold --json"));
    assert_eq!(
        (failed.code, failed.json()),
        (1, json!({ "status": 422, "body": [3] }))
    );
    assert!(run("call nim /v1/models").stderr.contains("/fold"));
    assert_eq!((run("remove nim").code, run("probe nim").code), (0, 1));
}
