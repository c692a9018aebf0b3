//! What a name means in a view and, when it means nothing, what the caller may have meant.

use skillyard_catalog::{Entry, Unresolved, View};
use skillyard_domain::QualifiedName;

use crate::error::{Error, Result};

const MAX_SUGGESTIONS: usize = 3;
/// A miss is answered on an async worker, so its time must not follow the view's size.
const MAX_COMPARED: usize = 2_000;

pub(crate) fn named<'a>(view: &'a View, name: &QualifiedName) -> Result<Entry<'a>> {
    view.resolve(name).map_err(|unresolved| match unresolved {
        Unresolved::Absent => absent(view, name),
        Unresolved::Ambiguous(candidates) => Error::Ambiguous {
            name: name.clone(),
            candidates,
        },
    })
}

/// Suggests only what is offered, so a hidden name reads as an absent one.
pub(crate) fn absent(view: &View, name: &QualifiedName) -> Error {
    let wanted = name.name.bare().portable();
    let scored = |entry: Entry<'_>| {
        let key = entry.key.rsplit(':').next().unwrap_or_default();
        Some((distance(&wanted, key)?, key.len(), entry.label()))
    };
    let compared = comparable(view, &name.name.key());
    let mut near: Vec<_> = (compared.into_iter().filter(Entry::is_offered))
        .filter_map(scored)
        .collect();
    near.sort_by_key(|&(distance, length, _)| (distance, length));
    let near = near
        .into_iter()
        .take(MAX_SUGGESTIONS)
        .map(|(.., label)| label)
        .collect();
    Error::NotInView {
        name: name.clone(),
        near,
    }
}

/// All that the view holds or, if that is too much, what starts as `key` does, with as few of its
/// letters as leave few enough. If all its letters do not, the first of those.
fn comparable<'a>(view: &'a View, key: &str) -> Vec<Entry<'a>> {
    let mut compared = Vec::new();
    for start in (0..=key.len()).filter_map(|length| key.get(..length)) {
        let sharing = (view.starting_at(start)).take_while(|it| it.key.starts_with(start));
        compared = sharing.take(MAX_COMPARED + 1).collect();
        if compared.len() <= MAX_COMPARED {
            break;
        }
    }
    compared
}

/// A slip or two of the fingers or, a little further off, a part of the name.
fn distance(wanted: &str, key: &str) -> Option<usize> {
    let slips = (wanted.len() / 4).min(3);
    let typed =
        (wanted.len().abs_diff(key.len()) <= slips).then(|| strsim::osa_distance(wanted, key));
    let is_part = wanted.len() >= 3 && key.contains(wanted);
    typed
        .filter(|&distance| distance <= slips)
        .or(is_part.then_some(slips + 1))
}
