//! Fetching skills from places that are not this registry.

use std::{convert::Infallible, fmt, str::FromStr};

use skillyard_domain::Scope;
use url::Url;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source(String);

impl Source {
    /// Whether an argument names a source, and not a skill of the registry.
    pub fn is_spelled(text: &str) -> bool {
        text.contains("://")
    }

    /// The address and scope of another Skillyard.
    pub fn registry(&self) -> Option<(&Url, Option<&Scope>)> {
        None
    }
}

impl FromStr for Source {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
