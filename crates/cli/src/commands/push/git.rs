//! What git knows of each pushed folder. Without git, or outside it, that is nothing.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use skillyard_domain::Source;
use skillyard_skill::Manifest;

use crate::memory::resolve;

/// By the roots of their working trees.
pub(super) struct Commits(BTreeMap<PathBuf, Checkout>);

/// The part of one working tree that is being pushed.
struct Checkout {
    /// None before the first commit.
    commit: Option<String>,
    tracked: BTreeSet<PathBuf>,
    changed: BTreeSet<PathBuf>,
    /// Files, and folders with all that they hold.
    ignored: BTreeSet<PathBuf>,
}

impl Commits {
    /// Asks git once for each working tree, however many paths lie in it.
    pub(super) fn find(paths: &[PathBuf]) -> Self {
        let mut trees = BTreeMap::<_, Vec<_>>::new();
        for path in paths
            .iter()
            .filter_map(|path| dunce::canonicalize(path).ok())
        {
            if let Some(root) = path.ancestors().find(|folder| folder.join(".git").exists()) {
                trees.entry(root.to_owned()).or_default().push(path);
            }
        }
        Self(
            trees
                .iter()
                .filter_map(|(root, paths)| Some((root.clone(), Checkout::read(root, paths)?)))
                .collect(),
        )
    }

    /// Adds the working trees that lie inside the `inputs`, around one of `sources`.
    pub(super) fn with_nested<'a>(
        mut self,
        inputs: &[PathBuf],
        sources: impl Iterator<Item = &'a Path>,
    ) -> Self {
        let inputs: BTreeSet<_> = inputs.iter().map(PathBuf::as_path).collect();
        let inside = sources
            .filter(|source| source.ancestors().any(|outer| inputs.contains(outer)))
            .flat_map(|source| {
                source
                    .ancestors()
                    .take_while(|outer| !inputs.contains(outer))
            });
        let roots: Vec<_> = BTreeSet::from_iter(inside)
            .into_iter()
            .filter(|folder| folder.join(".git").exists())
            .map(Path::to_owned)
            .collect();
        self.0.extend(Self::find(&roots).0);
        self
    }

    /// `folder` is canonical.
    pub(super) fn source(&self, folder: &Path) -> Option<Source> {
        let checkout = self.tracking(folder)?;
        let source = Source {
            commit: checkout.commit.clone()?,
            dirty: touches(&checkout.changed, folder),
        };
        source.is_valid().then_some(source)
    }

    /// Those of a folder's files that git ignores, if it tracks any of the others.
    pub(super) fn ignored<'a>(
        &self,
        folder: &Path,
        files: &'a Manifest,
        follow_links: bool,
    ) -> Vec<&'a str> {
        let Some(Checkout {
            tracked, ignored, ..
        }) = self.tracking(folder)
        else {
            return Vec::new();
        };
        if ignored.is_empty() || !folder.is_dir() {
            return Vec::new();
        }
        let is_ignored = |file: &Path| {
            !tracked.contains(file) && file.ancestors().any(|outer| ignored.contains(outer))
        };
        let paths = files.files().iter().map(|file| file.path.as_str());
        paths
            .filter(|path| {
                let file = folder.join(path);
                is_ignored(&file) || (follow_links && is_ignored(&resolve(&file)))
            })
            .collect()
    }

    fn tracking(&self, folder: &Path) -> Option<&Checkout> {
        // A nested working tree sorts after the one around it, and knows better.
        self.0
            .values()
            .rfind(|checkout| touches(&checkout.tracked, folder))
    }
}

impl Checkout {
    fn read(root: &Path, paths: &[PathBuf]) -> Option<Self> {
        let listing =
            git(root, &["ls-files", "-z", "--"], paths).filter(|files| !files.is_empty())?;
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--ignored=matching",
            "--ignore-submodules",
            "--",
        ];
        let status = git(root, &status, paths)?;
        let marked = |is_ignored: bool| {
            let entries = status.split_terminator('\0');
            entries
                .filter(|entry| entry.starts_with("!!") == is_ignored)
                .filter_map(|entry| Some(root.join(entry.get("XY ".len()..)?)))
                .collect()
        };
        Some(Self {
            tracked: listing
                .split_terminator('\0')
                .map(|file| root.join(file))
                .collect(),
            changed: marked(false),
            ignored: marked(true),
            commit: git(root, &["rev-parse", "--verify", "HEAD"], &[])
                .map(|id| id.trim().to_owned()),
        })
    }
}

/// Whether one of `files` lies in `folder`, or is the archive that holds it.
fn touches(files: &BTreeSet<PathBuf>, folder: &Path) -> bool {
    files
        .range(folder.to_owned()..)
        .next()
        .is_some_and(|file| file.starts_with(folder))
        || folder
            .ancestors()
            .any(|outer| files.contains(outer) && outer.is_file())
}

fn git(root: &Path, arguments: &[&str], paths: &[PathBuf]) -> Option<String> {
    let output = Command::new("git")
        .current_dir(root)
        // A repository's own settings may name a program to run as its monitor.
        .args([
            "-c",
            "core.fsmonitor=false",
            "--no-optional-locks",
            "--literal-pathspecs",
        ])
        .args(arguments)
        .args(paths)
        // Inside a git hook these point at the hook's repository.
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE")
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output
        .status
        .success()
        .then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_neighbour_with_a_longer_name_is_not_inside() {
        let files = ["/r/pdf-x/SKILL.md", "/r/pptx/SKILL.md"]
            .map(PathBuf::from)
            .into();
        assert!(touches(&files, Path::new("/r/pptx")));
        assert!(!touches(&files, Path::new("/r/pdf")));
    }
}
