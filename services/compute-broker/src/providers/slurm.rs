//! Slurm, through an account on a login node whose folder the compute nodes share.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillyard_platform::{ApiError, ApiResult};

use super::{
    End, Observation, Opening, Provider, Task,
    ssh::{self, Scheduler, failure, is_word, observation, printable},
};

/// The job's own time-out, which counts seconds, comes before Slurm's, which counts minutes.
const SPARE_SECONDS: u64 = 30;

#[derive(Serialize, Deserialize)]
struct Slurm {
    #[serde(skip_serializing_if = "Option::is_none")]
    partition: Option<String>,
    /// Slurm's, which is charged for the job.
    #[serde(skip_serializing_if = "Option::is_none")]
    account: Option<String>,
    #[serde(flatten, skip_serializing)]
    host: Map<String, Value>,
}

pub(super) fn open(mut opening: Opening<'_>) -> ApiResult<Arc<dyn Provider>> {
    let mut slurm: Slurm =
        serde_json::from_value(opening.settings).map_err(ApiError::bad_request)?;
    let mut names = slurm.partition.iter().chain(&slurm.account);
    if !names.all(|name| is_word(name)) {
        return Err(ApiError::bad_request(
            "`partition` and `account` may hold only letters, digits and `._-@`",
        ));
    }
    opening.settings = std::mem::take(&mut slurm.host).into();
    ssh::open_with(opening, slurm)
}

impl Scheduler for Slurm {
    const SHELL: &str = include_str!("ssh/shell/slurm.sh");
    const POLL_MS: u64 = 5000;

    fn options(&self, task: &Task) -> Vec<String> {
        let resources = task.resources;
        let minutes = (task.timeout.as_secs() + SPARE_SECONDS).div_ceil(60);
        let mut options = vec![
            "--no-requeue".into(),
            "--nodes=1".into(),
            "--ntasks=1".into(),
            format!("--cpus-per-task={}", resources.cpus),
            format!("--mem={}M", resources.memory_mb),
            format!("--time={minutes}"),
        ];
        options.extend((resources.gpus > 0).then(|| format!("--gres=gpu:{}", resources.gpus)));
        options.extend(self.partition.iter().map(|it| format!("--partition={it}")));
        options.extend(self.account.iter().map(|it| format!("--account={it}")));
        options
    }

    fn observation(answer: &str) -> Option<Observation> {
        let Some(answer) = answer.strip_prefix("slurm ") else {
            return observation(answer);
        };
        let (said, recorded) = answer.split_once('\n').unwrap_or((answer, ""));
        let (state, reason) = said.split_once(' ').unwrap_or((said, "None"));
        Some(match (state, recorded) {
            ("PENDING" | "CONFIGURING" | "REQUEUED" | "REQUEUE_HOLD" | "RESV_DEL_HOLD", _) => {
                let reason = (reason != "None").then(|| printable(reason));
                Observation::Waiting(reason.map(|it| format!("Slurm has it pending: {it}")))
            }
            ("TIMEOUT", _) => Observation::Ended(End::TimedOut),
            ("OUT_OF_MEMORY", _) => failure("out_of_memory", "the job ran out of memory"),
            ("NODE_FAIL" | "BOOT_FAIL", _) => failure("node_failed", "the job's node failed"),
            ("PREEMPTED", _) => failure("preempted", "Slurm gave the node to another job"),
            ("DEADLINE", _) => failure("lost", "Slurm could not start the job by its deadline"),
            ("CANCELLED", "cancelled" | "exited 0") => observation(recorded)?,
            ("CANCELLED", _) => failure("lost", "the job was cancelled in Slurm"),
            ("FORGOTTEN", "lost") => {
                failure("lost", "Slurm has forgotten the job, which left no result")
            }
            ("COMPLETED" | "FAILED" | "FORGOTTEN", _) => observation(recorded)?,
            // Suspended, completing, or a state of a later Slurm: it may still have processes.
            _ => Observation::Running,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slurms_verdict_comes_before_the_exit_code_that_it_caused() {
        for (answer, expected) in [
            ("slurm OUT_OF_MEMORY None\nexited 137", "out_of_memory"),
            ("slurm TIMEOUT TimeLimit\nexited 143", "TimedOut"),
            ("slurm CANCELLED None\nexited 143", "cancelled in Slurm"),
            ("slurm FAILED NonZeroExitCode\nexited 3", "Exited(3)"),
            ("slurm FORGOTTEN\nexited 0", "Exited(0)"),
            ("slurm FORGOTTEN\nlost", "forgotten"),
            ("slurm SUSPENDED None\nlost", "Running"),
            ("slurm PENDING \u{1b}[2JPriority", "pending: [2JPriority"),
            ("slurm COMPLETED None\nexited 999", "None"),
        ] {
            let seen = format!("{:?}", Slurm::observation(answer));
            assert!(seen.contains(expected), "{answer}: {seen}");
        }
    }
}
