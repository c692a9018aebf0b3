//! The figures as a Markdown table, with one column for each backend.

use crate::backend::Backend;
use crate::corpus::SKILLS;
use crate::measure::{Figures, INSTALL_RUNS, PUSH_RUNS, READ_RUNS, READ_SECONDS, Samples};

type Cell = fn(&Figures) -> String;

const ROWS: &[(&str, Cell)] = &[
    ("Push the corpus", |run| time(&run.push)),
    ("Push it again, unchanged", |run| time(&run.repeated_push)),
    ("Install the corpus", |run| time(&run.installs.all)),
    ("`tar xzf` of the same tree", |run| time(&run.installs.tar)),
    ("**Install time / `tar` time**", |run| {
        ratio(&run.installs.all, &run.installs.tar)
    }),
    ("Install one skill", |run| time(&run.installs.one)),
    ("Read a `SKILL.md`, with a token", |run| rate(&run.reads)),
    ("nginx, static, no token check", |run| rate(&run.nginx)),
    ("**Read rate / nginx rate**", |run| {
        ratio(&run.reads, &run.nginx)
    }),
    ("Server's resident memory", |run| {
        format!("{} MB", run.resident_bytes / 1_000_000)
    }),
];

pub fn render(columns: &[(Backend, Figures)]) -> String {
    let row = |title: &str, cell: &dyn Fn(&(Backend, Figures)) -> String| {
        let cells: Vec<String> = columns.iter().map(cell).collect();
        format!("| {title} | {} |\n", cells.join(" | "))
    };
    let mut table = row("Work", &|(backend, _)| backend.title().to_owned());
    table += &row("---", &|_| "---:".to_owned());
    for (title, cell) in ROWS {
        table += &row(title, &|(_, figures)| cell(figures));
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    format!(
        "{table}\nMedians, with the lowest and highest run in brackets, of {PUSH_RUNS} pushes, \
         {INSTALL_RUNS} installs and {READ_RUNS} loads of {READ_SECONDS} s, on {cores} cores. \
         Each full install delivered {SKILLS} of {SKILLS} skills.\n"
    )
}

/// A table of one backend's figures, each beside its title.
pub fn column(backend: Backend, rows: &[(&str, String)]) -> String {
    let mut table = format!("| Work | {} |\n| --- | ---: |\n", backend.title());
    table.extend(
        rows.iter()
            .map(|(work, figure)| format!("| {work} | {figure} |\n")),
    );
    table
}

pub fn time(samples: &Samples) -> String {
    let (low, high) = samples.range();
    let [median, low, high] = [samples.median(), low, high].map(|seconds| seconds * 1000.0);
    format!("{median:.0} ms ({low:.0}–{high:.0})")
}

pub fn rate(samples: &Samples) -> String {
    let (low, high) = samples.range();
    format!("{:.0}/s ({low:.0}–{high:.0})", samples.median())
}

pub fn ratio(ours: &Samples, theirs: &Samples) -> String {
    format!("**{:.2}x**", ours.median() / theirs.median())
}
