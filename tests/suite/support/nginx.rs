//! nginx on loopback, stopped when dropped.

use std::{
    fs::File,
    net::TcpListener,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{
        LazyLock,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use super::signal;

pub struct Nginx {
    child: Child,
    folder: PathBuf,
}

/// For a server whose address must be known before it starts. It is below the range that the
/// kernel hands out, so that it stays free while its server is down.
pub fn free_port() -> u16 {
    static NEXT: LazyLock<AtomicU32> = LazyLock::new(|| fastrand::u32(..20_000).into());
    let ports = std::iter::repeat_with(|| 12_000 + NEXT.fetch_add(1, Ordering::Relaxed) % 20_000);
    let mut ports = ports.map(|port| port as u16);
    let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
    ports.find(is_free).unwrap()
}

impl Nginx {
    /// Runs `nginx.conf` of `folder`, which keeps its id in `nginx.pid` there.
    pub fn start(folder: &Path) -> Self {
        // Debian keeps it off an ordinary user's PATH.
        let path = std::env::var("PATH").unwrap_or_default() + ":/usr/sbin";
        // Under root the workers would become `nobody`, who may not enter the folder.
        let is_root = folder.metadata().unwrap().uid() == 0;
        let user = if is_root { "user root;" } else { "" };
        let log = || {
            let mut options = File::options();
            options.create(true).append(true);
            options.open(folder.join("nginx.log")).unwrap()
        };
        let child = Command::new("nginx")
            .env("PATH", path)
            .args(["-e", "stderr", "-c", "nginx.conf", "-g"])
            .args([&format!("daemon off; {user}"), "-p"])
            .arg(folder)
            .stdin(Stdio::null())
            .stdout(log())
            .stderr(log())
            .spawn()
            .expect("nginx is needed; on Debian: apt-get install nginx-light");
        let mut nginx = Self {
            child,
            folder: folder.to_owned(),
        };
        // It writes this once it listens.
        while !folder.join("nginx.pid").exists() {
            let has_ended = nginx.child.try_wait().unwrap().is_some();
            assert!(!has_ended, "nginx did not start:\n{}", nginx.log());
            std::thread::sleep(Duration::from_millis(2));
        }
        nginx
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.folder.join("nginx.log")).unwrap()
    }

    /// The new configuration holds a moment later. Requests under way finish under the old one.
    pub fn reload(&self) {
        signal(self.child.id(), "HUP");
    }

    /// Cuts every connection.
    pub fn stop(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            // Unlike SIGKILL, it takes the workers along.
            signal(self.child.id(), "TERM");
            self.child.wait().unwrap();
        }
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        self.stop();
    }
}
