//! Why a source could not be read. No message holds a credential.

use std::fmt::Display;

use url::Url;

use crate::secret::shown;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{url}` cannot be fetched: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("`{0}` needs a credential, or refused the one that it was given")]
    Unauthorized(String),
    #[error("`{0}` was not found")]
    NotFound(String),
    #[error("`{url}` answered with status {status}")]
    Status { url: String, status: u16 },
    #[error("`{0}` redirects from https to http")]
    Downgrade(String),
    #[error("{what} is over the limit of {limit} {unit}")]
    TooLarge {
        what: String,
        limit: u64,
        unit: &'static str,
    },
    #[error("the source took too long")]
    TimedOut,
    #[error("{what} cannot be used: {cause}")]
    Invalid { what: String, cause: String },
    #[error("`{0}` does not have the digest that was listed for it")]
    WrongDigest(String),
    #[error("the repository has no {0}")]
    NotInRepository(String),
    #[error("git failed: {0}")]
    Git(String),
    #[error("only a source that is reached by HTTP can be used here")]
    NotHttp,
    #[error("the secret in `{0}` was not kept")]
    SecretNotKept(String),
    #[error("it came from `{0}`, which is not where the source leads now")]
    Moved(String),
    #[error("ClawHub cannot be taken whole")]
    WholeHub,
    #[error("another Skillyard is read through its own API")]
    Registry,
}

impl Error {
    /// A stable word for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Unreachable { .. } | Self::Status { .. } | Self::TimedOut => "source_unreachable",
            Self::Unauthorized(_) | Self::SecretNotKept(_) => "source_unauthorized",
            Self::NotFound(_) | Self::NotInRepository(_) => "source_not_found",
            Self::TooLarge { .. } => "too_large",
            Self::WrongDigest(_) => "wrong_hash",
            Self::Invalid { .. } => "source_invalid",
            Self::Git(_) => "git_failed",
            Self::Moved(_) => "source_moved",
            Self::Downgrade(_) | Self::NotHttp | Self::WholeHub | Self::Registry => {
                "source_refused"
            }
        }
    }

    pub(crate) fn invalid(what: impl Display, cause: impl Display) -> Self {
        Self::Invalid {
            what: what.to_string(),
            cause: excerpt(&cause.to_string()),
        }
    }

    pub(crate) fn invalid_at(url: &Url, cause: impl Display) -> Self {
        Self::invalid(format_args!("`{}`", shown(url)), cause)
    }

    pub(crate) fn too_large(what: impl Display, limit: u64, unit: &'static str) -> Self {
        let what = what.to_string();
        Self::TooLarge { what, limit, unit }
    }
}

/// A stranger's text, on one short line that cannot drive a terminal.
pub(crate) fn excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 400;
    let plain = |c| match skillyard_skill::is_control(c) || c.is_whitespace() {
        true => ' ',
        false => c,
    };
    text.trim().chars().take(MAX_CHARS).map(plain).collect()
}
