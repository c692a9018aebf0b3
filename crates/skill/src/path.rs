//! The path of a file inside a skill.

use std::borrow::Borrow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::text::{fold, is_control};

const MAX_BYTES: usize = 512;
const MAX_SEGMENT_BYTES: usize = 255;
const MAX_DEPTH: usize = 32;

/// A relative `/` path that names a plain file below its folder on Linux, macOS and Windows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SkillPath(Arc<str>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    #[error("a path may not be empty, or hold an empty or `.` segment")]
    EmptySegment,
    #[error("a path may not be absolute or leave its folder by `..`")]
    Escapes,
    #[error(
        "a path may not be longer than {MAX_BYTES} bytes, deeper than {MAX_DEPTH} levels, or hold \
         a name over {MAX_SEGMENT_BYTES} bytes"
    )]
    TooLong,
    #[error("a path may not hold the character {0:?}")]
    Character(char),
    #[error("a file or folder name may not end in a dot or a space, which Windows drops")]
    Trailing,
    #[error("a file or folder may not be named like a Windows device, such as `con` or `aux`")]
    Device,
    #[error("a path may not lead into `.git`")]
    Git,
}

impl SkillPath {
    pub(crate) const MAX_DEPTH: usize = MAX_DEPTH;

    /// The path of a skill's recipe.
    pub fn document() -> Self {
        Self(crate::DOCUMENT.into())
    }

    pub fn is_python(&self) -> bool {
        self.as_str().ends_with(".py")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn segments(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('/')
    }

    pub fn file_name(&self) -> &str {
        self.segments().next_back().unwrap_or_default()
    }
}

impl FromStr for SkillPath {
    type Err = PathError;

    fn from_str(path: &str) -> Result<Self, PathError> {
        if path.len() > MAX_BYTES || path.split('/').count() > MAX_DEPTH {
            return Err(PathError::TooLong);
        }
        if path.starts_with('/') {
            return Err(PathError::Escapes);
        }
        path.split('/').try_for_each(check_segment)?;
        Ok(Self(path.into()))
    }
}

fn check_segment(segment: &str) -> Result<(), PathError> {
    let forbidden = |&c: &char| is_control(c) || r#"\<>:"|?*"#.contains(c);
    if let Some(c) = segment.chars().find(forbidden) {
        return Err(PathError::Character(c));
    }
    match &*fold(segment) {
        "" | "." => Err(PathError::EmptySegment),
        ".." => Err(PathError::Escapes),
        // The second is the short name that NTFS gives the first.
        ".git" | "git~1" => Err(PathError::Git),
        _ if segment.len() > MAX_SEGMENT_BYTES => Err(PathError::TooLong),
        _ if segment.ends_with(['.', ' ']) => Err(PathError::Trailing),
        folded if is_device(folded) => Err(PathError::Device),
        _ => Ok(()),
    }
}

/// Whether Windows opens a device for this lower-case name. It does whatever the extension.
pub(crate) fn is_device(name: &str) -> bool {
    let stem = name
        .split('.')
        .next()
        .unwrap_or_default()
        .trim_end_matches(' ');
    match stem
        .strip_prefix("com")
        .or_else(|| stem.strip_prefix("lpt"))
    {
        Some(port) => matches!(port.as_bytes(), [b'0'..=b'9']) || matches!(port, "¹" | "²" | "³"),
        None => matches!(stem, "aux" | "con" | "conin$" | "conout$" | "nul" | "prn"),
    }
}

impl fmt::Display for SkillPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl AsRef<str> for SkillPath {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for SkillPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

crate::serde_as_string!(SkillPath);
