//! Names, paths, specs and sources.

use std::{
    fmt::{Debug, Display},
    path::{Component, Path},
    str::FromStr,
};

use skillyard_domain::{ItemName, QualifiedName, Scope, ScopeId, SkillSpec, VersionRef};
use skillyard_skill::{SkillName, SkillPath};
use skillyard_sources::Source;

use crate::{Target, texts};

pub const NAMES: Target = Target {
    seeds: || {
        texts(&[
            "My Skill_2.0",
            "bio::Ｓｔｒａße-e\u{301}",
            "数据分析",
            "con.txt",
            "scripts/run.py",
            "project:lab/pdf@stable",
            "agent:lab/bot",
            "collection:bio",
        ])
    },
    check: names,
};

pub const SOURCE: Target = Target {
    seeds: || {
        texts(&[
            "github:acme/skills/pdf@v1",
            "git+https://git.test/a.git//sub/dir@main",
            "git@git.test:acme/skills.git",
            "ssh://git@git.test/a.git",
            "https://github.com/acme/skills/tree/main/pdf",
            "https://user:word@files.test/a.zip?token=b&c=d",
            "clawhub:@acme/pdf@1.0.0",
            "skillyard+https://registry.test#project:lab",
            "./vendor/skills",
        ])
    },
    check: source,
};

fn names(input: &[u8]) -> Option<()> {
    let text = str::from_utf8(input).ok()?;
    let outcomes = [
        name(text),
        path(text),
        reads_back::<SkillSpec>(text),
        reads_back::<ItemName>(text),
        reads_back::<QualifiedName>(text),
        reads_back::<Scope>(text),
        reads_back::<ScopeId>(text),
        reads_back::<VersionRef>(text),
    ];
    outcomes.into_iter().flatten().next()
}

/// A name is stored as text and read again, is a key, and becomes one folder.
fn name(text: &str) -> Option<()> {
    let name = SkillName::normalize(text).ok()?;
    assert_eq!(name.as_str().parse().as_ref(), Ok(&name));

    let key = name.portable();
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(is_plain);
    assert!(key.len() <= 64 && key.split('-').all(is_word), "{key:?}");
    assert_eq!(SkillName::normalize(&key).unwrap().portable(), key);

    let folder: SkillPath = name.folder().parse().unwrap();
    assert_eq!(folder.segments().count(), 1);
    Some(())
}

fn path(text: &str) -> Option<()> {
    let path: SkillPath = text.parse().ok()?;
    let parts: Vec<_> = Path::new(path.as_str()).components().collect();
    assert!(parts.iter().all(|it| matches!(it, Component::Normal(_))));
    assert_eq!(parts.len(), path.segments().count());
    assert!(!path.segments().any(|it| it.eq_ignore_ascii_case(".git")));
    Some(())
}

fn reads_back<T: FromStr<Err: Debug> + Display + PartialEq + Debug>(text: &str) -> Option<()> {
    let value: T = text.parse().ok()?;
    assert_eq!(value.to_string().parse::<T>().unwrap(), value);
    Some(())
}

/// What a lockfile stores of a source is that source, without its secret.
fn source(input: &[u8]) -> Option<()> {
    let source: Source = str::from_utf8(input).ok()?.parse().ok()?;
    let stored = source.to_string();
    let again: Source = (stored.parse()).unwrap_or_else(|cause| panic!("{stored:?}: {cause}"));
    assert!(!again.holds_secret(), "{stored:?}");
    assert_eq!(again.to_string(), stored);
    assert_eq!(again.is_remote_http(), source.is_remote_http());
    assert_eq!(again.is_git(), source.is_git());
    Some(())
}
