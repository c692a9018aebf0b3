//! The first process of the command's container. Whatever is left of the command ends with it.

use std::{
    io::{self, Read},
    os::unix::process::CommandExt,
    process::{Command, Stdio},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, wait};
use skillyard_api::PodEnd;
use tokio::{
    signal::unix::{SignalKind, signal},
    task::spawn_blocking,
    time::{sleep, timeout},
};

use super::log::Log;
use crate::Exit;

const TERMINATION_MESSAGE: &str = "/dev/termination-log";
/// How long a command may take to stop once it is asked to.
const GRACE: Duration = Duration::from_secs(5);
/// How long a process that has left the group may hold the log open.
const LINGER: Duration = Duration::from_secs(2);

/// It succeeds however the command ends, since only then does the pod go on to its outputs.
pub(super) async fn run(command: &[String], limit: Duration) -> Result<Exit> {
    let (program, arguments) = command.split_first().context("there is no command")?;
    let mut stopped = signal(SignalKind::terminate())?;
    let (mut reader, writer) = io::pipe()?;
    let spawned = Command::new(program)
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .process_group(0)
        .spawn();
    let mut log = Log::new(io::stdout());
    let leader = match spawned {
        Ok(child) => Pid::from_child(&child),
        Err(cause) => {
            log.add(format!("cannot run {program}: {cause}\n").as_bytes());
            let is_absent = cause.kind() == io::ErrorKind::NotFound;
            return report(PodEnd::Exited(if is_absent { 127 } else { 126 }));
        }
    };
    let log = Arc::new(Mutex::new(log));
    let shared = Arc::clone(&log);
    let copying = spawn_blocking(move || {
        let mut chunk = [0; 8192];
        while let Ok(count @ 1..) = reader.read(&mut chunk) {
            let mut log = shared.lock().unwrap_or_else(PoisonError::into_inner);
            log.add(&chunk[..count]);
        }
    });

    let mut exited = spawn_blocking(move || reap_until(leader));
    let end = tokio::select! {
        code = &mut exited => Some(PodEnd::Exited(code??)),
        () = sleep(limit) => Some(PodEnd::TimedOut),
        _ = stopped.recv() => None,
    };
    // Each fails if the whole group has ended.
    if !matches!(end, Some(PodEnd::Exited(_))) {
        let _ = kill_process_group(leader, Signal::TERM);
        let _ = timeout(GRACE, exited).await;
    }
    let _ = kill_process_group(leader, Signal::KILL);
    let _ = timeout(LINGER, copying).await;
    log.lock().unwrap_or_else(PoisonError::into_inner).finish();
    end.map_or(Ok(Exit::Failure), report)
}

/// The leader's exit code. A container's first process must also reap its orphans.
fn reap_until(leader: Pid) -> io::Result<i32> {
    loop {
        let reaped = rustix::io::retry_on_intr(|| wait(WaitOptions::empty()))?;
        if let Some((_, status)) = reaped.filter(|(pid, _)| *pid == leader) {
            let signalled = status.terminating_signal().map(|signal| 128 + signal);
            return Ok(status.exit_status().or(signalled).unwrap_or(1));
        }
    }
}

fn report(end: PodEnd) -> Result<Exit> {
    fs_err::write(TERMINATION_MESSAGE, serde_json::to_vec(&end)?)?;
    Ok(Exit::Success)
}
