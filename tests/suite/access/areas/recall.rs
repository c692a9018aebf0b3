//! Recalls and purges.

use serde_json::json;

use super::{Area, World, owned};
use crate::support::LAB;

pub const AREA: Area = Area {
    rows: || owned(ROUTES),
    fill,
};

#[rustfmt::skip]
const ROUTES: &[(&str, &str, &str)] = &[
    ("GET /api/v1/recalls",                                "uyy_yyyyy_yyyn", ""),
    ("POST /api/v1/recalls?scope=project:{project}",       "u--_-nnyy_nnnn", r#"{"name": "{name}", "version": "1", "reason": "Bad."}"#),
    ("POST /api/v1/recalls/lift?scope=project:{project}",  "u--_-nnyy_nnnn", r#"{"name": "{recalled}", "version": "1"}"#),
    ("POST /api/v1/recalls/clear?scope=project:{project}", "u--_-nnyy_nnnn", r#"{"name": "{recalled}"}"#),
    ("POST /api/v1/purges?scope=project:{project}",        "u--_-nnny_nnnn", r#"{"name": "{name}", "version": "1", "reason": "Bad.", "confirm": true}"#),
];

/// Each skill has content of its own, since a recall reaches every name that has the same.
fn fill(world: &World, _: &str, placeholder: &str) -> Option<String> {
    let name = matches!(placeholder, "name" | "recalled").then(|| world.fresh())?;
    world.admin.publish(&name, "Text.");
    if placeholder == "recalled" {
        let body = json!({ "name": name, "version": "1", "reason": "Bad." });
        let path = format!("/api/v1/recalls?scope={LAB}");
        world.caller("lead").post(&path, body).expect(200);
    }
    Some(name)
}
