//! What a pod is given, and what it gives back.

use reqwest::Method;
use serde_json::json;

use super::{
    Site,
    kubelet::{name, secret},
};
use crate::{
    compute::{JOBS, ended, logs, run, shell, submit},
    support::Response,
};

#[test]
#[ignore = "needs Kubernetes"]
fn a_pod_is_confined_and_only_its_helpers_hold_the_credential() {
    let site = Site::start();
    let admin = site.admin();
    site.set(json!({
        "node_selector": { "pool": "gpu" },
        "tolerations": [{ "key": "nvidia.com/gpu", "operator": "Exists" }],
    }));
    let value = json!({ "value": "a-private-value" });
    assert!(admin.put("/api/v1/projects/lab/secrets/KEY", value).status < 300);
    admin.publish("notes", "Read them.");
    let script = r#"echo "$0" ${#KEY} "[$SKILLYARD_JOB_CREDENTIAL]"; cat in/a.txt >&2
        grep -c Read "$SKILLYARD_SKILL_DIR/SKILL.md"
        chmod u+w "$SKILLYARD_SKILL_DIR" 2>/dev/null || echo fixed
        mkdir out; cp in/a.txt 'out/a b.txt'; until [ -e go ]; do sleep 0.1; done"#;
    let job = json!({
        "command": ["sh", "-c", script, "$(KEY) $$ $(HOME)"], "skill": "notes", "secrets": ["KEY"],
        "inputs": [{ "path": "in/a.txt", "text": "given\n" }], "outputs": ["out/*"],
        "gpus": 2, "cpus": 3, "memory_mb": 512,
    });
    let id = submit(admin, job);
    super::eventually("its log", || {
        logs(admin, &id).contains("fixed").then_some(())
    });

    let pod = site.namespace.list("pods").remove(0);
    let spec = &pod["spec"];
    assert!(!pod.to_string().contains("a-private-value"));
    assert!(!spec["volumes"].to_string().contains("serviceAccountToken"));
    assert_eq!(spec["enableServiceLinks"], false);
    assert_eq!(spec["nodeSelector"], json!({ "pool": "gpu" }));
    assert_eq!(spec["tolerations"][0]["key"], "nvidia.com/gpu");
    assert_eq!(spec["volumes"][0]["emptyDir"]["sizeLimit"], "10Gi");
    let limits = json!({ "cpu": "3", "memory": "512Mi", "nvidia.com/gpu": "2", "ephemeral-storage": "10272Mi" });
    let resources = json!({ "requests": limits, "limits": limits });
    assert_eq!(spec["initContainers"][1]["resources"], resources);

    site.kubelet.touch("go");
    let job = ended(admin, &id);
    assert_eq!(job["state"], "succeeded", "{job}");
    assert_eq!(
        logs(admin, &id),
        "$(KEY) $$ $(HOME) 15 []\ngiven\n1\nfixed\n"
    );
    let output = admin.get(&format!("{JOBS}/{id}/outputs/out/a%20b.txt"));
    assert_eq!(output.text(), "given\n");
    site.await_nothing_left();
}

#[test]
#[ignore = "needs Kubernetes"]
fn a_failure_keeps_its_outputs_and_no_link_is_followed() {
    let site = Site::start();
    let script = "echo text > kept; ln -s kept link; ln -s . folder; exit 3";
    let job = run(site.admin(), shell(script, json!({ "outputs": ["**"] })));
    assert_eq!(
        (&job["state"], &job["exit_code"]),
        (&json!("failed"), &json!(3))
    );
    assert_eq!(
        crate::support::column(&job["outputs"], "path"),
        json!(["kept"])
    );
}

#[test]
#[ignore = "needs Kubernetes"]
fn a_long_log_is_whole_and_too_large_an_output_fails_with_the_limit() {
    let site = Site::start();
    let script = "seq 100000; head -c 40000000 /dev/zero > big";
    let job = run(site.admin(), shell(script, json!({ "outputs": ["big"] })));
    assert!(
        job["state"] == "failed" && super::says(&job, "4 MiB"),
        "{job}"
    );
    let log = logs(site.admin(), job["id"].as_str().unwrap());
    assert!(log.lines().eq((1..=100_000).map(|line| line.to_string())));
}

#[test]
#[ignore = "needs Kubernetes"]
fn a_credential_opens_only_its_own_job_and_only_until_it_ends() {
    let site = Site::start();
    let (id, nobody) = (site.held_job(), site.admin().with_token(""));
    let credential = secret(&site.namespace, name(&site.jobs()[0]), "credential");
    let other = site.held_job();
    let statuses = |job: &str, credential: &str| {
        let routes = [
            (Method::GET, "payload"),
            (Method::POST, "entries"),
            (Method::PUT, "output?path=out.txt"),
        ];
        routes.map(|(method, route)| {
            let request =
                nobody.request(method, &format!("/api/v1/job-pods/default/{job}/{route}"));
            let request = request.header("x-skillyard-job-credential", credential);
            Response::of(request.body("[]")).status
        })
    };
    assert_eq!(statuses(&id, &credential), [200, 200, 204]);
    assert_eq!(statuses(&other, &credential), [404; 3]);
    assert_eq!(statuses(&id, &site.admin().token), [404; 3]);
    let as_token = nobody.with_token(&credential).get(&format!("{JOBS}/{id}"));
    as_token.error(401, "unauthorized");

    site.kubelet.touch("go");
    assert_eq!(ended(site.admin(), &id)["state"], "succeeded");
    assert_eq!(statuses(&id, &credential), [404; 3]);
    assert!(!site.server.log_with("job-pods").contains(&credential));
}
