//! What can be amiss in a target.

use std::path::PathBuf;

use crate::{Edit, Error, Receipt, Target};

#[derive(Debug)]
pub struct Finding {
    pub target: Target,
    pub path: PathBuf,
    /// None for what skillyard did not install.
    pub receipt: Option<Receipt>,
    pub trouble: Trouble,
}

/// Each message follows the path in a sentence, but for that of [`Trouble::Receipts`].
#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    #[error(transparent)]
    Receipts(Error),
    #[error(transparent)]
    Edited(Edit),
    #[error("is missing")]
    Missing,
    #[error("has lost some of its files")]
    Incomplete,
    #[error("holds no SKILL.md")]
    NoDocument,
    #[error("was replaced by a {0}")]
    Replaced(&'static str),
    #[error("is a link, which some agents skip")]
    Linked,
    #[error("is a link that leads nowhere")]
    Dangling,
    #[error("cannot be read: {0}")]
    Denied(std::io::ErrorKind),
    #[error("is not a plain file, and an agent that opens it may hang")]
    Special,
    #[error("is not UTF-8 text")]
    NotUtf8,
    #[error("is larger than {0} MiB")]
    TooLarge(u64),
    /// No agent can make sense of it.
    #[error("{0}")]
    Malformed(String),
    #[error("{0}, so some agents drop or misread the skill")]
    Dropped(&'static str),
    #[error("depends on `{0}`, which is not installed")]
    Dependency(String),
    #[error("has the name `{name}`, and so has `{}`", other.display())]
    Shadowed { name: String, other: PathBuf },
}

impl Trouble {
    /// A stable word for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Receipts(_) => "damaged_receipts",
            Self::Edited(_) | Self::Replaced(_) => "edited",
            Self::Missing => "missing",
            Self::Incomplete | Self::NoDocument => "incomplete",
            Self::Linked | Self::Dangling => "linked",
            Self::Denied(_)
            | Self::Special
            | Self::NotUtf8
            | Self::TooLarge(_)
            | Self::Malformed(_)
            | Self::Dropped(_) => "unreadable",
            Self::Dependency(_) => "dependency_missing",
            Self::Shadowed { .. } => "shadowed",
        }
    }
}

impl Finding {
    /// Otherwise it is only a note.
    pub fn is_fault(&self) -> bool {
        match self.trouble {
            Trouble::Shadowed { .. } => false,
            // It is as it was published, and mending it here would be an edit.
            Trouble::Dropped(_) => self.receipt.is_none(),
            _ => true,
        }
    }

    pub fn message(&self) -> String {
        match &self.trouble {
            Trouble::Receipts(error) => error.to_string(),
            trouble => format!("`{}` {trouble}", self.path.display()),
        }
    }
}
