//! Running a program within bounds of time and output.

use std::{fmt, io, process::Stdio, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Command,
    time::timeout,
};

/// Of each stream, so that both fit in one result.
const KEPT_BYTES: usize = 24_000;
/// How long a process that has left the group may hold the pipes open.
const GRACE: Duration = Duration::from_secs(2);

pub(super) struct Ended {
    pub succeeded: bool,
    pub report: String,
}

/// Ends every process of the group when it is dropped, as on a cancelled call.
struct Group(Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            // It fails if they have all ended.
            let _ = end_group(leader);
        }
    }
}

#[cfg(unix)]
fn end_group(leader: u32) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process_group};
    let leader = leader.try_into().ok().and_then(Pid::from_raw);
    let leader = leader.ok_or(io::ErrorKind::InvalidInput)?;
    Ok(kill_process_group(leader, Signal::KILL)?)
}

/// Windows has no group to signal, so this follows the living leader's descendants.
#[cfg(windows)]
fn end_group(leader: u32) -> io::Result<()> {
    std::process::Command::new("taskkill")
        .args(["/F", "/T", "/PID", &leader.to_string()])
        .output()
        .map(drop)
}

pub(super) async fn run(mut command: Command, limit: Duration) -> io::Result<Ended> {
    #[cfg(unix)]
    command.process_group(0);
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let mut group = Group(child.id());
    let (mut stdout, mut stderr) = (Output::default(), Output::default());
    let pipes = (child.stdout.take(), child.stderr.take());
    let status = {
        let reading = async { tokio::join!(stdout.read(pipes.0), stderr.read(pipes.1)) };
        let mut reading = std::pin::pin!(futures_util::future::maybe_done(reading));
        let mut waiting = std::pin::pin!(timeout(limit, child.wait()));
        let status = tokio::select! {
            status = &mut waiting => status,
            () = &mut reading => waiting.await,
        };
        if cfg!(windows) && status.is_ok() {
            // Its id may already be another program's.
            group.0 = None;
        }
        drop(group);
        let _ = timeout(GRACE, reading).await;
        status.ok().transpose()?
    };
    let end = match status.map(|status| (status, status.code())) {
        Some((_, Some(code))) => format!("exit code: {code}"),
        Some((status, None)) => format!("ended by {status}"),
        None => format!("timed out after {} s", limit.as_secs()),
    };
    Ok(Ended {
        succeeded: status.is_some_and(|status| status.success()),
        report: format!("{end}\n\n[stdout]\n{stdout}\n[stderr]\n{stderr}"),
    })
}

/// The start and the end of a stream.
#[derive(Default)]
struct Output {
    kept: Vec<u8>,
    dropped: usize,
}

impl Output {
    async fn read(&mut self, pipe: Option<impl AsyncRead + Unpin>) {
        let Some(mut pipe) = pipe else { return };
        let mut chunk = vec![0; 1 << 16];
        while let Ok(count @ 1..) = pipe.read(&mut chunk).await {
            self.kept.extend_from_slice(&chunk[..count]);
            if let Some(excess) = self.kept.len().checked_sub(KEPT_BYTES) {
                self.kept.drain(KEPT_BYTES / 2..KEPT_BYTES / 2 + excess);
                self.dropped += excess;
            }
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = String::from_utf8_lossy;
        if self.dropped == 0 {
            return f.write_str(&text(&self.kept));
        }
        let (start, end) = self.kept.split_at(KEPT_BYTES / 2);
        write!(
            f,
            "{}\n… [{} bytes left out]\n{}",
            text(start),
            self.dropped,
            text(end)
        )
    }
}
