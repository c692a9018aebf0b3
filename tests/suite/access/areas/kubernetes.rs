//! The routes of a job's pod, which no token opens.

use super::{Area, owned};

pub const AREA: Area = Area {
    rows: || owned(ROUTES),
    fill: |_, _, placeholder| (placeholder == "job").then(|| "unknown".to_owned()),
};

#[rustfmt::skip]
const ROUTES: &[(&str, &str, &str)] = &[
    ("GET /api/v1/job-pods/{tenant}/{job}/payload",       "*", ""),
    ("POST /api/v1/job-pods/{tenant}/{job}/entries",      "*", "[]"),
    ("PUT /api/v1/job-pods/{tenant}/{job}/output?path=a", "*", "text"),
];
