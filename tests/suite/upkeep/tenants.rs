//! Suspending and erasing a tenant.

use serde_json::json;

use super::{FILE, back_up, embedded, furnished, rows};
use crate::{
    compute::{holding, set_provider, shell, status, submit},
    support::{Api, BASE, Backend, LAB, Server, column, eventually, tree, write},
};

const ACME: &str = "/api/v1/tenants/acme";
const ERASE: [&str; 4] = ["tenant", "erase", "acme", "--yes"];

fn await_erased(operator: &Api) {
    eventually("acme is erased", || {
        let list = operator.get("/api/v1/tenants").expect(200);
        column(&list["tenants"], "state")[0] == "erased"
    });
}

#[test]
fn a_suspended_tenant_is_shut_out_and_loses_only_its_jobs() {
    let server = Server::start();
    let (operator, machine) = (&server.admin, server.admin.home());
    let acme = furnished(operator, "acme");
    let link = acme
        .post("/api/v1/links", json!({ "scope": LAB }))
        .expect(201);
    let link = link["url"].as_str().unwrap();
    let index = || {
        acme.with_token("")
            .at(link)
            .get("/.well-known/agent-skills/index.json")
    };
    set_provider(&acme, "here", holding());
    let job = submit(&acme, shell("true", json!({})));

    machine.refused(&["tenant", "suspend", "default"], &["operator's own"]);
    machine.refused(&["tenant", "suspend", "absent"], &["no tenant"]);
    machine.ok(&["tenant", "suspend", "acme"]);
    acme.get(BASE).error(403, "tenant_suspended");
    acme.put_recipe("more", "Text.", json!({}))
        .error(403, "tenant_suspended");
    acme.home().refused(&["list"], &["suspended this tenant"]);
    assert!([403, 404].contains(&index().status), "{:?}", index());
    operator.publish("unharmed", "Text.");
    assert!(machine.ok(&["tenant", "list"]).stdout.contains("suspended"));
    let cancelled = format!(",{},", hex::encode("cancelled"));
    eventually("its job is cancelled", || {
        rows::dump(server.home(), "acme")["jobs"][0].contains(&cancelled)
    });

    machine.ok(&["tenant", "resume", "acme"]);
    acme.live("tides");
    index().expect(200);
    assert_eq!(status(&acme, &job)["code"], "tenant_suspended");
    let log = acme.get("/api/v1/audit?type=tenant_suspended").expect(200);
    assert_eq!(log["events"][0]["origin"]["channel"], "operator");
}

#[test]
fn erasing_takes_all_of_one_tenant_and_nothing_of_another() {
    let server = Server::start();
    let (operator, machine, home) = (&server.admin, server.admin.home(), server.home());
    // One id starts with the other.
    let [acme, other] = ["acme", "acme-2"].map(|id| furnished(operator, id));
    machine.refused(&ERASE, &["suspend tenant `acme`"]);
    machine.ok(&["tenant", "suspend", "acme"]);
    machine.refused(&ERASE[..3], &["--yes"]);
    // Among them is a job that never ends.
    rows::fill(home, "acme", &["tenants", "erased_tenants", "events"]);
    machine.refused(&ERASE, &["jobs that have not ended"]);
    let before = rows::dump(home, "acme-2");

    machine.ok(&[&ERASE[..], &["--abandon-jobs"]].concat());
    acme.get(BASE).error(401, "unauthorized");
    await_erased(operator);
    assert_eq!(rows::dump(home, "acme").into_values().flatten().count(), 0);
    assert_eq!(rows::dump(home, "acme-2"), before);
    other.live("tides");
    assert_eq!(home.ok(&["admin", "verify", "--json"]).json()["objects"], 2);
    machine.refused(
        &["tenant", "create", "acme", "--admin", "admin"],
        &["never used again"],
    );
    operator.delete(ACME).error(404, "not_found");
    let log = operator.get("/api/v1/audit?type=tenant_erased").expect(200);
    assert_eq!(log["events"][0]["event"]["id"], "acme");

    // With no rows, a restore is refused only if the store still has an object.
    machine.ok(&["tenant", "suspend", "acme-2"]);
    machine.ok(&["tenant", "erase", "acme-2", "--yes"]);
    let file = back_up(home, FILE);
    let mut same_store = super::successor(Backend::chosen(), home);
    let folder = format!("file://{}", server.blob_folder().display());
    let store = home.env("SKILLYARD_BLOB_URL").unwrap_or(&folder);
    same_store = same_store.with_env("SKILLYARD_BLOB_URL", store);
    eventually("the store is empty", || {
        same_store.run(&["admin", "restore", &file]).code == 0
    });
}

#[test]
fn an_erasure_that_a_crash_cut_short_is_finished_and_leaves_no_byte() {
    let mut server = embedded();
    furnished(&server.admin, "acme");
    server.admin.home().ok(&["tenant", "suspend", "acme"]);
    server.admin.delete(ACME).expect(200);
    server.kill();
    let home = server.home().clone();
    rows::fill(&home, "acme", &["tenants", "erased_tenants"]);
    rows::execute(&home, "UPDATE erased_tenants SET swept_at = NULL");
    write(
        &server.blob_folder().join("v1/acme/packs/half#1"),
        "The recipe of acme.",
    );

    server.restart();
    await_erased(&server.admin);
    assert_eq!(rows::dump(&home, "acme").into_values().flatten().count(), 0);
    let data = home.path().join("data");
    for name in tree(&data).into_keys() {
        let text = String::from_utf8_lossy(&std::fs::read(data.join(&name)).unwrap()).into_owned();
        assert!(
            !text.contains("of acme.") && !text.contains("tides"),
            "{name}"
        );
    }
}
