//! What the scripts say of a job.

use crate::providers::{End, Observation};

pub(super) const DISK_FULL: &str = "the host's disk is full, or the account's quota is used up";

/// One line of the shell function `observe`.
pub(in crate::providers) fn observation(line: &str) -> Option<Observation> {
    Some(match line {
        "not_started" => Observation::NotStarted,
        "running" => Observation::Running,
        "timed_out" => Observation::Ended(End::TimedOut),
        "cancelled" => Observation::Ended(End::Cancelled),
        "disk_full" => failure("disk_full", DISK_FULL),
        "refused" => failure("host_failed", "the host refused the job"),
        "rebooted" => failure("host_rebooted", "the host rebooted while the job ran"),
        "stopped" => failure("lost", "something on the host stopped the job"),
        "lost" => failure("lost", "the job is gone from the host, and left no result"),
        _ => {
            let code: u8 = line.strip_prefix("exited ")?.parse().ok()?;
            Observation::Ended(End::Exited(code.into()))
        }
    })
}

pub(in crate::providers) fn failure(code: &'static str, message: &str) -> Observation {
    let message = message.into();
    Observation::Ended(End::Failed { code, message })
}

/// The start of a host's text, as one line that is safe in a terminal.
pub(in crate::providers) fn printable(text: &str) -> String {
    let line = text.trim().lines().collect::<Vec<_>>().join("; ");
    let plain = |letter: &char| letter.is_ascii_graphic() || *letter == ' ';
    line.chars().filter(plain).take(500).collect()
}
