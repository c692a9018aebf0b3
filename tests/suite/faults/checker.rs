//! Whether the history of one register is linearizable: whether each operation can be given one
//! instant, between its request and its answer, at which a single copy would have answered so.
//!
//! It follows every world that the history so far allows, and takes an operation's effect as late
//! as it can (Lowe's just-in-time linearization).

use std::collections::BTreeSet;

/// A skill's pointer; also a token or a secret, which starts live and ends once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct State {
    pub generation: u64,
    pub live: Option<u64>,
}

#[derive(Debug, Clone, Copy)]
pub enum Step {
    Saw {
        /// Not every answer tells it.
        generation: Option<u64>,
        live: Option<u64>,
    },
    Swapped {
        expected: u64,
        to: Option<u64>,
        /// As the answer gave it.
        generation: Option<u64>,
    },
    Conflicted {
        expected: u64,
    },
}

#[derive(Debug, Clone, Copy)]
pub struct Operation {
    pub step: Step,
    pub began: u64,
    /// A swap with no answer may happen at any later time, or never.
    pub ended: Option<u64>,
}

/// A state, and the operations that have begun and have not had their instant.
type World = (State, BTreeSet<usize>);

impl Step {
    /// The state after it, if it can happen in `state`.
    pub fn after(self, state: State) -> Option<State> {
        match self {
            Self::Saw { generation, live } => {
                let agrees = generation.is_none_or(|it| it == state.generation);
                (agrees && live == state.live).then_some(state)
            }
            Self::Conflicted { expected } => (expected != state.generation).then_some(state),
            Self::Swapped {
                expected,
                to,
                generation,
            } => {
                let next = State {
                    generation: state.generation + u64::from(to != state.live),
                    live: to,
                };
                let agrees = generation.is_none_or(|it| it == next.generation);
                (agrees && expected == state.generation).then_some(next)
            }
        }
    }
}

/// The error shows the first answer that nothing explains.
pub fn check(first: State, history: &[Operation]) -> Result<(), String> {
    let mut moments = Vec::new();
    for (index, operation) in history.iter().enumerate() {
        moments.push((operation.began, false, index));
        moments.extend(operation.ended.map(|at| (at, true, index)));
    }
    moments.sort_unstable();

    let mut worlds = BTreeSet::from([(first, BTreeSet::new())]);
    for (_, is_answer, index) in moments {
        if !is_answer {
            let begin = |(state, mut pending): World| {
                pending.insert(index);
                settled(history, state, pending)
            };
            worlds = worlds.into_iter().map(begin).collect();
            continue;
        }
        let next = having_done(history, index, &worlds);
        if next.is_empty() {
            let states: BTreeSet<_> = worlds.iter().map(|world| world.0).collect();
            return Err(format!("{:?}, when it was {states:?}", history[index]));
        }
        worlds = next;
    }
    Ok(())
}

/// Every way in which `worlds` can go on until that operation has happened.
fn having_done(history: &[Operation], index: usize, worlds: &BTreeSet<World>) -> BTreeSet<World> {
    let (mut reached, mut open) = (worlds.clone(), Vec::from_iter(worlds.clone()));
    while let Some((state, pending)) = open.pop() {
        for &next in pending.iter().filter(|_| pending.contains(&index)) {
            if let Some(state) = history[next].step.after(state) {
                let others = pending.iter().copied().filter(|&other| other != next);
                let world = settled(history, state, others.collect());
                if reached.insert(world.clone()) {
                    open.push(world);
                }
            }
        }
    }
    reached.retain(|(_, pending)| !pending.contains(&index));
    reached
}

/// Keeps the worlds few. What changes nothing may as well happen now, and an unanswered swap of a
/// past generation never will.
fn settled(history: &[Operation], state: State, mut pending: BTreeSet<usize>) -> World {
    pending.retain(|&index| {
        let Operation { step, ended, .. } = history[index];
        let is_past = matches!(step, Step::Swapped { expected, .. } if expected < state.generation);
        step.after(state) != Some(state) && !(is_past && ended.is_none())
    });
    (state, pending)
}
