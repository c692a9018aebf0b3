//! A skill's name, and the forms it takes in stricter places.

use std::borrow::Borrow;
use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::path::is_device;
use crate::text::{is_control, is_invisible, printable};
use crate::{Digest, is_clutter};

const MAX_CHARS: usize = 64;
/// Keeps the install folder's name within what file systems allow.
const MAX_BYTES: usize = 224;
/// Of SHA-256, in the portable form of a non-ASCII name.
const SUFFIX_DIGITS: usize = 12;

/// Of every system and version, since code that finds `msvcrt` takes itself to be on Windows.
static STANDARD_MODULES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    include_str!("python/standard-modules.txt")
        .split_whitespace()
        .collect()
});

/// A lower-case name in any script: letters, digits, `-`, `_`, `.`, and `::` after a domain.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SkillName(Arc<str>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    #[error("a name needs a letter or a digit, on both sides of any `::`")]
    Empty,
    #[error("a name may not be longer than {MAX_CHARS} characters")]
    TooLong,
    #[error("a name may not hold `{0}`")]
    Forbidden(String),
    #[error("the name must be written `{0}`")]
    NotNormal(SkillName),
}

impl SkillName {
    /// Makes a name of what a person wrote: NFKC, lower case, and `-` for spaces and punctuation.
    /// What would read as a path, a scope or a version is refused instead.
    pub fn normalize(text: &str) -> Result<Self, NameError> {
        // Normalizing buffers runs of combining marks, so bound the work first.
        if text.len() > 8 * MAX_BYTES {
            return Err(NameError::TooLong);
        }
        let lower = if text.is_ascii() {
            text.to_ascii_lowercase()
        } else {
            text.nfkc().flat_map(char::to_lowercase).nfkc().collect()
        };
        if lower.contains("..") {
            return Err(NameError::Forbidden("..".to_owned()));
        }
        let parts = lower
            .split("::")
            .map(normalize_part)
            .collect::<Result<Vec<_>, _>>()?;
        let name = parts.join("::");
        if name.len() > MAX_BYTES || name.chars().count() > MAX_CHARS {
            return Err(NameError::TooLong);
        }
        Ok(Self(name.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The form that matches `^[a-z0-9]+(-[a-z0-9]+)*$` and is unique in a scope.
    ///
    /// It is a stored key: what this returns for a given name must never change.
    pub fn portable(&self) -> String {
        let words = join(self.0.split(['-', '_', '.', ':']));
        if words.is_ascii() {
            return words;
        }
        // The hash ignores which separators were used, so names that share a folder share a key.
        let suffix = format!("{:.SUFFIX_DIGITS$}", Digest::of(words.as_bytes()));
        let mut remnants = join(words.split(|c: char| !c.is_ascii_alphanumeric()));
        remnants.truncate(MAX_CHARS - suffix.len() - 1);
        match remnants.trim_end_matches('-') {
            "" => format!("skill-{suffix}"),
            remnants => format!("{remnants}-{suffix}"),
        }
    }

    /// The folder to install into. It keeps underscores, so that `example_stats.kernel` imports.
    pub fn folder(&self) -> String {
        let mut folder = self.0.replace("::", "-");
        if is_device(&folder) || is_clutter(&folder) {
            folder.insert(folder.find('.').unwrap_or(folder.len()), '_');
        }
        folder
    }

    /// The name that Python imports it by: its folder with underscores, and `_skill` after a name
    /// of the standard library.
    pub fn module(&self) -> String {
        let module = self.folder().replace(['-', '.'], "_");
        if STANDARD_MODULES.contains(&*module) {
            module + "_skill"
        } else {
            module
        }
    }
}

fn normalize_part(part: &str) -> Result<String, NameError> {
    let mut out = String::with_capacity(part.len());
    for c in part.chars() {
        if matches!(c, '/' | '\\' | ':' | '@') || (is_control(c) && !c.is_whitespace()) {
            return Err(NameError::Forbidden(printable(&c.to_string())));
        }
        let kept = if is_invisible(c) {
            false
        } else if is_combining_mark(c) {
            out.ends_with(|last| !matches!(last, '-' | '_' | '.'))
        } else {
            c.is_alphanumeric() || matches!(c, '_' | '.')
        };
        if kept {
            out.push(c);
        } else if !out.ends_with('-') {
            out.push('-');
        }
    }
    if !out.chars().any(char::is_alphanumeric) {
        return Err(NameError::Empty);
    }
    Ok(out.trim_matches(['-', '.']).to_owned())
}

/// The non-empty words, with `-` between them.
fn join<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let mut out = String::with_capacity(MAX_CHARS);
    for word in words.filter(|word| !word.is_empty()) {
        if !out.is_empty() {
            out.push('-');
        }
        out.push_str(word);
    }
    out
}

impl FromStr for SkillName {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        match Self::normalize(text)? {
            name if name.as_str() == text => Ok(name),
            name => Err(NameError::NotNormal(name)),
        }
    }
}

impl fmt::Display for SkillName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl AsRef<str> for SkillName {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for SkillName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

crate::serde_as_string!(SkillName);
