//! Scores, and the rule that an agent's change to a live skill must be measurably better.

use serde::{Deserialize, Serialize};
use skillyard_skill::VersionId;
use utoipa::ToSchema;

use crate::{ItemName, ProjectId, RowId, Scope, TokenKind, UserId};

/// Longer than any number needs, so that a line that was cut is never a score.
const MAX_SCORE_BYTES: usize = 64;

/// The score in a command's standard output: its last line, which is a finite number and no more.
pub fn score_in(output: &str) -> Option<f64> {
    let line = output.lines().next_back()?;
    let score = line.trim().parse::<f64>().ok()?;
    (line.len() <= MAX_SCORE_BYTES && score.is_finite()).then_some(score)
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EvaluationRun {
    pub id: RowId,
    pub name: ItemName,
    pub scope: Scope,
    /// Whose jobs they are.
    pub project: ProjectId,
    /// The evaluations are this version's.
    #[schema(value_type = String)]
    pub live_version_id: VersionId,
    #[schema(value_type = Option<String>)]
    pub proposed_version_id: Option<VersionId>,
    pub trials: Vec<Trial>,
    pub finished: bool,
    pub asked_by: UserId,
    pub asker_kind: TokenKind,
    pub created_at: i64,
}

/// One evaluation, in one run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Trial {
    pub evaluation: String,
    pub live: Measure,
    /// None in a run on the live version alone.
    pub proposed: Option<Measure>,
}

/// What one job found. Until its run has finished, that is nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Measure {
    pub job: RowId,
    /// Higher is better.
    pub score: Option<f64>,
    pub milliseconds: Option<i64>,
    /// Why it has no score.
    pub fault: Option<String>,
}

impl Trial {
    pub fn measures(&self) -> impl Iterator<Item = &Measure> {
        std::iter::once(&self.live).chain(&self.proposed)
    }

    fn scores(&self) -> Option<(f64, f64)> {
        self.live.score.zip(self.proposed.as_ref()?.score)
    }
}

/// What a version takes of an agent's context, when it is offered and then loaded once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ContextTokens {
    pub live: u64,
    pub proposed: u64,
}

/// What is known of a live version and of one that would replace it.
#[derive(Debug, Clone)]
pub struct Evidence<'a> {
    /// The names of the live version's evaluations.
    pub evaluations: Vec<&'a str>,
    /// Both declare the same evaluations, made of the same files.
    pub keeps_evaluations: bool,
    /// Both are scored beside the live version's dependencies, so others would go unmeasured.
    pub keeps_dependencies: bool,
    pub tokens: Option<ContextTokens>,
    /// Of every finished run on exactly these two versions, oldest first.
    pub trials: Vec<&'a Trial>,
    pub is_running: bool,
}

/// One reason why the ratchet holds a version back.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Shortfall {
    #[error("the live version declares no evaluations, so nothing can show that quality holds")]
    NoEvaluations,
    #[error("it changes the evaluations, which only a person may do")]
    ChangesEvaluations,
    #[error("it changes the dependencies, which only a person may do")]
    ChangesDependencies,
    #[error("it has not been evaluated against the live version")]
    NotEvaluated,
    #[error("its evaluations are still running")]
    Running,
    #[error("`{0}` has no score for both versions in the last run")]
    NoScore(String),
    #[error("`{evaluation}` dropped from {live} to {proposed}")]
    Dropped {
        evaluation: String,
        live: f64,
        proposed: f64,
    },
    #[error("its context cost must fall, and goes from {} to {} tokens", .0.live, .0.proposed)]
    NotCheaper(ContextTokens),
}

/// Empty if the version may go live. A drop in any run counts, so running again cannot undo one.
pub fn ratchet(evidence: &Evidence<'_>) -> Vec<Shortfall> {
    let mut shortfalls = Vec::new();
    if evidence.evaluations.is_empty() {
        shortfalls.push(Shortfall::NoEvaluations);
    } else if evidence.is_running {
        shortfalls.push(Shortfall::Running);
    } else if evidence.trials.is_empty() || evidence.tokens.is_none() {
        shortfalls.push(Shortfall::NotEvaluated);
    } else {
        let judge = |name: &&str| quality(name, &evidence.trials);
        shortfalls.extend(evidence.evaluations.iter().filter_map(judge));
    }
    // Else one change could blunt them for the next, and save tokens by doing so.
    if !evidence.keeps_evaluations {
        shortfalls.push(Shortfall::ChangesEvaluations);
    }
    if !evidence.keeps_dependencies {
        shortfalls.push(Shortfall::ChangesDependencies);
    }
    let dearer = evidence.tokens.filter(|it| it.proposed >= it.live);
    shortfalls.extend(dearer.map(Shortfall::NotCheaper));
    shortfalls
}

fn quality(evaluation: &str, trials: &[&Trial]) -> Option<Shortfall> {
    let own = trials.iter().filter(|it| it.evaluation == evaluation);
    let mut scores = own.map(|trial| trial.scores());
    let mut scored = scores.clone().flatten();
    match scored.find(|(live, proposed)| proposed < live) {
        Some((live, proposed)) => Some(Shortfall::Dropped {
            evaluation: evaluation.to_owned(),
            live,
            proposed,
        }),
        None if scores.next_back().flatten().is_some() => None,
        None => Some(Shortfall::NoScore(evaluation.to_owned())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(runs: &[(Option<f64>, Option<f64>)], edit: fn(&mut Evidence<'_>)) -> Vec<Shortfall> {
        let measure = |score| Measure {
            job: "0".repeat(32).parse().unwrap(),
            score,
            milliseconds: None,
            fault: None,
        };
        let trial = |&(live, proposed)| Trial {
            evaluation: "a".to_owned(),
            live: measure(live),
            proposed: Some(measure(proposed)),
        };
        let trials: Vec<_> = runs.iter().map(trial).collect();
        let mut evidence = Evidence {
            evaluations: vec!["a"],
            keeps_evaluations: true,
            keeps_dependencies: true,
            tokens: Some(ContextTokens {
                live: 10,
                proposed: 9,
            }),
            trials: trials.iter().collect(),
            is_running: false,
        };
        edit(&mut evidence);
        ratchet(&evidence)
    }

    const EVEN: (Option<f64>, Option<f64>) = (Some(1.0), Some(1.0));

    #[test]
    fn a_score_is_a_finite_number_alone_on_the_last_line() {
        assert_eq!(score_in("7\n -2.5e-1 \r\n"), Some(-0.25));
        let long = "1".repeat(65);
        for output in ["", "1\n\n", "1\nok", "NaN", "inf", "1e999", "a: 1", &long] {
            assert_eq!(score_in(output), None, "{output}");
        }
    }

    #[test]
    fn a_failed_run_can_be_repeated_and_a_drop_cannot() {
        let (failed, worse) = ((Some(1.0), None), (Some(1.0), Some(0.5)));
        let unscored = [Shortfall::NoScore("a".to_owned())];
        assert_eq!(judge(&[failed, EVEN], |_| ()), []);
        assert_eq!(judge(&[EVEN, failed], |_| ()), unscored);
        assert_eq!(judge(&[(None, Some(1.0))], |_| ()), unscored);
        let lucky = judge(&[worse, EVEN], |_| ());
        assert_eq!(lucky[0].to_string(), "`a` dropped from 1 to 0.5");
    }

    #[test]
    fn each_condition_is_needed() {
        use Shortfall::*;
        const SAME: ContextTokens = ContextTokens {
            live: 9,
            proposed: 9,
        };
        assert_eq!(judge(&[], |_| ()), [NotEvaluated]);
        let with = |edit| judge(&[EVEN], edit);
        assert_eq!(with(|it| it.tokens = Some(SAME)), [NotCheaper(SAME)]);
        assert_eq!(with(|it| it.tokens = None), [NotEvaluated]);
        assert_eq!(
            with(|it| it.keeps_dependencies = false),
            [ChangesDependencies]
        );
        assert_eq!(with(|it| it.is_running = true), [Running]);
        assert_eq!(with(|it| it.evaluations.clear()), [NoEvaluations]);
        assert_eq!(with(|it| it.evaluations.push("b")), [NoScore("b".into())]);
        assert_eq!(
            with(|it| it.keeps_evaluations = false),
            [ChangesEvaluations]
        );
    }
}
