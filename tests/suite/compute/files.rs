//! A job's inputs, log and outputs.

#![cfg(target_os = "linux")]

use std::io::Read;

use reqwest::Method;
use serde_json::{Value, json};

use super::{
    JOBS, cancel,
    contract::{has_printed, id, output, printed, succeeds, upload},
    local::{eventually, with_settings},
    logs, run, shell, submit, with_local,
};
use crate::support::{Backend, Server};

fn with_inputs(inputs: Value) -> Value {
    shell("cat in", json!({ "inputs": inputs }))
}

/// On the embedded backend, checks that the store comes to hold that many job files.
pub fn store_holds(server: &Server, count: usize) {
    let folder = server.blob_folder().join("v1/default/jobs");
    if Backend::chosen() == Backend::Embedded {
        let held = || folder.read_dir().map_or(0, Iterator::count);
        eventually(&format!("{count} objects"), || held() == count);
    }
}

#[test]
fn uploads_are_bounded_and_expire() {
    let server = with_settings(&[
        ("SKILLYARD_JOB_FILES_MB", "1"),
        ("SKILLYARD_JOB_STORAGE_MB", "1"),
        ("SKILLYARD_JOB_UPLOAD_RETENTION_S", "3"),
    ]);
    let (admin, most) = (&server.admin, vec![7; 1 << 20]);
    // With no length declared.
    let body = reqwest::blocking::Body::new(std::io::repeat(7).take((1 << 20) + 1));
    let request = admin.request(Method::POST, "/api/v1/projects/lab/job-inputs");
    crate::support::Response::of(request.body(body)).error(413, "too_large");
    store_holds(&server, 0);

    assert_eq!(upload(admin, most).expect(201)["size"], 1 << 20);
    upload(admin, "x").error(403, "quota_exceeded");
    store_holds(&server, 0);
    eventually("there is room", || upload(admin, "x").status == 201);
}

#[test]
#[ignore = "needs bubblewrap"]
fn inputs_and_globs_that_cannot_work_are_refused() {
    let server = with_local();
    let admin = &server.admin;
    for glob in ["../x", "/etc/passwd", "a[", "out/", "", "a\0"] {
        let job = shell("true", json!({ "outputs": [glob] }));
        admin.post(JOBS, job).error(400, "bad_request");
    }
    for other in ["in", "in/below"] {
        let inputs = json!([{ "path": "in", "text": "" }, { "path": other, "text": "" }]);
        let said = admin.post(JOBS, with_inputs(inputs));
        assert!(said.error(400, "bad_request").contains("`in`"));
    }

    let created = admin.post("/api/v1/projects", json!({ "id": "other" }));
    created.expect(201);
    let theirs = admin.post("/api/v1/projects/other/job-inputs", json!("theirs"));
    let inputs = json!([{ "path": "in", "upload": theirs.expect(201)["id"] }]);
    admin
        .post(JOBS, with_inputs(inputs))
        .error(404, "not_found");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_waiting_job_keeps_its_input_and_an_ended_one_keeps_nothing_past_its_time() {
    let server = with_settings(&[
        ("SKILLYARD_JOB_UPLOAD_RETENTION_S", "3"),
        ("SKILLYARD_JOB_RETENTION_S", "3"),
    ]);
    let (admin, agent) = (&server.admin, server.admin.agent());
    admin.publish("helper", "Help.");
    let uploaded = upload(admin, "kept").expect(201);
    let mut job = with_inputs(json!([{ "path": "in", "upload": uploaded["id"] }]));
    job["skill"] = "helper".into();
    let waiting = submit(&agent, job.clone());
    store_holds(&server, 2);

    let earlier = succeeds(admin, shell("echo a | tee a", json!({ "outputs": ["a"] })));
    eventually("it expires", || output(admin, &earlier, "a").status == 404);
    store_holds(&server, 2);
    admin.post(JOBS, job).error(404, "not_found");
    let approve = format!("{JOBS}/{waiting}/approve");
    admin.post(&approve, json!({})).expect(200);
    super::in_state(admin, &waiting, "succeeded");
    assert_eq!(logs(admin, &waiting), "kept");
    store_holds(&server, 0);
}

#[test]
#[ignore = "needs bubblewrap"]
fn outputs_are_bounded_and_never_a_page() {
    let server = with_settings(&[
        ("SKILLYARD_JOB_FILES_MB", "12"),
        ("SKILLYARD_JOB_FILE_COUNT", "2"),
    ]);
    let (admin, all) = (&server.admin, json!({ "outputs": ["*"] }));
    for script in [": >a; : >b; : >c", "truncate -s 7M a b"] {
        let job = run(admin, shell(script, all.clone()));
        assert_eq!(job["state"], "failed", "{job}");
        assert!(job["message"].to_string().contains("may h"), "{job}");
    }

    // Larger than one part of an upload, and than two of a download.
    let job = succeeds(admin, shell("seq 1400000 >page.html", all));
    let page = output(admin, &job, "page.html");
    assert!(
        page.text()
            == (1..=1_400_000)
                .map(|n| format!("{n}\n"))
                .collect::<String>()
    );
    assert_eq!(page.headers["content-type"], "application/octet-stream");
    let disposition = r#"attachment; filename="page.html""#;
    assert_eq!(page.headers["content-disposition"], disposition);
    output(admin, &job, "%00").error(404, "not_found");
    let outsider = admin.user("otto", None);
    output(&outsider, &job, "page.html").error(404, "not_found");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_log_is_masked_across_pieces_and_cut_with_a_marker() {
    let server = with_settings(&[("SKILLYARD_JOB_LOG_MB", "1")]);
    let admin = &server.admin;
    let secret = json!({ "value": "correct-horse" });
    assert!(admin.put("/api/v1/projects/lab/secrets/KEY", secret).status < 300);
    let script = "printf 'a correct-'; sleep 1; printf 'horse b correct'";
    let job = succeeds(admin, shell(script, json!({ "secrets": ["KEY"] })));
    assert_eq!(logs(admin, id(&job)), "a *** b correct");
    let rest = admin.get(&format!("{JOBS}/{}/logs?offset=6", id(&job)));
    assert_eq!(rest.text(), "b correct");

    let log = printed(admin, shell("yes | head -c 5000000", json!({})));
    assert_eq!(&log[1 << 20..], "\n[skillyard: the log is cut at 1 MiB]\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_log_is_followed_until_the_job_ends_or_the_reader_loses_their_role() {
    let server = with_local();
    let (admin, viewer) = (&server.admin, server.admin.user("vera", Some("viewer")));
    let id = submit(admin, shell("echo one; sleep 600", json!({})));
    let [mut whole, mut cut] = [admin, &viewer].map(|api| {
        let request = api.request(Method::GET, &format!("{JOBS}/{id}/logs?follow=true"));
        request.send().unwrap()
    });
    has_printed(admin, &id, "one");
    cut.read_exact(&mut [0; 4]).unwrap();
    assert!(admin.delete("/api/v1/projects/lab/members/vera").status < 300);
    let broken = cut.copy_to(&mut Vec::new()).unwrap_err();
    assert!(!broken.is_timeout(), "{broken}");

    cancel(admin, &id);
    assert_eq!(std::io::read_to_string(&mut whole).unwrap(), "one\n");
}

#[test]
#[ignore = "needs bubblewrap and python3"]
fn a_skill_does_not_shadow_the_standard_library() {
    let server = with_local();
    let files = json!({ "files": { "kernel.py": "N = 1\n", "__init__.py": "" } });
    let put = server.admin.put_recipe("json", "Import it.", files);
    put.expect(201);
    let code = "import json; from json_skill.kernel import N; print(json.dumps([N]))";
    let job = json!({ "command": ["python3", "-c", code], "skill": "json" });
    assert_eq!(printed(&server.admin, job), "[1]\n");
}
