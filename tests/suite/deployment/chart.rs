//! `helm install` on a real API server, and the real programs run as its manifests say.

use std::{collections::BTreeMap, path::Path};

use serde_json::{Value, json};

use super::{
    ROOT,
    cluster::{Namespace, items, succeed, text},
    node::Node,
    tls::over_tls,
};
use crate::{
    corpus::skills_in,
    support::{Api, Home, LAB, Outcome, eventually, provided},
};

const INSTALL: &[&str] = &["install", "skillyard"];
const HOST: &str = "skills.example.com";

/// Makes the Secrets that the manual asks for, and gives the values that go with them.
fn prepare(namespace: &Namespace, settings: &Home) -> Value {
    let setting = |name| settings.env(name).unwrap();
    let mut lines = settings.ok(&["admin", "service-keys"]).stdout;
    for (key, name) in [
        ("database-url", "SKILLYARD_DATABASE_URL"),
        ("redis-url", "SKILLYARD_REDIS_URL"),
        ("bootstrap-token", "SKILLYARD_BOOTSTRAP_TOKEN"),
    ] {
        lines += &format!("{key}={}\n", setting(name));
    }
    let blobs = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];
    let blobs = blobs.map(|name| format!("{name}={}\n", setting(name)));
    for (name, lines) in [("skillyard", lines), ("skillyard-blobs", blobs.concat())] {
        namespace.home.write("lines", lines);
        let create = ["create", "secret", "generic", name, "--from-env-file=lines"];
        succeed(&mut namespace.kubectl(&create));
    }
    let authority = format!("--from-file={}", provided("SKILLYARD_TEST_AUTHORITY"));
    succeed(&mut namespace.kubectl(&["create", "configmap", "authorities", &authority]));
    json!({
        "ingress": { "host": HOST, "tlsSecret": "certificate" },
        "trustedAuthorities": "authorities",
        "blobs": {
            "url": setting("SKILLYARD_BLOB_URL"),
            "env": { "AWS_ENDPOINT": setting("AWS_ENDPOINT"), "AWS_REGION": setting("AWS_REGION") },
        },
    })
}

/// Helm waits for its hook, whose pod the job controller makes.
fn install_with_hook(namespace: &Namespace, values: &Value) {
    let mut helm = namespace.helm(INSTALL, values);
    let helm = std::thread::spawn(move || succeed(helm.args(["--timeout", "2m"])));
    eventually("the hook has a pod", || !namespace.all("pods").is_empty());
    let node = Node::new(namespace, namespace.all("pods"));
    let hook = &node.pods[0];
    assert!(succeed(&mut node.command(hook)).stdout.contains("Migrated"));
    let done = r#"--patch={"status":{"phase":"Succeeded"}}"#;
    let patch = ["patch", "pod", hook.name(), "--subresource=status", done];
    succeed(&mut namespace.kubectl(&patch));
    assert!(helm.join().unwrap().stdout.contains(HOST));
}

/// The pods that the Ingress sends everything to.
fn entrances(namespace: &Namespace, node: &Node, token: &str) -> Vec<Api> {
    let ingress = &namespace.all("ingresses")[0];
    let path = &ingress["spec"]["rules"][0]["http"]["paths"][0];
    assert_eq!([&path["path"], &path["pathType"]], ["/", "Prefix"]);
    let service = &path["backend"]["service"];
    let urls = node.urls_of(&service["name"], &service["port"]["name"]);
    let api = |url| Api {
        url,
        token: token.to_owned(),
    };
    urls.into_iter().map(api).collect()
}

#[test]
#[ignore = "needs Helm, Kubernetes, bubblewrap, nginx, Postgres, Redis, S3 and the corpus"]
fn the_corpus_goes_in_and_out_through_what_the_chart_installs() {
    let (namespace, settings) = (Namespace::new(), over_tls());
    install_with_hook(&namespace, &prepare(&namespace, &settings));
    let node = Node::with_deployments(&namespace);
    assert_eq!(node.pods.len(), 8);
    let token = settings.env("SKILLYARD_BOOTSTRAP_TOKEN").unwrap();
    let [first, second] = &entrances(&namespace, &node, token)[..] else {
        panic!("there are not two gateways")
    };

    (first.post("/api/v1/projects", json!({ "id": "lab" }))).expect(201);
    let corpus = provided("SKILLYARD_TEST_CORPUS");
    first.home().ok(&["push", &corpus, "--scope", LAB]);
    let home = second.home();
    let all = ["install", "--all", "--with-collections", "--dir", "out"];
    home.ok(&[&all[..], &["--scope", LAB]].concat());
    let installed = skills_in(&home.path().join("out"));
    assert_eq!(installed.len(), 611);
    assert!(installed == skills_in(Path::new(&corpus)));

    first.get("/api/v1/projects/lab/jobs").expect(200);
    // The registry reaches the other two at its internal address.
    assert!((first.get("/api/v1/openapi.json").text()).contains("/api/v1/providers"));
    let link = first.post("/api/v1/links", json!({ "scope": LAB }));
    assert!(text(&link.expect(201)["url"]).starts_with(&format!("https://{HOST}/")));
    first.get("/metrics").expect(404);
    for service in ["auth", "registry", "compute-broker"] {
        let urls = node.urls_of(&json!(format!("skillyard-{service}")), &json!("metrics"));
        let metrics = || first.at(&urls[0]).get("/metrics").text();
        eventually("Redis answers", || metrics().contains("redis_connected 1"));
    }
    each_pod_has_only_its_own_secrets(&node);
}

fn each_pod_has_only_its_own_secrets(node: &Node) {
    let mut holders = BTreeMap::<_, Vec<_>>::new();
    for pod in node.pods.iter().filter(|pod| pod.name().ends_with("-0")) {
        let service = text(&pod.container()["name"]);
        for (name, value) in node.environment(pod) {
            assert!(name != "SKILLYARD_SERVICE_KEY" || value.starts_with(service));
            holders.entry(name).or_default().push(service);
        }
        assert!(service == "gateway" || pod.passes("livenessProbe"));
    }
    let all = ["auth", "compute-broker", "registry"];
    assert_eq!(holders["SKILLYARD_DATABASE_URL"], all);
    assert_eq!(holders["SKILLYARD_SERVICE_KEY"], all);
    assert_eq!(holders["SKILLYARD_BOOTSTRAP_TOKEN"], all[..1]);
    assert_eq!(holders["AWS_SECRET_ACCESS_KEY"], all[1..]);
    assert!(!holders.contains_key("SKILLYARD_SECRET_KEY"));
}

#[test]
#[ignore = "needs Helm, Kubernetes and bubblewrap"]
fn the_evaluation_profile_needs_nothing_and_keeps_its_data_on_the_volume() {
    let namespace = Namespace::new();
    let mut helm = namespace.helm(INSTALL, &json!({ "ingress": { "host": HOST } }));
    let profile = format!("--values={ROOT}/deploy/helm/skillyard/values-evaluation.yaml");
    let notes = succeed(helm.arg(profile)).stdout;
    assert!(notes.contains("cat /data/server/admin-token"), "{notes}");
    let node = Node::with_deployments(&namespace);
    let [pod] = &node.pods[..] else {
        panic!("there is not one pod")
    };
    let data = node.volume(pod, &json!("data")).join("server");
    let token = std::fs::read_to_string(data.join("admin-token")).unwrap();
    let admin = &entrances(&namespace, &node, token.trim())[0];
    let home = admin.home();
    home.skill("tides", "One.");
    home.ok(&["push", "tides"]);
    home.ok(&["install", "tides", "--dir", "out"]);
    assert_eq!(home.read("out/tides/SKILL.md"), home.read("tides/SKILL.md"));
    assert!(data.join("skillyard.db").exists() && data.join("blobs/v1").exists());
    admin.get("/metrics").expect(404);
}

/// The Prometheus operator's kinds, without their schemas.
fn define_monitoring_kinds(namespace: &Namespace) {
    for kind in ["ServiceMonitor", "PrometheusRule"] {
        let plural = format!("{}s", kind.to_lowercase());
        let name = format!("{plural}.monitoring.coreos.com");
        let schema = json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
        namespace.create(&json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": { "name": name },
            "spec": {
                "group": "monitoring.coreos.com", "scope": "Namespaced",
                "names": { "kind": kind, "plural": plural },
                "versions": [{
                    "name": "v1", "served": true, "storage": true,
                    "schema": { "openAPIV3Schema": schema },
                }],
            },
        }));
        succeed(&mut namespace.kubectl(&["wait", "--for=condition=established", "crd", &name]));
    }
}

#[test]
#[ignore = "needs Helm and Kubernetes"]
fn every_option_is_linted_and_accepted_and_the_broker_gets_few_rights() {
    let (namespace, jobs) = (Namespace::new(), Namespace::new());
    define_monitoring_kinds(&namespace);
    let values = json!({
        "image": { "pullSecrets": ["images"] },
        "blobs": { "url": "s3://skills", "credentialsSecret": "" },
        "env": { "SKILLYARD_LOG": { "configMapKeyRef": { "name": "settings", "key": "log" } } },
        "listenAddress": "[::]",
        "services": { "auth": { "replicas": 3, "autoscaling": { "enabled": false } } },
        "migration": { "enabled": false },
        "ingress": { "host": HOST, "className": "public" },
        "networkPolicy": {
            "clients": [{ "ipBlock": { "cidr": "192.0.2.0/24" } }],
            "egress": [{ "ports": [{ "port": 443 }] }],
        },
        "jobs": { "namespaces": [jobs.name] },
        "monitoring": { "serviceMonitor": true, "prometheusRule": true, "labels": { "a": "b" } },
    });
    for values in [&values, &json!({ "evaluation": { "enabled": true } })] {
        succeed(&mut namespace.helm(&["lint", "--strict"], values));
    }
    succeed(&mut namespace.helm(INSTALL, &values));
    assert_eq!(namespace.all("poddisruptionbudgets").len(), 4);
    assert_eq!(namespace.all("horizontalpodautoscalers").len(), 3);
    assert!(!items(&namespace.all("prometheusrules")[0]["spec"]["groups"]).is_empty());
    let monitor = &namespace.all("servicemonitors")[0]["spec"];
    assert_eq!(monitor["endpoints"][0]["port"], "metrics");

    let account = format!(
        "--as=system:serviceaccount:{}:skillyard-jobs",
        namespace.name
    );
    let may = |place: &Namespace, verb, kind| {
        Outcome::of(&mut place.kubectl(&["auth", "can-i", verb, kind, &account])).code == 0
    };
    assert!(may(&jobs, "create", "jobs") && may(&jobs, "create", "secrets"));
    assert!(!may(&jobs, "get", "secrets") && !may(&namespace, "create", "jobs"));
}

#[test]
#[ignore = "needs Helm and Kubernetes"]
fn values_that_cannot_work_are_refused_by_name() {
    let namespace = Namespace::new();
    let bucket = json!({ "url": "s3://skills" });
    let own = json!({ "namespaces": [namespace.name] });
    for (values, words) in [
        (json!({}), "set blobs.url"),
        (json!({ "blobs": { "url": "file:///data" } }), "blobs/url"),
        (json!({ "blobs": bucket, "ingres": {} }), "ingres"),
        (json!({ "blobs": bucket, "jobs": own }), "jobs.namespaces"),
    ] {
        let refusal = Outcome::of(&mut namespace.helm(&["template"], &values));
        assert!(
            refusal.code == 1 && refusal.stderr.contains(words),
            "{refusal:?}"
        );
    }
}
