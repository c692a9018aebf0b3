//! From matches to a bounded list of findings.

use std::collections::{BTreeMap, HashMap};

use skillyard_api::{Finding, Severity};
use skillyard_skill::Digest;

use crate::rule::RuleSet;

/// Of each severity, so that warnings cannot crowd out a credential.
pub(crate) const MAX_FINDINGS: usize = 100;
const ID_DIGITS: usize = 32;
const OVERFLOW: &str = "too_many_findings";

#[derive(Default)]
pub(crate) struct Report {
    kept: BTreeMap<Severity, Vec<Finding>>,
}

pub fn is_finding_id(text: &str) -> bool {
    text.len() == ID_DIGITS
        && text
            .bytes()
            .all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
}

impl Report {
    pub fn add(&mut self, rules: &RuleSet, path: &str, file: &[u8]) {
        let mut last_lines = HashMap::new();
        let mut overflows = BTreeMap::new();
        rules.run(file, |rule, severity, span| {
            let last = last_lines.entry((rule.id, severity)).or_insert(0..0);
            if last.start <= span.start && span.end <= last.end {
                return;
            }
            let kept = self.kept.entry(severity).or_default();
            if kept.len() >= MAX_FINDINGS {
                overflows.entry(severity).or_insert(span.start);
                return;
            }
            let is_break = |byte: &u8| *byte == b'\n';
            let start = file[..span.start].iter().rposition(is_break);
            let rest = file[span.end - 1..].iter().position(is_break);
            *last = start.map_or(0, |at| at + 1)..rest.map_or(file.len(), |at| span.end + at);
            kept.push(Finding {
                id: id_of(rule.id, file[last.clone()].trim_ascii()),
                rule: rule.id.to_owned(),
                severity,
                file: path.to_owned(),
                line: line_of(file, span.start),
                message: rule.message.to_owned(),
                waiver: None,
            });
        });
        for (severity, at) in overflows {
            self.overflow(severity, path, file, at);
        }
    }

    /// One finding stands for all the rest. Its id covers their files, so that waiving what is
    /// listed never lets through what is not.
    fn overflow(&mut self, severity: Severity, path: &str, file: &[u8], at: usize) {
        let kept = self.kept.entry(severity).or_default();
        match kept.get_mut(MAX_FINDINGS) {
            Some(rest) => rest.id = id_of(&rest.id, file),
            None => kept.push(Finding {
                id: id_of(OVERFLOW, file),
                rule: OVERFLOW.to_owned(),
                severity,
                file: path.to_owned(),
                line: line_of(file, at),
                message: format!("has a finding past the {MAX_FINDINGS} that are listed"),
                waiver: None,
            }),
        }
    }

    pub fn finish(self) -> Vec<Finding> {
        let mut findings: Vec<_> = self.kept.into_values().flatten().collect();
        findings.sort_by(|a, b| (a.severity, &a.file, a.line).cmp(&(b.severity, &b.file, b.line)));
        findings
    }
}

fn line_of(file: &[u8], at: usize) -> u64 {
    file[..at].iter().filter(|&&byte| byte == b'\n').count() as u64 + 1
}

fn id_of(rule: &str, text: &[u8]) -> String {
    let digest = Digest::of(&[b"finding v1\0", rule.as_bytes(), b"\0", text].concat());
    format!("{:.ID_DIGITS$}", digest.to_string())
}
