//! Reaching a host, and running on it directly.

use std::{
    net::{TcpListener, TcpStream},
    process::{Child, Stdio},
};

use super::*;

fn is_alive(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z"))
}

/// An `sshd` that one test may stop.
struct Sshd(Child);

impl Sshd {
    fn start(port: u16) -> Self {
        let mut command = Command::new(cluster("sshd"));
        command.arg(port.to_string()).stderr(Stdio::null());
        let sshd = Self(command.spawn().unwrap());
        until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        sshd
    }
}

impl Drop for Sshd {
    /// With its connections, which would outlive it.
    fn drop(&mut self) {
        fn family(pid: &str) -> Vec<String> {
            let children =
                Outcome::of(Command::new("ps").args(["-o", "pid=", "--ppid", pid])).stdout;
            let descendants = children.split_whitespace().flat_map(family);
            descendants.chain([pid.to_owned()]).collect()
        }
        let mut kill = Command::new("kill");
        Outcome::of(kill.arg("-KILL").args(family(&self.0.id().to_string())));
        self.0.wait().unwrap();
    }
}

fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

fn fingerprint(file: &str) -> String {
    let listed = Outcome::of(Command::new("ssh-keygen").arg("-lf").arg(cluster(file)));
    listed.stdout.split(' ').nth(1).unwrap().to_owned()
}

#[test]
#[ignore = "needs scripts/with-cluster"]
fn ssh_keeps_the_contract() {
    contract::all(&allowing_loopback().admin, settings("ssh", json!({})));
}

#[test]
#[ignore = "needs scripts/with-cluster"]
fn only_the_pinned_host_is_trusted() {
    let (real, wrong) = (fingerprint("host_key.pub"), fingerprint("client_key.pub"));
    let server = serve("ssh", json!({}));
    let try_with = |more| {
        set_provider(&server.admin, "here", settings("ssh", more));
        run(&server.admin, shell("true", json!({})))
    };
    for pin in [real.clone(), read("host_key_rsa.pub")] {
        assert_eq!(try_with(json!({ "host_key": pin }))["state"], "succeeded");
    }
    let job = try_with(json!({ "private_key": read("client_key_rsa") }));
    assert_eq!(job["state"], "succeeded", "{job}");
    let job = try_with(json!({ "host_key": wrong }));
    assert_failed(&job, "host_key_mismatch", &format!("{real}, but {wrong}"));
    let job = try_with(json!({ "private_key": read("host_key") }));
    assert_failed(&job, "login_refused", "job-a");
}

#[test]
#[ignore = "needs scripts/with-cluster"]
fn loopback_is_refused_by_default() {
    let server = Server::start();
    for host in ["127.0.0.1", "localhost"] {
        set_provider(
            &server.admin,
            "here",
            settings("ssh", json!({ "host": host })),
        );
        let job = run(&server.admin, shell("true", json!({})));
        assert_failed(&job, "host_not_allowed", "SKILLYARD_OUTBOUND_ALLOW");
    }
}

#[test]
#[ignore = "needs scripts/with-cluster"]
fn a_job_is_unknown_while_sshd_is_down_and_then_shows_its_true_end() {
    let port = free_port();
    let sshd = Sshd::start(port);
    let server = serve("ssh", json!({ "port": port }));
    let id = hold(&server.admin);

    drop(sshd);
    let job = in_state(&server.admin, &id, "unknown");
    assert!(job.to_string().contains("unreachable"), "{job}");
    release(&id);
    let _sshd = Sshd::start(port);
    assert_eq!(ended(&server.admin, &id)["exit_code"], 7);
    assert_eq!(logs(&server.admin, &id), "once\n");
}

#[test]
#[ignore = "needs scripts/with-cluster"]
fn a_time_out_ends_every_process_with_no_broker_alive() {
    let mut server = serve("ssh", json!({}));
    let script = "(setsid sleep 100 & echo $!); (env -i sleep 100 & echo $!); sleep 100";
    let id = submit(&server.admin, shell(script, json!({ "timeout_s": 4 })));
    until(|| logs(&server.admin, &id).lines().count() == 2);
    let pids = logs(&server.admin, &id);

    server.kill();
    until(|| !pids.lines().any(is_alive));
    assert!(folder_of(&id).exists());
    server.restart();
    assert_eq!(ended(&server.admin, &id)["state"], "timed_out");
    until(|| !folder_of(&id).exists());
}

#[test]
#[ignore = "needs scripts/with-cluster"]
fn a_reboot_is_told_from_a_lost_supervisor() {
    let server = serve("ssh", json!({}));
    for (rebooted, code, words) in [(false, "lost", "gone"), (true, "host_rebooted", "rebooted")] {
        let id = hold(&server.admin);
        let claimed = read_claim(&id);
        let (_boot, supervisor) = claimed.split_once(' ').unwrap();
        if rebooted {
            replace_claim(&id, &format!("another-boot {supervisor}"));
        }
        // A reboot leaves nothing of the session, where the other case loses only its leader.
        let pid = supervisor.split(' ').next().unwrap();
        let session = Outcome::of(Command::new("ps").args(["-o", "pid=", "--sid", pid])).stdout;
        let doomed = if rebooted { &session } else { pid };
        Outcome::of(
            Command::new("kill")
                .arg("-KILL")
                .args(doomed.split_whitespace()),
        );
        assert_failed(&ended(&server.admin, &id), code, words);
        until(|| !session.split_whitespace().any(is_alive));
    }
}

#[test]
#[ignore = "needs scripts/with-cluster"]
fn a_full_disk_is_named() {
    let port = free_port();
    let _sshd = Sshd::start(port);
    let server = serve("ssh", json!({ "port": port, "folder": cluster("small") }));
    let job = run(
        &server.admin,
        shell("head -c 2000000 /dev/zero >big", json!({})),
    );
    assert_failed(&job, "disk_full", "disk is full");

    let job = run(&server.admin, shell("true", large_input(&server.admin)));
    assert_failed(&job, "disk_full", "disk is full");
    // Neither has kept its room.
    until(|| run(&server.admin, shell("true", json!({})))["state"] == "succeeded");
}

/// Several times an SSH channel's window.
fn large_input(api: &Api) -> Value {
    let uploaded = contract::upload(api, vec![7; 9 << 20]).expect(201);
    json!({ "inputs": [{ "path": "in", "upload": uploaded["id"] }] })
}

#[test]
#[ignore = "needs scripts/with-cluster"]
fn large_and_many_files_pass() {
    let server = serve("ssh", json!({}));
    let mut files = large_input(&server.admin);
    files["outputs"] = json!(["*"]);
    let job = contract::succeeds(&server.admin, shell("touch $(seq 210)", files));
    assert_eq!(job["outputs"].as_array().unwrap().len(), 211);
    assert!(contract::output(&server.admin, &job, "in").body == vec![7; 9 << 20]);
}
