//! An inverted index of a few thousand skills at most, which never changes.

use std::{collections::HashMap, iter, sync::Arc};

use rayon::prelude::*;

use crate::{
    document::{Count, Document},
    names::NameWord,
    term::Term,
};

/// Bounds the work of one merge, and keeps a segment's scores in the processor's cache.
pub(crate) const MAX_SKILLS: usize = 4096;
const TERMS_PER_BUCKET: usize = 8;
/// For its key and the words of its name.
const SKILL_BYTES: usize = 400;

/// A skill's place in its segment.
pub(crate) type Slot = u16;

#[derive(Clone, Copy)]
pub(crate) struct Posting {
    pub slot: Slot,
    pub count: Count,
}

#[derive(Default)]
pub(crate) struct Segment {
    /// By slot.
    pub keys: Vec<Arc<str>>,
    /// By slot.
    pub lengths: Vec<u32>,
    pub slots: HashMap<Arc<str>, Slot>,
    /// In the order of slots.
    pub names: Vec<(Slot, NameWord)>,
    /// In order, each with the start of its postings.
    terms: Vec<(Term, u32)>,
    /// Where each equal range of hashes starts in `terms`; a binary search would miss the cache at
    /// most steps.
    buckets: Vec<u32>,
    postings: Vec<Posting>,
}

impl Segment {
    pub fn of(documents: &[Document<'_>]) -> Self {
        let counted: Vec<_> = documents.par_iter().map(Document::count).collect();
        let mut segment = Self::default();
        let mut postings = Vec::with_capacity(counted.iter().map(|each| each.terms.len()).sum());
        for (document, counted) in iter::zip(documents, counted) {
            let slot = segment.admit(document.key.into(), counted.length);
            let names = NameWord::all_of(document.name).into_iter();
            segment.names.extend(names.map(|word| (slot, word)));
            let terms = counted.terms.into_iter();
            postings.extend(terms.map(|(term, count)| (term, Posting { slot, count })));
        }
        postings.par_sort_unstable_by_key(|&(term, _)| term);
        segment.postings.reserve_exact(postings.len());
        segment.filled_with(postings.into_iter())
    }

    /// The skills of both whose slots are marked.
    pub fn merged(first: (&Self, &[bool]), second: (&Self, &[bool])) -> Self {
        let mut merged = Self::default();
        let most = first.0.postings.len() + second.0.postings.len();
        merged.postings.reserve_exact(most);
        let [mut first, mut second] =
            [first, second].map(|(segment, kept)| merged.take_over(segment, kept).peekable());
        merged.filled_with(iter::from_fn(|| match (first.peek(), second.peek()) {
            (Some(a), Some(b)) if b.0 < a.0 => second.next(),
            _ => first.next().or_else(|| second.next()),
        }))
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let index = size_of_val(&*self.terms) + size_of_val(&*self.buckets);
        index + size_of_val(&*self.postings) + self.keys.len() * SKILL_BYTES
    }

    pub fn postings(&self, term: Term) -> &[Posting] {
        let bucket = bucket_of(term, self.buckets.len() - 1);
        (self.buckets[bucket] as usize..self.buckets[bucket + 1] as usize)
            .find(|&at| self.terms[at].0 == term)
            .map_or(&[], |at| self.postings_at(at))
    }

    fn postings_at(&self, at: usize) -> &[Posting] {
        let next = self.terms.get(at + 1);
        let end = next.map_or(self.postings.len(), |&(_, start)| start as usize);
        &self.postings[self.terms[at].1 as usize..end]
    }

    fn admit(&mut self, key: Arc<str>, length: u32) -> Slot {
        let slot = self.keys.len() as Slot;
        self.slots.insert(Arc::clone(&key), slot);
        self.keys.push(key);
        self.lengths.push(length);
        slot
    }

    /// Admits the kept skills of `other`, and returns their postings with their new slots.
    fn take_over<'a>(
        &mut self,
        other: &'a Self,
        kept: &[bool],
    ) -> impl Iterator<Item = (Term, Posting)> + use<'a> {
        let slots: Vec<_> = (0..kept.len())
            .map(|at| kept[at].then(|| self.admit(Arc::clone(&other.keys[at]), other.lengths[at])))
            .collect();
        let moved = move |slot: Slot| slots[usize::from(slot)];
        let names = other.names.iter();
        self.names
            .extend(names.filter_map(|(slot, word)| Some((moved(*slot)?, word.clone()))));
        let postings = other.terms.iter().enumerate().flat_map(|(at, &(term, _))| {
            iter::repeat(term).zip(other.postings_at(at).iter().copied())
        });
        postings.filter_map(move |(term, Posting { slot, count })| {
            let slot = moved(slot)?;
            Some((term, Posting { slot, count }))
        })
    }

    /// `postings` come in the order of their terms.
    fn filled_with(mut self, postings: impl Iterator<Item = (Term, Posting)>) -> Self {
        for (term, posting) in postings {
            if self.terms.last().is_none_or(|&(last, _)| last != term) {
                self.terms.push((term, self.postings.len() as u32));
            }
            self.postings.push(posting);
        }
        self.terms.shrink_to_fit();
        self.postings.shrink_to_fit();

        let buckets = self.terms.len() / TERMS_PER_BUCKET + 1;
        self.buckets.reserve_exact(buckets + 1);
        for (at, &(term, _)) in self.terms.iter().enumerate() {
            self.buckets.resize(bucket_of(term, buckets) + 1, at as u32);
        }
        self.buckets.resize(buckets + 1, self.terms.len() as u32);
        self
    }
}

fn bucket_of(term: Term, buckets: usize) -> usize {
    ((u64::from(term.0) * buckets as u64) >> u32::BITS) as usize
}
