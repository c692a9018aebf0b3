//! Two brokers on one database, killed at random.

use std::{
    collections::HashSet,
    fs::{self, File, Permissions},
    io::{BufRead, BufReader, Write},
    os::unix::fs::PermissionsExt,
    process::Command,
    thread::{self, sleep},
    time::Duration,
};

use serde_json::{Value, json};

use super::set_quota;
use crate::{
    compute::{JOBS, set_provider, shell, submit},
    support::{Api, Backend, Process, Server},
};

const COUNT: usize = 500;
const QUOTA: usize = 12;
const KILLS: usize = 4;

fn all_jobs(api: &Api) -> Vec<Value> {
    let page = |offset| {
        let mut page = api
            .get(&format!("{JOBS}?limit=200&offset={offset}"))
            .expect(200);
        serde_json::from_value::<Vec<Value>>(page["jobs"].take()).unwrap()
    };
    (0..COUNT).step_by(200).flat_map(page).collect()
}

fn has_any(api: &Api, state: &str) -> bool {
    api.get(&format!("{JOBS}?limit=1&state={state}"))
        .expect(200)["jobs"]
        != json!([])
}

#[test]
#[ignore = "needs Postgres, S3 and bubblewrap"]
fn no_job_is_lost_or_started_twice_and_the_quota_holds() {
    // Each job writes to one pipe as it begins and ends: a record, in order, that no broker makes.
    let shared = tempfile::tempdir().unwrap();
    fs::set_permissions(shared.path(), Permissions::from_mode(0o755)).unwrap();
    let pipe = shared.path().join("record");
    let made = Command::new("mkfifo")
        .args(["-m", "666"])
        .arg(&pipe)
        .status();
    assert!(made.unwrap().success());
    let mut record = File::options().read(true).write(true).open(&pipe).unwrap();
    let lines = BufReader::new(record.try_clone().unwrap()).lines();
    let lines = lines.map(Result::unwrap).take_while(|line| line != "done");
    let reader = thread::spawn(|| Vec::from_iter(lines));

    let folders = shared.path().to_str().unwrap();
    let home = (Backend::Team.home()).with_env("SKILLYARD_LOCAL_FOLDERS", folders);
    let mut server = Server::start_in(home);
    let start = |server: &Server| Process::start(server.home(), "skillyard-compute-broker", &[]);
    set_provider(
        &server.admin,
        "here",
        json!({ "kind": "local", "max_concurrent": 100 }),
    );
    set_quota(&server.admin, json!({ "max_concurrent": 0 }));
    let script = format!(
        "exec >{}; echo + $SKILLYARD_JOB; sleep 0.1; echo - $SKILLYARD_JOB",
        pipe.display()
    );
    let ids: HashSet<_> = (0..COUNT)
        .map(|_| submit(&server.admin, shell(&script, json!({}))))
        .collect();
    let mut second = start(&server);
    set_quota(&server.admin, json!({ "max_concurrent": QUOTA }));

    for _ in 0..KILLS {
        sleep(Duration::from_millis(fastrand::u64(1000..4000)));
        if fastrand::bool() {
            server.restart();
        } else {
            drop(second);
            second = start(&server);
        }
    }
    let is_over = |_: &_| {
        sleep(Duration::from_millis(250));
        let live = ["queued", "staging", "submitted", "running", "unknown"];
        !live.iter().any(|state| has_any(&server.admin, state))
    };
    assert!((0..1200).any(|it| is_over(&it)), "some jobs never ended");
    writeln!(record, "done").unwrap();

    let (mut began, mut running, mut most) = (HashSet::new(), HashSet::new(), 0);
    for line in reader.join().unwrap() {
        let (mark, id) = line.split_once(' ').unwrap();
        if mark == "+" {
            assert!(began.insert(id.to_owned()), "{id} started twice");
            running.insert(id.to_owned());
            most = most.max(running.len());
        } else {
            running.remove(id);
        }
    }
    assert!((2..=QUOTA).contains(&most), "{most} ran at once");
    let jobs = all_jobs(&server.admin);
    assert_eq!(jobs.len(), COUNT);
    for job in jobs {
        assert_eq!(job["state"], "succeeded", "{job}");
    }
    assert_eq!(began, ids);
}
