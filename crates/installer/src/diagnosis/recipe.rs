//! Reads a recipe as an agent would, without following a link or opening a pipe.

use std::io::{self, Read};
use std::path::Path;

use skillyard_api::Wanted;
use skillyard_domain::SkillSpec;
use skillyard_skill::{DOCUMENT, Limits, Package, SkillName, SkillPath, inspect_skill};

use super::Trouble;
use crate::sys;

/// The warnings over which a strict agent passes a skill by.
const DROPPED: [(&str, &str); 6] = [
    ("frontmatter_missing", "has no frontmatter"),
    ("byte_order_mark", "starts with a byte order mark"),
    ("frontmatter_not_first", "has text before its frontmatter"),
    ("frontmatter_not_strict", "is not strict YAML"),
    ("name_missing", "declares no name"),
    ("description_missing", "declares no description"),
];

#[derive(Debug, Default)]
pub(super) struct Recipe {
    pub name: Option<SkillName>,
    /// The keys of the skills that it needs.
    pub depends: Vec<String>,
    pub trouble: Option<Trouble>,
}

impl Recipe {
    /// A `SKILL.md` in the folder of that name.
    pub fn of_document(path: &Path, folder: &str) -> Self {
        Self::parse(path, folder).unwrap_or_else(|trouble| Self {
            trouble: Some(trouble),
            ..Self::default()
        })
    }

    /// A flat file, of which an agent parses nothing.
    pub fn of_text(path: &Path) -> Self {
        Self {
            trouble: read(path).err(),
            ..Self::default()
        }
    }

    fn parse(path: &Path, folder: &str) -> Result<Self, Trouble> {
        let files = vec![(SkillPath::document(), read(path)?.into(), false)];
        let inspection = match Package::from_files(files).and_then(|it| inspect_skill(&it, folder))
        {
            Ok(inspection) => inspection,
            // That is a rule of the registry, and no agent's.
            Err(refusal) if refusal.code == "origin_reserved" => return Ok(Self::default()),
            Err(refusal) => {
                let cause = refusal.message.split_once(DOCUMENT);
                let cause = cause.map_or(&*refusal.message, |(_, cause)| cause);
                let cause = cause.trim_start_matches(['`', ' ']);
                return Err(Trouble::Malformed(cause.to_owned()));
            }
        };
        let is_warned = |code| inspection.warnings.iter().any(|it| it.code == code);
        let dropped = DROPPED.into_iter().find(|(code, _)| is_warned(*code));
        let depends = inspection.traits.depends.iter().map(|written| {
            let spec = written.parse::<SkillSpec>();
            spec.map_or_else(|_| written.clone(), |it| Wanted::from(it).local_key())
        });
        Ok(Self {
            depends: depends.collect(),
            trouble: dropped.map(|(_, cause)| Trouble::Dropped(cause)),
            name: Some(inspection.name),
        })
    }
}

/// What is wrong with a path that is known to be a link.
pub(super) fn link(path: &Path) -> Trouble {
    // The system gives up on a loop of links, which then leads nowhere.
    match path.exists() {
        true => Trouble::Linked,
        false => Trouble::Dangling,
    }
}

fn read(path: &Path) -> Result<String, Trouble> {
    let denied = |error: io::Error| Trouble::Denied(error.kind());
    let limit = Limits::default().max_file_bytes;
    match fs_err::symlink_metadata(path).map_err(denied)? {
        found if found.is_symlink() => return Err(link(path)),
        found if !found.is_file() => return Err(Trouble::Special),
        found if found.len() > limit => return Err(Trouble::TooLarge(limit >> 20)),
        _ => {}
    }
    let mut bytes = Vec::new();
    let file = sys::cautious().read(true).open(path).map_err(denied)?;
    file.take(limit).read_to_end(&mut bytes).map_err(denied)?;
    String::from_utf8(bytes).map_err(|_| Trouble::NotUtf8)
}
