//! The `kubernetes` provider, against a real control plane and a kubelet that the test plays.

mod cluster;
mod failures;
mod kubelet;
mod pod;

use cluster::{Namespace, Relay, authority, eventually};
use kubelet::Kubelet;
use serde_json::{Value, json};

use super::{logs, set_provider, shell, submit};
use crate::support::{Api, Backend, Server, provided};

const PROVIDER: &str = "/api/v1/providers/cluster";
const PROBE: &str = "/api/v1/projects/lab/providers/cluster/probe";

/// A server whose project runs jobs in a namespace of its own.
struct Site {
    server: Server,
    namespace: Namespace,
    kubelet: Kubelet,
    to_cluster: Relay,
    to_broker: Relay,
}

impl Site {
    fn start() -> Self {
        let home = Backend::chosen()
            .home()
            .with_env("SKILLYARD_JOB_FILES_MB", "4");
        let server = Server::start_in(home.with_env("SKILLYARD_OUTBOUND_ALLOW", "127.0.0.1"));
        let namespace = Namespace::create();
        let site = Self {
            kubelet: Kubelet::start(&namespace),
            to_cluster: Relay::to(&provided("SKILLYARD_TEST_KUBERNETES_URL")),
            to_broker: Relay::to(&server.admin.url),
            server,
            namespace,
        };
        site.set(json!({}));
        site
    }

    fn admin(&self) -> &Api {
        &self.server.admin
    }

    fn settings(&self, changes: Value) -> Value {
        let mut settings = json!({
            "kind": "kubernetes", "projects": ["lab"], "gpus": 4,
            "server": format!("https://{}", self.to_cluster.address),
            "ca": authority(),
            "token": self.namespace.token_of("skillyard"),
            "namespaces": { "lab": self.namespace.name },
            "image": "test/plain", "allowed_images": ["test/*"], "helper_image": "test/helper",
            "broker_url": format!("http://{}", self.to_broker.address),
        });
        for (field, value) in changes.as_object().unwrap() {
            settings[field] = value.clone();
        }
        settings
    }

    fn set(&self, changes: Value) -> Value {
        set_provider(self.admin(), "cluster", self.settings(changes))
    }

    /// A job that is running. Once the kubelet touches `go`, it writes its output and ends.
    fn held_job(&self) -> String {
        let script = "echo before; until [ -e go ]; do sleep 0.1; done; echo after | tee out.txt";
        let id = submit(
            self.admin(),
            shell(script, json!({ "outputs": ["out.txt"] })),
        );
        eventually("its first line", || {
            logs(self.admin(), &id).contains("before").then_some(())
        });
        id
    }

    fn jobs(&self) -> Vec<Value> {
        self.namespace.list("/apis/batch/v1/namespaces/~/jobs")
    }

    fn await_nothing_left(&self) {
        eventually("an empty namespace", || {
            let others = ["pods", "secrets"].map(|kind| self.namespace.list(kind));
            (self.jobs().is_empty() && others.iter().all(Vec::is_empty)).then_some(())
        });
    }
}

fn says(job: &Value, words: &str) -> bool {
    job["message"].as_str().is_some_and(|it| it.contains(words))
}

#[test]
#[ignore = "needs Kubernetes"]
fn it_does_what_every_provider_does() {
    let site = Site::start();
    assert!(site.admin().delete(PROVIDER).status < 300);
    super::contract::all(site.admin(), site.settings(json!({})));
    site.await_nothing_left();
}

#[test]
#[ignore = "needs Kubernetes"]
fn settings_are_checked_and_probed_and_the_token_is_never_returned() {
    let site = Site::start();
    let admin = site.admin();
    for (change, named) in [
        (json!({ "server": "http://127.0.0.1" }), "`server`"),
        (json!({ "ca": "none" }), "`ca`"),
        (json!({ "namespaces": {} }), "`lab`"),
        (json!({ "namespaces": { "lab": "a/../b" } }), "`namespaces`"),
        (json!({ "run_as_user": 0 }), "`run_as_user`"),
        (json!({ "kubeconfig": "" }), "`kubeconfig`"),
    ] {
        let refusal = admin.put(PROVIDER, site.settings(change));
        assert!(refusal.error(400, "bad_request").contains(named), "{named}");
    }
    let other = admin.post(
        super::JOBS,
        shell("true", json!({ "image": "other/image" })),
    );
    assert!(other.status >= 400 && other.text().contains("allowed images"));

    let probe = |admin: &Api| admin.post(PROBE, json!({})).expect(200);
    assert!(says(&probe(admin), "Kubernetes v1."), "{}", probe(admin));
    let token = site.namespace.token_of("default");
    let shown =
        site.set(json!({ "token": token })).to_string() + &admin.get("/api/v1/providers").text();
    assert!(shown.contains("test/helper") && !shown.contains(token.as_str().unwrap()));
    assert!(says(&probe(admin), "may not create jobs"));
    let job = super::run(admin, shell("true", json!({})));
    assert!(
        job["code"] == "provider_refused" && says(&job, "forbidden"),
        "{job}"
    );

    let guarded = Server::start();
    set_provider(&guarded.admin, "cluster", site.settings(json!({})));
    assert!(says(&probe(&guarded.admin), "SKILLYARD_OUTBOUND_ALLOW"));
}
