//! A job's inputs, log and outputs.

use super::{Area, jobs, owned};

pub const AREA: Area = Area {
    rows: || owned(ROUTES),
    fill: |world, _, placeholder| (placeholder == "job").then(|| jobs::job(world)),
};

/// No job runs here, so none has an output; `compute::files` checks who may read one.
#[rustfmt::skip]
const ROUTES: &[(&str, &str, &str)] = &[
    ("POST /api/v1/projects/{project}/job-inputs",               "u--_-nyyy_yynn", "bytes"),
    ("GET /api/v1/projects/{project}/jobs/{job}/logs",           "u--_-yyyy_yyyn", ""),
    ("GET /api/v1/projects/{project}/jobs/{job}/inputs",         "u--_-yyyy_yyyn", ""),
    ("GET /api/v1/projects/{project}/jobs/{job}/inputs/{path}",  "u--_-----_---n", ""),
    ("GET /api/v1/projects/{project}/jobs/{job}/outputs/{path}", "u--_-----_---n", ""),
];
