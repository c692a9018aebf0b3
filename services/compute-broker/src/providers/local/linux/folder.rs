//! A job's folder on the host. The job sees only the two folders in its `payload`.

use std::{
    fs::{File, OpenOptions, TryLockError},
    io::{self, ErrorKind, Read, Seek, SeekFrom, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, chown},
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use skillyard_domain::{RowId, TenantId};

use super::{limits::Excess, sandbox::tool};

const MEASURE_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(super) struct Folder(pub PathBuf);

/// What the supervisor and bubblewrap have said of a job.
#[derive(Default)]
pub(super) struct Report {
    pub launched: bool,
    /// The sandbox's first process, and its pid namespace.
    first: Option<(u64, u64)>,
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub excess: Option<Excess>,
}

impl Folder {
    pub fn of(root: &Path, tenant: &TenantId, job: &RowId) -> Self {
        Self(root.join(format!("v1+{tenant}+{job}")))
    }

    pub fn job(&self) -> Option<(TenantId, RowId)> {
        let name = self.0.file_name()?.to_str()?.strip_prefix("v1+")?;
        let (tenant, job) = name.split_once('+')?;
        Some((tenant.parse().ok()?, job.parse().ok()?))
    }

    pub fn payload(&self) -> PathBuf {
        self.0.join("payload")
    }

    pub fn work(&self) -> PathBuf {
        self.payload().join("work")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("log")
    }

    /// Writes the job's `/etc/hosts`. The host's own would name other machines.
    pub fn write_hosts(&self) -> io::Result<PathBuf> {
        let path = self.0.join("hosts");
        fs_err::write(&path, "127.0.0.1 localhost\n::1 localhost\n127.0.1.1 job\n")?;
        fs_err::set_permissions(&path, PermissionsExt::from_mode(0o644))?;
        Ok(path)
    }

    pub fn gpus(&self) -> PathBuf {
        self.0.join("gpus")
    }

    fn report_file(&self) -> PathBuf {
        self.0.join("report")
    }

    /// The payload appears whole or not at all, and the first to appear stays.
    pub fn unpack(&self, tar: impl Read, user: Option<u32>) -> io::Result<()> {
        let mut builder = std::fs::DirBuilder::new();
        builder.recursive(true).mode(0o700).create(&self.0)?;
        let draft = self.0.join(skillyard_db::new_id());
        tar::Archive::new(tar).unpack(&draft)?;
        if let Some(id) = user {
            run(tool("chown")
                .args(["-R", &format!("{id}:{id}")])
                .arg(&draft))?;
            chown(&self.0, None, user)?;
            fs_err::set_permissions(&self.0, PermissionsExt::from_mode(0o710))?;
        }
        match fs_err::rename(&draft, self.payload()) {
            Err(_) if self.payload().exists() => remove(&draft),
            renamed => renamed,
        }
    }

    /// The report, for a supervisor to write. None if it has or had one, or is about to.
    pub fn lock_new_report(&self) -> io::Result<Option<File>> {
        let file = self.append_to_report()?;
        match file.try_lock() {
            Ok(()) => Ok((file.metadata()?.len() == 0).then_some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }

    fn append_to_report(&self) -> io::Result<File> {
        let mut options = OpenOptions::new();
        options.create(true).append(true).open(self.report_file())
    }

    /// Whether it has a supervisor, or a broker that is starting one.
    pub fn is_alive(&self) -> io::Result<bool> {
        let Some(file) = open_if_there(&self.report_file())? else {
            return Ok(false);
        };
        match file.try_lock_shared() {
            Ok(()) => Ok(false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }

    /// None if the folder has none.
    pub fn report(&self) -> io::Result<Option<Report>> {
        let Some(file) = open_if_there(&self.report_file())? else {
            return Ok(None);
        };
        let mut report = Report::default();
        for line in io::read_to_string(file)?.lines() {
            report.launched = true;
            report.timed_out |= line == "timed-out";
            let excess = Excess::ALL.into_iter().find(|kind| kind.code() == line);
            report.excess = report.excess.or(excess);
            let said: Value = serde_json::from_str(line).unwrap_or_default();
            let number = |name: &str| said[name].as_u64();
            report.first = (report.first).or(number("child-pid").zip(number("pid-namespace")));
            report.exit_code = (report.exit_code).or(number("exit-code").map(|code| code as i32));
        }
        Ok(Some(report))
    }

    pub fn note(&self, excess: Excess) -> io::Result<()> {
        let line = format!("{}\n", excess.code());
        self.append_to_report()?.write_all(line.as_bytes())
    }

    /// True at most once in a while, and not at the start.
    pub fn is_due_a_measure(&self) -> io::Result<bool> {
        let file = self.append_to_report()?;
        let age = file.metadata()?.modified()?.elapsed();
        if age.is_ok_and(|age| age < MEASURE_EVERY) {
            return Ok(false);
        }
        file.set_modified(std::time::SystemTime::now())?;
        Ok(true)
    }

    pub fn read_log(&self, offset: u64, limit: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if let Some(mut file) = open_if_there(&self.log())? {
            file.seek(SeekFrom::Start(offset))?;
            file.take(limit as u64).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }

    /// Whether its disk has less than a MiB left.
    pub fn is_full(&self) -> bool {
        rustix::fs::statvfs(&self.0).is_ok_and(|disk| disk.f_bavail * disk.f_frsize < 1 << 20)
    }

    /// Ends every process of the job, if it has any yet.
    pub fn kill(&self) -> io::Result<()> {
        let pid = self.report()?.and_then(|report| report.pid());
        if let Some(pid) = pid.and_then(|pid| Pid::from_raw(pid as i32)) {
            // It fails if the job has just ended.
            let _ = kill_process(pid, Signal::KILL);
        }
        Ok(())
    }

    pub fn remove(&self) -> io::Result<()> {
        self.kill()?;
        remove(&self.0)
    }
}

impl Report {
    /// Of the sandbox's first process, while that id is still its own.
    pub fn pid(&self) -> Option<u32> {
        let (pid, namespace) = self.first.filter(|_| self.exit_code.is_none())?;
        let found = fs_err::metadata(format!("/proc/{pid}/ns/pid")).ok()?;
        (found.ino() == namespace).then_some(pid as u32)
    }

    pub fn had_a_sandbox(&self) -> bool {
        self.first.is_some()
    }
}

fn open_if_there(path: &Path) -> io::Result<Option<File>> {
    match File::open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

/// With programs that take any depth and follow no link. A job can make a tree that would overflow
/// the stack of `remove_dir_all`.
fn remove(tree: &Path) -> io::Result<()> {
    let rm = || run(tool("rm").arg("-rf").arg(tree));
    rm().or_else(|_| {
        run(tool("chmod").args(["-R", "u+rwX"]).arg(tree))?;
        rm()
    })
}

fn run(command: &mut Command) -> io::Result<()> {
    let status = command.stderr(std::process::Stdio::null()).status()?;
    let failure = || {
        io::Error::other(format!(
            "{} ended with {status}",
            command.get_program().display()
        ))
    };
    status.success().then_some(()).ok_or_else(failure)
}
