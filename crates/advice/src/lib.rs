//! Warnings about skills that are valid but serve an agent badly. No I/O.

mod bloat;
mod links;
mod profile;
mod rivals;
mod roster;

use rayon::prelude::*;
use skillyard_skill::{DOCUMENT, Warning, intake::Found};

pub use profile::{Profile, opening};
pub use rivals::{Contender, Opponent, Rivalry, rival_warning, rivals};
pub use roster::Roster;

pub const BODY_BLOATED: &str = "body_bloated";
pub const DEAD_LINK: &str = "dead_link";
pub const DESCRIPTION_COMPETES: &str = "description_competes";

/// For each skill, what its own bytes show: a bloated body and dead links.
pub fn review(skills: &[Found]) -> Vec<Vec<Warning>> {
    skills.par_iter().map(review_one).collect()
}

fn review_one(skill: &Found) -> Vec<Warning> {
    let text_of = |path: &str| str::from_utf8(skill.package.file(path)?).ok();
    let Some(document) = text_of(DOCUMENT) else {
        return Vec::new();
    };
    let references = skill.inspection.traits.auto_load.iter();
    let references: Vec<_> = references
        .filter_map(|path| text_of(path.as_str()))
        .collect();
    let folder = skill.inspection.name.folder();
    let dead = links::warnings(document, &folder, skill.package.manifest());
    let bloat = bloat::warning(document, &references);
    bloat.into_iter().chain(dead).collect()
}
