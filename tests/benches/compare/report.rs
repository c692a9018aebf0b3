//! Figures as Markdown tables.

use crate::backend::Backend;
use crate::measure::Samples;

/// The first cell of `head` and of each row is a title.
pub fn table(head: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rule = "| ---: ".repeat(head.len() - 1);
    let mut table = format!("| {} |\n| --- {rule}|\n", head.join(" | "));
    table.extend((rows.into_iter()).map(|row| format!("| {} |\n", row.join(" | "))));
    table
}

/// A table of one backend's figures, each beside its title.
pub fn column(backend: Backend, rows: &[(&str, String)]) -> String {
    columns(&[(backend.title(), rows.to_vec())])
}

/// Every column has the same rows.
pub fn columns(columns: &[(&str, Vec<(&str, String)>)]) -> String {
    let titles = columns.iter().map(|(title, _)| *title);
    let head: Vec<_> = ["Work"].into_iter().chain(titles).collect();
    let rows = columns[0].1.iter().enumerate().map(|(row, (work, _))| {
        let cells = columns.iter().map(|(_, cells)| cells[row].1.clone());
        [work.to_string()].into_iter().chain(cells).collect()
    });
    table(&head, rows)
}

/// The median, and in brackets the lowest and highest run.
pub fn time(samples: &Samples) -> String {
    let (low, high) = samples.range();
    let [median, low, high] = [samples.median(), low, high].map(|seconds| seconds * 1000.0);
    format!("{median:.0} ms ({low:.0}–{high:.0})")
}

/// With no unit, for a table that has nothing else.
pub fn milliseconds(seconds: f64) -> String {
    let milliseconds = seconds * 1000.0;
    format!("{milliseconds:.*}", usize::from(milliseconds < 9.95))
}

pub fn rate(samples: &Samples) -> String {
    let (low, high) = samples.range();
    format!("{:.0}/s ({low:.0}–{high:.0})", samples.median())
}

pub fn ratio(ours: &Samples, theirs: &Samples) -> String {
    format!("**{:.2}x**", ours.median() / theirs.median())
}

pub fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes / 1_000_000)
}
