//! What frontmatter says about how a skill is offered and what it needs.

mod evals;
mod frontmatter;
mod needs;
mod readiness;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use evals::Eval;
use frontmatter::{Frontmatter, flag, items, words};
pub use needs::{Install, Needs};
pub use readiness::{Missing, Probes, Readiness, ReadinessState, Unprobed};

use crate::document::Document;
use crate::{DOCUMENT, Network, Package, SkillPath, Warning};

/// The most entries of any one list.
const MAX_ITEMS: usize = 32;
const MAX_TAG_CHARS: usize = 64;
/// Room for a scope, a name and a version id.
const MAX_DEPENDENCY_CHARS: usize = 256;

/// Stored with each version, and sent in every listing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Traits {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The skills that are installed with it, as written: `pdf`, `org/pdf` or `pdf@3`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends: Vec<String>,
    /// Files of the skill that arrive with its recipe.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub auto_load: Vec<SkillPath>,
    /// `disable-model-invocation`: it is left out of the prompt block.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hidden_from_model: bool,
    /// `user-invocable: false`: it is no slash command.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hidden_from_user: bool,
    #[serde(skip_serializing_if = "Needs::is_empty")]
    pub needs: Needs,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evals: Vec<Eval>,
}

impl Traits {
    pub(crate) fn of(
        document: &Document,
        package: &Package,
        network: Option<&Network>,
        warnings: &mut Vec<Warning>,
    ) -> Self {
        let frontmatter = Frontmatter::of(document);
        let setting = |keys: [&str; 2]| {
            keys.into_iter()
                .find_map(|key| document.values(key).find_map(flag))
        };
        let needs = Needs::of(document, &frontmatter, network);
        warnings.extend(needs.warnings());
        let tags = ["tags", "category"].map(|key| frontmatter.everywhere(key));
        Self {
            tags: words(tags.into_iter().flatten(), MAX_TAG_CHARS),
            depends: depends(&frontmatter, warnings),
            auto_load: auto_load(&frontmatter, package, warnings),
            hidden_from_model: setting(["disable-model-invocation", "disableModelInvocation"])
                == Some(true),
            hidden_from_user: setting(["user-invocable", "userInvocable"]) == Some(false),
            needs,
            evals: evals::declared(&frontmatter, warnings),
        }
    }
}

fn depends(frontmatter: &Frontmatter, warnings: &mut Vec<Warning>) -> Vec<String> {
    let names = words(frontmatter.everywhere("depends"), MAX_DEPENDENCY_CHARS);
    let listed: Vec<_> = frontmatter.everywhere("depends").flat_map(items).collect();
    if listed.len() > MAX_ITEMS || listed.iter().any(|it| !it.is_string() && !it.is_null()) {
        warnings.push(Warning::new(
            "depends_unread",
            format!("`depends` takes a list of up to {MAX_ITEMS} names; the rest is not installed"),
        ));
    }
    names
}

fn auto_load(
    frontmatter: &Frontmatter,
    package: &Package,
    warnings: &mut Vec<Warning>,
) -> Vec<SkillPath> {
    let listed = frontmatter.everywhere("auto_load").flat_map(items);
    let marked = frontmatter
        .everywhere("references")
        .flat_map(items)
        .filter(|reference| reference.get("auto_load").and_then(flag) == Some(true))
        .filter_map(|reference| reference.get("path"));
    let paths = listed
        .chain(marked)
        .filter_map(Value::as_str)
        .map(|path| path.trim().trim_start_matches("./"))
        .filter(|path| *path != DOCUMENT);

    let mut files = Vec::new();
    for path in frontmatter::first_distinct(paths) {
        let file = path.parse::<SkillPath>().ok();
        match file.filter(|file| package.file(file.as_str()).is_some()) {
            Some(file) => files.push(file),
            None => warnings.push(Warning::new(
                "auto_load_missing",
                format!("`auto_load` names `{path}`, which is not a file of this skill"),
            )),
        }
    }
    files
}
