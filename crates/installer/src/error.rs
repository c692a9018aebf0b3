//! What stops a whole install, and what stops one skill.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use skillyard_api::stream::StreamError;
use skillyard_domain::{ItemName, Scope, TenantId};
use skillyard_signing::Fingerprint;
use skillyard_skill::SkillPath;

use crate::Edit;

/// Stops the whole install.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("there is no home folder to find the skills of `{agent}` in")]
    NoHome { agent: &'static str },
    #[error("`{}` is not a folder", .0.display())]
    NotAFolder(PathBuf),
    #[error("the receipts in `{}` are damaged: {cause}", path.display())]
    DamagedReceipts {
        path: PathBuf,
        cause: serde_json::Error,
    },
    #[error("the receipts in `{}` have format {format}, which is newer than this program", path.display())]
    NewerReceipts { path: PathBuf, format: u32 },
    #[error("nothing was installed, because {0}")]
    Bundle(BundleError),
    #[error(transparent)]
    KeyChanged(Box<KeyChange>),
    #[error("there is no home folder to keep the keys of registries in")]
    NoPlaceForKeys,
    #[error("the pinned keys in `{}` are damaged: {cause}", path.display())]
    DamagedTrust {
        path: PathBuf,
        cause: serde_json::Error,
    },
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the key of tenant `{tenant}` at {address} has changed with no hand-over: \
     {pinned_by} has pinned {pinned}, and the registry signs with {offered}"
)]
pub struct KeyChange {
    pub address: String,
    pub tenant: TenantId,
    pub pinned_by: &'static str,
    pub pinned: Fingerprint,
    pub offered: Fingerprint,
}

impl Error {
    /// What to do next.
    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::NoHome { .. } => Some("Name a folder with `--dir`"),
            Self::DamagedReceipts { .. } => Some(
                "Delete that file and install again with `--force`, which backs up each folder",
            ),
            Self::NewerReceipts { .. } => Some("Upgrade skillyard"),
            Self::NoPlaceForKeys => Some("Set HOME"),
            Self::DamagedTrust { .. } => Some(
                "Delete that file, and pin the key again with `skillyard key trust FINGERPRINT`",
            ),
            Self::Bundle(BundleError::Replayed { .. }) => Some(
                "If the registry was restored from a backup, run `skillyard key trust`; \
                 otherwise something is replaying an old answer",
            ),
            Self::Io(_) | Self::NotAFolder(_) | Self::Bundle(_) | Self::KeyChanged(_) => None,
        }
    }

    /// A stable word for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::KeyChanged(_) => "key_changed",
            Self::Bundle(BundleError::Replayed { .. }) => "replayed",
            Self::Bundle(BundleError::Keys(_) | BundleError::Signature { .. }) => "bad_signature",
            _ => "install_failed",
        }
    }
}

impl From<BundleError> for Error {
    fn from(error: BundleError) -> Self {
        Self::Bundle(error)
    }
}

/// Why the list that opens a bundle cannot be acted on.
#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    #[error(transparent)]
    Stream(#[from] StreamError),
    #[error("the files that the registry lists for `{0}` do not match its version id")]
    WrongId(ItemName),
    #[error("the registry sent `{0}`, which is not what was asked for")]
    Unasked(String),
    #[error("the registry answered for tenant `{0}`, which is not your token's")]
    OtherTenant(skillyard_domain::TenantId),
    #[error("the registry neither sent nor refused `{0}`")]
    Unanswered(ItemName),
    #[error("`{first}` and `{second}` would share the folder `{folder}`")]
    SharedFolder {
        first: String,
        second: String,
        folder: String,
    },
    #[error("`{name}` is too large to install: {cause}")]
    TooLarge { name: ItemName, cause: String },
    #[error("the registry's keys cannot be followed: {0}")]
    Keys(skillyard_signing::Error),
    #[error("`{name}` cannot be verified: {cause}")]
    Signature {
        name: ItemName,
        cause: skillyard_signing::Error,
    },
    #[error(
        "generation {generation} of `{name}` is older than generation {seen}, which this machine has seen"
    )]
    Replayed {
        name: ItemName,
        generation: u64,
        seen: u64,
    },
}

/// Stops one skill. The others go on.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Reason {
    #[error("`{}` is a {kind} that skillyard did not install", path.display())]
    Foreign { path: PathBuf, kind: &'static str },
    #[error("`{}` {edit}", path.display())]
    Edited { path: PathBuf, edit: Edit },
    #[error("`{}` is in the way of the new version's `{file}`", path.display())]
    InTheWay { path: PathBuf, file: SkillPath },
    #[error("`{}` was installed from another source, {origin}", path.display())]
    OtherSource { path: PathBuf, origin: String },
    #[error("`{}` overlaps its own source, `{}`; keep a source and a target apart", path.display(), folder.display())]
    OwnSource { path: PathBuf, folder: PathBuf },
    #[error("`{}` is held at version {held}, and a skill that depends on it needs {needed}", path.display())]
    Held {
        path: PathBuf,
        held: String,
        needed: String,
    },
    #[error("`{}` holds another skill, `{name}`", path.display())]
    OtherSkill { path: PathBuf, name: ItemName },
    #[error("`{}` is a link, and nothing is written through one", .0.display())]
    LinkedParent(PathBuf),
    #[error("`{}` was installed from {installed}, and this one is from {offered}", path.display())]
    OtherScope {
        path: PathBuf,
        installed: Scope,
        offered: Scope,
    },
    #[error("{message}")]
    Registry { code: String, message: String },
    #[error("the registry left its files out")]
    NotSent,
    #[error("the files that arrived are those of another version")]
    WrongVersion,
    #[error("the bytes sent for `{0}` do not match their hash")]
    WrongHash(SkillPath),
    #[error(transparent)]
    Stream(Arc<StreamError>),
    #[error(transparent)]
    Io(Arc<io::Error>),
}

impl Reason {
    /// A stable word for programs.
    pub fn code(&self) -> &str {
        match self {
            Self::Foreign { .. } | Self::LinkedParent(_) => "foreign",
            Self::Edited { .. } | Self::InTheWay { .. } => "edited",
            Self::OtherSource { .. } | Self::OtherSkill { .. } | Self::OtherScope { .. } => {
                "other_source"
            }
            Self::Registry { code, .. } => code,
            Self::WrongHash(_) | Self::WrongVersion => "wrong_hash",
            Self::NotSent | Self::Stream(_) => "broken_stream",
            Self::OwnSource { .. } => "own_source",
            Self::Held { .. } => "dependency_conflict",
            Self::Io(_) => "io",
        }
    }

    /// Whether the same install may succeed if it is run again.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::NotSent | Self::WrongHash(_) | Self::Stream(_))
    }

    /// Whether forcing the install gets past it.
    pub fn yields_to_force(&self) -> bool {
        matches!(
            self,
            Self::Foreign { .. }
                | Self::Edited { .. }
                | Self::InTheWay { .. }
                | Self::OtherSource { .. }
                | Self::OtherSkill { .. }
                | Self::OtherScope { .. }
        )
    }
}

impl From<io::Error> for Reason {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

impl From<skillyard_api::Refused> for Reason {
    fn from(refused: skillyard_api::Refused) -> Self {
        Self::Registry {
            code: refused.code,
            message: refused.message,
        }
    }
}
