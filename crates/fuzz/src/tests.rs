//! Each target on its seeds, and on seeded changes to them.

use std::panic::catch_unwind;

use fastrand::Rng;

use crate::Target;

const ROUNDS: usize = 500;
const MARKS: &[u8] = b"\0\t\n\r \"#'*-./09:@[\\]{}\xff";

fn mutate(input: &mut Vec<u8>, random: &mut Rng) {
    let at = random.usize(..=input.len());
    let span = at..(at + random.usize(..8)).min(input.len());
    let (replaced, with) = match random.u8(..4) {
        0 => (span, Vec::new()),
        1 => (at..at, input[span].to_vec()),
        2 => (at..at, vec![MARKS[random.usize(..MARKS.len())]]),
        _ => (at..(at + 1).min(input.len()), vec![random.u8(..)]),
    };
    input.splice(replaced, with);
}

fn exercise(Target { seeds, check }: Target) {
    let (seeds, mut random, mut refused) = (seeds(), Rng::with_seed(1), 0);
    for seed in &seeds {
        assert!(check(seed).is_some(), "refused: {}", seed.escape_ascii());
    }
    for seed in seeds.iter().cycle().take(ROUNDS) {
        let mut input = seed.clone();
        (0..random.u8(1..4)).for_each(|_| mutate(&mut input, &mut random));
        let outcome = catch_unwind(|| check(&input));
        let outcome = outcome.unwrap_or_else(|_| panic!("on {}", input.escape_ascii()));
        refused += usize::from(outcome.is_none());
    }
    assert!(refused > 0, "the changes were too mild");
}

macro_rules! exercised {
    ($($test:ident: $target:ident),+) => {$(
        #[test]
        fn $test() {
            exercise(crate::$target);
        }
    )+};
}

exercised!(
    archive: ARCHIVE, document: DOCUMENT, export: EXPORT, gate: GATE, git_answer: GIT_ANSWER,
    git_request: GIT_REQUEST, names: NAMES, project: PROJECT, source: SOURCE, stream: STREAM
);
