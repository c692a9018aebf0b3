//! Descriptions that compete for the same tasks: the cosine of their stems, weighted by rarity.

use std::fmt::Display;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use skillyard_skill::Warning;

use crate::{DESCRIPTION_COMPETES, Profile, Roster};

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

#[derive(Debug, PartialEq)]
pub struct Rivalry<'a> {
    /// Its place among the subjects.
    pub subject: usize,
    pub rival: Opponent<'a>,
    /// Up to 1, for the same stems.
    pub similarity: f32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Opponent<'a> {
    Subject(usize),
    Listed { roster: usize, key: &'a str },
}

/// The closest rival of each subject that has one, among the subjects and what the rosters list.
/// `collection_of` takes a roster's place and a key in it.
pub fn rivals<'a>(
    mut subjects: Vec<Contender>,
    rosters: &[&'a Roster],
    collection_of: impl Fn(usize, &str) -> Option<String>,
) -> Vec<Rivalry<'a>> {
    let (count, listed) = (subjects.len(), shortlist(&subjects, rosters));
    subjects.extend(listed.iter().map(|&(key, roster, profile)| Contender {
        profile: profile.clone(),
        collection: collection_of(roster, key),
    }));
    let contenders = subjects;
    let index = Index::new(&contenders, count, rosters);
    let may_compete = |a: usize, b: usize| {
        let collection = &contenders[a].collection;
        a != b && (collection.is_none() || *collection != contenders[b].collection)
    };
    let opponent = |place: usize| match place.checked_sub(count).map(|at| listed[at]) {
        Some((key, roster, _)) => Opponent::Listed { roster, key },
        None => Opponent::Subject(place),
    };
    let rivalry = |scores: &mut Vec<f32>, subject| {
        let closest = index.closest(subject, scores, |other| may_compete(subject, other));
        let (similarity, rival) = closest.filter(|it| it.0 >= MIN_SIMILARITY)?;
        Some(Rivalry {
            subject,
            rival: opponent(rival),
            similarity,
        })
    };
    let subjects = (0..count).into_par_iter();
    let found = subjects.map_init(|| vec![0.0; contenders.len()], rivalry);
    found.flatten().collect()
}

/// What shares a subject's rarest stems, with its roster's place, in the order of keys.
fn shortlist<'a>(
    subjects: &[Contender],
    rosters: &[&'a Roster],
) -> Vec<(&'a str, usize, &'a Profile)> {
    let users = |stem| {
        let each = rosters.iter().enumerate();
        each.flat_map(move |(at, roster)| roster.users(stem).map(move |place| (at, place)))
    };
    let mut met = HashSet::default();
    for subject in subjects {
        let mut stems: Vec<_> = subject.profile.stems().collect();
        stems.sort_by_cached_key(|&stem| count_users(rosters, stem));
        met.extend(stems.into_iter().flat_map(users).take(MAX_VISITS));
    }
    let listed = met.into_iter().filter_map(|(roster, place)| {
        let (key, profile) = rosters[roster].at(place)?;
        Some((key, roster, profile))
    });
    let mut listed: Vec<_> = listed.collect();
    listed.sort_unstable_by_key(|&(key, roster, _)| (key, roster));
    listed
}

fn count_users(rosters: &[&Roster], stem: u64) -> usize {
    rosters.iter().map(|it| it.count_users(stem)).sum()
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
    /// Rarity counts the subjects and all that the rosters list, whether it contends or not.
    fn new(contenders: &[Contender], subjects: usize, rosters: &[&Roster]) -> Self {
        let (mut numbers, mut users) = (HashMap::default(), Vec::<f32>::new());
        let mut vectors = Vec::with_capacity(contenders.len());
        // The subjects come first, so their stems get the lowest numbers.
        let mut wanted = 0;
        for contender in contenders {
            let is_subject = vectors.len() < subjects;
            let numbered = contender.profile.0.iter().map(|&(stem, weight)| {
                let number = *numbers.entry(stem).or_insert_with(|| {
                    users.push(count_users(rosters, stem) as f32);
                    users.len() - 1
                });
                users[number] += f32::from(is_subject);
                (number as u32, weight)
            });
            vectors.push(numbered.collect::<Vec<_>>());
            if is_subject {
                wanted = users.len();
            }
        }

        let listed: usize = rosters.iter().map(|it| it.len()).sum();
        let skills = (subjects + listed) as f32 + UNSEEN_SKILLS;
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

    /// The similarity and the place of the closest. `scores` is room for one for each contender,
    /// all zero before and after.
    fn closest(
        &self,
        subject: usize,
        scores: &mut [f32],
        may_compete: impl Fn(usize) -> bool,
    ) -> Option<(f32, usize)> {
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
        finalists.min_by(best_first)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn contender(description: &str) -> Contender {
        Contender {
            profile: Profile::of(description),
            collection: None,
        }
    }

    fn among_themselves(descriptions: &[String]) -> Vec<Rivalry<'static>> {
        let subjects = descriptions.iter().map(|it| contender(it)).collect();
        rivals(subjects, &[], |_, _| None)
    }

    #[test]
    fn a_rival_is_found_behind_more_common_stems_than_a_subject_visits() {
        let mut roster = Roster::default();
        for n in 0..=MAX_VISITS {
            let profile = Profile::of(&format!("Convert tabular files x{n}"));
            roster.set(&n.to_string(), Some(profile));
        }
        let (key, rival) = (
            "z",
            "Convert tabular files between avro, feather and parquet",
        );
        roster.set(key, Some(Profile::of(rival)));
        let subject = contender("Convert tabular files: parquet, feather, avro");
        let found = rivals(vec![subject], &[&roster], |_, _| None);
        assert_eq!(found[0].rival, Opponent::Listed { roster: 0, key });
    }

    #[test]
    fn a_template_that_many_share_makes_no_rivals() {
        let described = |n| format!("Query, update and export records of product{n}");
        let all: Vec<_> = (0..50).map(described).collect();
        assert_eq!(among_themselves(&all), []);
        assert_eq!(among_themselves(&all[..2]).len(), 2);
    }

    #[test]
    fn rosters_that_were_changed_give_the_scores_of_comparing_all_at_once() {
        let (mut random, mut with_a_rival) = (fastrand::Rng::with_seed(1), 0);
        let describe = |random: &mut fastrand::Rng| {
            Vec::from_iter((0..5).map(|_| format!("word{}", random.u8(..12)))).join(" ")
        };
        for _ in 0..200 {
            let (mut rosters, mut kept) = (<[Roster; 2]>::default(), BTreeMap::new());
            for _ in 0..30 {
                let (roster, key) = (random.usize(..2), random.u8(..4).to_string());
                let text = (random.u8(..4) > 0).then(|| describe(&mut random));
                rosters[roster].set(&key, text.as_deref().map(Profile::of));
                kept.insert((roster, key), text);
            }
            for ((roster, key), text) in &mut kept {
                let is_listed = random.u8(..4) > 0;
                rosters[*roster].set_listed(key, random.bool());
                rosters[*roster].set_listed(key, is_listed);
                text.take_if(|_| !is_listed);
            }
            let mut all = vec![describe(&mut random)];
            all.extend(kept.into_values().flatten());
            let score = |found: Vec<Rivalry<'_>>| {
                let own = found.first().filter(|it| it.subject == 0);
                own.map_or(0.0, |it| it.similarity)
            };
            let found = rivals(vec![contender(&all[0])], &rosters.each_ref(), |_, _| None);
            let (found, expected) = (score(found), score(among_themselves(&all)));
            assert!(
                (found - expected).abs() < 1e-5,
                "{found} for {expected}: {all:?}"
            );
            with_a_rival += usize::from(found > 0.0);
        }
        assert!(with_a_rival > 10, "only {with_a_rival} cases had a rival");
    }
}
