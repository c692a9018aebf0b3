//! Providers, their grants, and the commands for them.

use serde_json::json;

use super::{COMPUTE, held, job};
use crate::{
    compute::{JOBS, holding, status, submit},
    support::{Server, column},
};

#[test]
fn only_the_operator_gives_a_tenant_the_servers_own_machine() {
    let server = Server::start();
    let (operator, acme) = (&server.admin, server.admin.tenant("acme"));
    acme.post("/api/v1/projects", json!({ "id": "lab" }))
        .expect(201);
    let (path, local) = (
        "/api/v1/providers/here",
        json!({ "kind": "local", "max_concurrent": 0 }),
    );
    acme.put(path, local.clone()).error(403, "forbidden");
    let theirs = format!("{path}?tenant=acme");
    operator
        .put(&theirs, json!({ "kind": "ssh" }))
        .error(403, "forbidden");
    let misspelt = json!({ "kind": "local", "gpu": 1 });
    operator.put(&theirs, misspelt).error(400, "bad_request");
    operator.put(&theirs, local).expect(200);
    assert_eq!(
        operator.get("/api/v1/providers").expect(200)["providers"],
        json!([])
    );

    let named = job(json!({ "provider": "here" }));
    acme.post(JOBS, named).error(404, "not_found");
    acme.put("/api/v1/projects/lab/providers/here", json!({}))
        .expect(200);
    let granted = acme.get(COMPUTE).expect(200);
    assert_eq!(column(&granted["providers"], "id"), json!(["here"]));

    acme.put(path, holding()).expect(200);
    operator.delete(&theirs).error(403, "forbidden");
    for route in ["/api/v1/providers", "/api/v1/audit", COMPUTE] {
        let answer = acme.get(route);
        assert_eq!(answer.status, 200, "{route}");
        assert!(!answer.text().contains("the-clusters-token"), "{route}");
    }
}

#[test]
fn losing_a_provider_cancels_what_waits_for_it() {
    for path in [
        "/api/v1/projects/lab/providers/here",
        "/api/v1/providers/here",
    ] {
        let server = held();
        let admin = &server.admin;
        let jobs = [admin, &admin.agent()].map(|api| submit(api, job(json!({}))));
        assert!(admin.delete(path).status < 300);
        for id in jobs {
            let job = status(admin, &id);
            assert_eq!(
                [&job["state"], &job["code"]],
                ["cancelled", "provider_withdrawn"]
            );
        }
        admin.post(JOBS, job(json!({}))).error(422, "no_provider");
    }
}

#[test]
fn the_command_line_sets_providers_quotas_and_budgets() {
    let server = Server::start();
    let home = server.admin.home();
    let run = |line: &str| home.ok(&Vec::from_iter(line.split(' ')));
    run("provider set here --kind local --max-concurrent 0 --max-cpus 2");
    run("provider grant here --project lab");
    run("provider quota --project lab --gpu-hours 2.5");
    run("provider quota --project lab --max-concurrent 3");
    run("provider budget here user:admin --project lab --hours 2");
    let shown = run("provider show --project lab --json").json();
    assert_eq!(shown, server.admin.get(COMPUTE).expect(200));
    assert_eq!(
        shown["quota"],
        json!({ "max_concurrent": 3, "gpu_hours": 2.5 })
    );
    assert_eq!(column(&shown["providers"], "max_cpus"), json!([2]));
    assert_eq!(column(&shown["budgets"], "holder"), json!(["user:admin"]));

    run("provider budget here user:admin --project lab --remove");
    run("provider remove here");
    assert_eq!(run("provider list --json").json()["providers"], json!([]));
    home.refused(&["provider", "remove", "here"], &["no provider `here`"]);
}
