//! The features of the Python package, each the first call of a new interpreter.

use anyhow::Result;

use super::Feature;
use super::case::Case;
use crate::process;

pub const FEATURES: &[Feature] = &[
    ("first import", |case| {
        time(case, "host.enable_imports(); import tide_table.kernel")
    }),
    ("`load_skill`", |case| {
        time(case, "host.load_skill('tide_table')")
    }),
    ("`skills.history`", |case| {
        time(case, "host.skills.history('tide_table')")
    }),
    ("`skills.publish`", |case| {
        case.edit()?;
        time(case, "host.skills.publish('tide_table', sys.argv[1])")
    }),
];

fn time(case: &mut Case<'_>, statement: &str) -> Result<f64> {
    let program = format!(
        "import sys, time, skillyard\nhost = skillyard.Host(project='lab')\n\
         start = time.perf_counter()\n{statement}\nprint(time.perf_counter() - start)"
    );
    let home = process::fresh_folder(&case.bench.scratch)?;
    case.settle()?;
    let printed = process::output(
        process::at_home(&case.python.interpreter, &home)
            .args(["-B", "-c", &program])
            .arg(&case.source)
            .env("PYTHONPATH", &case.python.libraries)
            .env("SKILLYARD_URL", &case.admin.url)
            .env("SKILLYARD_TOKEN", &case.admin.token),
    )?;
    Ok(printed.trim().parse()?)
}
