//! One tenant with the corpus, ten times that and a hundred times that.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::neighbours;
use super::probe::Probe;
use crate::corpus::SKILLS;
use crate::measure::{Bench, READ_SECONDS};
use crate::process::{self, timed};
use crate::queries::Queries;
use crate::report::{self, megabytes, milliseconds};
use crate::wrk::Rotation;

const SIZES: [(usize, &str); 3] = [
    (1, "611 skills"),
    (10, "6,110 skills"),
    (100, "61,100 skills"),
];

pub fn run(bench: &Bench) -> Result<String> {
    let mut server = super::new_server(bench)?;
    let (admin, mut copies) = (server.api.clone(), Copies::of(&bench.corpus.folder)?);
    let mut probe = Probe::new(bench, &admin)?;
    let queries = Queries::read(&bench.corpus)?.targets()?;
    let searches = Rotation::over(&queries, &admin.token, &bench.scratch)?;
    let mut columns = Vec::new();
    for (times, title) in SIZES {
        eprintln!("Growing to {title}");
        let mut last_push = 0.0;
        while copies.made < times {
            let folder = copies.write_next(&bench.scratch)?;
            let mut push = bench.new_user()?.push(&admin, &folder);
            last_push = timed(|| process::output(&mut push))?;
            fs::remove_dir_all(folder)?;
        }
        server.restart()?;
        let first_read = probe.first_read()?;
        let mut rows = probe.measure(&server)?;
        let first_search = timed(|| admin.fetch(&queries[0]))?;
        let search = searches.run(&admin.url, 1, READ_SECONDS, 0)?;
        rows.extend([
            ("Push 611 more", milliseconds(last_push)),
            ("First read after a start", first_read),
            ("First search after a start", milliseconds(first_search)),
            ("A search, p99", milliseconds(search.p99_seconds)),
            (
                "Resident memory, with the index",
                megabytes(server.daemon.resident_bytes()?),
            ),
        ]);
        columns.push((title, rows));
    }
    let beside = neighbours::run(bench, &mut server, &mut copies, &queries[0])?;
    let table = report::columns(&columns);
    Ok(format!("{table}\nTimes are in milliseconds.\n\n{beside}"))
}

/// The corpus's recipes, again and again. Each copy lacks other lines, and has words of its own.
pub(super) struct Copies {
    documents: Vec<(String, String)>,
    random: fastrand::Rng,
    made: usize,
}

impl Copies {
    fn of(corpus: &Path) -> Result<Self> {
        let mut documents = Vec::new();
        read_documents(corpus, &mut documents)?;
        ensure!(documents.len() == SKILLS, "{} recipes", documents.len());
        Ok(Self {
            documents,
            random: fastrand::Rng::with_seed(0),
            made: 0,
        })
    }

    pub fn write_next(&mut self, scratch: &Path) -> Result<PathBuf> {
        let (folder, copy) = (process::fresh_folder(scratch)?, self.made);
        for (number, (name, document)) in self.documents.iter().enumerate() {
            let (head, body) = document.split_once("\n---").context("no frontmatter")?;
            // With no name of its own, a skill takes its folder's.
            let head = head.lines().filter(|line| !line.starts_with("name:"));
            let mut lines: Vec<_> = head.chain(["---"]).map(str::to_owned).collect();
            lines.extend(body.lines().filter_map(|line| match self.random.u8(..10) {
                0 => None,
                1 => Some(format!("{line} w{copy}x{}", self.random.u8(..))),
                _ => Some(line.to_owned()),
            }));
            let skill =
                folder.join(format!("c{copy}n{number}-{name:.50}").trim_end_matches(['-', '_']));
            fs::create_dir(&skill)?;
            fs::write(skill.join("SKILL.md"), lines.join("\n"))?;
        }
        self.made += 1;
        Ok(folder)
    }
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
