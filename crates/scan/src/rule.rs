//! What a rule is, and running a table of them over one file.

use std::{ops::Range, sync::OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::Regex;
use skillyard_api::Severity;

pub(crate) struct Rule {
    pub id: &'static str,
    /// Follows the file and the line in a sentence.
    pub message: &'static str,
    /// Every match holds one of these, in any case. A rule with none is tried on every file.
    pub triggers: &'static [&'static [u8]],
    pub pattern: &'static str,
    /// None for a match that is harmless.
    pub judge: fn(&Hit<'_>) -> Option<Severity>,
}

pub(crate) struct Hit<'a> {
    pub file: &'a [u8],
    pub span: Range<usize>,
    /// The pattern's first group, or else all of the match.
    pub group: &'a [u8],
}

impl Hit<'_> {
    pub fn before(&self) -> &[u8] {
        &self.file[..self.span.start]
    }

    pub fn after(&self) -> &[u8] {
        &self.file[self.span.end..]
    }
}

pub(crate) fn warn(_: &Hit<'_>) -> Option<Severity> {
    Some(Severity::Warning)
}

/// A pattern is compiled only once a file has one of its triggers.
pub(crate) struct RuleSet {
    rules: Vec<(&'static Rule, OnceLock<Regex>)>,
    triggers: AhoCorasick,
    /// For each trigger, the place of its rule.
    owners: Vec<usize>,
}

impl RuleSet {
    pub fn new(tables: &[&'static [Rule]]) -> Self {
        let rules = || tables.iter().copied().flatten();
        let (owners, triggers): (Vec<_>, Vec<&[u8]>) = rules()
            .enumerate()
            .flat_map(|(place, rule)| rule.triggers.iter().map(move |&it| (place, it)))
            .unzip();
        let triggers = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(AhoCorasickKind::DFA))
            .build(triggers)
            .expect("the triggers are few and short");
        Self {
            rules: rules().map(|rule| (rule, OnceLock::new())).collect(),
            triggers,
            owners,
        }
    }

    /// Rule by rule, and within a rule in the order of the file.
    pub fn run(&self, file: &[u8], mut found: impl FnMut(&'static Rule, Severity, Range<usize>)) {
        let mut is_due: Vec<_> = self
            .rules
            .iter()
            .map(|it| it.0.triggers.is_empty())
            .collect();
        for trigger in self.triggers.find_overlapping_iter(file) {
            is_due[self.owners[trigger.pattern()]] = true;
        }
        for ((rule, regex), _) in self.rules.iter().zip(is_due).filter(|(_, is_due)| *is_due) {
            let regex = regex.get_or_init(|| Regex::new(rule.pattern).expect("a tested pattern"));
            for captures in regex.captures_iter(file) {
                let whole = captures.get_match();
                let hit = Hit {
                    file,
                    span: whole.range(),
                    group: captures.get(1).unwrap_or(whole).as_bytes(),
                };
                if let Some(severity) = (rule.judge)(&hit) {
                    found(rule, severity, hit.span);
                }
            }
        }
    }
}
