use std::{collections::BTreeSet, net::TcpListener};

use opentelemetry_proto::tonic::metrics::v1::{metric::Data, number_data_point::Value};
use reqwest::Method;
use serde_json::json;

use super::{
    receiver::{Receiver, text},
    run_a_job,
};
use crate::support::{BASE, Backend, Home, LAB, Process, Response, Server, eventually};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const SKILL: &str = "GET /api/v1/projects/{project}/skills/{name}";

fn parent(flags: &str) -> String {
    format!("00-{TRACE}-b7ad6b7169203331-{flags}")
}

fn watched_server(receiver: &Receiver) -> Server {
    let home = Backend::chosen().home();
    Server::start_in(receiver.watching(home.with_env("SKILLYARD_BLOB_CACHE_BYTES", "0")))
}

#[test]
fn a_command_is_one_trace_down_to_the_database_and_the_blob_store() {
    let receiver = Receiver::start();
    let server = watched_server(&receiver);
    let home = (receiver.watching(server.admin.home())).with_env("TRACEPARENT", &parent("01"));
    home.skill("notes", "Text.");
    home.ok(&["push", "notes", "--scope", LAB]);
    home.ok(&["install", "notes", "--scope", LAB, "--dir", "here"]);

    for below in ["blob put", "lock tenant", "INSERT versions", "COMMIT"] {
        let span = receiver.awaited(&["skillyard push", "POST /api/v1/pushes", below]);
        assert_eq!(hex::encode(span.sent.trace_id), TRACE);
    }
    // A bundle reads its blobs after its head has been sent.
    receiver.awaited(&["skillyard install", "POST /api/v1/bundles", "blob get"]);
    assert_eq!(
        receiver.awaited(&["skillyard push"]).service,
        "skillyard-cli"
    );

    home.refused(&["show", "absent", "--scope", LAB], &["absent"]);
    let failed = receiver.awaited(&["skillyard show"]).sent;
    assert_eq!(text(&failed.attributes, "process.exit.code"), "1");
}

#[test]
fn a_call_over_mcp_stays_in_its_trace() {
    let receiver = Receiver::start();
    let server = watched_server(&receiver);
    let call = json!({
        "jsonrpc": "2.0", "id": 1, "method": "tools/call",
        "params": { "name": "search_skills", "arguments": { "query": "notes" } },
    });
    let request = server.admin.request(Method::POST, "/mcp").json(&call);
    Response::of(request.header("accept", "application/json, text/event-stream")).expect(200);
    receiver.awaited(&["POST /mcp", "GET /api/v1/view/search"]);
}

#[test]
#[ignore = "needs bubblewrap, nginx, Postgres, Redis and S3"]
fn a_job_is_in_its_commands_trace_across_services_and_the_queue() {
    let receiver = Receiver::start();
    let server = Server::start_in(receiver.watching(Backend::Replicas.home()));
    run_a_job(&server.admin, &receiver.watching(server.admin.home()));

    let submit = ["skillyard job", "POST /api/v1/projects/{project}/jobs"];
    let below = |names: &[&str]| receiver.awaited(&[&submit, names].concat());
    let pinned = below(&["POST /api/v1/bundles", "read head"]);
    assert!(pinned.service.ends_with("skillyard-registry"), "{pinned:?}");
    below(&["INSERT jobs"]);
    below(&["job", "stage", "blob get"]);
    below(&["job", "SELECT jobs"]);
    let job = below(&["job"]);
    assert!(job.service.ends_with("skillyard-compute-broker"), "{job:?}");
    assert_eq!(
        text(&job.sent.attributes, "skillyard.job.state"),
        "succeeded"
    );
    assert_unsaid(&receiver, &["zebra", &server.admin.token]);
}

#[track_caller]
fn assert_unsaid(receiver: &Receiver, words: &[&str]) {
    for request in receiver.requests() {
        let body = String::from_utf8_lossy(&request.body);
        for word in words {
            assert!(!body.contains(word), "`{word}` is in {body:?}");
        }
    }
}

#[test]
fn no_span_holds_a_secret_or_anything_that_a_user_wrote() {
    let receiver = Receiver::start();
    let server = watched_server(&receiver);
    let admin = server.admin.tenant("zebra");
    let project = json!({ "id": "zebra" });
    admin.post("/api/v1/projects", project).expect(201);
    let home = receiver.watching(admin.home());
    home.skill("zebra", "About a zebra.");
    home.ok(&["push", "zebra", "--scope", "project:zebra"]);
    home.refused(&["show", "zebra-zebra"], &[]);
    admin.get("/api/v1/view/search?q=zebra").expect(200);
    admin.get("/zebra").expect(404);
    let link = admin.post("/api/v1/links", json!({ "scope": "project:zebra" }));
    let link = link.expect(201)["url"].as_str().unwrap().to_owned();
    let secret = link.trim_end_matches('/').rsplit('/').next().unwrap();
    let file = format!("/links/{secret}/zebra/SKILL.md");
    admin.with_token("").get(&file).expect(200);

    receiver.awaited(&["GET /links/{link}/{name}/{path:.*}"]);
    receiver.awaited(&["GET none"]);
    assert_unsaid(
        &receiver,
        &["zebra", &secret[secret.len() - 20..], &admin.token],
    );
}

#[test]
fn a_callers_choice_not_to_sample_holds_and_a_bad_header_begins_a_trace() {
    let receiver = Receiver::start();
    let server = watched_server(&receiver);
    let ask = |parent: &str| {
        let request = server.admin.request(Method::GET, &format!("{BASE}/absent"));
        Response::of(request.header("traceparent", parent))
    };
    ask(&parent("00")).expect(404);
    let id = ask("00-nonsense").expect(404)["request_id"].clone();

    let span = receiver.awaited(&[SKILL]).sent;
    assert_eq!(text(&span.attributes, "skillyard.request.id"), id);
    assert_eq!(text(&span.attributes, "http.response.status_code"), "404");
    let mut spans = receiver.spans().into_iter();
    assert!(spans.all(|span| hex::encode(span.sent.trace_id) != TRACE));
}

#[test]
fn both_exporters_give_the_same_metrics() {
    let receiver = Receiver::start();
    let home = receiver
        .watching(Backend::Embedded.home())
        .with_env("OTEL_TRACES_EXPORTER", "none")
        .with_env("OTEL_EXPORTER_OTLP_HEADERS", "x-key=open")
        .with_env("OTEL_METRIC_EXPORT_INTERVAL", "100");
    let server = Server::start_in(home);
    server.admin.publish("notes", "Text.");
    for _ in 0..3 {
        server.admin.live("notes");
    }
    eventually("three reads are counted", || {
        let metrics = receiver.metrics().into_iter();
        let mut points = metrics.flat_map(|metric| match metric.data {
            Some(Data::Sum(sum)) => sum.data_points,
            _ => Vec::new(),
        });
        points.any(|point| {
            let [method, route] = ["method", "route"].map(|key| text(&point.attributes, key));
            format!("{method} {route}") == SKILL && point.value == Some(Value::AsInt(3))
        })
    });

    let page = server.admin.get("/metrics").text();
    let types = page.lines().filter_map(|it| it.strip_prefix("# TYPE "));
    let scraped = types.map(|line| line.split(' ').next().unwrap().trim_end_matches("_seconds"));
    let pushed: BTreeSet<_> = receiver.metrics().into_iter().map(|it| it.name).collect();
    assert_eq!(pushed, scraped.map(str::to_owned).collect());
    assert!(receiver.spans().is_empty());
    assert!(receiver.requests()[0].head.contains("x-key: open"));
}

#[test]
fn a_server_sends_its_last_spans_when_it_stops() {
    let receiver = Receiver::start();
    let home = receiver
        .watching(Backend::Embedded.home())
        .with_env("OTEL_BSP_SCHEDULE_DELAY", "600000")
        .with_env("OTEL_SERVICE_NAME", "yard");
    let mut process = Process::serve(&home);
    process.first_admin().get("/api/v1/whoami").expect(200);
    process.signal("TERM");
    assert!(process.wait().success());
    assert_eq!(receiver.awaited(&["GET /api/v1/whoami"]).service, "yard");
}

#[test]
fn a_command_sends_only_when_asked_and_never_fails_for_it() {
    let receiver = Receiver::start();
    let run = |home: Home| home.ok(&["new", "notes"]).stderr;
    let watched = || receiver.watching(Home::new());
    run(watched().with_env("OTEL_SDK_DISABLED", "true"));
    run(watched().with_env("OTEL_TRACES_EXPORTER", "none"));
    run(Home::new().with_env("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT", &receiver.url));
    let said = run(watched().with_env("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"));
    assert!(said.contains("only http/protobuf is supported"), "{said}");
    assert!(receiver.requests().is_empty());

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    run(Home::new().with_env("OTEL_EXPORTER_OTLP_ENDPOINT", &url));

    run(watched());
    assert!(receiver.find(&["skillyard new"]).is_some());
}

#[test]
fn a_server_refuses_a_protocol_that_it_does_not_speak() {
    let home = Receiver::start().watching(Backend::Embedded.home());
    home.with_env("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
        .refused(
            &["serve", "--listen", "127.0.0.1:0"],
            &["OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf"],
        );
}
