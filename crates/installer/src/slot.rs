//! The place of one item in a target, and what is there now.

use std::fs::FileType;
use std::io;
use std::path::PathBuf;

use skillyard_domain::ItemName;
use skillyard_skill::{DOCUMENT, FileEntry, GUIDE, SkillName};

use crate::inspect::{self, Found};
use crate::{Edit, Item, Layout, Target, sys};

/// The two folders of the flat layout.
pub(crate) const FLAT_SKILLS: &str = "skills";
pub(crate) const FLAT_DOMAINS: &str = "skill_domains";

#[derive(Debug)]
pub(crate) struct Slot {
    /// From the target, with `/` between its parts.
    pub relative: String,
    pub path: PathBuf,
    pub layout: Layout,
}

/// How what is on disk compares with a receipt.
#[derive(Debug)]
pub enum Condition {
    Intact,
    Missing,
    /// Files were deleted, and nothing else changed.
    Incomplete,
    Edited {
        path: PathBuf,
        edit: Edit,
    },
    /// A `link`, `file` or `folder` stands in its place.
    Replaced(&'static str),
    Unreadable(io::Error),
}

impl Slot {
    /// None for what the layout has no place for, such as a guide among folders.
    pub fn of(target: &Target, item: &Item) -> Option<Self> {
        let layout = target.layout();
        let relative = match (layout, item.local_name()) {
            (Layout::Folders, ItemName::Skill(name)) => name.folder(),
            (Layout::Folders, ItemName::Collection(_)) => return None,
            (Layout::Flat, _) if sole_file(item).is_none() => return None,
            (Layout::Flat, ItemName::Skill(name)) => {
                format!("{FLAT_SKILLS}/{}.md", domain_path(&name))
            }
            (Layout::Flat, ItemName::Collection(id)) => {
                format!("{FLAT_DOMAINS}/{}/{GUIDE}", id.folder())
            }
        };
        Some(Self {
            path: target.dir().join(&relative),
            relative,
            layout,
        })
    }

    /// None if the place is free.
    pub fn occupant(&self) -> io::Result<Option<FileType>> {
        let metadata = sys::if_present(fs_err::symlink_metadata(&self.path))?;
        Ok(metadata.map(|metadata| metadata.file_type()))
    }

    /// Whether it is of the kind that this layout installs.
    pub fn suits(&self, occupant: FileType) -> bool {
        match self.layout {
            Layout::Folders => occupant.is_dir(),
            Layout::Flat => occupant.is_file(),
        }
    }

    /// A link between the target and the place would lead a write out of the target.
    pub fn linked_parent(&self) -> Option<PathBuf> {
        let depth = self.relative.matches('/').count();
        let mut parents = self.path.ancestors().skip(1).take(depth);
        parents.find(|it| it.is_symlink()).map(PathBuf::from)
    }

    /// The occupant must suit. A file that is as `next` has it is no edit.
    pub fn inspect(&self, item: &Item, next: Option<&Item>) -> io::Result<Found> {
        match sole_file(item).filter(|_| self.layout == Layout::Flat) {
            Some(file) => inspect::inspect_file(&self.path, file),
            None => inspect::inspect(&self.path, &item.files, next.map(|next| &next.files)),
        }
    }

    /// Whether it holds exactly this version. What cannot be read does not.
    pub fn holds(&self, item: &Item) -> bool {
        matches!(self.condition(item), Condition::Intact)
    }

    pub fn condition(&self, item: &Item) -> Condition {
        let found = match self.occupant() {
            Ok(None) => return Condition::Missing,
            Ok(Some(kind)) if !self.suits(kind) => return Condition::Replaced(noun(kind)),
            Ok(Some(_)) => self.inspect(item, None),
            Err(error) => Err(error),
        };
        match found {
            Ok(Found::Unedited { complete: true, .. }) => Condition::Intact,
            Ok(Found::Unedited { .. }) => Condition::Incomplete,
            Ok(Found::Edited { path, edit }) => Condition::Edited { path, edit },
            Err(error) => Condition::Unreadable(error),
        }
    }
}

/// The one file that the flat layout keeps.
pub(crate) fn sole_file(item: &Item) -> Option<&FileEntry> {
    item.files.get(match item.name {
        ItemName::Skill(_) => DOCUMENT,
        ItemName::Collection(_) => GUIDE,
    })
}

pub(crate) fn noun(kind: FileType) -> &'static str {
    match kind {
        kind if kind.is_dir() => "folder",
        kind if kind.is_symlink() => "link",
        _ => "file",
    }
}

/// `trading/risk` for `trading::risk`. Domains are one level deep.
fn domain_path(name: &SkillName) -> String {
    let folder = |part: &str| Some(SkillName::normalize(part).ok()?.folder());
    let parts = name.as_str().split_once("::");
    let nested = parts.and_then(|(domain, rest)| Some([folder(domain)?, folder(rest)?].join("/")));
    nested.unwrap_or_else(|| name.folder())
}
