//! A shelf as a person browses it.

use std::collections::HashMap;

use skillyard_domain::ItemName;

use crate::Shelf;

/// Keys are in their order. It is made once for each state of a shelf, so that a page of a catalog
/// costs the same however much the shelf holds.
#[derive(Default)]
pub struct Outline {
    pub collections: Vec<String>,
    /// The skills that are in no live collection.
    pub loose: Vec<String>,
    /// By the key of their collection.
    pub members: HashMap<String, Vec<String>>,
    /// How many skills have each tag, in lower case, the commonest first.
    pub tags: Vec<(String, u64)>,
}

impl Outline {
    pub(crate) fn of(shelf: &Shelf) -> Self {
        let (mut outline, mut tags) = (Self::default(), HashMap::new());
        for (key, live) in shelf.iter() {
            let collection = live.member_of.clone();
            let list = match collection.map(|id| ItemName::Collection(id).key()) {
                _ if live.name.is_collection() => &mut outline.collections,
                Some(of) if shelf.get(&of).is_some() => outline.members.entry(of).or_default(),
                _ => &mut outline.loose,
            };
            list.push(key.to_owned());
            for tag in &live.content.traits.tags {
                *tags.entry(tag.to_lowercase()).or_default() += 1;
            }
        }
        outline.tags.extend(tags);
        outline
            .tags
            .sort_unstable_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
        outline
    }

    pub fn skills(&self) -> usize {
        self.loose.len() + self.members.values().map(Vec::len).sum::<usize>()
    }
}
