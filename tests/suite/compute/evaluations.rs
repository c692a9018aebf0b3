//! Evaluations, and the ratchet.

mod insights;

use serde_json::{Value, json};

use super::{logs, status, with_local};
use crate::support::{Api, BASE, Response, Server, column, document};

const RUNS: &str = "/api/v1/projects/lab/evaluations";
const EVALS: &str = "evals:\n  - name: quality\n    run: sh evals/grade.sh\n";
const GRADER: &str = r#"echo grading; . evals/lib.sh; answer "$SKILLYARD_SKILL_DIR""#;
const LIBRARY: &str = r#"answer() { sh "$1/answer.sh"; }"#;
const LONG: &str = "Read the tide table slowly, and then read all of it once more.";

/// The files of a skill whose score is what `answer` prints.
fn skill(body: &str, answer: &str) -> Value {
    json!({
        "SKILL.md": format!("---\nname: tides\ndescription: Tides.\n{EVALS}---\n{body}\n"),
        "evals/grade.sh": GRADER,
        "evals/lib.sh": LIBRARY,
        "answer.sh": answer,
    })
}

fn put(api: &Api, base: &str, files: Value) -> Response {
    api.put(&format!("{base}/tides"), json!({ "files": files }))
}

/// The proposal's id.
fn propose(api: &Api, files: Value) -> String {
    id_of(&put(api, BASE, files).expect(202))
}

fn id_of(proposed: &Value) -> String {
    proposed["proposal_id"].as_str().unwrap().to_owned()
}

fn approve(api: &Api, id: &str) -> Response {
    api.post(&format!("/api/v1/proposals/{id}/approve"), json!({}))
}

fn held(api: &Api, id: &str, words: &str) {
    let message = approve(api, id).error(409, "ratchet_hold");
    assert!(message.contains(words), "{message}");
}

fn comparison(api: &Api, id: &str) -> Value {
    api.get(&format!("/api/v1/proposals/{id}")).expect(200)["comparison"].clone()
}

/// Turns the ratchet on over a live skill that scores 0.5, and gives an agent.
fn ratcheted(server: &Server) -> Api {
    let admin = &server.admin;
    put(admin, BASE, skill(LONG, "echo 0.5")).expect(201);
    admin.home().ok(&["policy", "--ratchet", "on"]);
    admin.user("mia", Some("member")).agent()
}

#[test]
fn a_rule_that_is_left_out_stays() {
    let server = Server::start();
    let set = |rules| server.admin.put("/api/v1/policy", rules).expect(200);
    set(json!({ "ratchet": true }));
    let both = json!({ "second_reviewer": true, "ratchet": true });
    assert_eq!(set(json!({ "second_reviewer": true })), both);
    assert_eq!(server.admin.get("/api/v1/policy").expect(200), both);
}

#[test]
fn no_way_leads_round_the_ratchet() {
    let server = Server::start();
    let (admin, agent) = (&server.admin, ratcheted(&server));
    let (live, files) = (admin.live("tides"), skill("Read it.", "echo 1"));
    let id = propose(&agent, files.clone());
    held(admin, &id, "has not been evaluated");
    let bulk = json!({ "ruling": "approve", "ids": [id] });
    admin
        .post("/api/v1/decisions", bulk)
        .error(409, "ratchet_hold");
    for verb in ["activate", "rollback"] {
        let path = format!("{BASE}/tides/{verb}");
        let asked = admin.post(&path, json!({ "version_id": "2" })).expect(202);
        held(admin, &id_of(&asked), "has not been evaluated");
    }
    put(admin, BASE, files.clone()).expect(202);

    // A new skill is no improvement, until it is promoted over a live one.
    let own = put(&admin.agent(), "/api/v1/skills", files).expect(202);
    approve(admin, &id_of(&own)).expect(200);
    let to = json!({ "to": "project:lab" });
    let promoted = admin.post("/api/v1/skills/tides/promote", to).expect(202);
    assert_eq!(promoted["warnings"][0]["code"], "ratchet_hold");
    assert_eq!(admin.live("tides"), live);

    admin.home().ok(&["policy", "--ratchet", "off"]);
    assert_eq!(comparison(admin, &id)["ratchet"], Value::Null);
    approve(admin, &id).expect(200);
    admin.home().ok(&["policy", "--ratchet", "on"]);
    admin.roll_back("tides", &live).expect(200);
    let once_live = json!({ "version_id": "2" });
    admin
        .post(&format!("{BASE}/tides/activate"), once_live)
        .expect(200);
}

#[test]
fn without_evaluations_only_a_persons_change_passes() {
    let server = Server::start();
    let (admin, agent) = (&server.admin, ratcheted(&server));
    admin.publish("moon", LONG);
    let id = id_of(&agent.put_recipe("moon", "Look.", json!({})).expect(202));
    held(admin, &id, "declares no evaluations");
    admin
        .post(RUNS, json!({ "proposal": id }))
        .error(409, "no_evaluations");
    let member = admin.user("max", Some("member"));
    let id = id_of(&member.put_code("moon", "x = 1").expect(202));
    approve(admin, &id).expect(200);
}

#[test]
fn context_is_counted_as_cost_counts_it() {
    let server = Server::start();
    let (admin, agent) = (&server.admin, ratcheted(&server));
    let mut files = skill("Read it.", "echo 1");
    let document = files["SKILL.md"].as_str().unwrap();
    files["SKILL.md"] = document
        .replace("evals:", "auto_load: [more.md]\nevals:")
        .into();
    files["more.md"] = LONG.into();
    let id = propose(&agent, files);
    let shown = comparison(admin, &id);
    assert!(shown["ratchet"].to_string().contains("cost must fall"));

    let cost = || {
        let costs = admin.get("/api/v1/view/costs?project=lab&name=tides");
        let cost = &costs.expect(200)["skills"][0];
        let parts = ["line_tokens", "body_tokens", "reference_tokens"];
        parts
            .map(|it| cost[it].as_u64().unwrap())
            .iter()
            .sum::<u64>()
    };
    assert_eq!(shown["tokens"]["live"], cost());
    admin.home().ok(&["policy", "--ratchet", "off"]);
    approve(admin, &id).expect(200);
    assert_eq!(shown["tokens"]["proposed"], cost());
}

#[test]
fn only_an_admin_in_person_runs_unapproved_code() {
    let server = Server::start();
    let admin = &server.admin;
    ratcheted(&server);
    let [author, other] = ["max", "olga"].map(|id| admin.user(id, Some("member")));
    let asked = json!({ "proposal": propose(&author, skill("Read it.", "echo 1")) });
    author.post(RUNS, asked.clone()).error(403, "forbidden");
    let agent = admin.agent();
    agent.post(RUNS, asked.clone()).error(403, "forbidden");
    other.post(RUNS, asked.clone()).error(404, "not_found");
    let project = json!({ "id": "other" });
    admin.post("/api/v1/projects", project).expect(201);
    let elsewhere = admin.post("/api/v1/projects/other/evaluations", asked.clone());
    assert!(elsewhere.error(400, "bad_request").contains("lab"));

    // With no provider nothing starts, and so nothing is on record.
    assert!(admin.post(RUNS, asked.clone()).status >= 400);
    let id = asked["proposal"].as_str().unwrap();
    assert_eq!(comparison(admin, id)["runs"], json!([]));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_cheaper_version_that_scores_as_well_is_approved() {
    let server = with_local();
    let (admin, agent) = (&server.admin, ratcheted(&server));
    let member = admin.user("max", Some("member"));
    let args = ["eval", "tides", "--project", "lab", "--json"];
    let live = &member.home().ok(&args).json()["run"]["trials"][0]["live"];
    assert_eq!(live["score"], 0.5);
    assert!(logs(admin, live["job"].as_str().unwrap()).contains("grading"));

    let waiting = agent.post(RUNS, json!({ "skill": "tides" })).expect(201);
    let job = waiting["trials"][0]["live"]["job"].as_str().unwrap();
    assert_eq!(status(admin, job)["state"], "awaiting_approval");

    let id = propose(&agent, skill("Read it.", "echo 0.75; echo 0 >&2"));
    admin.home().ok(&["eval", "--proposal", &id]);
    let shown = admin.home().ok(&["proposal", "show", &id]).stdout;
    for words in ["0.5 in ", "0.75 in ", "tokens live", "Ratchet:     passed"] {
        assert!(shown.contains(words), "{shown}");
    }

    // The result is that of these two versions, and of no other.
    let other = propose(&admin.agent(), skill("Read.", "echo 0.75"));
    held(admin, &other, "has not been evaluated");
    approve(admin, &id).expect(200);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_change_cannot_grade_itself() {
    let server = with_local();
    let (admin, agent) = (&server.admin, ratcheted(&server));
    let mut files = skill("Read it.", "echo 0.25");
    let document = files["SKILL.md"].as_str().unwrap();
    files["SKILL.md"] = document.replace("sh evals/grade.sh", "echo 7").into();
    files["evals/grade.sh"] = "echo 8".into();
    files["evals/lib.sh"] = "answer() { echo 9; }".into();
    let id = propose(&agent, files);
    assert_eq!(admin.home().run(&["eval", "--proposal", &id]).code, 1);
    held(admin, &id, "`quality` dropped from 0.5 to 0.25");
    held(admin, &id, "changes the evaluations");
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_score_is_no_pass_and_every_run_stays_in_sight() {
    let server = with_local();
    let (admin, agent) = (&server.admin, ratcheted(&server));
    for answer in ["echo NaN", "echo 1; exit 3", "echo 1; echo done"] {
        let id = propose(&agent, skill("Read it.", answer));
        assert_eq!(admin.home().run(&["eval", "--proposal", &id]).code, 1);
        held(admin, &id, "`quality` has no score");
    }

    let id = propose(&agent, skill("Read it.", "sleep 600"));
    let run = admin.post(RUNS, json!({ "proposal": id })).expect(201);
    held(admin, &id, "still running");
    admin
        .post(RUNS, json!({ "proposal": id }))
        .error(409, "conflict");
    super::cancel(admin, run["trials"][0]["proposed"]["job"].as_str().unwrap());
    // Nobody asks the broker for the run, and its proposal is made afresh.
    propose(&agent, skill("Other.", "echo 1"));
    let id = propose(&agent, skill("Read it.", "sleep 600"));
    let is_finished = |_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        column(&comparison(admin, &id)["runs"], "finished") == json!([true])
    };
    assert!((0..1200).any(is_finished));
    held(admin, &id, "`quality` has no score");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_personal_skill_is_evaluated_in_the_project_that_is_named() {
    let server = with_local();
    let (admin, base) = (&server.admin, "/api/v1/skills");
    let mia = admin.user("mia", None);
    let first = put(&mia, base, skill(LONG, "echo 1")).expect(202);
    approve(admin, &id_of(&first)).expect(200);
    let id = id_of(&put(&mia, base, skill("Read.", "echo 2")).expect(202));
    let home = admin.home();
    admin
        .post("/api/v1/projects", json!({ "id": "second" }))
        .expect(201);
    let unsure = home.run(&["eval", "--proposal", &id]);
    assert!(unsure.code == 2 && unsure.stderr.contains("--project"));
    home.ok(&["eval", "--proposal", &id, "--project", "lab"]);
    let run = &comparison(&mia, &id)["runs"][0];
    assert_eq!(run["trials"][0]["proposed"]["score"], 2.0);
    let path = format!("{RUNS}/{}", run["id"].as_str().unwrap());
    let lead = admin.user("lead", Some("admin"));
    lead.get(&path).error(404, "not_found");
}

#[test]
#[ignore = "needs bubblewrap and python3"]
fn a_python_grader_imports_the_version_under_test_and_its_own_modules() {
    let server = with_local();
    let (admin, base) = (&server.admin, "/api/v1/agents/bot/skills");
    let bot = json!({ "id": "bot", "project": "lab" });
    admin.post("/api/v1/agents", bot).expect(201);
    let units = json!({ "files": { "kernel.py": "TEN = 10" } });
    admin.put_recipe("units", "Import it.", units).expect(201);
    let files = |height: u32, bonus: u32| {
        let evals = "evals: [{name: q, run: python3 evals/grade.py}]";
        json!({
            "SKILL.md": format!("---\nname: tides\ndepends: [units]\n{evals}\n---\nText.\n"),
            "kernel.py": format!("from units.kernel import TEN\nHEIGHT = {height} * TEN"),
            "evals/bonus.py": format!("BONUS = {bonus}"),
            "evals/grade.py": "import bonus, tides.evals.bonus as same, tides.kernel as k\n\
                               print(k.HEIGHT + bonus.BONUS + same.BONUS)",
        })
    };
    put(admin, base, files(1, 1)).expect(201);
    let eval = |args: &[&str]| {
        let args = [&["eval", "--project", "lab", "--json"], args].concat();
        admin.home().ok(&args).json()["run"]["trials"][0].clone()
    };
    assert_eq!(eval(&["agent:bot/tides"])["live"]["score"], 12.0);
    let member = admin.user("max", Some("member"));
    let id = id_of(&put(&member, base, files(2, 400)).expect(202));
    assert_eq!(eval(&["--proposal", &id])["proposed"]["score"], 22.0);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_proposal_gets_the_dependencies_that_an_install_would() {
    let server = with_local();
    let admin = &server.admin;
    let offer = |base: &str, name: &str, value: &str| {
        let files = json!({ "SKILL.md": document(name, "Text."), "value.txt": value });
        let put = admin.put(&format!("{base}/{name}"), json!({ "files": files }));
        put.expect(201);
    };
    // In the view, `org` shadows the project.
    offer("/api/v1/org/skills", "near", "9");
    offer(BASE, "near", "1");
    offer("/api/v1/org/skills", "far", "2");
    let files = |body: &str| {
        let run = "cd $SKILLYARD_SKILL_DIR/..; cat near/value.txt far/value.txt";
        let head = format!("depends: [near, far]\nevals:\n  - name: q\n    run: {run}");
        json!({ "SKILL.md": format!("---\nname: tides\n{head}\n---\n{body}\n") })
    };
    put(admin, BASE, files("One.")).expect(201);
    let id = propose(&admin.agent(), files("Two."));
    let run = admin
        .home()
        .ok(&["eval", "--proposal", &id, "--json"])
        .json();
    for side in ["live", "proposed"] {
        assert_eq!(run["run"]["trials"][0][side]["score"], 12.0);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_evaluation_that_times_out_keeps_its_output() {
    let server = with_local();
    let evals = "evals:
  - {name: slow, run: 'echo so far; sleep 600', timeout_s: 2}
  - {name: lasting, run: 'sleep 600 & echo one; sleep 0.5; echo 2'}";
    let files = json!({ "SKILL.md": format!("---\nname: tides\n{evals}\n---\nText.\n") });
    let admin = &server.admin;
    put(admin, BASE, files).expect(201);
    let run = admin.post(RUNS, json!({ "skill": "tides" })).expect(201);
    for (at, state, log) in [(0, "timed_out", "so far\n"), (1, "succeeded", "one\n2\n")] {
        let job = run["trials"][at]["live"]["job"].as_str().unwrap();
        assert_eq!(super::ended(admin, job)["state"], state);
        assert_eq!(logs(admin, job), log);
    }
}
