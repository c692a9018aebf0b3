//! A small disk and a Postgres of the test's own, which it may fill and stop.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command},
};

use tempfile::TempDir;

use crate::support::{Outcome, eventually, free_port, provided, signal};

/// Postgres refuses to run as root.
const NOBODY: u32 = 65534;

/// A tmpfs, unmounted when dropped.
pub struct Disk(TempDir);

pub struct Postgres {
    pub disk: Disk,
    port: u16,
    process: Option<Child>,
    /// Not on the disk that fills.
    log: tempfile::NamedTempFile,
}

#[track_caller]
fn run(command: &mut Command) {
    let outcome = Outcome::of(command);
    assert_eq!(outcome.code, 0, "{command:?}: {outcome:#?}");
}

impl Disk {
    pub fn mount(mebibytes: u32) -> Self {
        let folder = TempDir::with_prefix("disk-").unwrap();
        let options = format!("size={mebibytes}m,mode=1777");
        let args = ["-t", "tmpfs", "-o", &options, "tmpfs"];
        run(Command::new("mount").args(args).arg(folder.path()));
        Self(folder)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn fill(&self) {
        let mut options = File::options();
        let filler = options.create(true).append(true).open(self.filler());
        let (mut filler, zeros) = (filler.unwrap(), vec![0; 1 << 20]);
        let failure = std::iter::repeat_with(|| filler.write_all(&zeros)).find_map(Result::err);
        assert_eq!(failure.unwrap().kind(), ErrorKind::StorageFull);
    }

    pub fn free(&self) {
        fs::remove_file(self.filler()).unwrap();
    }

    fn filler(&self) -> PathBuf {
        self.path().join("filler")
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let mut umount = Command::new("umount");
        let _ = umount.arg("--lazy").arg(self.path()).status();
    }
}

impl Postgres {
    pub fn create(disk: Disk) -> Self {
        let mut postgres = Self {
            disk,
            port: free_port(),
            process: None,
            log: tempfile::NamedTempFile::new().unwrap(),
        };
        let mut initdb = postgres.command("initdb");
        initdb.args(["-D", "data", "-U", "postgres", "--auth=trust", "--no-sync"]);
        run(initdb.args(["--encoding=UTF8", "--no-locale", "--wal-segsize=1"]));
        postgres.start();
        postgres
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.port)
    }

    /// Returns once it answers. A full disk may have ended it, even while it recovers.
    pub fn start(&mut self) {
        let port = self.port.to_string();
        eventually("Postgres answers", || {
            let process = self.process.as_mut();
            if process.is_none_or(|it| it.try_wait().unwrap().is_some()) {
                self.process = Some(self.launch());
            }
            let mut probe = self.command("pg_isready");
            probe.args(["-h", "127.0.0.1", "-p", &port, "-U", "postgres"]);
            Outcome::of(&mut probe).code == 0
        });
    }

    /// `INT` is an orderly shutdown. After `QUIT` it has to recover, as from a crash.
    pub fn stop(&mut self, by: &str) {
        if let Some(mut process) = self.process.take()
            && process.try_wait().unwrap().is_none()
        {
            signal(process.id(), by);
            process.wait().unwrap();
        }
    }

    /// While this file exists, it starts as a standby.
    pub fn standby_signal(&self) -> PathBuf {
        self.disk.path().join("data/standby.signal")
    }

    /// How often it has met a full disk.
    pub fn complaints(&self) -> usize {
        let log = fs::read_to_string(&self.log).unwrap();
        log.matches("No space left on device").count()
    }

    fn launch(&self) -> Child {
        let log = File::options().append(true).open(&self.log).unwrap();
        let mut command = self.command("postgres");
        command.args(["-D", "data", "-p", &self.port.to_string()]);
        command.args([
            "--listen_addresses=127.0.0.1",
            "--unix_socket_directories=",
            "--max_connections=400",
            "--max_wal_size=32MB",
        ]);
        command.stderr(log).spawn().unwrap()
    }

    fn command(&self, program: &str) -> Command {
        let folder = PathBuf::from(provided("SKILLYARD_TEST_POSTGRES_BIN"));
        let mut command = Command::new(folder.join(program));
        command.env_clear().current_dir(self.disk.path());
        command.uid(NOBODY).gid(NOBODY);
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop("QUIT");
    }
}
