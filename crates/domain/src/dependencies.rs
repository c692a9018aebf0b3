//! Which skills can be installed together with all that they depend on.

use std::collections::{BTreeMap, BTreeSet, HashMap};

/// How far a fault is traced for its message.
const MAX_CHAIN: usize = 32;

/// One entry of a skill's `depends`: the key of the skill that meets it, or why none does.
pub type Need = Result<String, Unmet>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unmet {
    pub wanted: String,
    pub cause: String,
}

/// What each skill needs, by key. Every key that a need names has an entry.
#[derive(Debug, Default)]
pub struct Dependencies(BTreeMap<String, Vec<Need>>);

/// A chain starts at the skill that is refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DependencyFault {
    #[error("{} depends on `{}`: {}", chain_text(chain), unmet.wanted, unmet.cause)]
    Missing { chain: Vec<String>, unmet: Unmet },
    #[error("its dependencies form a cycle: {}", chain_text(.0))]
    Cycle(Vec<String>),
    #[error("{} leads on to a cycle or to a skill that is missing", chain_text(.0))]
    Distant(Vec<String>),
}

impl DependencyFault {
    /// A stable word for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Cycle(_) => "dependency_cycle",
            Self::Missing { .. } | Self::Distant(_) => "dependency_missing",
        }
    }
}

/// The outcome for a set of skills that were asked for.
#[derive(Debug, Default)]
pub struct Closure {
    /// Those that can be had, and all that they depend on.
    pub keys: BTreeSet<String>,
    pub faults: Vec<(String, DependencyFault)>,
}

impl Dependencies {
    pub fn insert(&mut self, key: String, needs: Vec<Need>) {
        self.0.insert(key, needs);
    }

    /// The keys that meet the needs of `key`.
    pub fn of(&self, key: &str) -> impl Iterator<Item = &str> {
        let needs = self.0.get(key).into_iter().flatten();
        needs.filter_map(|need| need.as_deref().ok())
    }

    pub fn close<'a>(&'a self, roots: impl IntoIterator<Item = &'a str>) -> Closure {
        let sound = self.sound();
        let (mut pending, faulty): (Vec<_>, _) =
            roots.into_iter().partition(|key| sound.contains(key));
        let fault = |key: &str| (key.to_owned(), self.trace(key, &sound));
        let mut closure = Closure {
            keys: BTreeSet::new(),
            faults: faulty.into_iter().map(fault).collect(),
        };
        while let Some(key) = pending.pop() {
            if closure.keys.insert(key.to_owned()) {
                pending.extend(self.of(key));
            }
        }
        closure
    }

    /// Those from which no path leads to a cycle or an unmet need.
    fn sound(&self) -> BTreeSet<&str> {
        let mut dependents = HashMap::<_, Vec<_>>::new();
        let (mut waiting, mut ready) = (HashMap::new(), Vec::new());
        for (key, needs) in &self.0 {
            let key = key.as_str();
            waiting.insert(key, needs.len());
            ready.extend(needs.is_empty().then_some(key));
            self.of(key)
                .for_each(|needed| dependents.entry(needed).or_default().push(key));
        }
        let mut sound = BTreeSet::new();
        while let Some(key) = ready.pop() {
            sound.insert(key);
            for dependent in dependents.remove(key).unwrap_or_default() {
                let left = waiting.entry(dependent).or_insert(1);
                *left -= 1;
                ready.extend((*left == 0).then_some(dependent));
            }
        }
        sound
    }

    fn trace(&self, start: &str, sound: &BTreeSet<&str>) -> DependencyFault {
        let (mut chain, mut key) = (vec![start.to_owned()], start);
        while chain.len() < MAX_CHAIN {
            let mut needs = self.0.get(key).into_iter().flatten();
            if let Some(unmet) = needs.find_map(|need| need.clone().err()) {
                return DependencyFault::Missing { chain, unmet };
            }
            let Some(next) = self.of(key).find(|next| !sound.contains(next)) else {
                break;
            };
            let is_cycle = chain.iter().any(|seen| seen == next);
            chain.push(next.to_owned());
            if is_cycle {
                return DependencyFault::Cycle(chain);
            }
            key = next;
        }
        DependencyFault::Distant(chain)
    }
}

fn chain_text(chain: &[String]) -> String {
    let quoted: Vec<_> = chain.iter().map(|key| format!("`{key}`")).collect();
    quoted.join(" -> ")
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    /// A need past the last skill is unmet.
    fn graph(needs: &[Vec<usize>]) -> Dependencies {
        let mut graph = Dependencies::default();
        for (key, wanted) in needs.iter().enumerate() {
            let need = |&wanted: &usize| match wanted < needs.len() {
                true => Ok(wanted.to_string()),
                false => Err(Unmet {
                    wanted: wanted.to_string(),
                    cause: "it is absent".to_owned(),
                }),
            };
            graph.insert(key.to_string(), wanted.iter().map(need).collect());
        }
        graph
    }

    /// By exhaustive search: all that `key` reaches, unless a path is endless or broken.
    fn reach(needs: &[Vec<usize>], key: usize, depth: usize) -> Option<BTreeSet<String>> {
        let mut reached = BTreeSet::from([key.to_string()]);
        for &next in needs.get(key).filter(|_| depth <= needs.len())? {
            reached.extend(reach(needs, next, depth + 1)?);
        }
        Some(reached)
    }

    #[test]
    fn a_fault_names_its_chain() {
        let graph = graph(&[vec![1], vec![2], vec![1], vec![4], vec![9]]);
        let faults = graph.close(["0", "3"]).faults;
        let said: Vec<_> = faults.iter().map(|(_, fault)| fault.to_string()).collect();
        assert_eq!(
            said,
            [
                "its dependencies form a cycle: `0` -> `1` -> `2` -> `1`",
                "`3` -> `4` depends on `9`: it is absent"
            ]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_closure_is_what_a_search_finds(needs in vec(vec(0..7_usize, 0..3), 6)) {
            let closure = graph(&needs).close(["0"]);
            let expected = reach(&needs, 0, 0);
            prop_assert_eq!(closure.faults.len(), usize::from(expected.is_none()));
            prop_assert_eq!(closure.keys, expected.unwrap_or_default());
        }
    }
}
