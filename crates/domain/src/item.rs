//! Naming what is versioned, and one of its versions.

use std::{fmt, ops::Range, str::FromStr};

use skillyard_skill::{SkillName, VersionId};

use crate::{
    QualifiedName, Scope, Tag,
    id::is_number,
    text::{ParseError, text_form},
};

const COLLECTION_PREFIX: &str = "collection:";

/// A skill (`pdf`) or a collection (`collection:bio`). Both are versioned and reviewed alike.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ItemName {
    Skill(SkillName),
    Collection(SkillName),
}

impl ItemName {
    /// The key of every collection is in this range, and that of no skill.
    pub const COLLECTION_KEYS: Range<&str> = COLLECTION_PREFIX.."collection;";

    /// The name without its kind.
    pub fn bare(&self) -> &SkillName {
        match self {
            Self::Skill(name) | Self::Collection(name) => name,
        }
    }

    pub fn is_collection(&self) -> bool {
        matches!(self, Self::Collection(_))
    }

    /// The portable form, which is unique in a scope.
    pub fn key(&self) -> String {
        match self {
            Self::Skill(name) => name.portable(),
            Self::Collection(name) => format!("{COLLECTION_PREFIX}{}", name.portable()),
        }
    }
}

impl fmt::Display for ItemName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Skill(name) => write!(f, "{name}"),
            Self::Collection(name) => write!(f, "{COLLECTION_PREFIX}{name}"),
        }
    }
}

impl FromStr for ItemName {
    type Err = ParseError;

    /// Reads a name as people type it, so `Tide Table` finds `tide-table`.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        // `collection::x` is the skill `x` of a domain that happens to be called `collection`.
        let parsed = match text.strip_prefix(COLLECTION_PREFIX) {
            Some(id) if !id.starts_with(':') => SkillName::normalize(id).map(Self::Collection),
            _ => SkillName::normalize(text).map(Self::Skill),
        };
        parsed.map_err(|cause| ParseError::new(text, "name", cause))
    }
}

/// One version of an item: `3`, `sha256:…` or a tag.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum VersionRef {
    Number(u32),
    Id(VersionId),
    Tag(Tag),
}

impl fmt::Display for VersionRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Id(id) => id.fmt(f),
            Self::Tag(tag) => tag.fmt(f),
        }
    }
}

impl FromStr for VersionRef {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let parsed = if is_number(text) {
            text.parse().ok().map(Self::Number)
        } else if text.contains(':') {
            text.parse().ok().map(Self::Id)
        } else {
            text.parse().ok().map(Self::Tag)
        };
        let rule = "use a number, a tag, or `sha256:` and 64 hex digits";
        parsed.ok_or_else(|| ParseError::new(text, "version", rule))
    }
}

/// `[SCOPE/]NAME[@VERSION]`, as in `pdf`, `org/pdf` or `project:lab/pptx@3`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SkillSpec {
    pub scope: Option<Scope>,
    pub name: ItemName,
    pub version: Option<VersionRef>,
}

impl FromStr for SkillSpec {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        // A shell completes a folder's name with a slash.
        let text = text.strip_suffix('/').unwrap_or(text);
        let (name, version) = match text.split_once('@') {
            Some((name, version)) => (name, Some(version.parse()?)),
            None => (text, None),
        };
        let QualifiedName { scope, name } = name.parse()?;
        Ok(Self {
            scope,
            name,
            version,
        })
    }
}

impl fmt::Display for SkillSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(scope) = &self.scope {
            write!(f, "{scope}/")?;
        }
        write!(f, "{}", self.name)?;
        self.version
            .iter()
            .try_for_each(|version| write!(f, "@{version}"))
    }
}

text_form!(SkillSpec);
text_form!(ItemName);
text_form!(VersionRef);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_domain_called_collection_holds_skills() {
        let parse = |text: &str| text.parse::<ItemName>().unwrap();
        assert!(parse("collection:bio").is_collection());
        assert!(!parse("collection::bio").is_collection());
        assert_ne!(
            parse("collection:bio").key(),
            parse("collection::bio").key()
        );
    }

    #[test]
    fn digits_alone_are_a_number_and_never_a_tag() {
        assert_eq!("12".parse(), Ok(VersionRef::Number(12)));
        assert!(matches!("1.2".parse(), Ok(VersionRef::Tag(_))));
        assert!("12".parse::<Tag>().is_err());
        assert!("99999999999".parse::<VersionRef>().is_err());
    }

    #[test]
    fn a_spec_reads_back_as_it_was_written() {
        let id = format!("pdf@sha256:{}", "0".repeat(64));
        for text in [
            "pdf",
            "org/pdf",
            "project:lab/trading::risk@3",
            "personal/collection:bio@stable",
            &id,
        ] {
            assert_eq!(text.parse::<SkillSpec>().unwrap().to_string(), text);
        }
        assert_eq!(
            "Tide Table/".parse::<SkillSpec>().unwrap().to_string(),
            "tide-table"
        );
    }

    #[test]
    fn a_malformed_spec_is_refused() {
        for text in [
            "", "@1", "pdf@", "pdf@1@2", "lab/pdf", "org/a/b", "/pdf", "../pdf",
        ] {
            assert!(text.parse::<SkillSpec>().is_err(), "{text}");
        }
    }
}
