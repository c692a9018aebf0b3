//! Running and timing other programs.

use std::ffi::OsStr;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use reqwest::blocking::Client;

const START_TIMEOUT: Duration = Duration::from_secs(60);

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
    let start = Instant::now();
    output(command)?;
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
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(daemon)
    }

    /// The most that it has had resident. Linux only.
    pub fn peak_bytes(&self) -> Result<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        let kib = peak.context("no VmHWM")?.trim_end_matches("kB").trim();
        Ok(kib.parse::<u64>()? * 1024)
    }

    pub fn resident_bytes(&self) -> Result<u64> {
        let kib = output(Command::new("ps").args(["-o", "rss=", "-p", &self.0.id().to_string()]))?;
        Ok(kib.trim().parse::<u64>()? * 1024)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if !matches!(self.0.try_wait(), Ok(None)) {
            return;
        }
        // SIGKILL would orphan nginx's workers.
        let terminate = format!("kill -TERM {}", self.0.id());
        if output(Command::new("sh").args(["-c", &terminate])).is_err() {
            let _ = self.0.kill();
        }
        let _ = self.0.wait();
    }
}
