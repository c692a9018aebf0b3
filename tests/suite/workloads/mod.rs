//! Workload identity, and the command line's side of every credential.

mod exchange;
mod issuer;
mod login;
mod mock;
mod renewal;
mod token_file;
mod trusts;

use serde_json::{Value, json};

use self::issuer::{AUDIENCE, Issuer, SUBJECT};
use crate::support::{Api, Backend, Response, Server};

const TRUSTS: &str = "/api/v1/trusts";

/// A registry that may reach loopback, where the service account `ci` is a member of `lab`.
fn server() -> Server {
    server_on(Backend::chosen())
}

fn server_on(backend: Backend) -> Server {
    let home = backend.home();
    let server = Server::start_in(home.with_env("SKILLYARD_OUTBOUND_ALLOW", "127.0.0.0/8"));
    add_account(&server.admin);
    server
        .admin
        .put(
            "/api/v1/projects/lab/members/ci",
            json!({ "role": "member" }),
        )
        .expect(200);
    server
}

fn add_account(admin: &Api) {
    admin
        .post("/api/v1/users", json!({ "id": "ci", "service": true }))
        .expect(201);
}

/// Asks for a trust in the issuer's usual token, with `changes` to the request.
fn trust(admin: &Api, issuer: &Issuer, changes: Value) -> Response {
    let usual = json!({
        "name": "runners", "issuer": issuer.url(), "audience": AUDIENCE, "subject": SUBJECT,
        "account": "ci", "kind": "service",
    });
    admin.post(TRUSTS, changed(usual, changes))
}

/// A null removes a field.
fn changed(mut object: Value, changes: Value) -> Value {
    let fields = object.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    object
}
