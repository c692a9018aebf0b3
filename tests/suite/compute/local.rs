//! The `local` provider, against real bubblewrap.

#![cfg(target_os = "linux")]

use std::{path::PathBuf, thread::sleep, time::Duration};

use serde_json::{Value, json};

use super::{
    JOBS,
    contract::{self, has_printed, id, printed},
    ended, in_state, logs, run, set_provider, shell, status, submit, with_local,
};
use crate::support::{Backend, Process, Server};

/// As [`with_local`], with those settings.
pub fn with_settings(settings: &[(&str, &str)]) -> Server {
    let home = (settings.iter()).fold(Backend::chosen().home(), |home, (name, value)| {
        home.with_env(name, value)
    });
    let server = Server::start_in(home);
    set_provider(&server.admin, "here", json!({ "kind": "local" }));
    server
}

#[track_caller]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let mut tries = (0..1500).inspect(|_| sleep(Duration::from_millis(20)));
    assert!(tries.any(|_| holds()), "never: {what}");
}

/// Whether `text` is in the command line of a process of this machine.
fn is_in_a_command_line(text: &str) -> bool {
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    processes
        .filter_map(|entry| std::fs::read(entry.path().join("cmdline")).ok())
        .any(|line| String::from_utf8_lossy(&line).contains(text))
}

/// A number of seconds to sleep, by which a test knows its processes.
fn long_while() -> String {
    format!("600.{}", fastrand::u64(..))
}

/// A server whose jobs' folders are in the one returned.
fn with_own_folder() -> (Server, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    (with_settings(&[("SKILLYARD_LOCAL_DIR", path)]), folder)
}

fn folder_of(jobs: &tempfile::TempDir, id: &str) -> PathBuf {
    jobs.path().join(format!("v1+default+{id}"))
}

fn python(code: &str, mut more: Value) -> Value {
    more["command"] = json!(["python3", "-c", code]);
    more
}

#[test]
#[ignore = "needs bubblewrap and python3"]
fn it_passes_the_provider_suite() {
    contract::all(&Server::start().admin, json!({ "kind": "local" }));
}

#[test]
#[ignore = "needs bubblewrap and python3"]
fn a_job_has_nothing_of_the_server() {
    let server = with_local();
    let admin = &server.admin;
    let says = |script: &str| printed(admin, shell(script, json!({})));

    let names = "HOME LANG LOGNAME PATH PWD PYTHONPATH PYTHONUNBUFFERED SKILLYARD_JOB USER\n";
    assert_eq!(says("env | cut -d= -f1 | sort | xargs"), names);
    let home = server.home().path().display();
    let seen = says(&format!(
        "for p in {home} /root /home /var /run /sys /etc/passwd /etc/shadow /dev/nvidia*; do
            test ! -e $p || echo $p; done
        for p in / /usr /dev /job /job/skills; do test ! -w $p || echo $p; done
        test $(id -u) != 0 || echo root
        ! unshare -U true 2>/dev/null || echo nested
        grep -E '^Cap(Eff|Bnd):.*[1-9a-f]$' /proc/self/status
        echo $$ $(uname -n) $(ls /proc/self/fd) >/dev/stdout"
    ));
    assert_eq!(seen, "2 job 0 1 2 3\n");

    let port = admin.url.rsplit(':').next().unwrap();
    let code = format!("import socket; print(socket.socket().connect_ex(('127.0.0.1', {port})))");
    assert_eq!(printed(admin, python(&code, json!({}))), "111\n");

    let code = "import socket as s
server = s.create_server(('localhost', 0))
s.create_connection(('localhost', server.getsockname()[1]))
print(s.gethostbyname(s.gethostname()))";
    assert_eq!(printed(admin, python(code, json!({}))), "127.0.1.1\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_secret_is_in_no_command_line_and_a_cancel_leaves_no_process() {
    let (server, jobs) = with_own_folder();
    let (admin, secret, seconds) = (&server.admin, long_while(), long_while());
    let stored = admin.put(
        "/api/v1/projects/lab/secrets/KEY",
        json!({ "value": secret }),
    );
    assert!(stored.status < 300, "{}", stored.text());
    let script = format!("trap '' TERM; setsid sleep {seconds} & echo is $KEY.; wait");
    let id = submit(admin, shell(&script, json!({ "secrets": ["KEY"] })));
    has_printed(admin, &id, "is ***.");
    assert!(is_in_a_command_line(&seconds) && !is_in_a_command_line(&secret));
    assert!(folder_of(&jobs, &id).exists());

    super::cancel(admin, &id);
    in_state(admin, &id, "cancelled");
    assert!(!is_in_a_command_line(&seconds));
    eventually("its folder goes", || !folder_of(&jobs, &id).exists());
}

#[test]
#[ignore = "needs bubblewrap and python3"]
fn memory_processes_and_disk_are_bounded() {
    let server = with_settings(&[
        ("SKILLYARD_LOCAL_PROCESSES", "16"),
        ("SKILLYARD_LOCAL_DISK_MB", "2"),
    ]);
    let (admin, small) = (&server.admin, json!({ "memory_mb": 64 }));
    let shared = "import mmap, time
m = mmap.mmap(-1, 100 << 20)
for at in range(0, len(m), 4096): m[at] = 1
time.sleep(600)";
    let many_files = "for f in a b c; do head -c 1000000 /dev/urandom >$f; done; sleep 600";
    let one_file = "exec head -c 3000000 /dev/zero >a";
    let measured = [
        (python(shared, small.clone()), "out_of_memory"),
        (shell(many_files, json!({})), "disk_limit"),
        (shell(one_file, json!({})), "disk_limit"),
        (shell("echo small >a; exit 153", json!({})), "exit_status"),
    ]
    .map(|(job, code)| (submit(admin, job), code));

    let forks = "for n in $(seq 32); do sleep 600 & done";
    let scratch = "for n in $(seq 70); do head -c 1000000 /dev/zero >/tmp/$n || exit; done";
    for (job, said) in [
        (python("bytearray(100 << 20)", small.clone()), "MemoryError"),
        (shell(forks, json!({})), "fork"),
        (shell(scratch, small), "No space left"),
    ] {
        let job = run(admin, job);
        assert_eq!(job["state"], "failed", "{job}");
        assert!(logs(admin, id(&job)).contains(said), "{job}");
    }
    for (id, code) in measured {
        assert_eq!(ended(admin, &id)["code"], code);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn jobs_outlive_their_broker_but_not_their_time() {
    let (mut server, jobs) = with_own_folder();
    let seconds = long_while();
    let script = "echo once; until test -e go; do sleep 0.05; done; echo done | tee out";
    let waiting = submit(&server.admin, shell(script, json!({ "outputs": ["out"] })));
    has_printed(&server.admin, &waiting, "once");
    let script = format!("trap '' TERM; echo begun; sleep {seconds}");
    let overdue = submit(&server.admin, shell(&script, json!({ "timeout_s": 3 })));
    eventually("it starts", || is_in_a_command_line(&seconds));

    server.kill();
    eventually("it ends", || !is_in_a_command_line(&seconds));
    server.restart();
    in_state(&server.admin, &overdue, "timed_out");
    std::fs::write(folder_of(&jobs, &waiting).join("payload/work/go"), "").unwrap();
    in_state(&server.admin, &waiting, "succeeded");
    assert_eq!(logs(&server.admin, &waiting), "once\ndone\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_broker_on_another_host_does_not_start_it_again() {
    let (mut server, jobs) = with_own_folder();
    let script = "echo once; until test -e go; do sleep 0.05; done";
    let id = submit(&server.admin, shell(script, json!({ "timeout_s": 90 })));
    has_printed(&server.admin, &id, "once");
    server.kill();

    // A host is known by this file.
    std::fs::write(jobs.path().join("host-id"), "another").unwrap();
    let other = Process::serve(server.home());
    let admin = other.first_admin();
    in_state(&admin, &id, "unknown");
    std::fs::write(folder_of(&jobs, &id).join("payload/work/go"), "").unwrap();
    let message = status(&admin, &id)["message"].to_string();
    assert!(message.contains("cannot see"), "{message}");
    assert_eq!(logs(&admin, &id), "once\n");
}

#[test]
fn without_a_sandbox_it_refuses_and_says_why() {
    let server = with_settings(&[("SKILLYARD_LOCAL_BWRAP", "/no/bwrap")]);
    for (more, reason) in [
        (json!({}), "no working sandbox"),
        (json!({ "gpus": 1 }), "GPU"),
        (json!({ "image": "debian" }), "image"),
    ] {
        let response = server.admin.post(JOBS, shell("true", more));
        assert!(response.status >= 400, "{}", response.text());
        assert!(response.text().contains(reason), "{}", response.text());
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_operator_can_show_more_folders_but_not_the_data() {
    use std::os::unix::fs::PermissionsExt;

    let tools = tempfile::tempdir().unwrap();
    let program = tools.path().join("bin/greet");
    std::fs::create_dir(tools.path().join("bin")).unwrap();
    std::fs::write(&program, "#!/bin/sh\ntest -w $0 || echo hello").unwrap();
    for path in [tools.path(), &program] {
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o777)).unwrap();
    }
    let server = with_settings(&[("SKILLYARD_LOCAL_FOLDERS", tools.path().to_str().unwrap())]);
    let greeting = printed(&server.admin, json!({ "command": ["greet"] }));
    assert_eq!(greeting, "hello\n");

    let home = Backend::chosen().home();
    let mut serve = home.command_of("skillyard", &["serve", "--listen", "127.0.0.1:0"]);
    let refused = serve.env("SKILLYARD_LOCAL_FOLDERS", home.path()).output();
    let said = String::from_utf8(refused.unwrap().stderr).unwrap();
    assert!(said.contains("local jobs may not read"), "{said}");
}
