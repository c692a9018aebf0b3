//! Export and import.

use super::{Area, owned};

pub const AREA: Area = Area {
    rows: || owned(ROUTES),
    fill: |_, _, _| None,
};

#[rustfmt::skip]
const ROUTES: &[(&str, &str, &str)] = &[
    ("GET /api/v1/export?scope=project:{project}", "u--_-nnyy_nnyn", ""),
    ("POST /api/v1/import",                        "ubb_bbbbb_bbnn", "no archive"),
];
