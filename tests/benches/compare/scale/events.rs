//! One tenant whose log grows to a million events, while what is live stays the same size.

use anyhow::Result;

use super::probe::Probe;
use crate::measure::Bench;
use crate::{generated, process, report};

const SKILLS: usize = 10_000;
const SIZES: [(usize, &str); 3] = [
    (10_000, "10,000 events"),
    (100_000, "100,000 events"),
    (1_000_000, "A million events"),
];

pub fn run(bench: &Bench) -> Result<String> {
    let mut server = super::new_server(bench)?;
    let mut probe = Probe::new(bench, &server.api)?;
    // Each push moves every name from one of its two versions to the other.
    let mut pushes = Vec::new();
    for body in ["Look it up.", "Ask the harbour master."] {
        let folder = process::fresh_folder(&bench.scratch)?;
        generated::write_recipes(&folder, 0..SKILLS, body)?;
        pushes.push(folder);
    }
    let (mut pushed, mut columns) = (0, Vec::new());
    for (events, title) in SIZES {
        eprintln!("Growing to {title}");
        while pushed * SKILLS < events {
            process::output(&mut bench.new_user()?.push(&server.api, &pushes[pushed % 2]))?;
            pushed += 1;
        }
        server.restart()?;
        let first_read = probe.first_read()?;
        let mut rows = probe.measure(&server)?;
        rows.push(("First read after a start", first_read));
        columns.push((title, rows));
    }
    let table = report::columns(&columns);
    Ok(format!("{table}\nTimes are in milliseconds.\n"))
}
