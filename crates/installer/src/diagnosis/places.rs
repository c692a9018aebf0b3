//! Lists what an agent would take for a skill in a target, whoever put it there.

use std::fs::FileType;
use std::io;
use std::path::{Path, PathBuf};

use skillyard_skill::{DOCUMENT, is_clutter};

use super::{Trouble, recipe};
use crate::slot::{FLAT_DOMAINS, FLAT_SKILLS};
use crate::{Layout, Target, sys};

/// How many levels of folders that only group skills are looked into.
const MAX_NESTING: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Places {
    /// Each a folder with a `SKILL.md`, or a flat file.
    pub skills: Vec<PathBuf>,
    /// What could not be looked into, or holds no skill.
    pub troubles: Vec<(PathBuf, Trouble)>,
}

impl Places {
    /// Passes over every path that `is_ours`.
    pub fn in_target(target: &Target, is_ours: &dyn Fn(&Path) -> bool) -> Self {
        let (mut places, dir) = (Self::default(), target.dir());
        match target.layout() {
            Layout::Folders => places.add_folders(dir, 0, is_ours),
            Layout::Flat => {
                for root in [FLAT_SKILLS, FLAT_DOMAINS].map(|root| dir.join(root)) {
                    match root.is_symlink() {
                        true => places.add_link(root),
                        false => places.add_files(&root, 0, is_ours),
                    }
                }
            }
        }
        places
    }

    fn add_folders(&mut self, dir: &Path, depth: usize, is_ours: &dyn Fn(&Path) -> bool) {
        for (path, kind) in self.entries(dir, is_ours) {
            if kind.is_symlink() && !path.is_file() {
                self.add_link(path);
            } else if kind.is_dir() {
                let before = self.len();
                match sys::if_present(fs_err::symlink_metadata(path.join(DOCUMENT))) {
                    Ok(Some(_)) => self.skills.push(path.clone()),
                    Ok(None) if depth < MAX_NESTING => self.add_folders(&path, depth + 1, is_ours),
                    Ok(None) => {}
                    Err(error) => self.add_denied(&path, &error),
                }
                if depth == 0 && self.len() == before {
                    self.troubles.push((path, Trouble::NoDocument));
                }
            }
        }
    }

    /// Domains are one level deep.
    fn add_files(&mut self, dir: &Path, depth: usize, is_ours: &dyn Fn(&Path) -> bool) {
        for (path, kind) in self.entries(dir, is_ours) {
            let is_domain = depth == 0 && path.is_dir();
            if is_domain && kind.is_symlink() {
                self.add_link(path);
            } else if is_domain {
                self.add_files(&path, depth + 1, is_ours);
            } else if !kind.is_dir() && path.extension().is_some_and(|it| it == "md") {
                self.skills.push(path);
            }
        }
    }

    fn entries(&mut self, dir: &Path, is_ours: &dyn Fn(&Path) -> bool) -> Vec<(PathBuf, FileType)> {
        let list = || {
            let mut entries = Vec::new();
            for entry in fs_err::read_dir(dir)? {
                let entry = entry?;
                let (name, path) = (entry.file_name(), entry.path());
                let name = name.to_string_lossy();
                if !(name.starts_with('.') || is_clutter(&name) || is_ours(&path)) {
                    entries.push((path, entry.file_type()?));
                }
            }
            Ok(entries)
        };
        let listed = sys::if_present(list()).inspect_err(|error| self.add_denied(dir, error));
        listed.ok().flatten().unwrap_or_default()
    }

    fn add_link(&mut self, path: PathBuf) {
        let trouble = recipe::link(&path);
        self.troubles.push((path, trouble));
    }

    fn add_denied(&mut self, path: &Path, error: &io::Error) {
        let trouble = Trouble::Denied(error.kind());
        self.troubles.push((path.to_owned(), trouble));
    }

    fn len(&self) -> usize {
        self.skills.len() + self.troubles.len()
    }
}
