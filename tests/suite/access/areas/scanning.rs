//! Waivers and the tenant's scanner. None is set here, since it would hold every other row's writes.

use serde_json::json;

use super::{Area, World, owned};
use crate::support::sha256;

pub const AREA: Area = Area {
    rows: || owned(ROUTES),
    fill,
};

#[rustfmt::skip]
const ROUTES: &[(&str, &str, &str)] = &[
    ("GET /api/v1/scanner/waived",               "uyy_yyyyy_yyyn", ""),
    ("GET /api/v1/scanner/waivers",              "uyy_nnnny_nnyn", ""),
    ("POST /api/v1/scanner/waivers",             "uyy_nnnny_nnnn", r#"{"finding": "{finding}", "reason": "Fine."}"#),
    ("DELETE /api/v1/scanner/waivers/{finding}", "u--_nnnny_nnnn", ""),
    ("GET /api/v1/scanner",                      "uyy_nnnny_nnyn", ""),
    ("PUT /api/v1/scanner",                      "ubb_nnnnb_nnnn", r#"{"url": ""}"#),
    ("DELETE /api/v1/scanner",                   "uyy_nnnny_nnnn", ""),
    ("POST /api/v1/scanner/overrides",           "ubb_nnnnb_nnnn", "{}"),
    ("POST /api/v1/scanner/verdicts",            "*", r#"{"ticket": "none", "verdict": "pass"}"#),
];

fn fill(world: &World, _: &str, placeholder: &str) -> Option<String> {
    placeholder.contains("finding").then(|| {
        let finding = sha256(world.fresh())[..32].to_owned();
        let waiver = json!({ "finding": finding, "reason": "Fine." });
        world
            .admin
            .post("/api/v1/scanner/waivers", waiver)
            .expect(201);
        finding
    })
}
