//! Running and timing other programs.

use std::ffi::OsStr;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use reqwest::blocking::Client;

const START_TIMEOUT: Duration = Duration::from_secs(120);
/// The unit of times in `/proc`, which Linux fixes.
const TICKS_A_SECOND: f64 = 100.0;

/// A command that runs in `home`, with none of the caller's settings but `PATH`.
pub fn at_home(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(home)
        .env_clear()
        .env("HOME", home)
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command
}

/// Runs a command that must succeed, and returns its standard output.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{program} failed ({}):\n{stdout}{stderr}",
        output.status
    );
    Ok(stdout)
}

/// The wall time of a command in seconds, from its start to its exit.
pub fn seconds(command: &mut Command) -> Result<f64> {
    // Otherwise a run pays for writing back what the one before left in the page cache.
    output(&mut Command::new("sync"))?;
    timed(|| output(command))
}

/// The seconds that `work` takes.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

/// A new folder in `scratch`. It stays until the end, since deleting slows the runs that follow.
pub fn fresh_folder(scratch: &Path) -> Result<PathBuf> {
    Ok(tempfile::tempdir_in(scratch)?.keep())
}

pub fn free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?)
}

pub fn http() -> Result<Client> {
    Ok(Client::builder().no_proxy().build()?)
}

/// A server that ends when this is dropped.
pub struct Daemon(Child);

impl Daemon {
    /// Starts a server and waits until `ready_url` succeeds.
    pub fn start(command: &mut Command, log: &Path, ready_url: &str) -> Result<Self> {
        let program = command.get_program().display().to_string();
        let file = std::fs::File::create(log)?;
        command
            .stdin(Stdio::null())
            .stdout(file.try_clone()?)
            .stderr(file);
        let mut daemon = Self(
            command
                .spawn()
                .with_context(|| format!("cannot run {program}"))?,
        );

        let (http, start) = (http()?, Instant::now());
        while !http
            .get(ready_url)
            .send()
            .is_ok_and(|answer| answer.status().is_success())
        {
            if daemon.0.try_wait()?.is_some() || start.elapsed() > START_TIMEOUT {
                bail!(
                    "{program} did not start:\n{}",
                    std::fs::read_to_string(log)?
                );
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(daemon)
    }

    /// The most that it has had resident.
    pub fn peak_bytes(&self) -> Result<u64> {
        memory(self.0.id(), "status", "VmHWM:")
    }

    pub fn resident_bytes(&self) -> Result<u64> {
        memory(self.0.id(), "status", "VmRSS:")
    }

    /// Of it and its descendants, with each page that they share counted once.
    pub fn family_bytes(&self) -> Result<u64> {
        let (mut pending, mut bytes) = (vec![self.0.id()], 0);
        while let Some(id) = pending.pop() {
            bytes += memory(id, "smaps_rollup", "Pss:")?;
            let children = Command::new("pgrep").arg(format!("-P{id}")).output()?;
            let children = String::from_utf8(children.stdout)?;
            pending.extend(children.lines().flat_map(str::parse::<u32>));
        }
        Ok(bytes)
    }

    /// The processor time that it has used, in its own code and in the kernel.
    pub fn cpu_seconds(&self) -> Result<f64> {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.0.id()))?;
        let fields = stat.rsplit_once(") ").context("no fields")?.1.split(' ');
        let ticks = fields.skip(11).take(2).map(str::parse::<f64>);
        Ok(ticks.sum::<Result<f64, _>>()? / TICKS_A_SECOND)
    }

    pub fn stop(&mut self, signal: &str) {
        if !matches!(self.0.try_wait(), Ok(None)) {
            return;
        }
        let kill = format!("kill -{signal} {}", self.0.id());
        if output(Command::new("sh").args(["-c", &kill])).is_err() {
            let _ = self.0.kill();
        }
        let _ = self.0.wait();
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // SIGKILL would orphan nginx's workers.
        self.stop("TERM");
    }
}

/// One line of a file in Linux's `/proc`, in bytes.
fn memory(process: u32, file: &str, label: &str) -> Result<u64> {
    let text = std::fs::read_to_string(format!("/proc/{process}/{file}"))?;
    let line = text.lines().find_map(|line| line.strip_prefix(label));
    let line = line.with_context(|| format!("no {label} in {file}"))?;
    Ok(line.trim_end_matches("kB").trim().parse::<u64>()? * 1024)
}
