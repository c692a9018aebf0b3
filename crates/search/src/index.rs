//! The skills of one scope, as segments that are merged as they pile up.

use std::{iter, sync::Arc};

use crate::{
    document::Document,
    segment::{MAX_SKILLS, Posting, Segment},
};

/// Cheap to clone, and a change to a clone leaves the original as it was.
#[derive(Clone, Default)]
pub struct Index {
    /// The oldest first.
    pub(crate) parts: Vec<Part>,
}

/// A segment, and which of its skills count.
#[derive(Clone)]
pub(crate) struct Part {
    pub segment: Arc<Segment>,
    /// By slot.
    pub present: Arc<[bool]>,
    pub skills: usize,
    /// Their summed length.
    pub length: u64,
}

impl Index {
    pub fn len(&self) -> usize {
        self.parts.iter().map(|part| part.skills).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.parts.iter().map(|part| part.segment.bytes()).sum()
    }

    /// Each replaces any that has its key. No two of `documents` may share one.
    pub fn insert(&mut self, documents: &[Document<'_>]) {
        self.remove(documents.iter().map(|document| document.key));
        for batch in documents.chunks(MAX_SKILLS) {
            let mut new = Part::whole(Segment::of(batch));
            // Only with one of a like size, so that a skill is rewritten a logarithmic number of times.
            while let Some(last) = self.parts.pop_if(|last| {
                last.skills < 2 * new.skills && last.skills + new.skills <= MAX_SKILLS
            }) {
                new = Part::whole(Segment::merged(last.marked(), new.marked()));
            }
            self.parts.push(new);
        }
    }

    pub fn remove<'a>(&mut self, keys: impl IntoIterator<Item = &'a str>) {
        for key in keys {
            for part in &mut self.parts {
                part.mark(key, false);
            }
        }
        self.parts.retain(|part| part.skills > 0);
        for part in &mut self.parts {
            if part.skills * 2 < part.present.len() {
                *part = Part::whole(Segment::merged(part.marked(), (&Segment::default(), &[])));
            }
        }
    }

    /// An index that ranks as if it had never held any others.
    #[must_use]
    pub fn only<'a>(&self, keys: impl Iterator<Item = &'a str> + Clone) -> Self {
        let parts = self.parts.iter().map(|part| {
            let mut narrowed = Part {
                segment: Arc::clone(&part.segment),
                present: iter::repeat_n(false, part.present.len()).collect(),
                skills: 0,
                length: 0,
            };
            for key in keys.clone().filter(|key| part.has(key)) {
                narrowed.mark(key, true);
            }
            narrowed
        });
        Self {
            parts: parts.filter(|part| part.skills > 0).collect(),
        }
    }
}

impl Part {
    /// How many of the skills that count are among `postings`.
    pub fn count(&self, postings: &[Posting]) -> usize {
        if self.skills == self.present.len() {
            return postings.len();
        }
        let is_present = |posting: &&Posting| self.present[usize::from(posting.slot)];
        postings.iter().filter(is_present).count()
    }

    fn whole(segment: Segment) -> Self {
        Self {
            present: iter::repeat_n(true, segment.keys.len()).collect(),
            skills: segment.keys.len(),
            length: segment.lengths.iter().copied().map(u64::from).sum(),
            segment: Arc::new(segment),
        }
    }

    fn marked(&self) -> (&Segment, &[bool]) {
        (&self.segment, &self.present)
    }

    fn slot(&self, key: &str) -> Option<usize> {
        self.segment.slots.get(key).copied().map(usize::from)
    }

    fn has(&self, key: &str) -> bool {
        self.slot(key).is_some_and(|slot| self.present[slot])
    }

    fn mark(&mut self, key: &str, present: bool) {
        let Some(slot) = self.slot(key).filter(|&slot| self.present[slot] != present) else {
            return;
        };
        Arc::make_mut(&mut self.present)[slot] = present;
        let length = u64::from(self.segment.lengths[slot]);
        (self.skills, self.length) = if present {
            (self.skills + 1, self.length + length)
        } else {
            (self.skills - 1, self.length - length)
        };
    }
}
