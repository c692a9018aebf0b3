//! Finds what is amiss in targets. It takes no lock, and writes nothing.

mod finding;
mod places;
mod recipe;
mod survey;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub use finding::{Finding, Trouble};
use survey::{Skill, Survey};

use crate::{Agent, Target};

#[derive(Debug, Default)]
pub struct Diagnosis {
    /// How many skills and guides the targets hold, whoever put them there.
    pub examined: usize,
    /// Faults first, then by kind and path.
    pub findings: Vec<Finding>,
}

impl Diagnosis {
    pub fn of(targets: &BTreeSet<Target>) -> Self {
        let companions = companions(targets);
        let all: BTreeSet<_> = targets
            .iter()
            .chain(companions.values().flatten())
            .collect();
        let surveys: BTreeMap<_, _> = all.into_iter().map(|it| (it, Survey::of(it))).collect();

        let mut diagnosis = Self::default();
        for target in targets {
            let own = &surveys[target].skills;
            let others = || companions.get(target).into_iter().flatten();
            let skills_of = |other: &Target| &surveys[other].skills;
            // Where both folders are examined, a pair of namesakes is told of once.
            let rivals = others().filter(|other| *other < target || !targets.contains(other));
            let troubles = shadowed(own, rivals.flat_map(skills_of))
                .chain(unmet(own, others().flat_map(skills_of)));
            diagnosis.examined += own.len();
            (diagnosis.findings).extend(troubles.map(|(skill, trouble)| Finding {
                target: target.clone(),
                path: skill.path.clone(),
                receipt: skill.receipt.clone(),
                trouble,
            }));
        }
        let asked = surveys.into_iter().filter(|(it, _)| targets.contains(it));
        (diagnosis.findings).extend(asked.flat_map(|(_, survey)| survey.findings));
        let order = |it: &Finding| (!it.is_fault(), it.trouble.code(), it.path.clone());
        diagnosis.findings.sort_by_cached_key(order);
        diagnosis
    }
}

/// For each target, the other folders that an agent reads together with it.
fn companions(targets: &BTreeSet<Target>) -> BTreeMap<&Target, BTreeSet<Target>> {
    let present: HashMap<_, _> = Agent::present().map(|it| (it.0.name, it)).collect();
    let mut companions = BTreeMap::<_, BTreeSet<_>>::new();
    for (agent, user) in present.values() {
        let form = agent.project_level().and_then(|it| present.get(it.name));
        let Some((_, project)) = form.filter(|(_, project)| project != user) else {
            continue;
        };
        for (one, other) in [(user, project), (project, user)] {
            if let Some(target) = targets.get(one) {
                companions.entry(target).or_default().insert(other.clone());
            }
        }
    }
    companions
}

fn shadowed<'a>(
    own: &'a [Skill],
    rivals: impl Iterator<Item = &'a Skill>,
) -> impl Iterator<Item = (&'a Skill, Trouble)> {
    let named = |skill: &'a Skill| Some((skill.declared.as_ref()?, skill));
    let mut first: HashMap<_, _> = rivals.filter_map(named).collect();
    own.iter()
        .filter_map(named)
        .filter_map(move |(name, skill)| {
            let other = first.entry(name).or_insert(skill).path.clone();
            let name = name.to_string();
            (other != skill.path).then_some((skill, Trouble::Shadowed { name, other }))
        })
}

fn unmet<'a>(
    own: &'a [Skill],
    beside: impl Iterator<Item = &'a Skill>,
) -> impl Iterator<Item = (&'a Skill, Trouble)> {
    let keys = |it: &Skill| [it.key.clone(), it.declared.as_ref().map(|it| it.portable())];
    let there: HashSet<_> = own.iter().chain(beside).flat_map(keys).flatten().collect();
    let needs = (own.iter()).flat_map(|skill| skill.depends.iter().map(move |key| (skill, key)));
    needs
        .filter(move |(_, key)| !there.contains(*key))
        .map(|(skill, key)| (skill, Trouble::Dependency(key.clone())))
}
