//! What every provider does. A provider's tests call [`all`] with its settings.

use serde_json::{Value, json};

use super::{JOBS, cancel, ended, in_state, logs, run, set_provider, shell, submit, wait_for};
use crate::support::{Api, Response};

const HOSTILE: &[&str] = &[
    "$(touch hacked)",
    "`touch hacked`",
    "'; touch hacked; '",
    "\"; touch hacked; \"",
    "two\nlines",
    "#SBATCH --wrap",
    "--help",
    "* ~ $HOME \\ %j é",
    "",
];
const HOSTILE_NAME: &str = "-rf $(touch hacked); 'a' `b` & %41 é.txt";

/// Registers `provider` for the project, which must have no other, and checks it. It takes `sh` and
/// `python3` where jobs run.
pub fn all(admin: &Api, provider: Value) {
    set_provider(admin, "tested", provider);
    std::thread::scope(|scope| {
        for check in [
            exit_codes_and_logs,
            arguments_stay_text,
            files_go_in_and_out,
            a_link_or_a_missing_output_fails,
            a_cancel_ends_it,
            a_time_out_ends_it,
            the_skill_is_importable_and_read_only,
        ] {
            scope.spawn(move || check(admin));
        }
    });
}

pub fn upload(api: &Api, bytes: impl Into<Vec<u8>>) -> Response {
    let request = api.request(reqwest::Method::POST, "/api/v1/projects/lab/job-inputs");
    Response::of(request.body(bytes.into()))
}

pub fn output(api: &Api, job: &Value, path: &str) -> Response {
    let path = path.replace('%', "%25");
    api.get(&format!("{JOBS}/{}/outputs/{path}", id(job)))
}

pub fn id(job: &Value) -> &str {
    job["id"].as_str().unwrap()
}

#[track_caller]
pub fn succeeds(api: &Api, job: Value) -> Value {
    let job = run(api, job);
    assert_eq!(job["state"], "succeeded", "{job}\n{}", logs(api, id(&job)));
    job
}

/// The log of a job that must succeed.
#[track_caller]
pub fn printed(api: &Api, job: Value) -> String {
    logs(api, id(&succeeds(api, job)))
}

/// Returns once the job's log holds `text`.
#[track_caller]
pub fn has_printed(api: &Api, id: &str, text: &str) {
    wait_for(api, id, |_| logs(api, id).contains(text));
}

fn paths(job: &Value) -> Value {
    crate::support::column(&job["outputs"], "path")
}

fn exit_codes_and_logs(api: &Api) {
    let script = "cat; echo out; echo err >&2; echo $SKILLYARD_JOB; exit 124";
    let job = run(api, shell(script, json!({})));
    assert_eq!(job["state"], "failed", "{job}");
    assert_eq!(job["exit_code"], 124, "{job}");
    assert_eq!(logs(api, id(&job)), format!("out\nerr\n{}\n", id(&job)));

    let job = run(api, json!({ "command": ["no-such-program"] }));
    assert_eq!(job["exit_code"], 127, "{job}");
}

fn arguments_stay_text(api: &Api) {
    let script = r#"printf '[%s]' "$@"; ls -A"#;
    let command = [&["sh", "-c", script, "sh"], HOSTILE].concat();
    let expected: String = HOSTILE.iter().map(|word| format!("[{word}]")).collect();
    assert_eq!(printed(api, json!({ "command": command })), expected);
}

fn files_go_in_and_out(api: &Api) {
    let bytes: Vec<u8> = (0..300_001).map(|index| (index % 251) as u8).collect();
    let uploaded = upload(api, bytes.clone()).expect(201);
    let deep = format!("data/{}/in.bin", "long-".repeat(30));
    let script = "#!/bin/sh\nmkdir -p out/sub && cp data/*/in.bin out/sub/copy.bin &&
        echo more >>note.txt && : >out/empty && : >out/sub/other.txt && : >unwanted";
    let first = succeeds(
        api,
        json!({
            "command": ["./run.sh"],
            "inputs": [
                { "path": "run.sh", "text": script, "executable": true },
                { "path": "note.txt", "text": "some\n" },
                { "path": HOSTILE_NAME, "text": "odd" },
                { "path": deep, "upload": uploaded["id"] },
            ],
            "outputs": ["*.txt", "out/**/*.bin", "out/*"],
        }),
    );
    let expected = json!([HOSTILE_NAME, "note.txt", "out/empty", "out/sub/copy.bin"]);
    assert_eq!(paths(&first), expected);
    assert_eq!(first["outputs"][3]["sha256"], uploaded["sha256"]);
    assert!(output(api, &first, "out/sub/copy.bin").body == bytes);
    assert_eq!(output(api, &first, HOSTILE_NAME).text(), "odd");
    output(api, &first, "unwanted").error(404, "not_found");

    // In a fresh folder, with nothing of the first job's but what it asks for.
    let earlier = json!({ "path": "old", "output": { "job": first["id"], "path": "note.txt" } });
    let second = shell("ls -A; cat old", json!({ "inputs": [earlier] }));
    assert_eq!(printed(api, second), "old\nsome\nmore\n");
}

fn a_link_or_a_missing_output_fails(api: &Api) {
    let script = "echo a >a.out; ln -s a.out b.out; mkfifo c.out; mkdir d; : >d/f; ln -s d via";
    let job = run(api, shell(script, json!({ "outputs": ["*.out", "via/f"] })));
    assert_eq!(job["state"], "failed", "{job}");
    assert_eq!(paths(&job), json!(["a.out"]));
    let message = job["message"].as_str().unwrap();
    assert!(message.contains(r#""b.out" is a link"#), "{message}");
    assert!(message.contains("no output matches `via/f`"), "{message}");

    let job = run(api, shell("true", json!({ "outputs": ["absent.txt"] })));
    assert_eq!(job["state"], "failed", "{job}");
    assert_eq!(job["code"], "outputs_unverified", "{job}");
}

fn a_cancel_ends_it(api: &Api) {
    let id = submit(api, shell("echo begun; sleep 600", json!({})));
    has_printed(api, &id, "begun");
    in_state(api, &id, "running");
    cancel(api, &id);
    let job = ended(api, &id);
    assert_eq!(job["state"], "cancelled", "{job}");
}

fn a_time_out_ends_it(api: &Api) {
    let job = run(
        api,
        shell("echo begun; sleep 600", json!({ "timeout_s": 1 })),
    );
    assert_eq!(job["state"], "timed_out", "{job}");
    assert!(logs(api, id(&job)).starts_with("begun\n"));
}

fn the_skill_is_importable_and_read_only(api: &Api) {
    api.put_code("heavy-step", "ANSWER = 42\n").expect(201);
    let script = r#"python3 -c 'from heavy_step.kernel import ANSWER; print(ANSWER)' &&
        cd "$SKILLYARD_SKILL_DIR" && test ! -w kernel.py && test ! -w . && LC_ALL=C ls"#;
    let job = shell(script, json!({ "skill": "heavy-step" }));
    assert_eq!(printed(api, job), "42\nSKILL.md\nkernel.py\n");
}
