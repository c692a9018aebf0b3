//! A skill, and the count of each of its terms.

use std::cell::RefCell;

use foldhash::HashMap;

use crate::{
    term::{Term, hash},
    text::words,
};

// What one occurrence counts for.
const NAME: Count = Count { head: 3, body: 0 };
const DESCRIPTION: Count = Count { head: 2, body: 0 };
const HEADING: Count = Count { head: 0, body: 3 };
const TEXT: Count = Count { head: 0, body: 1 };

/// Bounds what one skill can cost.
const MAX_TEXT_BYTES: usize = 256 << 10;
/// About a megabyte for each thread that indexes.
const REMEMBERED_WORDS: usize = 50_000;

#[derive(Debug, Clone, Copy, Default)]
pub struct Document<'a> {
    /// Unique in its index.
    pub key: &'a str,
    pub name: &'a str,
    pub description: &'a str,
    pub tags: &'a [String],
    /// Its `SKILL.md`, of which the frontmatter is passed over.
    pub text: &'a str,
}

/// Weighted occurrences.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Count {
    /// In the name, the description and the tags.
    pub head: u8,
    pub body: u8,
}

pub(crate) struct Counted {
    /// Each term once.
    pub terms: Vec<(Term, Count)>,
    /// The words of its body.
    pub length: u32,
}

impl Document<'_> {
    pub(crate) fn count(&self) -> Counted {
        thread_local!(static COUNTER: RefCell<Counter> = RefCell::default());
        COUNTER.with_borrow_mut(|counter| counter.count(self))
    }
}

#[derive(Default)]
struct Counter {
    /// Stemming is the slow step, and most words come again. By their hashes, so that no text stays.
    known: HashMap<u64, [Term; 2]>,
    seen: HashMap<Term, Count>,
}

impl Counter {
    fn count(&mut self, document: &Document<'_>) -> Counted {
        self.add(Term::name(&words(document.name)), NAME);
        self.note(document.name, NAME);
        self.note(document.description, DESCRIPTION);
        for tag in document.tags {
            self.note(tag, DESCRIPTION);
        }
        let body = without_frontmatter(document.text);
        let (mut length, mut is_code) = (0, false);
        for line in body[..body.floor_char_boundary(MAX_TEXT_BYTES)].lines() {
            is_code ^= line.trim_start().starts_with("```");
            let is_heading = !is_code && line.starts_with('#');
            length += self.note(line, if is_heading { HEADING } else { TEXT });
        }
        Counted {
            terms: self.seen.drain().collect(),
            length,
        }
    }

    fn add(&mut self, term: Term, more: Count) {
        let sum = self.seen.entry(term).or_default();
        sum.head = sum.head.saturating_add(more.head);
        sum.body = sum.body.saturating_add(more.body);
    }

    /// Returns the number of words.
    fn note(&mut self, text: &str, count: Count) -> u32 {
        let (words, mut before) = (words(text), None);
        for word in &words {
            let [exact, stem] = self.terms_of(word);
            self.add(exact, count);
            self.add(stem, count);
            if let Some(first) = before.replace(stem) {
                self.add(Term::pair(first, stem), count);
            }
        }
        words.len() as u32
    }

    fn terms_of(&mut self, word: &str) -> [Term; 2] {
        if self.known.len() >= REMEMBERED_WORDS {
            self.known.clear();
        }
        let known = self.known.entry(hash(word));
        *known.or_insert_with(|| [Term::word(word), Term::stem(word)])
    }
}

fn without_frontmatter(text: &str) -> &str {
    let opened = text.trim_start_matches('\u{feff}').trim_start();
    let closed = opened
        .strip_prefix("---")
        .and_then(|rest| rest.split_once("\n---"));
    closed.map_or(text, |(_, body)| body)
}
