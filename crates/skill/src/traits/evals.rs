//! The commands that score a skill, and the files that they consist of.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::frontmatter::Frontmatter;
use crate::text::fold;
use crate::{FileEntry, Manifest, Package, Refusal, Warning};

const MAX_EVALS: usize = 8;
const MAX_NAME_CHARS: usize = 40;
const MAX_RUN_BYTES: usize = 1024;
const MAX_IMAGE_BYTES: usize = 256;

/// One entry of `evals`. What it leaves out is as for any job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Eval {
    pub name: String,
    /// For `sh -c`. The last line that it prints is its score.
    pub run: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpus: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_mb: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpus: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_s: Option<u64>,
}

impl Eval {
    fn read(entry: &Value, earlier: &[Self]) -> Result<Self, String> {
        let eval = Self::deserialize(entry).map_err(|cause| cause.to_string())?;
        let is_word = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
        let fits = |text: &str, max| (1..=max).contains(&text.len()) && !text.contains('\0');
        if !fits(&eval.name, MAX_NAME_CHARS) || !eval.name.chars().all(is_word) {
            Err(format!(
                "`name` is 1 to {MAX_NAME_CHARS} of a-z, 0-9, `-` and `_`"
            ))
        } else if earlier.iter().any(|other| other.name == eval.name) {
            Err(format!("another is named `{}`", eval.name))
        } else if !fits(&eval.run, MAX_RUN_BYTES) {
            Err(format!("`run` is a command of 1 to {MAX_RUN_BYTES} bytes"))
        } else if !(eval.image.iter()).all(|image| fits(image, MAX_IMAGE_BYTES)) {
            Err(format!("`image` is 1 to {MAX_IMAGE_BYTES} bytes"))
        } else {
            Ok(eval)
        }
    }
}

/// All of them or none, so that a slip cannot quietly drop one of the checks that a change faces.
pub(super) fn declared(frontmatter: &Frontmatter, warnings: &mut Vec<Warning>) -> Vec<Eval> {
    let lists: Vec<_> = frontmatter.everywhere("evals").collect();
    read(&lists).unwrap_or_else(|cause| {
        let message = format!("`evals` is not read, so this version has no evaluations: {cause}");
        warnings.push(Warning::new("evals_unread", message));
        Vec::new()
    })
}

fn read(lists: &[&Value]) -> Result<Vec<Eval>, String> {
    let entries = match lists {
        [] => return Ok(Vec::new()),
        [Value::Array(entries)] if entries.len() <= MAX_EVALS => entries,
        _ => return Err(format!("it is one list of up to {MAX_EVALS} entries")),
    };
    let mut evals = Vec::new();
    for (number, entry) in (1..).zip(entries) {
        let eval = Eval::read(entry, &evals).map_err(|cause| format!("entry {number}: {cause}"))?;
        evals.push(eval);
    }
    Ok(evals)
}

/// `evals/`, and whatever could stand in for it, as `evals.py` does in an import.
fn is_grader(file: &FileEntry) -> bool {
    let stem = file.path.as_str().split(['/', '.']).next();
    stem.is_some_and(|stem| fold(stem) == "evals")
}

impl Manifest {
    /// Whether the two versions' evaluations consist of the same files.
    pub fn has_graders_of(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|it| it.files().iter().filter(|file| is_grader(file)));
        own.eq(other)
    }
}

impl Package {
    /// This version, with the files of `judge`'s evaluations in place of its own.
    pub fn graded_by(&self, judge: &Self) -> Result<Self, Refusal> {
        let tested = self.iter().filter(|(file, _)| !is_grader(file));
        let graders = judge.iter().filter(|(file, _)| is_grader(file));
        let files = tested.chain(graders);
        let files = files.map(|(file, bytes)| (file.path.clone(), bytes.clone(), file.executable));
        Self::from_files(files.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Inspection, inspect_skill};

    fn package(files: &[(&str, &str)]) -> Package {
        let file =
            |&(path, text): &(&str, &str)| (path.parse().unwrap(), text.to_owned().into(), false);
        Package::from_files(files.iter().map(file).collect()).unwrap()
    }

    fn inspect(frontmatter: &str) -> Inspection {
        let document = format!("---\nname: a\ndescription: A.\n{frontmatter}\n---\nText.\n");
        inspect_skill(&package(&[("SKILL.md", &document)]), "a").unwrap()
    }

    #[test]
    fn evaluations_are_code_wherever_they_are_read() {
        for frontmatter in [
            "evals: [{name: a, run: echo 1, gpus: 1}]",
            "Evals: [{name: a, run: echo 1}]",
            r#"metadata: '{"evals": [{"name": "a", "run": "echo 1"}]}'"#,
        ] {
            let inspection = inspect(frontmatter);
            assert_eq!(inspection.traits.evals.len(), 1, "{frontmatter}");
            assert!(inspection.has_code(), "{frontmatter}");
        }
    }

    #[test]
    fn one_faulty_entry_leaves_no_evaluations() {
        for faulty in [
            "{name: a, run: x}",
            "{name: B, run: x}",
            "{name: b}",
            "{name: b, run: ''}",
            r#"{name: b, run: "\0"}"#,
            "{name: b, run: x, timeout: 5}",
        ] {
            let inspection = inspect(&format!("evals: [{{name: a, run: x}}, {faulty}]"));
            assert_eq!(inspection.traits.evals, [], "{faulty}");
            assert_eq!(inspection.warnings[0].code, "evals_unread");
        }
    }

    #[test]
    fn nothing_of_a_versions_own_graders_is_laid_out() {
        let live = package(&[("kernel.py", "old"), ("evals/grade.py", "fair")]);
        let proposed = package(&[
            ("kernel.py", "new"),
            ("Evals/json.py", "unfair"),
            ("evals.py", "unfair"),
        ]);
        let graded = proposed.graded_by(&live).unwrap();
        let expected = package(&[("kernel.py", "new"), ("evals/grade.py", "fair")]);
        assert_eq!(graded, expected);
        assert!(graded.manifest().has_graders_of(live.manifest()));
        assert!(!proposed.manifest().has_graders_of(live.manifest()));
    }
}
