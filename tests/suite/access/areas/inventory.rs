//! Reports of what machines hold.

use super::{Area, owned};

pub const AREA: Area = Area {
    rows: || owned(ROUTES),
    fill: |_, _, placeholder| (placeholder == "machine").then(|| "0".repeat(32)),
};

#[rustfmt::skip]
const ROUTES: &[(&str, &str, &str)] = &[
    ("GET /api/v1/inventory",                    "uyy_yyyyy_yyyn", ""),
    ("PUT /api/v1/inventory/machines/{machine}", "ubb_yyyyy_yyyn", r#"{"tenant": "acme", "host": "h", "folders": []}"#),
];
