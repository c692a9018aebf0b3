//! The import gate, beside OpenAI4S's scan of the same skills.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::backend::Backend;
use crate::measure::{Bench, EVERYTHING, Samples};
use crate::server::Server;
use crate::{openai4s, process, report, setting};

const RUNS: usize = 11;

pub struct Python {
    pub interpreter: PathBuf,
    /// Holds the wheel's package.
    pub libraries: PathBuf,
}

impl Python {
    pub fn install(bench: &Bench) -> Result<Self> {
        let libraries = process::fresh_folder(&bench.scratch)?;
        process::output(
            Command::new("python3")
                .args("-m pip install --quiet --no-index --target".split(' '))
                .arg(&libraries)
                .arg(setting("SKILLYARD_WHEEL")?),
        )?;
        let whereabouts = ["-c", "import sys; print(sys.executable)"];
        let found = process::output(Command::new("python3").args(whereabouts))?;
        Ok(Self {
            interpreter: found.trim().into(),
            libraries,
        })
    }
}

/// Returns a Markdown table.
pub fn run(bench: &Bench) -> Result<String> {
    eprintln!("Importing");
    let python = Python::install(bench)?;
    let interpreter = &python.interpreter;
    let path = std::env::join_paths([&python.libraries, &openai4s::wheel(&bench.corpus)?])?;
    let server = bench.loaded_server()?;

    let mut times = HashMap::<String, Samples>::new();
    // The first turn is not counted: it builds the search index, and warms the files.
    for turn in 0..=RUNS {
        for what in ["scan", "gated", "ungated"] {
            let mut command =
                process::at_home(interpreter, &process::fresh_folder(&bench.scratch)?);
            command.args(["-B", "-c", include_str!("time_python.py"), what]);
            command
                .env("PYTHONPATH", &path)
                .env("OPENAI4S_TELEMETRY", "0");
            command
                .env("SKILLYARD_URL", &server.api.url)
                .env("SKILLYARD_TOKEN", &server.api.token);
            let steps: HashMap<String, f64> =
                serde_json::from_str(&process::output(&mut command)?)?;
            for (step, seconds) in steps.into_iter().filter(|_| turn > 0) {
                times.entry(step).or_default().add(seconds);
            }
        }
    }
    let (plain, wrapped) = starts(bench, &server, interpreter)?;
    let rows = [
        (
            "`enable_imports()` and the first import, with its download",
            report::time(&times["first"]),
        ),
        (
            "OpenAI4S scans the same skills",
            report::time(&times["scan"]),
        ),
        (
            "**Its scan / our first import**",
            report::ratio(&times["scan"], &times["first"]),
        ),
        (
            "First import of the largest skill with a kernel",
            report::time(&times["largest"]),
        ),
        (
            "Other imports, with the gate",
            report::time(&times["gated"]),
        ),
        ("Other imports, without it", report::time(&times["ungated"])),
        (
            "**With the gate / without**",
            report::ratio(&times["gated"], &times["ungated"]),
        ),
        (
            "`host.search_skills`",
            format!("{:.2} ms", times["search"].median() * 1000.0),
        ),
        (
            "`skillyard python -c pass`, with the corpus installed",
            report::time(&wrapped),
        ),
        ("`python -c pass`", report::time(&plain)),
    ];
    Ok(report::column(Backend::Embedded, &rows))
}

/// Of Python alone, and of `skillyard python`.
fn starts(bench: &Bench, server: &Server, interpreter: &Path) -> Result<(Samples, Samples)> {
    let user = bench.new_user()?;
    let folder = user.home.join(".claude/skills");
    process::output(&mut user.install(&server.api, EVERYTHING, &folder))?;
    let mut wrapped = process::at_home(&bench.binary, &user.home);
    wrapped.args(["python", "--python"]).arg(interpreter);
    let mut sides = [process::at_home(interpreter, &user.home), wrapped].map(|mut command| {
        command.args(["-c", "pass"]);
        (command, Samples::default())
    });
    for _ in 0..RUNS {
        for (command, samples) in &mut sides {
            samples.add(process::timed(|| process::output(command))?);
        }
    }
    let [(_, plain), (_, wrapped)] = sides;
    Ok((plain, wrapped))
}
