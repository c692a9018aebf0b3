//! A description as the stems that it uses.

use std::{
    collections::HashSet,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::{Arc, LazyLock},
};

use skillyard_search::terms;

/// The longest description that the specification allows.
const MAX_CHARS: usize = 1024;
/// Fewer say too little to be compared.
const MIN_STEMS: usize = 3;

/// Among a handful of skills, rarity can't tell that these say nothing of a task.
static FILLER: LazyLock<HashSet<String>> = LazyLock::new(|| {
    HashSet::from_iter(terms(
        "a about an and any are as ask at be by can do does for from in into is it its need of on \
         one or should skill that the their them these thing this to use user via want well when \
         whenever which with you your \
         当 用户 需要 时 使用 此 该 技能 的 和 或 在 从 中 于 ユーザー スキル 場合",
    ))
});

/// The hash of each stem, in order, with a weight for how often it is used. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Profile(pub(crate) Arc<[(u64, f32)]>);

impl Profile {
    pub fn of(description: &str) -> Self {
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let mut stems: Vec<_> = terms(opening(description))
            .iter()
            .filter(|stem| !FILLER.contains(*stem) && !stem.chars().all(is_hiragana))
            .map(|stem| hasher.hash_one(stem))
            .collect();
        stems.sort_unstable();
        let mut weighted: Vec<_> = stems
            .chunk_by(PartialEq::eq)
            .map(|uses| (uses[0], 1.0 + (uses.len() as f32).ln()))
            .collect();
        if weighted.len() < MIN_STEMS {
            weighted.clear();
        }
        Self(weighted.into())
    }

    pub(crate) fn stems(&self) -> impl Iterator<Item = u64> {
        self.0.iter().map(|&(stem, _)| stem)
    }
}

/// The script of Japanese particles and endings.
fn is_hiragana(c: char) -> bool {
    matches!(c, '\u{3041}'..='\u{309f}')
}

/// As much of a description as is compared.
pub fn opening(description: &str) -> &str {
    let end = description.char_indices().nth(MAX_CHARS);
    end.map_or(description, |(at, _)| &description[..at])
}
