//! What a reader says about content that it will not take, or takes with a caveat.

use serde::{Deserialize, Serialize};

use crate::text::printable;

/// Why something was not accepted.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error,
)]
#[error("{message}")]
pub struct Refusal {
    /// The file or folder at fault.
    pub path: String,
    /// A stable `snake_case` name for the kind of fault.
    pub code: String,
    /// A sentence that names the file and the cause.
    pub message: String,
}

impl Refusal {
    /// The code of every refusal over a size or a count.
    pub const TOO_LARGE: &str = "too_large";
    /// The code of a failed compile gate.
    pub(crate) const KERNEL_INVALID: &str = "kernel_invalid";

    /// A refusal whose message is the quoted path followed by `predicate`, as in "is empty".
    pub fn new(path: impl AsRef<str>, code: &str, predicate: impl std::fmt::Display) -> Self {
        let path = printable(path.as_ref());
        let message = format!("`{path}` {}", printable(&predicate.to_string()));
        Self {
            path,
            code: code.to_owned(),
            message,
        }
    }

    /// The same refusal, with its path placed inside `folder`.
    #[must_use]
    pub fn under(self, folder: &str) -> Self {
        let path = match (folder.trim_end_matches('/'), self.path.as_str()) {
            ("", _) => return self,
            (folder, "" | ".") => folder.to_owned(),
            (folder, path) => format!("{folder}/{path}"),
        };
        self.at(&path)
    }

    /// The same refusal, about `path`.
    #[must_use]
    pub fn at(self, path: &str) -> Self {
        let path = printable(path);
        let message = match self.message.strip_prefix(&format!("`{}`", self.path)) {
            Some(predicate) => format!("`{path}`{predicate}"),
            None => self.message,
        };
        Self {
            path,
            code: self.code,
            message,
        }
    }
}

/// Something that was accepted but that its author should know about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Warning {
    /// A stable `snake_case` name for the kind of caveat.
    pub code: String,
    pub message: String,
}

impl Warning {
    pub fn new(code: &str, message: impl AsRef<str>) -> Self {
        Self {
            code: code.to_owned(),
            message: printable(message.as_ref()),
        }
    }
}

impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}
