//! Where the bytes of a version that is being stored came from.

use skillyard_api::Amends;
use skillyard_domain::{Mirrored, ScopeId, Source, TokenKind, UserId};

pub(crate) enum Provenance {
    /// The caller sent the bytes, perhaps from a git commit.
    Sent(Option<Source>),
    /// The caller sent them, as a change to their open proposal.
    Amended(Amends),
    /// A copy keeps its author, so that promoting cannot make a model's text a person's.
    Promoted {
        from: ScopeId,
        author: UserId,
        author_kind: TokenKind,
        git: Option<Source>,
        mirrored: Option<Mirrored>,
    },
    Mirrored(Mirrored),
}

impl Provenance {
    pub(super) fn git(&self) -> Option<Source> {
        match self {
            Self::Sent(git) | Self::Promoted { git, .. } => git.clone(),
            Self::Amended(_) | Self::Mirrored(_) => None,
        }
    }

    pub(super) fn mirrored(&self) -> Option<Mirrored> {
        match self {
            Self::Sent(_) | Self::Amended(_) => None,
            Self::Promoted { mirrored, .. } => mirrored.clone(),
            Self::Mirrored(mirrored) => Some(mirrored.clone()),
        }
    }
}
