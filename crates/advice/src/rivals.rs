//! Descriptions that compete for the same tasks: the cosine of their stems, weighted by rarity.

use std::fmt::Display;

use foldhash::HashMap;
use rayon::prelude::*;
use skillyard_skill::Warning;

use crate::{DESCRIPTION_COMPETES, Profile};

/// Skills that do like things to different products, such as Slack and Discord, stay under it.
const MIN_SIMILARITY: f32 = 0.6;
/// Counted as if they were there too, so that a stem is not common for being in two skills of two.
const UNSEEN_SKILLS: f32 = 20.0;
/// How many entries of the index one subject visits, its rarest stems first. This keeps the cost
/// linear even where every description is the same.
const MAX_VISITS: usize = 2_000;
/// How many of those that it met are then compared in full.
const FINALISTS: usize = 8;

/// A skill that an agent may be offered. No two subjects have the same name, nor a subject and
/// another.
pub struct Contender {
    pub profile: Profile,
    /// Members of one collection are behind one line of the prompt, and do not compete.
    pub collection: Option<String>,
}

/// Two places in the list of contenders.
#[derive(Debug, PartialEq)]
pub struct Rivalry {
    pub subject: usize,
    pub rival: usize,
    /// Up to 1, for the same stems.
    pub similarity: f32,
}

/// The closest rival of each of the first `subjects` contenders that has one, among all of them.
pub fn rivals(contenders: &[Contender], subjects: usize) -> Vec<Rivalry> {
    let index = Index::new(contenders, subjects);
    let may_compete = |a: usize, b: usize| {
        let collection = &contenders[a].collection;
        a != b && (collection.is_none() || *collection != contenders[b].collection)
    };
    (0..subjects.min(contenders.len()))
        .into_par_iter()
        .map_init(
            || vec![0.0; contenders.len()],
            |scores, subject| index.closest(subject, scores, |other| may_compete(subject, other)),
        )
        .flatten()
        .collect()
}

pub fn rival_warning(rival: impl Display, similarity: f32) -> Warning {
    let message = format!(
        "the description is {:.0}% like that of `{rival}`, so an agent may load the wrong one; \
         say in each which tasks are its own, or merge the two",
        similarity * 100.0
    );
    Warning::new(DESCRIPTION_COMPETES, message)
}

struct Index {
    /// For each contender, its stems by their numbers, with weights whose squares add up to 1.
    vectors: Vec<Vec<(u32, f32)>>,
    /// For each stem that a subject uses, the contenders that use it, with its weight there.
    postings: Vec<Vec<(u32, f32)>>,
}

impl Index {
    fn new(contenders: &[Contender], subjects: usize) -> Self {
        let (mut numbers, mut users) = (HashMap::default(), Vec::<f32>::new());
        let mut vectors = Vec::with_capacity(contenders.len());
        // The subjects come first, so their stems get the lowest numbers.
        let mut wanted = 0;
        for contender in contenders {
            let numbered = contender.profile.0.iter().map(|&(stem, weight)| {
                let number = *numbers.entry(stem).or_insert_with(|| {
                    users.push(0.0);
                    users.len() - 1
                });
                users[number] += 1.0;
                (number as u32, weight)
            });
            vectors.push(numbered.collect::<Vec<_>>());
            if vectors.len() <= subjects {
                wanted = users.len();
            }
        }

        let skills = contenders.len() as f32 + UNSEEN_SKILLS;
        let rarity: Vec<_> = users.iter().map(|users| (skills / users).ln_1p()).collect();
        let mut postings = vec![Vec::new(); wanted];
        for (place, vector) in (0..).zip(&mut vectors) {
            for (stem, weight) in vector.iter_mut() {
                *weight *= rarity[*stem as usize];
            }
            let length = vector
                .iter()
                .map(|(_, weight)| weight * weight)
                .sum::<f32>()
                .sqrt();
            for (stem, weight) in vector {
                *weight /= length;
                if let Some(users) = postings.get_mut(*stem as usize) {
                    users.push((place, *weight));
                }
            }
        }
        Self { vectors, postings }
    }

    /// `scores` is room for one for each contender, all zero before and after.
    fn closest(
        &self,
        subject: usize,
        scores: &mut [f32],
        may_compete: impl Fn(usize) -> bool,
    ) -> Option<Rivalry> {
        let mut stems = self.vectors[subject].clone();
        stems.sort_by_key(|&(stem, _)| self.postings[stem as usize].len());
        let visits = stems.iter().flat_map(|&(stem, own)| {
            let users = self.postings[stem as usize].iter();
            users.map(move |&(other, weight)| (other as usize, own * weight))
        });
        let mut met = Vec::new();
        for (other, score) in visits.take(MAX_VISITS) {
            if scores[other] == 0.0 {
                met.push(other);
            }
            scores[other] += score;
        }
        let mut met: Vec<_> = met
            .into_iter()
            .map(|other| (std::mem::take(&mut scores[other]), other))
            .filter(|&(_, other)| may_compete(other))
            .collect();
        let best_first =
            |a: &(f32, usize), b: &(f32, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        if met.len() > FINALISTS {
            met.select_nth_unstable_by(FINALISTS, best_first);
            met.truncate(FINALISTS);
        }

        stems.sort_unstable_by_key(|&(stem, _)| stem);
        let cosine = |other: usize| {
            let shared = self.vectors[other].iter().filter_map(|(stem, weight)| {
                let at = stems.binary_search_by_key(stem, |&(stem, _)| stem).ok()?;
                Some(weight * stems[at].1)
            });
            shared.sum::<f32>().min(1.0)
        };
        let finalists = met.into_iter().map(|(_, other)| (cosine(other), other));
        let (similarity, rival) = finalists.min_by(best_first)?;
        (similarity >= MIN_SIMILARITY).then_some(Rivalry {
            subject,
            rival,
            similarity,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contender(description: &str) -> Contender {
        Contender {
            profile: Profile::of(description),
            collection: None,
        }
    }

    #[test]
    fn a_rival_is_found_behind_more_common_stems_than_a_subject_visits() {
        let subject = contender("Convert tabular files: parquet, feather, avro");
        let crowd = (0..MAX_VISITS + 1).map(|n| contender(&format!("Convert tabular files x{n}")));
        let rival = contender("Convert tabular files between avro, feather and parquet");
        let all: Vec<_> = [subject].into_iter().chain(crowd).chain([rival]).collect();
        let found: Vec<_> = rivals(&all, 1)
            .iter()
            .map(|it| (it.subject, it.rival))
            .collect();
        assert_eq!(found, [(0, all.len() - 1)]);
    }

    #[test]
    fn a_template_that_many_share_makes_no_rivals() {
        let described = |n| contender(&format!("Query, update and export records of product{n}"));
        let all: Vec<_> = (0..50).map(described).collect();
        assert_eq!(rivals(&all, all.len()), []);
        assert_eq!(rivals(&all[..2], 2).len(), 2);
    }
}
