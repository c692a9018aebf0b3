//! Staying with a job until it ends, through lost connections and restarts.

use std::{convert::Infallible, time::Duration};

use anyhow::Result;
use skillyard_api::Job;
use skillyard_client::Jobs;
use skillyard_domain::{JobState, RowId};
use tokio::time::{Instant, sleep};

use super::{command, log::Log};
use crate::{
    Exit,
    context::tell,
    error::{Advise, may_pass},
    printer::Printer,
};

const RETRY_INTERVAL: Duration = Duration::from_millis(500);
const STATE_INTERVAL: Duration = Duration::from_secs(2);
/// How long the broker may stay away.
const PATIENCE: Duration = Duration::from_secs(5 * 60);

/// As `timeout` exits.
const TIMED_OUT: Exit = Exit::Status(124);
/// As `docker run` exits when the fault is not the command's.
const NOT_THE_COMMAND: Exit = Exit::Status(125);

/// Sits out one run of failures that may pass.
pub(super) struct Patience<'a> {
    printer: &'a Printer,
    failing_since: Option<Instant>,
    has_warned: bool,
}

impl<'a> Patience<'a> {
    pub(super) fn new(printer: &'a Printer) -> Self {
        Self {
            printer,
            failing_since: None,
            has_warned: false,
        }
    }

    /// Returns when it is time to try again, or gives the error back.
    pub(super) async fn bear(&mut self, error: anyhow::Error) -> Result<()> {
        let since = *self.failing_since.get_or_insert_with(Instant::now);
        if !may_pass(&error) || since.elapsed() > PATIENCE {
            return Err(error);
        }
        // A quiet job's connection is dropped now and then, which is not worth a word.
        if since.elapsed() >= RETRY_INTERVAL && !self.has_warned {
            self.printer.warn(format_args!("{error}; trying again"));
            self.has_warned = true;
        }
        sleep(RETRY_INTERVAL).await;
        Ok(())
    }
}

/// Reads all of its log, and gives it in its final state.
pub(super) async fn to_the_end(
    jobs: &Jobs,
    job: Job,
    log: &mut Log<'_>,
    printer: &Printer,
) -> Result<Job> {
    let reading = async {
        let mut patience = Patience::new(printer);
        loop {
            match read_on(jobs, &job.id, log, &mut patience).await {
                Ok(Some(ended)) => return Ok(ended),
                Ok(None) => sleep(RETRY_INTERVAL).await,
                Err(error) => patience.bear(error).await?,
            }
        }
    };
    let ended: Result<Job> = tokio::select! {
        biased;
        never = narrate(jobs, &job, printer) => match never {},
        ended = reading => ended,
    };
    ended.advise(|_| {
        let again = command("logs -f", &job);
        Some(format!("The job goes on; follow it again with {again}"))
    })
}

/// Reads for as long as one connection lasts, and gives the job if it has ended.
async fn read_on(
    jobs: &Jobs,
    id: &RowId,
    log: &mut Log<'_>,
    patience: &mut Patience<'_>,
) -> Result<Option<Job>> {
    let mut stream = jobs.log(id, log.offset(), true).await?;
    let (opened, offset) = (Instant::now(), log.offset());
    let read = log.read(&mut stream).await;
    // A stream that opens and breaks at once is no sign of recovery.
    if log.offset() > offset || opened.elapsed() > STATE_INTERVAL {
        *patience = Patience::new(patience.printer);
    }
    read?;
    let job = jobs.get(id).await?;
    if !job.state.is_final() {
        return Ok(None);
    }
    // A broker that shuts down ends the stream early, and the job may have ended since.
    log.read(&mut jobs.log(id, log.offset(), false).await?)
        .await?;
    Ok(Some(job))
}

/// Explains each silence that is not the job's own.
async fn narrate(jobs: &Jobs, job: &Job, printer: &Printer) -> Infallible {
    // Every job is queued for a moment, so only the wait for a person is told at once.
    let mut told = None;
    if job.state == JobState::AwaitingApproval {
        announce(job);
        told = Some(job.state);
    }
    loop {
        sleep(STATE_INTERVAL).await;
        // Reading the log reports the failures.
        if let Ok(job) = jobs.get(&job.id).await
            && told.replace(job.state) != Some(job.state)
        {
            match job.state {
                JobState::Queued => printer.note(because("waiting for a slot", &job)),
                JobState::Submitted => {
                    printer.note(because("waiting for the provider to start it", &job));
                }
                JobState::Unknown => {
                    printer.warn(because(
                        "its provider cannot be asked; it may still run",
                        &job,
                    ));
                }
                _ => announce(&job),
            }
        }
    }
}

/// Says how to approve it, if it waits for that.
pub(super) fn announce(job: &Job) {
    if job.state == JobState::AwaitingApproval {
        let approve = command("approve", job);
        tell(format_args!("waiting for a person to run {approve}"));
    }
}

/// The status to exit with for a job that has ended. Says why, unless it succeeded.
pub(super) fn verdict(job: &Job, printer: &Printer) -> Exit {
    let own = job.exit_code.and_then(|code| u8::try_from(code).ok());
    let (exit, what) = match (job.state, own) {
        (JobState::Succeeded, _) => return Exit::Success,
        (JobState::TimedOut, _) => (TIMED_OUT, "timed out".to_owned()),
        (JobState::Cancelled, _) => (Exit::INTERRUPTED, "was cancelled".to_owned()),
        (_, Some(code @ 1..)) => (Exit::Status(code), format!("exited with {code}")),
        _ => (NOT_THE_COMMAND, "failed".to_owned()),
    };
    printer.error(because(&format!("job {} {what}", job.id), job));
    exit
}

fn because(what: &str, job: &Job) -> String {
    match &job.message {
        Some(why) => format!("{what}: {}", why.trim_end_matches('.')),
        None => what.to_owned(),
    }
}
