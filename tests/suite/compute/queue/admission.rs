//! What is let into the queue, and who sees it there.

use reqwest::Method;
use serde_json::{Value, json};

use super::{COMPUTE, held, held_with, job, recall, set_quota};
use crate::{
    compute::{
        JOBS, cancel, ended, files::store_holds, holding, local::eventually, set_provider, status,
        submit,
    },
    projects::proxy::Proxy,
    support::{Api, BASE, Response, column, document},
};

/// The answers to eight requests at once.
fn race(ask: impl Fn() -> Response + Sync) -> Vec<Response> {
    std::thread::scope(|scope| {
        let threads = [(); 8].map(|()| scope.spawn(&ask));
        threads.map(|thread| thread.join().unwrap()).into()
    })
}

fn ids(api: &Api, query: &str) -> Value {
    column(
        &api.get(&format!("{JOBS}{query}")).expect(200)["jobs"],
        "id",
    )
}

fn publish(admin: &Api, name: &str, frontmatter: &str) {
    let text = format!("---\nname: {name}\ndescription: Does it.\n{frontmatter}\n---\nText.\n");
    let body = json!({ "files": { "SKILL.md": text } });
    admin.put(&format!("{BASE}/{name}"), body).expect(201);
}

#[test]
fn a_repeated_key_gets_the_first_job_and_only_for_the_same_request() {
    let server = held();
    let keyed = |api: &Api, body: Value| {
        let request = api.request(Method::POST, JOBS);
        Response::of(request.header("idempotency-key", "once").json(&body))
    };
    let answers = race(|| keyed(&server.admin, job(json!({}))));
    let only = ids(&server.admin, "");
    assert!(answers.iter().all(|it| json!([it.json()["id"]]) == only));
    keyed(&server.admin, job(json!({ "cpus": 2 }))).error(409, "conflict");
    let member = server.admin.user("ann", Some("member"));
    assert_ne!(keyed(&member, job(json!({}))).expect(201)["id"], only[0]);
}

#[test]
fn fields_and_the_queue_are_bounded() {
    let server = held_with(&[("SKILLYARD_JOB_QUEUE_LENGTH", "3")]);
    let admin = &server.admin;
    for body in [
        json!({ "command": [] }),
        json!({ "command": ["a\0b"] }),
        json!({ "command": ["x".repeat(70_000)] }),
        job(json!({ "timeout_s": 0 })),
        job(json!({ "timeout_s": u64::MAX })),
        job(json!({ "memory_mb": u64::MAX })),
        job(json!({ "image": "--privileged" })),
        job(json!({ "timeout": 5 })),
    ] {
        admin.post(JOBS, body).error(400, "bad_request");
    }
    let answers = race(|| admin.post(JOBS, job(json!({}))));
    let (taken, refused): (Vec<_>, Vec<_>) = answers.iter().partition(|it| it.status == 201);
    assert_eq!(taken.len(), 3);
    refused[0].error(409, "queue_full");

    let all = ids(admin, "");
    assert_eq!(
        cancel(admin, all[1].as_str().unwrap())["state"],
        "cancelled"
    );
    assert_eq!(ids(admin, "?state=queued"), json!([all[0], all[2]]));
    assert_eq!(ids(admin, "?offset=1&limit=1"), json!([all[1]]));
}

#[test]
fn a_skill_that_requires_a_gpu_goes_where_there_is_one_or_is_refused() {
    let server = held();
    let admin = &server.admin;
    let mut plain = holding();
    plain["max_timeout_s"] = 60.into();
    set_provider(admin, "plain", plain);
    publish(admin, "fold", "requirements: [GPU]");
    let placed = |more| {
        let job = admin.post(JOBS, job(more)).expect(201);
        json!([job["provider"], job["gpus"], job["timeout_s"]])
    };
    assert_eq!(placed(json!({ "skill": "fold" })), json!(["here", 1, 3600]));
    let without = json!({ "skill": "fold", "gpus": 0 });
    assert_eq!(placed(without), json!(["plain", 0, 60]));
    for (more, reason) in [
        (
            json!({ "skill": "fold", "provider": "plain" }),
            "needs a GPU",
        ),
        (json!({ "gpus": 3 }), "`gpus` is 3"),
        (json!({ "provider": "plain", "timeout_s": 61 }), "a job 60"),
    ] {
        let said = admin.post(JOBS, job(more)).error(422, "no_provider");
        assert!(said.contains(reason), "{said}");
    }
}

#[test]
fn gpu_hours_are_reserved_atomically_and_given_back() {
    let server = held();
    let admin = &server.admin;
    set_quota(admin, json!({ "gpu_hours": 5 }));
    let answers = race(|| admin.post(JOBS, job(json!({ "gpus": 2, "timeout_s": 3600 }))));
    let (taken, refused): (Vec<_>, Vec<_>) = answers.iter().partition(|it| it.status == 201);
    assert_eq!(taken.len(), 2);
    assert!(
        refused[0]
            .error(403, "quota_exceeded")
            .contains("1.00 left")
    );
    cancel(admin, taken[0].json()["id"].as_str().unwrap());
    assert_eq!(admin.get(COMPUTE).expect(200)["used_gpu_hours"], 2.0);
}

#[test]
fn an_agents_job_waits_for_a_person_unless_its_own_budget_covers_it() {
    let server = held();
    let (admin, ann) = (&server.admin, server.admin.user("ann", Some("member")));
    let (agent, hour) = (ann.agent(), job(json!({ "timeout_s": 3600 })));
    let id = submit(&agent, hour.clone());
    assert_eq!(status(&agent, &id)["state"], "awaiting_approval");
    let approve = format!("{JOBS}/{id}/approve");
    agent.post(&approve, json!({})).error(403, "forbidden");
    let other = json!({ "command": ["another"] });
    ann.post(&approve, other).error(400, "bad_request");
    assert_eq!(ann.post(&approve, json!({})).expect(200)["state"], "queued");
    ann.post(&approve, json!({})).error(409, "conflict");

    let budget = "/api/v1/projects/lab/providers/here/budgets/user:ann";
    admin.put(budget, json!({ "hours": 3.5 })).expect(200);
    let state = |api: &Api, body: &Value| api.post(JOBS, body.clone()).expect(201)["state"].take();
    let waiting = "awaiting_approval";
    assert_eq!(state(&admin.agent(), &hour), waiting);
    assert_eq!(state(&agent, &job(json!({ "gpus": 1 }))), waiting);
    let answers = race(|| agent.post(JOBS, hour.clone()));
    let queued = answers.iter().filter(|it| it.json()["state"] == "queued");
    assert_eq!(queued.count(), 3);
    let used = &admin.get(COMPUTE).expect(200)["budgets"][0]["used"];
    assert_eq!(used["hours"], 3.0);
    let short = job(json!({ "timeout_s": 60 }));
    assert_eq!(state(&agent, &short), "queued");
    admin.delete(budget).expect(204);
    assert_eq!(state(&agent, &short), waiting);
}

#[test]
fn jobs_of_skills_out_of_sight_are_absent() {
    let server = held();
    let admin = &server.admin;
    let (ann, bob) = (
        admin.user("ann", Some("member")),
        admin.user("bob", Some("member")),
    );
    admin.publish("open", "Text.");
    admin.publish("other", "Text.");
    let own = json!({ "files": { "SKILL.md": document("diary", "Mine.") } });
    ann.put("/api/v1/skills/diary", own).expect(201);
    let [open, other, diary] =
        ["open", "other", "diary"].map(|skill| submit(&ann, job(json!({ "skill": skill }))));
    assert_eq!(ids(&ann, ""), json!([diary, other, open]));
    assert_eq!(ids(&bob, ""), json!([other, open]));

    let token = json!({ "name": "bound", "kind": "human", "projects": ["lab"] });
    let token = ann.post("/api/v1/tokens", token).expect(201);
    let bound = ann.with_token(token["token"].as_str().unwrap());
    assert_eq!(ids(&bound, ""), json!([other, open]));
    for part in ["", "/logs", "/inputs"] {
        let hidden = bound.get(&format!("{JOBS}/{diary}{part}"));
        hidden.error(404, "not_found");
    }
    let keyed = |api: &Api| {
        let request = api
            .request(Method::POST, JOBS)
            .header("idempotency-key", "k");
        Response::of(request.json(&job(json!({ "skill": "diary" }))))
    };
    keyed(&ann).expect(201);
    keyed(&bound).error(409, "conflict");

    let token = json!({ "name": "narrow", "kind": "human", "skills": ["open"] });
    let token = admin.post("/api/v1/tokens", token).expect(201);
    let narrow = admin.with_token(token["token"].as_str().unwrap());
    assert_eq!(ids(&narrow, ""), json!([open]));
    narrow
        .get(&format!("{JOBS}/{other}"))
        .error(404, "not_found");
    let refusal = |skill: &str| {
        let (status, text) = narrow.post(JOBS, job(json!({ "skill": skill }))).gist();
        (status, text.replace(skill, ""))
    };
    assert_eq!(refusal("other"), refusal("absent"));
    assert_eq!(refusal("other").0, 404);
}

#[test]
fn a_recall_cancels_the_jobs_that_use_the_version_even_as_a_dependency() {
    let server = held();
    let admin = &server.admin;
    publish(admin, "base", "");
    publish(admin, "top", "depends: [base]");
    publish(admin, "apart", "");
    let queued = submit(admin, job(json!({ "skill": "top" })));
    let waiting = submit(&admin.agent(), job(json!({ "skill": "base" })));
    let apart = submit(admin, job(json!({ "skill": "apart" })));
    assert_eq!(status(admin, &queued)["skill"]["name"], "top");
    recall(admin, "base");
    for id in [queued, waiting] {
        assert_eq!(ended(admin, &id)["code"], "recalled");
    }
    assert_eq!(status(admin, &apart)["state"], "queued");
    assert_ne!(admin.post(JOBS, job(json!({ "skill": "top" }))).status, 201);
}

#[test]
fn whoever_approves_a_job_can_read_its_inputs() {
    let server = held();
    let admin = &server.admin;
    publish(admin, "tool", "");
    let upload = admin.request(Method::POST, "/api/v1/projects/lab/job-inputs");
    let upload = Response::of(upload.body("echo third")).expect(201);
    let inputs = json!([
        { "path": "long", "text": "x".repeat(16_385) },
        { "path": "c.sh", "upload": upload["id"] },
        { "path": "a.sh", "text": "echo first" },
        { "path": "deep/b.sh", "text": "echo second" },
    ]);
    let body = job(json!({ "skill": "tool", "inputs": inputs }));
    let id = submit(&admin.agent(), body);
    let read = |path: &str| admin.get(&format!("{JOBS}/{id}/inputs/{path}"));
    assert_eq!(read("deep/b.sh").gist(), (200, "echo second".to_owned()));
    read("deep").error(404, "not_found");
    let listed = admin.get(&format!("{JOBS}/{id}/inputs")).expect(200);
    assert_eq!(
        column(&listed["inputs"], "size"),
        json!([10, 10, 11, 16_385])
    );
    let texts = json!(["echo first", "echo third", "echo second", null]);
    assert_eq!(column(&listed["inputs"], "text"), texts);

    let proxy = Proxy::to(&admin.url);
    let home = admin.at(&proxy.url).home();
    let show = ["job", "show", &id, "--project", "lab", "--json"];
    home.ok(&show);
    assert_eq!(proxy.traffic().0, 2);
    let shown = home.ok(&show[..5]).stdout;
    for words in ["| echo first", "| echo second", "| echo third", "not shown"] {
        assert!(shown.contains(words), "{shown}");
    }
    assert_eq!(proxy.traffic().0, 3);
}

#[test]
fn a_job_that_never_starts_gives_up_its_files_at_once() {
    let server = held();
    let admin = &server.admin;
    publish(admin, "kept", "");
    publish(admin, "bad", "");
    let of = |api: &Api, skill| {
        let inputs = json!([{ "path": "a", "text": "a" }]);
        submit(api, job(json!({ "skill": skill, "inputs": inputs })))
    };
    let jobs = [
        of(admin, "kept"),
        of(&admin.agent(), "kept"),
        of(admin, "bad"),
    ];
    let last = of(admin, "kept");
    let is_held = |id: &String| admin.get(&format!("{JOBS}/{id}/inputs/a")).status == 200;
    assert!(jobs.iter().all(is_held));
    cancel(admin, &jobs[0]);
    cancel(admin, &jobs[1]);
    recall(admin, "bad");
    eventually("their files go", || !jobs.iter().any(is_held));
    store_holds(&server, 1);

    assert!(is_held(&last));
    assert!(admin.delete("/api/v1/projects/lab/providers/here").status < 300);
    eventually("its files go", || !is_held(&last));
    store_holds(&server, 0);
}

#[test]
fn revoking_a_token_cancels_the_jobs_that_wait_under_it() {
    let server = held();
    let admin = &server.admin;
    let token = json!({ "name": "leaked", "kind": "human", "expires_in_s": 600 });
    let token = admin.post("/api/v1/tokens", token).expect(201);
    let leaked = admin.with_token(token["token"].as_str().unwrap());
    let [queued, delegated, other] =
        [&leaked, &leaked.agent(), admin].map(|api| submit(api, job(json!({}))));
    let id = token["id"].as_str().unwrap();
    admin.delete(&format!("/api/v1/tokens/{id}")).expect(204);
    for id in [queued, delegated] {
        assert_eq!(ended(admin, &id)["code"], "token_revoked");
    }
    assert_eq!(status(admin, &other)["state"], "queued");
}

#[test]
fn another_projects_skill_is_refused() {
    let server = held();
    let admin = &server.admin;
    admin
        .post("/api/v1/projects", json!({ "id": "other" }))
        .expect(201);
    let body = json!({ "files": { "SKILL.md": document("theirs", "Text.") } });
    admin
        .put("/api/v1/projects/other/skills/theirs", body)
        .expect(201);
    let refused = admin.post(JOBS, job(json!({ "skill": "project:other/theirs" })));
    assert!(refused.error(400, "bad_request").contains("run it there"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_job_does_not_start_once_its_budget_is_removed() {
    let server = held();
    let (admin, ann) = (&server.admin, server.admin.user("ann", Some("member")));
    let budget = "/api/v1/projects/lab/providers/here/budgets/user:ann";
    admin.put(budget, json!({ "hours": 1 })).expect(200);
    let id = submit(&ann.agent(), job(json!({ "timeout_s": 60 })));
    admin.delete(budget).expect(204);
    set_provider(admin, "here", json!({ "kind": "local" }));
    assert_eq!(ended(admin, &id)["code"], "budget_removed");
}
