//! A Markdown document with optional YAML frontmatter, read as leniently as agents read it.

mod layout;
mod prose;
mod rendition;
mod repair;
mod yaml;

use serde_json::Value;

pub(crate) use layout::Layout;
pub use rendition::strict_rendition;
pub(crate) use yaml::{Fields, parse as parse_yaml};

use crate::Refusal;
use crate::text::{as_text, line_number, one_line, without_bom};

/// The end of a Markdown text that follows its frontmatter; all of it, if that is never closed.
pub fn body_of(text: &str) -> &str {
    Layout::of(text).map_or(text, |layout| layout.body)
}

/// The words in lists of strings, or in strings with commas.
pub(crate) fn listed_words<'a>(
    values: impl IntoIterator<Item = &'a Value>,
    max_chars: usize,
) -> impl Iterator<Item = String> {
    let written = values.into_iter().flat_map(|value| match value {
        Value::String(text) => text.split(',').collect(),
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    });
    let words = written.map(move |word| one_line(word, max_chars));
    words.filter(|word| !word.is_empty())
}

/// Well past the specification's limit, which is only a warning.
pub(crate) const MAX_DESCRIPTION_CHARS: usize = 4096;
/// The most that the specification allows.
pub(crate) const SPEC_DESCRIPTION_CHARS: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub(crate) enum DocumentError {
    #[error("is not UTF-8 text; save it as UTF-8")]
    NotUtf8,
    #[error("is empty")]
    Empty,
    #[error("opens its frontmatter with `---` and never closes it")]
    Unclosed,
    #[error("has more than {} KiB of frontmatter", yaml::MAX_BYTES / 1024)]
    TooLarge,
    #[error("has frontmatter that nests too deep or expands too many aliases")]
    TooComplex,
    #[error("has the key `{0}` twice in its frontmatter")]
    RepeatedKey(String),
    #[error("has frontmatter that is not valid YAML at line {line}: {cause}")]
    Yaml { line: usize, cause: String },
}

impl DocumentError {
    pub fn refusal(&self, path: &str) -> Refusal {
        let code = match self {
            Self::NotUtf8 => "not_utf8",
            Self::Empty => "document_empty",
            Self::Unclosed => "frontmatter_unclosed",
            Self::TooLarge | Self::TooComplex => Refusal::TOO_LARGE,
            Self::RepeatedKey(_) => "frontmatter_repeated_key",
            Self::Yaml { .. } => "frontmatter_invalid",
        };
        Refusal::new(path, code, self)
    }
}

pub(crate) struct Document<'a> {
    pub text: &'a str,
    pub layout: Layout<'a>,
    /// The frontmatter as strict YAML.
    yaml: String,
    /// The top-level keys that had to be rewritten to get there.
    pub repaired: Vec<String>,
    pub fields: Fields,
    pub name: Option<String>,
    /// The declared description, on one line.
    pub description: Option<String>,
}

impl<'a> Document<'a> {
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, DocumentError> {
        // UTF-16 with no byte order mark is valid UTF-8, full of NULs.
        Self::parse(as_text(bytes).ok_or(DocumentError::NotUtf8)?)
    }

    pub fn parse(text: &'a str) -> Result<Self, DocumentError> {
        if without_bom(text).trim().is_empty() {
            return Err(DocumentError::Empty);
        }
        let layout = Layout::of(text)?;
        let written = layout.yaml;
        if written.len() > yaml::MAX_BYTES {
            return Err(DocumentError::TooLarge);
        }
        let read = repair::read(written).map_err(|fault| match fault {
            yaml::Fault::RepeatedKey(key) => DocumentError::RepeatedKey(key),
            yaml::Fault::OverBudget => DocumentError::TooComplex,
            yaml::Fault::Syntax { line, cause } => DocumentError::Yaml {
                line: line + line_number(text, layout.open_at),
                cause,
            },
        })?;
        let [name, description] = yaml::name_and_description(&read.yaml, &read.fields);
        Ok(Self {
            text,
            layout,
            yaml: read.yaml,
            repaired: read.repaired,
            fields: read.fields,
            name: name.filter(|name| !name.trim().is_empty()),
            description: description
                .map(|text| one_line(&text, MAX_DESCRIPTION_CHARS))
                .filter(|line| !line.is_empty()),
        })
    }

    /// The declared description, else the first line of prose.
    pub fn summary(&self) -> String {
        self.description.clone().unwrap_or_else(|| {
            let line = prose::first_line(self.layout.body)
                .or_else(|| prose::first_line(self.layout.preamble));
            one_line(line.unwrap_or_default(), SPEC_DESCRIPTION_CHARS)
        })
    }

    /// The values of a top-level key, in every letter case that it is written in.
    pub fn values(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.fields
            .iter()
            .filter(move |(k, _)| k.eq_ignore_ascii_case(key))
            .map(|(_, v)| v)
    }
}
