//! Following a job that a provider has been handed, to its end.

use std::time::Duration;

use skillyard_db::now;
use skillyard_domain::JobState;
use tokio::time::{Instant, timeout};

use super::{Driver, Site, Trouble, in_time};
use crate::{
    files::copy_log,
    jobs::{Cause, Row},
    providers::{End, Observation, ProviderError, Task},
};

/// A job that goes on after it was asked to stop is asked again.
const ASK_AGAIN: Duration = Duration::from_secs(5);

impl Driver<'_> {
    pub(super) async fn follow(&mut self) -> Result<(), Trouble> {
        let (site, task) = (self.site().await?, self.task(self.given_secrets()?)?);
        self.follow_at(&site, &task, false).await
    }

    /// `is_started`: this attempt has itself been told that the job started.
    pub(super) async fn follow_at(
        &mut self,
        site: &Site,
        task: &Task,
        mut is_started: bool,
    ) -> Result<(), Trouble> {
        let (provider, cancel) = (&*site.provider, self.lease.cancel());
        let mut asked: Option<Instant> = None;
        while !self.row.state.is_final() {
            if cancel.is_cancelled() && asked.is_none_or(|at| at.elapsed() >= ASK_AGAIN) {
                in_time(provider.cancel(task)).await?;
                asked = Some(Instant::now());
            }
            match in_time(provider.observe(task)).await? {
                Observation::Ended(end) => return self.finish(site, task, end).await,
                Observation::NotStarted if !is_started && self.is_where_it_was_handed(site) => {
                    if asked.is_some() {
                        return Ok(self.write(Row::confirm_cancel).await?);
                    }
                    self.start_again(site, task).await?;
                    is_started = !self.row.cancel_requested;
                    continue;
                }
                Observation::NotStarted => return self.lose(site, task).await,
                Observation::Waiting(reason) => {
                    let cause = reason.map(|reason| Cause::new("waiting", reason));
                    self.enter(JobState::Submitted, cause).await?;
                }
                Observation::Running => {
                    if *self.row.state != JobState::Running {
                        self.write(Row::note_running).await?;
                    }
                    // What is missed now is copied at the end.
                    if let Err(cause) = in_time(copy_log(provider, task, false)).await {
                        tracing::debug!(%cause, job = %task.id, "a job's log is behind");
                    }
                    self.broker.queue.announce(&task.id);
                }
            }
            self.failures = 0;
            tokio::select! {
                _ = timeout(ASK_AGAIN, provider.pause(task)), if asked.is_some() => {}
                () = provider.pause(task), if asked.is_none() => {}
                () = cancel.cancelled(), if asked.is_none() => {}
            }
        }
        Ok(())
    }

    /// Whether the provider's word that it never started is about the right machine.
    fn is_where_it_was_handed(&self, site: &Site) -> bool {
        let progress = &self.row.progress;
        progress.started_at.is_none()
            && (progress.handed.as_ref()).is_some_and(|it| it.revision == site.revision)
    }

    async fn start_again(&mut self, site: &Site, task: &Task) -> Result<(), Trouble> {
        match site.provider.stage(task).await {
            Err(ProviderError::Failed { code, message }) => {
                let cause = Cause::new(code, message);
                return Ok(self.enter(JobState::Failed, Some(cause)).await?);
            }
            staged => staged?,
        }
        // It also proves that the job has not changed hands meanwhile.
        self.write(|row| row.enter(JobState::Submitted, None))
            .await?;
        if self.row.cancel_requested {
            return Ok(());
        }
        self.start(site, task).await
    }

    async fn lose(&mut self, site: &Site, task: &Task) -> Result<(), Trouble> {
        // After this, a broker that was only slow can no longer start it.
        in_time(site.provider.cancel(task)).await?;
        let message =
            "its provider has no trace of it; it may have run, so it is not started again";
        let cause = Cause::new("lost", message);
        Ok(self.enter(JobState::Failed, Some(cause)).await?)
    }

    async fn finish(&mut self, site: &Site, task: &Task, end: End) -> Result<(), Trouble> {
        let mut problem = lasting(copy_log(&*site.provider, task, true).await)?
            .map(|cause| Cause::new(&cause.code, format!("its log was lost: {}", cause.message)));
        let mut outputs = Vec::new();
        if task.files.wants_outputs() && end != End::Cancelled {
            let failure = lasting(site.provider.collect(task).await)?;
            let harvest = task.files.harvest().await.map_err(ProviderError::from)?;
            let unverified = (harvest.problem).map(|it| Cause::new("outputs_unverified", it));
            problem = failure.or(unverified).or(problem);
            outputs = harvest.outputs;
        }
        let conclude = |row: &mut Row| {
            let progress = &mut row.progress.0;
            progress.outputs = outputs;
            // It may have begun and ended between two looks.
            if matches!(end, End::Exited(_) | End::TimedOut) && progress.started_at.is_none() {
                let handed = progress.handed.as_ref();
                progress.started_at = Some(handed.map_or_else(now, |handed| handed.at));
            }
            if let End::Exited(code) = end {
                progress.exit_code = Some(code);
            }
            let (state, cause) = match end {
                End::Exited(0) if problem.is_none() => (JobState::Succeeded, None),
                End::Cancelled => return row.confirm_cancel(),
                End::Exited(_) if row.cancel_requested => return row.confirm_cancel(),
                End::Exited(0) => (JobState::Failed, problem),
                End::Exited(code) => {
                    let message = format!("the command exited with status {code}");
                    (JobState::Failed, Some(Cause::new("exit_status", message)))
                }
                End::TimedOut => {
                    let message = format!("it ran past its time-out of {} s", row.spec.timeout_s);
                    (JobState::TimedOut, Some(Cause::new("timed_out", message)))
                }
                End::Failed { code, message } => {
                    (JobState::Failed, Some(Cause::new(code, message)))
                }
            };
            row.enter(state, cause);
        };
        Ok(self.write(conclude).await?)
    }
}

/// A failure that another try will not mend, as a cause. Any other stays an error.
fn lasting(outcome: Result<(), ProviderError>) -> Result<Option<Cause>, ProviderError> {
    match outcome {
        Ok(()) => Ok(None),
        Err(ProviderError::Failed { code, message }) => Ok(Some(Cause::new(code, message))),
        Err(passing) => Err(passing),
    }
}
