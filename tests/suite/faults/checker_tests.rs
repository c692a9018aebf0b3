use super::checker::{Operation, State, Step, check};

const FIRST: State = State {
    generation: 1,
    live: Some(0),
};

fn saw(live: u64, began: u64, ended: u64) -> Operation {
    let step = Step::Saw {
        generation: None,
        live: Some(live),
    };
    let ended = Some(ended);
    Operation { step, began, ended }
}

fn swap(to: u64, began: u64, ended: Option<u64>) -> Operation {
    let step = Step::Swapped {
        expected: 1,
        to: Some(to),
        generation: None,
    };
    Operation { step, began, ended }
}

#[test]
fn it_refuses_each_kind_of_violation_and_allows_a_late_write() {
    let passes = |history: &[Operation]| check(FIRST, history).is_ok();
    let (acknowledged, unanswered) = (swap(7, 0, Some(3)), swap(7, 0, None));
    assert!(passes(&[acknowledged, saw(0, 1, 4), saw(7, 2, 5)]));
    assert!(!passes(&[acknowledged, saw(0, 4, 5)]), "a stale read");
    assert!(!passes(&[acknowledged, swap(8, 1, Some(2))]), "two winners");
    assert!(!passes(&[saw(9, 0, 1)]), "what nobody wrote");
    assert!(passes(&[unanswered, saw(0, 4, 5)]));
    assert!(passes(&[unanswered, saw(0, 4, 5), saw(7, 6, 7)]));
    assert!(!passes(&[unanswered, saw(7, 4, 5), saw(0, 6, 7)]), "undone");
}

/// The definition: tries every order.
fn has_an_order(state: State, left: &[Operation]) -> bool {
    let may_be_next = |index: usize| {
        let mut others = left.to_vec();
        let next = others.remove(index);
        let is_first = (others.iter()).all(|it| it.ended.is_none_or(|end| end >= next.began));
        is_first && (next.step.after(state)).is_some_and(|state| has_an_order(state, &others))
    };
    left.iter().all(|it| it.ended.is_none()) || (0..left.len()).any(may_be_next)
}

fn any_operation(random: &mut fastrand::Rng) -> Operation {
    let (expected, live) = (random.u64(1..4), random.u64(..3).checked_sub(1));
    let generation = random.bool().then(|| random.u64(1..4));
    let began = random.u64(..12);
    let mut ended = Some(began + random.u64(1..12));
    let step = match random.u8(..5) {
        0 => Step::Saw { generation, live },
        1 => Step::Conflicted { expected },
        kind => {
            ended = ended.filter(|_| kind == 2);
            Step::Swapped {
                expected,
                to: live,
                generation: generation.filter(|_| ended.is_some()),
            }
        }
    };
    Operation { step, began, ended }
}

#[test]
fn it_agrees_with_trying_every_order() {
    let (mut random, mut verdicts) = (fastrand::Rng::with_seed(1), [0; 2]);
    for _ in 0..10_000 {
        let length = random.usize(3..8);
        let history: Vec<_> = (0..length).map(|_| any_operation(&mut random)).collect();
        let is_linearizable = has_an_order(FIRST, &history);
        let verdict = check(FIRST, &history);
        assert_eq!(verdict.is_ok(), is_linearizable, "{history:#?}");
        verdicts[usize::from(is_linearizable)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 1000), "{verdicts:?}");
}
