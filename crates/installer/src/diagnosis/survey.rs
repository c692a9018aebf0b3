//! Examines each skill of one target by itself.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use skillyard_skill::{DOCUMENT, SkillName};

use super::places::Places;
use super::recipe::{self, Recipe};
use super::{Finding, Trouble};
use crate::{Condition, Edit, Error, Layout, Receipt, Target};

#[derive(Debug)]
pub(super) struct Survey {
    /// Those that are there, in the order of their paths.
    pub skills: Vec<Skill>,
    pub findings: Vec<Finding>,
}

#[derive(Debug)]
pub(super) struct Skill {
    pub path: PathBuf,
    pub receipt: Option<Receipt>,
    /// What its frontmatter calls it, which is what agents go by.
    pub declared: Option<SkillName>,
    /// The key that its place gives it.
    pub key: Option<String>,
    pub depends: BTreeSet<String>,
}

impl Survey {
    pub fn of(target: &Target) -> Self {
        let loose = |(path, trouble)| Finding {
            target: target.clone(),
            path,
            receipt: None,
            trouble,
        };
        let mut findings = Vec::new();
        let receipts = target.receipts().unwrap_or_else(|error| {
            findings.push(loose(match error {
                Error::Io(error) => (target.state_dir(), Trouble::Denied(error.kind())),
                error => (target.state_dir(), Trouble::Receipts(error)),
            }));
            Vec::new()
        });
        let ours: Vec<_> = (receipts.into_iter())
            .filter_map(|receipt| Some((target.path_of(&receipt.item)?, Some(receipt))))
            .collect();
        let taken: HashSet<_> = ours.iter().map(|(path, _)| path.as_path()).collect();
        let foreign = Places::in_target(target, &|path| taken.contains(path));
        findings.extend(foreign.troubles.into_iter().map(loose));

        let mut places = ours;
        places.extend(foreign.skills.into_iter().map(|path| (path, None)));
        places.sort_by(|a, b| a.0.cmp(&b.0));
        let (mut skills, found): (Vec<_>, Vec<_>) = (places.into_par_iter())
            .map(|(path, receipt)| examine(target, path, receipt))
            .unzip();
        findings.extend(found.into_iter().flatten());
        skills.retain(|skill| skill.path.exists());
        Self { skills, findings }
    }
}

fn examine(target: &Target, path: PathBuf, receipt: Option<Receipt>) -> (Skill, Option<Finding>) {
    let (file, name) = match target.layout() {
        Layout::Folders => (path.join(DOCUMENT), last_part(&path)),
        Layout::Flat => (path.clone(), flat_name(target, &path)),
    };
    let recipe = match target.layout() {
        Layout::Folders if path.is_symlink() => Recipe::default(),
        Layout::Folders => Recipe::of_document(&file, &name),
        Layout::Flat => Recipe::of_text(&file),
    };
    let in_recipe = recipe.trouble.map(|trouble| (file, trouble));
    let here = |trouble| Some((path.clone(), trouble));
    let item = receipt.as_ref().map(|receipt| &receipt.item);
    let trouble = match item.map(|item| target.condition_of(item)) {
        None | Some(Condition::Intact) => in_recipe,
        Some(Condition::Missing) => here(Trouble::Missing),
        Some(Condition::Incomplete) => here(Trouble::Incomplete),
        Some(Condition::Unreadable(error)) => here(Trouble::Denied(error.kind())),
        Some(Condition::Replaced(_)) if path.is_symlink() => here(recipe::link(&path)),
        // An edit that keeps agents from reading the skill is the worse news.
        Some(Condition::Replaced(_) | Condition::Edited { .. })
            if in_recipe.as_ref().is_some_and(|(_, it)| stops_agents(it)) =>
        {
            in_recipe
        }
        Some(Condition::Replaced(kind)) => here(Trouble::Replaced(kind)),
        Some(Condition::Edited { path, edit }) => Some(match edit {
            Edit::Kind if path.is_symlink() => (path.clone(), recipe::link(&path)),
            edit => (path, Trouble::Edited(edit)),
        }),
    };
    let finding = trouble.map(|(path, trouble)| Finding {
        target: target.clone(),
        path,
        receipt: receipt.clone(),
        trouble,
    });
    let recorded = item.into_iter().flat_map(|item| item.depends.clone());
    let skill = Skill {
        key: match item {
            Some(item) => Some(item.local_name().key()),
            None => SkillName::normalize(&name).ok().map(|it| it.portable()),
        },
        depends: recorded.chain(recipe.depends).collect(),
        declared: recipe.name,
        path,
        receipt,
    };
    (skill, finding)
}

fn stops_agents(trouble: &Trouble) -> bool {
    matches!(
        trouble,
        Trouble::Linked | Trouble::Dangling | Trouble::Special | Trouble::NotUtf8
    )
}

fn last_part(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// `trading::risk` for `skills/trading/risk.md`.
fn flat_name(target: &Target, path: &Path) -> String {
    let inner = path.strip_prefix(target.dir()).unwrap_or(path);
    let inner = inner.with_extension("");
    let parts = inner.iter().skip(1).map(|part| part.to_string_lossy());
    Vec::from_iter(parts).join("::")
}
