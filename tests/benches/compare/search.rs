//! Search beside OpenAI4S's.

use anyhow::{Context, Result};

use crate::backend::Backend;
use crate::measure::{Bench, READ_SECONDS, Samples};
use crate::queries::Queries;
use crate::server::Server;
use crate::wrk::Rotation;
use crate::{openai4s, process, report};

const RUNS: usize = 3;

/// Returns a Markdown table.
pub fn run(bench: &Bench) -> Result<String> {
    eprintln!("Searching");
    let wheel = openai4s::wheel(&bench.corpus)?;
    let queries = Queries::read(&bench.corpus)?;
    let targets = queries.targets()?;
    let server = bench.loaded_server()?;
    let first = process::timed(|| ask(&server, &targets[0]))?;
    let answers = targets.iter().map(|target| ask(&server, target));
    let answers = answers.collect::<Result<Vec<_>>>()?;

    let rotation = Rotation::over(&targets, &server.api.token, &bench.scratch)?;
    let (mut ours, mut theirs) = (Samples::default(), Samples::default());
    let mut their_answers = vec![Vec::new(); queries.all.len()];
    for run in 0..RUNS {
        ours.add(rotation.rate(&server.api.url, READ_SECONDS)?);
        // It is slow, so each run asks it a share of the queries.
        let share: Vec<_> = queries.all.iter().skip(run).step_by(RUNS).collect();
        let outcome = openai4s::search(&wheel, &share, &bench.scratch)?;
        theirs.add(outcome.per_second);
        let places = their_answers.iter_mut().skip(run).step_by(RUNS);
        places
            .zip(outcome.answers)
            .for_each(|(place, names)| *place = names);
    }

    let mut rows = vec![
        ("Search over HTTP, with a token", report::rate(&ours)),
        ("OpenAI4S, in process", report::rate(&theirs)),
        (
            "**Search rate / OpenAI4S rate**",
            report::ratio(&ours, &theirs),
        ),
        (
            "First search, which builds the index",
            format!("{first:.2} s"),
        ),
        (
            "Server's resident memory",
            report::megabytes(server.daemon.resident_bytes()?),
        ),
    ];
    if queries.are_labelled {
        rows.push(("Hit@1 and Recall@5", queries.quality(&answers)));
        rows.push(("The same for OpenAI4S", queries.quality(&their_answers)));
    }
    Ok(format!(
        "{}\nMedians of {RUNS} runs, over {} queries.\n",
        report::column(Backend::Embedded, &rows),
        targets.len(),
    ))
}

/// The names found for a request.
fn ask(server: &Server, target: &str) -> Result<Vec<String>> {
    let answer = server.api.get(target)?;
    let hits = answer["results"].as_array().context("no `results`")?;
    let names = hits.iter().filter_map(|hit| hit["name"].as_str());
    Ok(names.map(str::to_owned).collect())
}
