//! A project's secrets, and which jobs get them.

use std::fs::File;

use serde_json::{Value, json};

use super::{JOBS, ended, logs, run, shell, submit, with_local};
use crate::support::{Api, BASE, Outcome, Response, Server, column};

const SECRETS: &str = "/api/v1/projects/lab/secrets";
const VALUE: &str = "correct-horse-battery";
const SCRIPT: &str = r#"echo "$KEY has ${#KEY} letters, for $1""#;

fn set(admin: &Api, change: Value) -> Value {
    admin.put(&format!("{SECRETS}/KEY"), change).expect(200)
}

fn train() -> Value {
    json!([{ "scope": "project:lab", "skill": "train" }])
}

/// Puts a skill with the script `run.sh`, and `more` in its frontmatter.
fn put_skill(api: &Api, base: &str, name: &str, more: &str) -> Response {
    let document = format!("---\nname: {name}\ndescription: Trains.\n{more}---\nRun it.\n");
    let files = json!({ "files": { "SKILL.md": document, "run.sh": SCRIPT } });
    api.put(&format!("{base}/{name}"), files)
}

fn script_of(skill: &str) -> Value {
    json!({ "skill": skill, "command": ["sh", "skill:run.sh", "you"], "secrets": ["KEY"] })
}

#[track_caller]
fn withheld(api: &Api, job: Value, why: &str) {
    let message = api.post(JOBS, job).error(403, "secret_withheld");
    assert!(message.contains(why), "{message}");
}

#[test]
fn a_value_goes_in_and_never_comes_out() {
    let server = Server::start();
    let admin = &server.admin;
    set(
        admin,
        json!({ "value": "an earlier one", "grant": train() }),
    );
    let answer = set(admin, json!({ "value": VALUE }));
    assert_eq!(answer["skills"], train());
    let audit = admin.get("/api/v1/audit").text();
    assert!(audit.contains("lab/KEY"), "{audit}");
    let mut texts = vec![answer.to_string(), audit, admin.get(SECRETS).text()];
    texts.push(server.log_with("secrets/KEY"));
    for file in ["skillyard.db", "skillyard.db-wal"] {
        let bytes = std::fs::read(server.home().path().join("data").join(file));
        texts.push(String::from_utf8_lossy(&bytes.unwrap_or_default()).into());
    }
    assert!(texts.iter().all(|text| !text.contains(VALUE)));
}

#[test]
fn unsafe_names_values_and_grants_are_refused() {
    let server = Server::start();
    let put = |name: &str, body| server.admin.put(&format!("{SECRETS}/{name}"), body);
    for name in [
        "PATH",
        "LD_PRELOAD",
        "PYTHONSTARTUP",
        "SKILLYARD_JOB",
        "BASH_ENV",
        "HTTPS_PROXY",
        "a",
        "1A",
        "A=B",
    ] {
        put(name, json!({ "value": VALUE })).error(400, "bad_request");
    }
    for value in ["short", "with a \0 in it", &"x".repeat(20_000)] {
        put("KEY", json!({ "value": value })).error(400, "bad_request");
    }
    (server
        .admin
        .post("/api/v1/projects", json!({ "id": "other" })))
    .expect(201);
    for scope in ["personal", "project:other"] {
        let grant = json!([{ "scope": scope, "skill": "train" }]);
        put("KEY", json!({ "value": VALUE, "grant": grant })).error(400, "bad_request");
    }
    put("KEY", json!({ "all_members": true })).error(404, "not_found");
    put("KEY", json!({ "value": VALUE, "revoke": train() })).error(404, "not_found");
    put("NVIDIA_API_KEY", json!({ "value": VALUE })).expect(200);
}

#[test]
fn the_command_line_takes_no_value_as_an_argument() {
    let server = Server::start();
    let home = server.admin.home();
    let command = |words: &str| {
        let args = ["secret", "--project", "lab"]
            .into_iter()
            .chain(words.split(' '));
        home.command(&args.collect::<Vec<_>>())
    };
    let run = |words: &str| Outcome::of(&mut command(words));
    for words in [format!("set KEY {VALUE}"), format!("set KEY={VALUE}")] {
        let outcome = run(&words);
        assert!(
            outcome.code == 2 && !outcome.stderr.contains(VALUE),
            "{outcome:?}"
        );
    }
    let piped = File::open(home.write("value", format!("{VALUE}\n"))).unwrap();
    assert_eq!(Outcome::of(command("set KEY").stdin(piped)).code, 0);
    assert_eq!(run("set OTHER --file value").code, 0);
    assert_eq!(run("grant KEY train org/fold").code, 0);
    assert_eq!(run("revoke KEY org/fold --json").json()["skills"], train());
    assert_eq!(
        run("grant OTHER --all-members --json").json()["all_members"],
        true
    );
    assert!(
        run("list")
            .stdout
            .contains("administrators, project:lab/train")
    );
    assert_eq!((run("remove OTHER").code, run("remove OTHER").code), (0, 1));
    assert_eq!(
        column(&run("list --json").json()["secrets"], "name"),
        json!(["KEY"])
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_secret_goes_to_an_admin_or_a_granted_script_and_is_masked() {
    let server = with_local();
    let (admin, member) = (&server.admin, &server.admin.user("ann", Some("member")));
    let printed = |api, job| logs(api, run(api, job)["id"].as_str().unwrap());
    let own = || shell("echo $KEY ${#KEY}", json!({ "secrets": ["KEY"] }));
    admin.post(JOBS, own()).error(404, "not_found");
    set(admin, json!({ "value": VALUE }));
    put_skill(admin, BASE, "train", "").expect(201);

    assert_eq!(printed(admin, own()), "*** 21\n");
    assert_eq!(printed(admin, shell("echo ${#KEY}", json!({}))), "0\n");
    withheld(member, own(), "names no skill");
    withheld(&admin.agent(), own(), "names no skill");
    withheld(member, script_of("train"), "not granted");

    set(admin, json!({ "grant": train() }));
    assert_eq!(
        printed(member, script_of("train")),
        "*** has 21 letters, for you\n"
    );
    let mut borrowed = own();
    borrowed["skill"] = "train".into();
    withheld(member, borrowed, "must start with");

    set(admin, json!({ "all_members": true }));
    assert_eq!(printed(member, own()), "*** 21\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_grant_covers_one_scopes_live_version_and_no_strangers_code() {
    let server = with_local();
    let (admin, member) = (&server.admin, &server.admin.user("ann", Some("member")));
    set(admin, json!({ "value": VALUE, "grant": train() }));
    let approve_personal = |name| {
        let proposal = put_skill(member, "/api/v1/skills", name, "").expect(202);
        let id = proposal["proposal_id"].as_str().unwrap();
        (admin.post(&format!("/api/v1/proposals/{id}/approve"), json!({}))).expect(200);
    };
    approve_personal("train");
    withheld(member, script_of("train"), "not granted");

    put_skill(admin, BASE, "train", "").expect(201);
    put_skill(admin, BASE, "train", "depends: [helper]\n").expect(201);
    approve_personal("helper");
    withheld(member, script_of("train"), "dependency");
    put_skill(admin, BASE, "helper", "").expect(201);
    assert_eq!(run(member, script_of("train"))["exit_code"], 0);
    withheld(member, script_of("train@1"), "not the live one");

    // Only the granted skill's own pins were approved with it.
    put_skill(admin, BASE, "base", "").expect(201);
    put_skill(admin, BASE, "base", "license: MIT\n").expect(201);
    put_skill(admin, BASE, "helper", "depends: [base@1]\n").expect(201);
    withheld(member, script_of("train"), "`base` is not the live one");
    put_skill(admin, BASE, "train", "depends: [base@1]\n").expect(201);
    assert_eq!(run(member, script_of("train"))["exit_code"], 0);
}

#[test]
#[ignore = "needs bubblewrap"]
fn what_is_withdrawn_while_a_job_waits_counts() {
    let server = with_local();
    let (admin, agent) = (&server.admin, &server.admin.agent());
    put_skill(admin, BASE, "train", "").expect(201);
    let revoke = || drop(set(admin, json!({ "revoke": train() })));
    let remove = || drop(admin.delete(&format!("{SECRETS}/KEY")).expect(204));
    for withdraw in [&revoke as &dyn Fn(), &remove] {
        set(admin, json!({ "value": VALUE, "grant": train() }));
        let id = submit(agent, script_of("train"));
        withdraw();
        (admin.post(&format!("{JOBS}/{id}/approve"), json!({}))).expect(200);
        let job = ended(admin, &id);
        assert_eq!(job["state"], "failed");
        assert!(job["message"].as_str().unwrap().contains("`KEY`"), "{job}");
        assert_eq!(logs(admin, &id), "");
    }
}
