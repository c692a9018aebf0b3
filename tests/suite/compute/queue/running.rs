//! Jobs that run.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
};

use serde_json::json;

use super::{COMPUTE, held, held_with, job, recall};
use crate::{
    compute::{
        JOBS, cancel, ended, in_state, logs, run, set_provider, shell, status, submit, with_local,
    },
    support::{Server, column},
};

#[test]
#[ignore = "needs bubblewrap"]
fn each_end_has_its_state_and_cause() {
    let server = with_local();
    let admin = &server.admin;
    let cases = [
        ("echo 1 >out", "succeeded", json!(null), json!(0)),
        ("true", "failed", json!("outputs_unverified"), json!(0)),
        ("exit 3", "failed", json!("exit_status"), json!(3)),
        ("sleep 60", "timed_out", json!("timed_out"), json!(null)),
    ];
    let more = json!({ "outputs": ["out"], "timeout_s": 2 });
    let ids = (cases.each_ref()).map(|case| submit(admin, shell(case.0, more.clone())));
    for (id, (_, state, code, exit_code)) in ids.iter().zip(cases) {
        let job = ended(admin, id);
        let seen = json!([job["state"], job["code"], job["exit_code"]]);
        assert_eq!(seen, json!([state, code, exit_code]), "{job}");
    }
    let history = admin.get(&format!("{JOBS}/{}/history", ids[3])).expect(200);
    let states = json!(["queued", "staging", "submitted", "running", "timed_out"]);
    assert_eq!(column(&history["events"], "state"), states);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_budget_is_charged_what_a_job_took_and_not_its_time_out() {
    let server = with_local();
    let admin = &server.admin;
    let budget = "/api/v1/projects/lab/providers/here/budgets/user:admin";
    admin.put(budget, json!({ "hours": 1 })).expect(200);
    assert_eq!(run(&admin.agent(), job(json!({})))["state"], "succeeded");
    let used = admin.get(COMPUTE).expect(200)["budgets"][0]["used"]["hours"].as_f64();
    assert!(used > Some(0.0) && used < Some(0.1), "{used:?}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_running_job_is_found_after_a_restart_and_stopped_by_a_recall() {
    let mut server = with_local();
    server.admin.publish("slow", "Text.");
    let slow = shell("echo began; sleep 60", json!({ "skill": "slow" }));
    let id = submit(&server.admin, slow);
    in_state(&server.admin, &id, "running");
    let abandon = server
        .admin
        .post(&format!("{JOBS}/{id}/abandon"), json!({}));
    abandon.error(409, "conflict");
    server
        .admin
        .delete("/api/v1/providers/here")
        .error(409, "conflict");
    server.restart();
    recall(&server.admin, "slow");
    let job = ended(&server.admin, &id);
    assert_eq!([&job["state"], &job["code"]], ["cancelled", "recalled"]);
    assert_eq!(logs(&server.admin, &id), "began\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_unknown_job_keeps_its_slot_through_a_cancel_until_it_is_abandoned() {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(folder.path(), Permissions::from_mode(0o755)).unwrap();
    let mut server = held_with(&[("SKILLYARD_LOCAL_DIR", folder.path().to_str().unwrap())]);
    set_provider(
        &server.admin,
        "here",
        json!({ "kind": "local", "max_concurrent": 1 }),
    );
    let first = submit(&server.admin, shell("sleep 5", json!({})));
    in_state(&server.admin, &first, "running");
    server.kill();
    // The next broker takes itself for another machine.
    fs::write(folder.path().join("host-id"), "another\n").unwrap();
    server.restart();

    let admin = &server.admin;
    let second = submit(admin, job(json!({})));
    cancel(admin, &first);
    assert_eq!(in_state(admin, &first, "unknown")["code"], "unreachable");
    assert_eq!(status(admin, &second)["state"], "queued");
    let given_up = admin.post(&format!("{JOBS}/{first}/abandon"), json!({}));
    assert_eq!(given_up.expect(200)["code"], "abandoned");
    assert_eq!(ended(admin, &second)["state"], "succeeded");
    assert_eq!(status(admin, &first)["state"], "failed");
}

#[test]
#[ignore = "needs bubblewrap"]
fn projects_take_turns_at_a_full_provider() {
    let server = Server::start();
    let admin = &server.admin;
    admin
        .post("/api/v1/projects", json!({ "id": "late" }))
        .expect(201);
    let set = |slots: u32| {
        let body = json!({ "kind": "local", "projects": ["lab", "late"], "max_concurrent": slots });
        set_provider(admin, "here", body);
    };
    set(0);
    let path = |project| format!("/api/v1/projects/{project}/jobs");
    let submit = |project| admin.post(&path(project), job(json!({}))).expect(201);
    let mut jobs = ["lab", "lab", "lab", "lab", "late", "late"].map(submit);
    set(1);
    ended(admin, jobs[3]["id"].as_str().unwrap());
    jobs.sort_by_cached_key(|job| {
        let [project, id] = ["project", "id"].map(|field| job[field].as_str().unwrap());
        let job = admin.get(&format!("/api/v1/projects/{project}/jobs/{id}"));
        job.expect(200)["ended_at"].as_i64().unwrap()
    });
    let order = json!(["lab", "late", "lab", "late", "lab", "lab"]);
    assert_eq!(column(&json!(jobs), "project"), order);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_job_does_not_start_once_its_submitter_has_left() {
    let server = held();
    let admin = &server.admin;
    let left = submit(&admin.user("ann", Some("member")), job(json!({})));
    let slow = submit(admin, shell("sleep 60", json!({})));
    assert!(admin.delete("/api/v1/projects/lab/members/ann").status < 300);
    set_provider(admin, "here", json!({ "kind": "local" }));
    assert_eq!(ended(admin, &left)["code"], "submitter_removed");

    in_state(admin, &slow, "running");
    let asked = cancel(admin, &slow);
    assert_eq!(
        json!([asked["state"], asked["cancel_requested"]]),
        json!(["running", true])
    );
    assert_eq!(ended(admin, &slow)["state"], "cancelled");
}
