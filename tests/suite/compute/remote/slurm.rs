//! Running through Slurm.

use super::*;

#[test]
#[ignore = "needs scripts/with-cluster"]
fn slurm_keeps_the_contract() {
    contract::all(&allowing_loopback().admin, settings("slurm", json!({})));
}

#[test]
#[ignore = "needs scripts/with-cluster"]
fn a_slurm_job_outlives_its_broker_and_slurms_memory_and_keeps_its_secret_to_itself() {
    let mut server = serve("slurm", json!({}));
    let secret = json!({ "value": "it's-a-s3cret" });
    let stored = server
        .admin
        .put("/api/v1/projects/lab/secrets/API_KEY", secret);
    assert!(stored.status < 300, "{}", stored.text());
    let script = "echo $SLURM_JOB_ID ${#API_KEY}; until [ -e go ]; do sleep 0.2; done; exit 7";
    let id = submit(
        &server.admin,
        shell(script, json!({ "secrets": ["API_KEY"] })),
    );
    until(|| logs(&server.admin, &id).ends_with(" 13\n"));
    let log = logs(&server.admin, &id);

    server.kill();
    let number = log.split(' ').next().unwrap();
    let record = inside(&["scontrol", "show", "job", number]);
    assert!(record.contains("Requeue=0"), "{record}");
    let mut grep = Command::new("grep");
    grep.args(["-rl", "a-s3cret"]);
    let found = Outcome::of(grep.args([cluster("state"), cluster("spool-one"), folder_of(&id)]));
    assert_eq!(found.stdout, "");

    release(&id);
    until(|| inside(&["squeue", "--noheader", "--jobs", number]).is_empty());
    // Slurm answers for a number that it never gave as for one that it has forgotten.
    replace_claim(&id, "999999");
    server.restart();
    assert_eq!(ended(&server.admin, &id)["exit_code"], 7);
    assert_eq!(logs(&server.admin, &id), log);
}

#[test]
#[ignore = "needs scripts/with-cluster"]
fn a_submission_whose_id_was_never_recorded_does_not_run_twice() {
    let mut server = serve("slurm", json!({ "partition": "closed" }));
    let id = submit(&server.admin, shell("echo once; sleep 2", json!({})));
    wait_for(&server.admin, &id, |job| {
        job.to_string().contains("PartitionDown")
    });
    server.kill();
    // As if the first had been cut off after `sbatch`, and a second had then got as far.
    let first = read_claim(&id);
    fs::remove_file(claim_of(&id)).unwrap();
    let again = format!(
        "cd {}; cp -p launch.* again; HOME={} sbatch --parsable --uid=job-a -J skillyard-{id} \
         -o slurm.log run.* again",
        folder_of(&id).display(),
        cluster("home/job-a").display(),
    );
    let second = inside(&["sh", "-c", &again]);
    inside(&["scontrol", "update", "job", &first, "partition=main"]);
    let both = format!("--jobs={first},{}", second.trim());
    until(|| inside(&["squeue", "--noheader", &both]).is_empty());

    server.restart();
    assert_eq!(ended(&server.admin, &id)["state"], "succeeded");
    assert_eq!(logs(&server.admin, &id), "once\n");
}

#[test]
#[ignore = "needs scripts/with-cluster"]
fn slurm_is_given_the_resources_and_says_what_went_wrong() {
    let server = serve("slurm", json!({ "gpus": 1 }));
    let (admin, script) = (
        &server.admin,
        "echo $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE $CUDA_VISIBLE_DEVICES",
    );
    let id = submit(
        admin,
        shell(script, json!({ "cpus": 3, "memory_mb": 300, "gpus": 1 })),
    );
    ended(admin, &id);
    assert_eq!(logs(admin, &id), "3 300 0\n");

    let use_partition = |name| {
        set_provider(
            admin,
            "here",
            settings("slurm", json!({ "partition": name })),
        );
    };
    use_partition("absent");
    let job = run(admin, shell("true", json!({})));
    assert_failed(&job, "host_failed", "invalid partition");

    use_partition("closed");
    let id = submit(admin, shell("true", json!({})));
    wait_for(admin, &id, |job| job.to_string().contains("PartitionDown"));
    cancel(admin, &id);
    assert_eq!(ended(admin, &id)["state"], "cancelled");

    use_partition("fragile");
    let id = hold(admin);
    inside(&[
        "scontrol",
        "update",
        "node=two",
        "state=down",
        "reason=test",
    ]);
    assert_failed(&ended(admin, &id), "node_failed", "node");
}
