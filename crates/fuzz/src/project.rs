//! `skillyard.toml` and `skillyard.lock`.

use std::collections::HashSet;

use skillyard_installer::{Lockfile, ProjectManifest};

use crate::{Target, texts};

const MANIFEST: &str = r#"
registry = "https://registry.test"
scope = "project:lab"
subscribe = ["project:lab", { source = "./vendor" }, { collection = "bio" }]

[skills]
pdf = "*"
pptx = "stable"
acme-pdf = { name = "pdf", source = "github:acme/skills", no_deps = true }
"#;

const LOCK: &str = r#"
format = 1
answers = []
withdrawn = [{ name = "old", source = "./vendor" }]

[[skill]]
name = "pdf"
version_id = "sha256:0000000000000000000000000000000000000000000000000000000000000000"
depends = ["pptx"]
from = { tenant = "default", scope = "project:lab", number = 1 }

[[skill]]
name = "pdf"
alias = "acme-pdf"
version_id = "sha256:0000000000000000000000000000000000000000000000000000000000000000"
source = "github:acme/skills"
from = { url = "https://git.test/a", ref = "main", digest = "git:0" }
"#;

pub const PROJECT: Target = Target {
    seeds: || texts(&[MANIFEST, LOCK]),
    check: |input| {
        let text = str::from_utf8(input).ok()?;
        manifest(text).or(lockfile(text))
    },
};

/// No two skills share a folder, and a lock with no skills answers only a manifest that names none.
fn manifest(text: &str) -> Option<()> {
    let manifest = ProjectManifest::parse(text).ok()?;
    let mut folders = HashSet::new();
    assert!((manifest.skills()).all(|(name, _)| folders.insert(name.folder())));
    let empty = Lockfile::new(&manifest, Vec::new(), Vec::new());
    assert_eq!(empty.check(&manifest).is_ok(), folders.is_empty());
    lockfile(&empty.to_text().unwrap()).unwrap();
    Some(())
}

fn lockfile(text: &str) -> Option<()> {
    let lock = Lockfile::parse(text).ok()?;
    assert_eq!(Lockfile::parse(&lock.to_text().unwrap()).unwrap(), lock);
    let mut keys = HashSet::new();
    assert!(lock.skills.iter().all(|skill| keys.insert(skill.key())));
    Some(())
}
