//! What goes wrong in a cluster, and between it and the broker.

use serde_json::json;

use super::{Site, eventually, kubelet::name, says};
use crate::{
    compute::{JOBS, cancel, ended, in_state, logs, shell, status, submit, wait_for},
    support::provided,
};

#[test]
#[ignore = "needs Kubernetes"]
fn what_a_node_reports_ends_a_job_with_its_cause() {
    let site = Site::start();
    site.set(json!({ "image_patience_s": 0 }));
    let cases = [
        ("test/missing", "image_unavailable", "no such image"),
        ("test/greedy", "out_of_memory", "memory"),
        ("test/untidy", "disk_full", "disk is full"),
    ];
    let ids =
        cases.map(|(image, ..)| submit(site.admin(), shell("true", json!({ "image": image }))));
    for (id, (_, code, words)) in ids.iter().zip(cases) {
        let job = ended(site.admin(), id);
        assert!(
            job["state"] == "failed" && job["code"] == code && says(&job, words),
            "{job}"
        );
    }
    site.await_nothing_left();
}

#[test]
#[ignore = "needs Kubernetes"]
fn a_job_says_why_it_waits_and_only_running_counts_against_its_time_out() {
    let site = Site::start();
    let (admin, namespace) = (site.admin(), &site.namespace);
    site.kubelet.stall(true);
    let id = submit(
        admin,
        shell("echo ran; sleep 600", json!({ "timeout_s": 1 })),
    );
    let pod = eventually("a pod", || namespace.list("pods").pop());
    let unfit = json!({ "type": "PodScheduled", "status": "False", "message": "Insufficient cpu" });
    let patch = json!({ "status": { "conditions": [unfit] } });
    namespace
        .merge(&format!("pods/{}/status", name(&pod)), &patch)
        .expect(200);
    wait_for(admin, &id, |job| says(job, "Insufficient cpu"));

    site.set(json!({ "runtime_class": "absent" }));
    let refused = submit(admin, shell("true", json!({})));
    wait_for(admin, &refused, |job| {
        says(job, r#"RuntimeClass "absent" not found"#)
    });
    cancel(admin, &refused);
    in_state(admin, &refused, "cancelled");

    site.kubelet.stall(false);
    in_state(admin, &id, "timed_out");
    assert_eq!(logs(admin, &id), "ran\n");
}

#[test]
#[ignore = "needs Kubernetes"]
fn a_cancel_is_confirmed_only_once_the_pod_has_ended() {
    let site = Site::start();
    let id = site.held_job();
    site.kubelet.stall(true);
    cancel(site.admin(), &id);
    eventually("its pod's deletion", || {
        let pod = site.namespace.list("pods").pop()?;
        pod["metadata"]["deletionTimestamp"].as_str().map(drop)
    });
    // The pod cannot deliver, so it stays. Its last line shows that the broker has looked again.
    site.to_broker.point(None);
    site.kubelet.touch("go");
    eventually("its last line", || {
        logs(site.admin(), &id).contains("after").then_some(())
    });
    assert_eq!(status(site.admin(), &id)["state"], "running");

    site.kubelet.stall(false);
    in_state(site.admin(), &id, "cancelled");
    site.await_nothing_left();
}

#[test]
#[ignore = "needs Kubernetes"]
fn a_deleted_job_or_pod_is_lost_and_not_run_again() {
    let site = Site::start();
    for (kind, more) in [
        (
            "/apis/batch/v1/namespaces/~/jobs",
            "?propagationPolicy=Background",
        ),
        ("pods", ""),
    ] {
        let id = site.held_job();
        let object = site.namespace.list(kind).remove(0);
        site.namespace
            .delete(&format!("{kind}/{}{more}", name(&object)))
            .expect(200);
        let job = ended(site.admin(), &id);
        assert!(job["code"] == "lost" && says(&job, "was deleted"), "{job}");
        site.await_nothing_left();
    }
    assert_eq!(site.kubelet.pods_taken(), 2);
}

#[test]
#[ignore = "needs Kubernetes"]
fn a_job_outlives_an_unreachable_api_server_and_a_killed_broker() {
    let mut site = Site::start();
    let id = site.held_job();
    site.to_cluster.point(None);
    let job = in_state(site.admin(), &id, "unknown");
    assert!(says(&job, "API server is unreachable"), "{job}");
    site.to_cluster
        .point(Some(&provided("SKILLYARD_TEST_KUBERNETES_URL")));
    in_state(site.admin(), &id, "running");

    site.to_broker.point(None);
    site.server.kill();
    site.kubelet.touch("go");
    eventually("its delivery to begin", || {
        let pod = site.namespace.list("pods").pop()?;
        pod["status"]["containerStatuses"][0]["state"]
            .get("running")
            .map(drop)
    });
    site.server.restart();
    site.to_broker.point(Some(&site.admin().url));

    let job = ended(site.admin(), &id);
    assert_eq!(job["state"], "succeeded", "{job}");
    assert_eq!(logs(site.admin(), &id), "before\nafter\n");
    let output = site.admin().get(&format!("{JOBS}/{id}/outputs/out.txt"));
    assert_eq!(output.text(), "after\n");
    assert_eq!(site.kubelet.pods_taken(), 1);
}
