//! Search beside OpenAI4S's, and with a hundred times the corpus.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::backend::Backend;
use crate::corpus::SKILLS;
use crate::measure::{Bench, READ_SECONDS, Samples};
use crate::queries::{Queries, Query};
use crate::server::Server;
use crate::wrk::Rotation;
use crate::{openai4s, process, report, setting};

const RUNS: usize = 3;
/// With the corpus itself, over 60,000 skills.
const COPIES: usize = 98;
const LATENCY_SECONDS: u32 = 10;

/// Returns a Markdown table.
pub fn run(bench: &Bench) -> Result<String> {
    eprintln!("Searching");
    let wheel = openai4s::wheel(&bench.corpus)?;
    let queries = Queries::read(&bench.corpus)?;
    let targets: Vec<_> = queries
        .all
        .iter()
        .map(Query::target)
        .collect::<Result<_>>()?;
    let targets: Vec<_> = targets.iter().map(String::as_str).collect();
    let server = bench.loaded_server()?;
    let first = first_search(&server, targets[0])?;
    let answers = ask(&server, &targets)?;

    let rotation = Rotation::over(&targets, &server.token, &bench.scratch)?;
    let (mut ours, mut theirs) = (Samples::default(), Samples::default());
    let mut their_answers = vec![Vec::new(); queries.all.len()];
    for run in 0..RUNS {
        ours.add(rotation.rate(&server.url, READ_SECONDS)?);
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
        ("First search, which builds the index", first),
        ("Server's resident memory", memory(&server)?),
    ];
    if queries.are_labelled {
        rows.push(("Hit@1 and Recall@5", queries.quality(&answers)));
        rows.push(("The same for OpenAI4S", queries.quality(&their_answers)));
    }
    if setting("SKILLYARD_BENCH_SCALE").is_ok() {
        eprintln!("Pushing {COPIES} copies of the corpus");
        push_copies(bench, &server)?;
        let first = first_search(&server, targets[0])?;
        let p99 = rotation
            .run(&server.url, 1, LATENCY_SECONDS)?
            .p99_milliseconds;
        rows.extend([
            ("60,489 skills: first search", first),
            (
                "**60,489 skills: p99, one connection**",
                format!("**{p99:.1} ms**"),
            ),
            ("60,489 skills: resident memory", memory(&server)?),
        ]);
    }
    Ok(format!(
        "{}\nMedians of {RUNS} runs, over {} queries.\n",
        report::column(Backend::Embedded, &rows),
        targets.len(),
    ))
}

/// The names found for each request.
fn ask(server: &Server, targets: &[&str]) -> Result<Vec<Vec<String>>> {
    let http = process::http()?;
    let ask_one = |target| {
        let answer: Value = http
            .get(format!("{}{target}", server.url))
            .bearer_auth(&server.token)
            .timeout(Duration::from_secs(600))
            .send()?
            .error_for_status()?
            .json()?;
        let hits = answer["results"].as_array().context("no `results`")?;
        let names = hits.iter().filter_map(|hit| hit["name"].as_str());
        Ok(names.map(str::to_owned).collect())
    };
    targets.iter().map(ask_one).collect()
}

fn first_search(server: &Server, target: &str) -> Result<String> {
    let start = Instant::now();
    ask(server, &[target])?;
    Ok(format!("{:.2} s", start.elapsed().as_secs_f64()))
}

fn memory(server: &Server) -> Result<String> {
    Ok(format!(
        "{} MB",
        server.daemon.resident_bytes()? / 1_000_000
    ))
}

/// Each copy of a recipe lacks other lines, and has words of its own.
fn push_copies(bench: &Bench, server: &Server) -> Result<()> {
    let mut documents = Vec::new();
    read_documents(&bench.corpus.folder, &mut documents)?;
    ensure!(documents.len() == SKILLS, "{} recipes", documents.len());
    let mut random = fastrand::Rng::with_seed(0);
    for copy in 0..COPIES {
        let folder = process::fresh_folder(&bench.scratch)?;
        for (number, (name, document)) in documents.iter().enumerate() {
            let (head, body) = document.split_once("\n---").context("no frontmatter")?;
            // With no name of its own, a skill takes its folder's.
            let head = head.lines().filter(|line| !line.starts_with("name:"));
            let mut lines: Vec<_> = head.chain(["---"]).map(str::to_owned).collect();
            lines.extend(body.lines().filter_map(|line| match random.u8(..10) {
                0 => None,
                1 => Some(format!("{line} w{copy}x{}", random.u8(..))),
                _ => Some(line.to_owned()),
            }));
            let skill =
                folder.join(format!("c{copy}n{number}-{name:.50}").trim_end_matches(['-', '_']));
            fs::create_dir(&skill)?;
            fs::write(skill.join("SKILL.md"), lines.join("\n"))?;
        }
        process::output(&mut bench.new_user()?.push(server, &folder))?;
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

/// Each `SKILL.md` below `folder`, with the name of its own folder.
fn read_documents(folder: &Path, found: &mut Vec<(String, String)>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let document = entry.path().join("SKILL.md");
        if document.is_file() {
            let name = entry.file_name().display().to_string();
            found.push((name, fs::read_to_string(document)?));
        } else if entry.path().is_dir() {
            read_documents(&entry.path(), found)?;
        }
    }
    Ok(())
}
