//! Why this side holds an item back, for reasons that the registry cannot know.

use std::path::Path;

use skillyard_api::{Refused, code};
use skillyard_domain::{ItemName, Scope};
use skillyard_skill::{COLLECTION, DOCUMENT, Refusal};

use super::precondition::Behind;
use crate::text::some_of;

pub(super) struct Objection {
    pub refused: Refused,
    pub hint: String,
}

impl Objection {
    fn new(name: &ItemName, code: &str, message: String, hint: String) -> Self {
        let (name, code) = (name.to_string(), code.to_owned());
        Self {
            refused: Refused {
                name,
                code,
                message,
            },
            hint,
        }
    }

    pub(super) fn credential(name: &ItemName, refusal: Refusal) -> Self {
        let hint = "None of its files were sent; `skillyard check` lists every finding";
        Self::new(name, &refusal.code, refusal.message, hint.to_owned())
    }

    /// The folder has not seen what it would replace.
    pub(super) fn stale(name: &ItemName, scope: &Scope, behind: &Behind) -> Self {
        let hint = format!(
            "{}; merge it, then push with `--force`",
            see(name, scope, behind)
        );
        let message = format!("this folder is behind `{name}`: {}", missed(behind));
        Self::new(name, code::CONFLICT, message, hint)
    }

    /// The input had not seen what it would delete.
    pub(super) fn stale_prune(name: &ItemName, scope: &Scope, behind: &Behind) -> Self {
        let hint = format!(
            "{}; `--force` deletes it all the same",
            see(name, scope, behind)
        );
        let message = format!(
            "`{name}` would be pruned, but the folder that held it was behind: {}",
            missed(behind)
        );
        Self::new(name, code::CONFLICT, message, hint)
    }

    /// The folder is a copy of `known_as`, and declares another name.
    pub(super) fn misnamed(name: &ItemName, known_as: &ItemName, folder: &Path) -> Self {
        let (key, file) = if name.is_collection() {
            ("id", COLLECTION)
        } else {
            ("name:", DOCUMENT)
        };
        let message = format!(
            "`{}` was last pushed or installed as `{known_as}`, but would be published as `{name}`",
            folder.display()
        );
        let hint = format!(
            "Change the `{key}` line of its {file} to `{}`; or, to publish `{name}` beside it, push with `--force`",
            known_as.bare()
        );
        Self::new(name, code::NAME_MISMATCH, message, hint)
    }

    pub(super) fn ignored(name: &ItemName, files: &[&str]) -> Self {
        let files = some_of(files.iter().map(|file| format!("`{file}`")));
        let message =
            format!("`{name}` holds what git ignores, and a version is kept for ever: {files}");
        let hint =
            "List it in `.skillignore` to leave it out, or publish it with `--include-ignored`";
        Self::new(name, "git_ignored", message, hint.to_owned())
    }
}

fn missed(
    Behind {
        base,
        latest,
        by,
        is_gone,
    }: &Behind,
) -> String {
    if *base == Some(*latest) && !is_gone {
        return format!(
            "other versions have been live since, until {by} brought back version {latest}"
        );
    }
    let base = base
        .map(|number| format!("it is based on version {number}, and "))
        .unwrap_or_default();
    let gone = if *is_gone {
        " before the name was deleted or renamed"
    } else {
        ""
    };
    format!("{base}{by} made version {latest} live{gone}")
}

fn see(name: &ItemName, scope: &Scope, Behind { base, latest, .. }: &Behind) -> String {
    let command = match base {
        Some(base) if base != latest => format!("diff {scope}/{name} {base} {latest}"),
        Some(_) => format!("history {scope}/{name}"),
        None => format!("show {scope}/{name}@{latest}"),
    };
    format!("See the change with `skillyard {command}`")
}
