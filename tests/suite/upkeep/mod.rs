//! Care of the data: backups, restores, `verify`, `gc`, migrations, and suspending and erasing tenants.

mod aftermath;
mod backups;
mod collection;
mod damage;
mod migrations;
mod overtaken;
mod rows;
mod tenants;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Api, Backend, Home, Response, Server, tree};

const FILE: &str = "registry.backup";

fn embedded() -> Server {
    Server::start_in(Backend::Embedded.home())
}

/// Gives the file's path.
#[track_caller]
fn back_up(home: &Home, name: &str) -> String {
    home.ok(&["admin", "backup", name]);
    home.path().join(name).to_str().unwrap().to_owned()
}

/// Unused storage, with the secret key of `source`.
fn successor(backend: Backend, source: &Home) -> Home {
    let key = source.env("SKILLYARD_SECRET_KEY").map(str::to_owned);
    let key = key.unwrap_or_else(|| source.read("data/secret-key"));
    backend.home().with_env("SKILLYARD_SECRET_KEY", key.trim())
}

/// Stores a job's input.
#[track_caller]
fn upload(api: &Api, bytes: impl Into<Vec<u8>>) -> Value {
    let request = api.request(reqwest::Method::POST, "/api/v1/projects/lab/job-inputs");
    Response::of(request.body(bytes.into())).expect(201)
}

/// A new tenant's administrator, with the project, a skill and a job's input.
fn furnished(operator: &Api, tenant: &str) -> Api {
    let admin = operator.tenant(tenant);
    let project = admin.post("/api/v1/projects", json!({ "id": "lab" }));
    project.expect(201);
    admin.publish("tides", &format!("The recipe of {tenant}."));
    upload(&admin, format!("The input of {tenant}."));
    admin
}

/// Of the embedded default, oldest first. `kind` is `packs` or `jobs`.
fn objects(home: &Home, kind: &str) -> Vec<PathBuf> {
    let folder = home.path().join("data/blobs/v1/default").join(kind);
    let names = tree(&folder).into_keys();
    names.map(|name| folder.join(name)).collect()
}
