//! A claim in the database says which host has a job. There, a lock on the job's report says
//! whether it lives, and the report how it ended.

mod claim;
mod collect;
mod folder;
mod limits;
mod machine;
mod sandbox;

use std::{io, sync::Arc, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use folder::{Folder, Report};
use limits::Excess;
pub(super) use machine::Machine;
use skillyard_api::Resources;
use skillyard_db::{Db, DbErr, now};
use skillyard_domain::ProjectId;
use tokio_util::io::{StreamReader, SyncIoBridge};

use crate::{
    files::FilesError,
    providers::{End, Observation, Provider, ProviderError, Task},
};

const KILLED: i32 = 128 + 9;
const FILE_TOO_LARGE: i32 = 128 + 25;
/// For a start to follow its claim, and for two hosts' clocks to differ.
const GRACE: Duration = Duration::from_secs(60);

pub(super) struct Local {
    pub machine: Arc<Machine>,
    pub db: Db,
}

impl Local {
    fn home(&self) -> Result<&machine::Home, ProviderError> {
        let code = "no_sandbox";
        (self.machine.home()).map_err(|message| ProviderError::Failed { code, message })
    }

    fn folder(&self, task: &Task) -> Result<Folder, ProviderError> {
        Ok(Folder::of(&self.home()?.root, &task.tenant, &task.id))
    }

    /// Ends a running job that has been stopped or has passed a limit.
    async fn police(&self, folder: Folder, task: &Task, stopped: bool) -> io::Result<()> {
        let (memory, disk) = (
            limits::memory_bytes(task),
            limits::disk_bytes(&self.machine),
        );
        blocking(move || {
            if stopped {
                return folder.kill();
            }
            if folder.is_due_a_measure()?
                && let Some(pid) = folder.report()?.and_then(|report| report.pid())
                && let Some(excess) = limits::measure(&folder, pid, memory, disk)
            {
                // On a full disk the note may fail, and the job must end all the same.
                return folder.note(excess).and(folder.kill());
            }
            Ok(())
        })
        .await
    }

    fn end(&self, folder: &Folder, task: &Task, report: &Report, stopped: bool) -> End {
        let failed = |code, message: &str| End::Failed {
            code,
            message: message.to_owned(),
        };
        if let Some(excess) = report.excess {
            return excess.end(&self.machine, task);
        }
        match report.exit_code {
            Some(0) => End::Exited(0),
            _ if report.timed_out => End::TimedOut,
            None | Some(KILLED) if stopped => End::Cancelled,
            _ if limits::killed_by_cgroup(&self.machine, task) => {
                Excess::Memory.end(&self.machine, task)
            }
            _ if folder.is_full() => failed("disk_full", FULL_DISK),
            Some(code) => End::Exited(code),
            None if folder.read_log(0, 6).is_ok_and(|log| log == b"bwrap:")
                || (report.launched && !report.had_a_sandbox()) =>
            {
                failed(
                    "no_sandbox",
                    "its sandbox could not be made; its log says why",
                )
            }
            None => failed("lost", "it died with its broker's service or machine"),
        }
    }
}

/// Of a job that another host has claimed.
fn from_afar(claim: &claim::Model, task: &Task) -> Result<Observation, ProviderError> {
    let (host, _) =
        (claim.host.as_deref().and_then(|host| host.split_once('/'))).unwrap_or_default();
    if now() < claim.claimed_at + (task.timeout + GRACE).as_millis() as i64 {
        return Err(ProviderError::Unreachable(format!(
            "it was started on {host}, by a broker whose jobs this one cannot see"
        )));
    }
    Ok(Observation::Ended(End::Failed {
        code: "lost",
        message: format!("it was started on {host}, and its time ran out with no broker there"),
    }))
}

#[async_trait]
impl Provider for Local {
    fn public_settings(&self) -> serde_json::Value {
        serde_json::json!({})
    }

    fn refusal(&self, _: &ProjectId, resources: Resources, image: Option<&str>) -> Option<String> {
        let gpus = self.machine.settings.local_gpus.len();
        if image.is_some() {
            Some("it runs no images".into())
        } else if resources.gpus as usize > gpus {
            Some(format!("its server gives local jobs {gpus} GPUs"))
        } else {
            self.machine.home().err()
        }
    }

    async fn probe(&self, _: &ProjectId) -> Result<String, ProviderError> {
        let (root, machine) = (self.home()?.root.clone(), Arc::clone(&self.machine));
        let tried = blocking(move || sandbox::try_out(&machine, &root).map_err(io::Error::other));
        tried.await.map_err(|cause| ProviderError::Failed {
            code: "no_sandbox",
            message: format!("this server has no working sandbox: {cause}"),
        })?;
        let settings = &self.machine.settings;
        let bounds = (settings.local_cgroup.as_ref()).map_or("rlimits", |_| "cgroups");
        let gpus = settings.local_gpus.len();
        Ok(format!("bubblewrap works, with {bounds} and {gpus} GPUs"))
    }

    async fn stage(&self, task: &Task) -> Result<(), ProviderError> {
        let (folder, user) = (self.folder(task)?, self.machine.user);
        if folder.payload().exists() {
            return Ok(());
        }
        let tar = SyncIoBridge::new(StreamReader::new(task.files.payload().await?));
        let span = skillyard_telemetry::Span::call("stage");
        let unpacked = blocking(move || {
            let _current = span.enter();
            folder.unpack(tar, user)
        });
        unpacked.await.map_err(failure)
    }

    async fn start(&self, task: &Task) -> Result<(), ProviderError> {
        let (home, folder) = (self.home()?, self.folder(task)?);
        // Another host may have staged it.
        self.stage(task).await?;
        let Some(report) = folder.lock_new_report().map_err(failure)? else {
            return Ok(());
        };
        let count = task.resources.gpus as usize;
        let gpus = self.machine.take_gpus(&home.root, &folder, count);
        let Some(gpus) = gpus.map_err(failure)? else {
            return Err(ProviderError::Failed {
                code: "gpus_busy",
                message: "other jobs have this machine's GPUs".into(),
            });
        };
        if (claim::take(&self.db, task, &home.host, &home.boot).await).map_err(database)? {
            sandbox::launch(&self.machine, &folder, task, &gpus, report).map_err(failure)?;
        }
        Ok(())
    }

    async fn observe(&self, task: &Task) -> Result<Observation, ProviderError> {
        let claim = claim::find(&self.db, &task.tenant, &task.id).await;
        let Some(claim) = claim.map_err(database)? else {
            return Ok(Observation::NotStarted);
        };
        let Some(host) = &claim.host else {
            return Ok(Observation::Ended(End::Cancelled));
        };
        let Some(home) = self.home().ok().filter(|home| home.host == *host) else {
            return from_afar(&claim, task);
        };
        let folder = self.folder(task)?;
        let unsure = |cause| ProviderError::Unreachable(failure(cause).to_string());
        if folder.is_alive().map_err(unsure)? {
            let policed = self.police(folder, task, claim.stopped);
            return policed.await.map(|()| Observation::Running).map_err(unsure);
        }
        let report = folder.report().map_err(unsure)?;
        // A supervisor's first act is to write. Only a machine's crash can undo that.
        let unwritten = report.as_ref().is_some_and(|report| !report.launched);
        if unwritten && claim.boot == home.boot && !claim.stopped && !folder.is_full() {
            return Ok(Observation::NotStarted);
        }
        // It may have been started between the two looks.
        if folder.is_alive().map_err(unsure)? {
            return Ok(Observation::Running);
        }
        let mut report = folder.report().map_err(unsure)?.unwrap_or_default();
        // bubblewrap gives one status for the signal and for a command that exits so by itself.
        if report.exit_code == Some(FILE_TOO_LARGE) && report.excess.is_none() {
            let (folder, disk) = (folder.clone(), limits::disk_bytes(&self.machine));
            let has_filled = blocking(move || Ok(limits::has_filled(&folder, disk)));
            report.excess = has_filled.await.map_err(unsure)?.then_some(Excess::Disk);
        }
        let end = self.end(&folder, task, &report, claim.stopped);
        Ok(Observation::Ended(end))
    }

    async fn pause(&self, task: &Task) {
        let is_alive =
            || (self.folder(task)).is_ok_and(|folder| folder.is_alive().unwrap_or(false));
        let was_alive = is_alive();
        for millis in [5, 10, 15, 20, 50, 50, 50, 50] {
            tokio::time::sleep(Duration::from_millis(millis)).await;
            if was_alive && !is_alive() {
                return;
            }
        }
    }

    async fn log(&self, task: &Task, offset: u64, limit: usize) -> Result<Bytes, ProviderError> {
        let folder = self.folder(task)?;
        let bytes = blocking(move || folder.read_log(offset, limit)).await;
        bytes.map(Bytes::from).map_err(failure)
    }

    async fn cancel(&self, task: &Task) -> Result<(), ProviderError> {
        claim::stop(&self.db, task, false).await.map_err(database)?;
        // If it has no process yet, `observe` ends it.
        let Ok(folder) = self.folder(task) else {
            return Ok(());
        };
        blocking(move || folder.kill()).await.map_err(failure)
    }

    async fn collect(&self, task: &Task) -> Result<(), ProviderError> {
        if !task.files.wants_outputs() {
            return Ok(());
        }
        collect::collect(self.folder(task)?.work(), &task.files).await
    }

    async fn clean(&self, task: &Task) -> Result<(), ProviderError> {
        claim::stop(&self.db, task, true).await.map_err(database)?;
        match self.folder(task) {
            Ok(folder) => remove(&self.machine, folder).await.map_err(failure),
            Err(_) => Ok(()),
        }
    }
}

pub(super) async fn sweep(machine: &Machine, db: &Db) -> anyhow::Result<()> {
    claim::forget_old(db).await?;
    let Some(entries) = machine.root().ok().and_then(|root| root.read_dir().ok()) else {
        return Ok(());
    };
    for entry in entries {
        let folder = Folder(entry?.path());
        if let Some((tenant, job)) = folder.job()
            && let Some(claim) = claim::find(db, &tenant, &job).await?
        {
            if claim.cleaned {
                remove(machine, folder).await?;
            } else if claim.stopped {
                blocking(move || folder.kill()).await?;
            }
        }
    }
    Ok(())
}

async fn remove(machine: &Machine, folder: Folder) -> io::Result<()> {
    let cgroup = (folder.job()).and_then(|(_, job)| limits::cgroup(machine, job.as_str()));
    blocking(move || folder.remove()).await?;
    // A job that never started has none.
    let _ = cgroup.map(fs_err::remove_dir);
    Ok(())
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}

const FULL_DISK: &str = "the disk that holds local jobs is full";

fn failure(cause: io::Error) -> ProviderError {
    tracing::error!(?cause, "a local job's folder or sandbox failed");
    let (code, message) = match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            ("disk_full", FULL_DISK.into())
        }
        kind => (
            "host_failed",
            format!("the broker's machine failed ({kind}); the server's log has the cause"),
        ),
    };
    ProviderError::Failed { code, message }
}

fn database(cause: DbErr) -> ProviderError {
    FilesError::from(cause).into()
}
