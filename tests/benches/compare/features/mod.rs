//! Each feature through each interface that has it, in five situations.

mod case;
mod command_line;
mod over_http;
mod python;
mod slow_link;

use anyhow::{Context, Result};

use self::case::{Case, Situation};
use crate::measure::{Bench, Samples};
use crate::python::Python;
use crate::{report, setting};

const RUNS: usize = 3;

/// A title, and what gives the seconds of one run.
type Feature = (&'static str, fn(&mut Case<'_>) -> Result<f64>);

const INTERFACES: [(&str, &[Feature]); 7] = [
    ("CLI", command_line::FEATURES),
    ("HTTP", over_http::API),
    ("MCP", over_http::MCP),
    ("git", command_line::GIT),
    ("ClawHub", over_http::CLAWHUB),
    ("Python", python::FEATURES),
    ("Web", over_http::WEB),
];

pub fn run(bench: &Bench) -> Result<String> {
    let wanted = setting("SKILLYARD_BENCH_FEATURES").unwrap_or_default();
    let features = INTERFACES.iter().flat_map(|(interface, features)| {
        (features.iter()).map(move |(title, run)| (format!("{interface}: {title}"), run))
    });
    let features: Vec<_> = features
        .filter(|it| wanted.split(',').any(|part| it.0.contains(part)))
        .collect();
    let (python, mut columns) = (Python::install(bench)?, Vec::new());
    for (situation, column) in Situation::ALL {
        eprintln!("Every feature: {column}");
        let (mut case, mut cells) = (Case::new(bench, &python, situation)?, Vec::new());
        for (title, run) in &features {
            let samples = Samples::of(RUNS, || run(&mut case)).with_context(|| title.clone())?;
            cells.push((title.as_str(), report::milliseconds(samples.median())));
        }
        columns.push((column, cells));
    }
    let table = report::columns(&columns);
    Ok(format!("{table}\nMilliseconds; medians of {RUNS} runs.\n"))
}
