//! The key that signs activations.

use super::{Area, owned};

pub const AREA: Area = Area {
    rows: || owned(ROUTES),
    fill: |_, _, _| None,
};

#[rustfmt::skip]
const ROUTES: &[(&str, &str, &str)] = &[
    ("GET /api/v1/signing-key",         "uyy_yyyyy_yyyn", ""),
    ("POST /api/v1/signing-key/rotate", "uyy_nnnny_nnnn", ""),
];
