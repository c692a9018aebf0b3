//! Jobs, providers, quotas and budgets.

use serde_json::json;

use super::{Area, World, owned};
use crate::compute::holding;

pub const AREA: Area = Area {
    rows: || owned(ROUTES),
    fill,
};

#[rustfmt::skip]
const ROUTES: &[(&str, &str, &str)] = &[
    ("GET /api/v1/providers",                                             "uyy_nnnny_nnyn", ""),
    ("PUT /api/v1/providers/{id}?tenant=acme",                            "uny_nnnnn_nnnn", r#"{"kind": "local"}"#),
    ("DELETE /api/v1/providers/{id}",                                     "u--_nnnny_nnnn", ""),
    ("PUT /api/v1/projects/{project}/providers/{id}",                     "u--_-nnny_nnnn", ""),
    ("DELETE /api/v1/projects/{project}/providers/{id}",                  "u--_-nnny_nnnn", ""),
    ("POST /api/v1/projects/{project}/providers/{id}/probe",              "u--_-nyyy_yynn", ""),
    ("PUT /api/v1/projects/{project}/providers/{id}/budgets/{holder}",    "u--_-nnyy_nnnn", r#"{"hours": 1}"#),
    ("DELETE /api/v1/projects/{project}/providers/{id}/budgets/{holder}", "u--_-nnyy_nnnn", ""),
    ("GET /api/v1/projects/{project}/compute",                            "u--_-yyyy_yyyn", ""),
    ("PUT /api/v1/projects/{project}/compute/quota",                      "u--_-nnny_nnnn", "{}"),
    ("POST /api/v1/projects/{project}/jobs",                              "u--_-nyyy_yynn", r#"{"provider": "{id}", "command": ["true"]}"#),
    ("GET /api/v1/projects/{project}/jobs",                               "u--_-yyyy_yyyn", ""),
    ("GET /api/v1/projects/{project}/jobs/{job}",                         "u--_-yyyy_yyyn", ""),
    ("GET /api/v1/projects/{project}/jobs/{job}/history",                 "u--_-yyyy_yyyn", ""),
    ("POST /api/v1/projects/{project}/jobs/{job}/cancel",                 "u--_-nnyy_ynnn", ""),
    ("POST /api/v1/projects/{project}/jobs/{job}/approve",                "u--_-nyyy_nnnn", ""),
    ("POST /api/v1/projects/{project}/jobs/{job}/abandon",                "u--_-nnyy_nnnn", ""),
];

/// A provider that starts nothing.
pub fn provider(world: &World) -> String {
    (world.admin.put("/api/v1/providers/held", holding())).expect(200);
    "held".to_owned()
}

/// A job of the tenant administrator's agent, which waits for approval.
pub fn job(world: &World) -> String {
    let body = json!({ "provider": provider(world), "command": ["true"] });
    let agent = world.caller("agent");
    let job = agent.post("/api/v1/projects/lab/jobs", body).expect(201);
    job["id"].as_str().unwrap().to_owned()
}

fn fill(world: &World, route: &str, placeholder: &str) -> Option<String> {
    match placeholder {
        "id" if route.contains("?tenant=") => Some("own".to_owned()),
        "id" => Some(provider(world)),
        "job" => Some(job(world)),
        "holder" => {
            let path = format!("/api/v1/projects/lab/providers/{}/budgets", provider(world));
            (world.admin)
                .put(&format!("{path}/agent:bot"), json!({ "hours": 1 }))
                .expect(200);
            Some("agent:bot".to_owned())
        }
        _ => None,
    }
}
