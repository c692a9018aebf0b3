//! One process: when it is ready, when it refuses, and how it stops.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
};

use reqwest::Method;
use serde_json::json;

use crate::support::{Api, Backend, Process, Server, Stores, document, eventually, free_port, sql};

const SKILL: &str = "/api/v1/skills/slow";

/// A write that the server has taken on, and whose body is yet to come.
struct Unfinished {
    connection: BufReader<TcpStream>,
    body: String,
}

impl Unfinished {
    fn begin(api: &Api) -> Self {
        let body = json!({ "files": { "SKILL.md": document("slow", "Text.") } }).to_string();
        let mut stream = connect(api).unwrap();
        let head = format!(
            "PUT {SKILL} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {}\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\nExpect: 100-continue\r\n\r\n",
            api.token,
            body.len()
        );
        stream.write_all(head.as_bytes()).unwrap();
        let (mut connection, mut interim) = (BufReader::new(stream), [0; 25]);
        connection.read_exact(&mut interim).unwrap();
        assert_eq!(&interim, b"HTTP/1.1 100 Continue\r\n\r\n");
        Self { connection, body }
    }

    #[track_caller]
    fn finish(mut self) {
        let stream = self.connection.get_mut();
        stream.write_all(self.body.as_bytes()).unwrap();
        let status = self.connection.lines().next().unwrap().unwrap();
        assert_eq!(status, "HTTP/1.1 201 Created");
    }
}

fn connect(api: &Api) -> std::io::Result<TcpStream> {
    TcpStream::connect(api.url.trim_start_matches("http://"))
}

#[test]
fn a_shutdown_says_so_then_ends_streams_and_finishes_requests() {
    let home = (Backend::Embedded.home()).with_env("SKILLYARD_SHUTDOWN_DELAY_S", "3");
    let mut process = Process::serve(&home);
    let admin = process.first_admin();
    let feed = admin.request(Method::GET, "/api/v1/feed").send().unwrap();
    let write = Unfinished::begin(&admin);

    process.signal("TERM");
    eventually("it is unready", || admin.get("/readyz").status == 503);
    let meanwhile = admin.get("/api/v1/skills");
    meanwhile.expect(200);
    assert_eq!(meanwhile.headers["connection"], "close");

    assert!(feed.text().unwrap().contains("event: ready"));
    eventually("it takes no more", || connect(&admin).is_err());
    write.finish();
    assert!(process.wait().success());
    Process::serve(&home).first_admin().get(SKILL).expect(200);
}

#[test]
fn a_stalled_request_holds_up_neither_a_timed_shutdown_nor_an_interrupt() {
    for (signal, timeout) in [("TERM", "1"), ("INT", "3600")] {
        let home = (Backend::Embedded.home()).with_env("SKILLYARD_SHUTDOWN_TIMEOUT_S", timeout);
        let mut process = Process::serve(&home);
        let _stalled = Unfinished::begin(&process.first_admin());
        process.signal(signal);
        assert!(process.wait().success(), "{signal}");
    }
}

#[test]
fn overload_is_refused_at_once_and_spares_probes_and_open_streams() {
    let home = (Backend::Embedded.home()).with_env("SKILLYARD_MAX_REQUESTS", "1");
    let server = Server::start_in(home);
    let admin = &server.admin;
    let _feed = admin.request(Method::GET, "/api/v1/feed").send().unwrap();
    let write = Unfinished::begin(admin);

    let refusal = admin.put_recipe("shed", "Text.", json!({}));
    refusal.error(503, "overloaded");
    assert_eq!(refusal.headers["retry-after"], "1");
    for probe in ["/healthz", "/readyz", "/metrics"] {
        admin.get(probe).expect(200);
    }

    write.finish();
    admin.publish("shed", "Text.");
}

#[test]
fn metrics_can_have_an_address_of_their_own() {
    let address = format!("127.0.0.1:{}", free_port());
    let home = (Backend::Embedded.home()).with_env("SKILLYARD_METRICS_LISTEN", &address);
    let server = Server::start_in(home);
    let there = server.admin.at(&format!("http://{address}"));
    assert!((there.get("/metrics").text()).contains("skillyard_http_requests_total"));
    there.get("/api/v1/skills").expect(404);
    server.admin.get("/metrics").error(404, "not_found");
}

#[test]
#[ignore = "needs Postgres and S3"]
fn it_is_ready_only_while_the_database_answers() {
    let server = Server::start_in(Backend::Team.home());
    let url = server.home().env("SKILLYARD_DATABASE_URL").unwrap();
    let url: reqwest::Url = url.parse().unwrap();
    let (name, postgres) = (&url.path()[1..], Stores::provided().postgres_url);
    let allow = |is_open| {
        let change = format!("ALTER DATABASE {name} ALLOW_CONNECTIONS {is_open}");
        sql(&postgres, &change);
    };
    let probe = server.admin.with_token("");
    probe.get("/readyz").expect(200);

    allow(false);
    let connections = format!("pg_stat_activity WHERE datname = '{name}'");
    let end = format!("SELECT pg_terminate_backend(pid, 10000) FROM {connections}");
    sql(&postgres, &end);
    probe.get("/readyz").error(503, "unavailable");
    probe.get("/healthz").expect(200);

    allow(true);
    eventually("it is ready again", || probe.get("/readyz").status == 200);
}
