//! Where agents look for a key, and how leniently they read its value.

use serde_json::Value;

use super::MAX_ITEMS;
use crate::document::{Document, Fields, listed_words, parse_yaml};

/// The keys under `metadata` that AgentOS reads, in its order.
const VENDORS: [&str; 3] = ["openclaw", "wunderland", "agentos"];

pub(super) struct Frontmatter<'a> {
    top: &'a Fields,
    metadata: Option<Fields>,
}

impl<'a> Frontmatter<'a> {
    pub fn of(document: &'a Document) -> Self {
        // `code::in_document` must see whatever this sees, or an installer would skip review.
        let metadata = document.values("metadata").find_map(|value| match value {
            Value::Object(fields) => Some(fields.clone()),
            Value::String(text) => serde_json::from_str(text)
                .ok()
                .or_else(|| parse_yaml(text).ok()),
            _ => None,
        });
        Self {
            top: &document.fields,
            metadata,
        }
    }

    /// The one mapping that AgentOS takes a skill's needs from.
    pub fn agentos(&self) -> &Fields {
        let nested = self.vendors().next().or(self.metadata.as_ref());
        nested.unwrap_or(self.top)
    }

    /// The values of `key` at the top level, under `metadata` and under each vendor's key.
    pub fn everywhere(&self, key: &str) -> impl Iterator<Item = &Value> {
        std::iter::once(self.top)
            .chain(&self.metadata)
            .chain(self.vendors())
            .flatten()
            .filter(move |(written, _)| written.eq_ignore_ascii_case(key))
            .map(|(_, value)| value)
    }

    fn vendors(&self) -> impl Iterator<Item = &Fields> {
        VENDORS
            .into_iter()
            .filter_map(|vendor| self.metadata.as_ref()?.get(vendor)?.as_object())
    }
}

/// The specification allows only strings under `metadata`, so `"true"` counts too.
pub(super) fn flag(value: &Value) -> Option<bool> {
    match value {
        Value::Bool(flag) => Some(*flag),
        Value::String(text) => match text.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        },
        _ => None,
    }
}

/// The items of a list, or the value alone.
pub(super) fn items(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

pub(super) fn words<'a>(
    values: impl IntoIterator<Item = &'a Value>,
    max_chars: usize,
) -> Vec<String> {
    first_distinct(listed_words(values, max_chars))
}

pub(super) fn first_distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if kept.len() == MAX_ITEMS {
            break;
        } else if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
