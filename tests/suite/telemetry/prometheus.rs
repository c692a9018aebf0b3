use std::{
    fs,
    process::{Child, Command, Stdio},
};

use reqwest::Method;
use serde_json::{Value, json};

use super::run_a_job;
use crate::support::{Api, Backend, Home, Outcome, Replicas, Response, eventually, free_port};

const MONITORING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/monitoring");
const RULE_TESTS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/suite/telemetry/alerts.test.yaml"
);

struct Prometheus {
    api: Api,
    child: Child,
}

impl Prometheus {
    fn scraping(home: &Home, replicas: &Replicas) -> Self {
        let target = |replica| {
            let address = replicas.url_of(replica).replace("http://", "");
            json!({ "targets": [address], "labels": { "job": replica.0.name() } })
        };
        let targets: Vec<_> = Replicas::all().map(target).collect();
        let settings = json!({
            "global": { "scrape_interval": "1s" },
            "rule_files": [format!("{MONITORING}/alerts.yaml")],
            "scrape_configs": [{ "job_name": "all", "static_configs": targets }],
        });
        home.write("prometheus.yml", settings.to_string());
        let address = format!("127.0.0.1:{}", free_port());
        let mut command = home.inside("prometheus", &["--web.listen-address", &address]);
        command.args(["--config.file=prometheus.yml", "--storage.tsdb.path=series"]);
        Self {
            api: Api {
                url: format!("http://{address}"),
                token: String::new(),
            },
            child: command.stderr(Stdio::null()).spawn().unwrap(),
        }
    }

    /// The series that answer it; none until Prometheus is ready.
    fn query(&self, query: &str) -> Vec<Value> {
        let request = self.api.request(Method::GET, "/api/v1/query");
        match Response::try_of(request.query(&[("query", query)])) {
            Ok(answer) if answer.status != 503 => {
                let series = &answer.expect(200)["data"]["result"];
                series.as_array().unwrap().clone()
            }
            _ => Vec::new(),
        }
    }

    #[track_caller]
    fn awaited(&self, query: &str) -> Vec<Value> {
        eventually(query, || !self.query(query).is_empty());
        self.query(query)
    }
}

impl Drop for Prometheus {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
#[ignore = "needs promtool"]
fn each_alert_fires_when_it_should() {
    let rules = format!("{MONITORING}/alerts.yaml");
    for args in [["check", "rules", &rules], ["test", "rules", RULE_TESTS]] {
        let outcome = Outcome::of(Command::new("promtool").args(args));
        assert_eq!(outcome.code, 0, "{}{}", outcome.stdout, outcome.stderr);
    }
    let [rules, tests] = [&rules, RULE_TESTS].map(|path| fs::read_to_string(path).unwrap());
    for (_, alert) in rules.lines().filter_map(|it| it.split_once("- alert: ")) {
        assert!(tests.contains(alert), "{alert} has no test");
    }
}

#[test]
#[ignore = "needs Prometheus, bubblewrap, nginx, Postgres, Redis and S3"]
fn prometheus_scrapes_every_service_and_answers_every_query() {
    let replicas = Replicas::start(&Backend::Replicas.home());
    let admin = replicas.first_admin();
    let home = admin.home();
    let prometheus = Prometheus::scraping(&home, &replicas);
    let project = json!({ "id": "lab" });
    admin.post("/api/v1/projects", project).expect(201);
    run_a_job(&admin, &home);
    admin.live("notes");
    prometheus.awaited("sum(up) == 6");

    let dashboard = fs::read(format!("{MONITORING}/dashboard.json")).unwrap();
    let dashboard: Value = serde_json::from_slice(&dashboard).unwrap();
    let panels = dashboard["panels"].as_array().unwrap();
    assert!(panels.len() > 10);
    for target in panels
        .iter()
        .flat_map(|it| it["targets"].as_array().unwrap())
    {
        let query = target["expr"].as_str().unwrap();
        let query = query
            .replace("$job", ".+")
            .replace("$__rate_interval", "1m");
        let series = &prometheus.awaited(&query)[0];
        for part in target["legendFormat"].as_str().unwrap().split("{{").skip(1) {
            let label = part.split_once("}}").unwrap().0;
            assert!(series["metric"][label].is_string(), "{query}: {label}");
        }
    }

    // Nothing is amiss, so of a rule only the selectors have an answer.
    let rules = fs::read_to_string(format!("{MONITORING}/alerts.yaml")).unwrap();
    for (at, _) in rules.match_indices("skillyard_") {
        let selector = rules[at..].split(['[', ')', '\n']).next().unwrap();
        let selector = selector.trim_end_matches(" == 0").replace("5xx", "2xx");
        prometheus.awaited(&selector);
    }
}
