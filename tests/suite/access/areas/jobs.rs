//! Placeholder.

use super::{Area, owned};

pub const AREA: Area = Area {
    rows: || owned(ROUTES),
    fill: |_, _, _| None,
};

#[rustfmt::skip]
const ROUTES: &[(&str, &str, &str)] = &[];
