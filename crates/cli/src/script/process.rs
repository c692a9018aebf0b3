//! Running a program within bounds of time and output.

use std::{collections::VecDeque, fmt, io, process::Stdio, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Command,
    time::timeout,
};

/// How long a process that has left the group may hold the pipes open.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Debug, serde::Serialize)]
pub struct Ended {
    /// None if a signal or the time limit ended it.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
    /// The middle of a stream was left out.
    pub truncated: bool,
    #[serde(skip)]
    how: String,
}

impl fmt::Display for Ended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            how,
            stdout,
            stderr,
            ..
        } = self;
        write!(f, "{how}\n\n[stdout]\n{stdout}\n[stderr]\n{stderr}")
    }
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

pub(super) async fn run(mut command: Command, limit: Duration, kept: usize) -> io::Result<Ended> {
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
        let reading =
            async { tokio::join!(stdout.read(pipes.0, kept), stderr.read(pipes.1, kept)) };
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
    let how = match status.map(|status| (status, status.code())) {
        Some((_, Some(code))) => format!("exit code: {code}"),
        Some((status, None)) => format!("ended by {status}"),
        None => format!("timed out after {} s", limit.as_secs()),
    };
    Ok(Ended {
        exit_code: status.and_then(|status| status.code()),
        timed_out: status.is_none(),
        truncated: stdout.dropped + stderr.dropped > 0,
        stdout: stdout.into_text(),
        stderr: stderr.into_text(),
        how,
    })
}

/// The start and the end of a stream.
#[derive(Default)]
struct Output {
    start: Vec<u8>,
    dropped: usize,
    end: VecDeque<u8>,
}

impl Output {
    async fn read(&mut self, pipe: Option<impl AsyncRead + Unpin>, kept: usize) {
        let Some(mut pipe) = pipe else { return };
        let mut chunk = vec![0; 1 << 16];
        while let Ok(count @ 1..) = pipe.read(&mut chunk).await {
            let (start, end) = chunk[..count].split_at(count.min(kept / 2 - self.start.len()));
            self.start.extend(start);
            self.end.extend(end);
            let excess = self.end.len().saturating_sub(kept / 2);
            self.end.drain(..excess);
            self.dropped += excess;
        }
    }

    fn into_text(mut self) -> String {
        if self.dropped > 0 {
            self.start
                .extend(format!("\n… [{} bytes left out]\n", self.dropped).bytes());
        }
        self.start.extend(self.end);
        String::from_utf8_lossy(&self.start).into_owned()
    }
}
