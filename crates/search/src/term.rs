//! What the index is looked up by.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

use crate::text::stem;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Stem,
    /// A word as it is written.
    Word,
    /// The stems of two neighbouring words, and so a character bigram in Chinese or Japanese.
    Pair,
    /// The whole name of a skill.
    Name,
}

/// A 30-bit hash, then the kind. Keeping no text is what makes room for pairs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term(pub u32);

impl Term {
    pub fn stem(word: &str) -> Self {
        Self::new(Kind::Stem, stem(word))
    }

    pub fn word(word: &str) -> Self {
        Self::new(Kind::Word, word)
    }

    pub fn pair(first: Self, second: Self) -> Self {
        Self::new(Kind::Pair, (first, second))
    }

    pub fn name(words: &[impl Hash]) -> Self {
        Self::new(Kind::Name, words)
    }

    pub fn kind(self) -> Kind {
        [Kind::Stem, Kind::Word, Kind::Pair, Kind::Name][self.0 as usize & 3]
    }

    fn new(kind: Kind, value: impl Hash) -> Self {
        Self((hash(value) as u32) << 2 | kind as u32)
    }
}

/// Its seed is fixed, so replicas agree.
pub(crate) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
