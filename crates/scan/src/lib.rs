//! Finding credentials and hidden payloads in a skill's files.

mod credentials;
mod payloads;
mod report;
mod rule;
#[cfg(test)]
mod tests;
mod unicode;

use std::sync::LazyLock;

use rayon::prelude::*;
use skillyard_api::{CREDENTIAL_FOUND, Finding};
use skillyard_skill::{FileEntry, Package, Refusal};

pub use crate::report::is_finding_id;
use crate::{report::Report, rule::RuleSet};

static SURE: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::new(&[credentials::SURE]));
static ALL: LazyLock<RuleSet> = LazyLock::new(|| {
    RuleSet::new(&[
        credentials::SURE,
        credentials::LIKELY,
        payloads::RULES,
        unicode::RULES,
    ])
});

/// Every finding in the files that are `wanted`, the blocking ones first.
pub fn scan(package: &Package, wanted: impl Fn(&FileEntry) -> bool) -> Vec<Finding> {
    let mut report = Report::default();
    for (file, bytes) in package.iter().filter(|(file, _)| wanted(file)) {
        // Any few bytes turn up in a picture. A script with a NUL in it is still UTF-8.
        let is_binary = str::from_utf8(bytes).is_err() && bytes.contains(&0);
        let rules = if is_binary { &SURE } else { &ALL };
        report.add(rules, file.path.as_str(), bytes);
    }
    report.finish()
}

/// As [`scan`], for each package and on all cores.
pub fn scan_each<F: Fn(&FileEntry) -> bool + Send>(
    packages: Vec<(&Package, F)>,
) -> Vec<Vec<Finding>> {
    let each = packages.into_par_iter();
    each.map(|(package, wanted)| scan(package, wanted))
        .collect()
}

/// Only what refuses a version, in files given by path and content.
pub fn blocking<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Vec<Finding> {
    let mut report = Report::default();
    for (path, bytes) in files {
        report.add(&SURE, path, bytes);
    }
    let mut findings = report.finish();
    findings.retain(Finding::is_blocking);
    findings
}

/// Why a version with these findings is refused, if it is.
pub fn refusal<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Option<Refusal> {
    let mut blocking = findings.into_iter().filter(|it| it.is_blocking());
    let Finding {
        id,
        rule,
        file,
        line,
        message,
        ..
    } = blocking.next()?;
    let more = match blocking.count() {
        0 => String::new(),
        more => format!(", and there are {more} more"),
    };
    let cause = format!(
        "line {line} {message} (rule `{rule}`){more}; remove and revoke it, or, if it is no secret, have an administrator run `skillyard scanner waive {id} --reason …`"
    );
    Some(Refusal::new(file, CREDENTIAL_FOUND, cause))
}
