//! Secrets and model endpoints.

use serde_json::json;

use super::{Area, World, owned};
use crate::{access::table::Row, support::Response};

pub const AREA: Area = Area {
    rows: || owned(ROUTES),
    fill,
};

const SET_ENDPOINT: &str = "PUT /api/v1/projects/{project}/endpoints/{endpoint}";

#[rustfmt::skip]
const ROUTES: &[(&str, &str, &str)] = &[
    ("GET /api/v1/projects/{project}/secrets",                      "u--_-yyyy_yyyn", ""),
    ("PUT /api/v1/projects/{project}/secrets/{name}",               "u--_-nnyy_nnnn", r#"{"value": "long enough"}"#),
    ("DELETE /api/v1/projects/{project}/secrets/{name}",            "u--_-nnyy_nnnn", ""),
    ("GET /api/v1/projects/{project}/endpoints",                    "u--_-yyyy_yyyn", ""),
    (SET_ENDPOINT,                                                  "u--_-nnyy_nnnn", r#"{"url": "{listener}", "allowed_paths": ["/*"]}"#),
    ("DELETE /api/v1/projects/{project}/endpoints/{endpoint}",      "u--_-nnyy_nnnn", ""),
    ("POST /api/v1/projects/{project}/endpoints/{endpoint}/probe",  "u--_-nyyy_yynn", ""),
    ("GET /api/v1/projects/{project}/endpoints/{endpoint}/{path}",  "u--_-nyyy_yynn", ""),
    ("POST /api/v1/projects/{project}/endpoints/{endpoint}/{path}", "u--_-nyyy_yynn", ""),
];

fn fill(world: &World, _: &str, placeholder: &str) -> Option<String> {
    match placeholder {
        "name" => {
            let value = json!({ "value": "long enough" });
            (world.admin.put("/api/v1/projects/lab/secrets/KEY", value)).expect(200);
            Some("KEY".to_owned())
        }
        "endpoint" => {
            let id = |placeholder: &str| (placeholder == "endpoint").then(|| "llm".to_owned());
            Response::of(world.request_with(&Row::of(SET_ENDPOINT), &world.admin, id)).expect(200);
            id(placeholder)
        }
        _ => None,
    }
}
