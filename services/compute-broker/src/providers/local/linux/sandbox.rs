//! What a job can see and use, and how its sandbox is started.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io::{self, Seek, Write},
    os::unix::ffi::OsStrExt,
    path::Path,
    process::Stdio,
};

use anyhow::{Context, ensure};
use rustix::fs::{MemfdFlags, memfd_create};
use secrecy::ExposeSecret;

use super::{folder::Folder, limits, machine::Machine};
use crate::providers::Task;

const SYSTEM_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/fonts",
    "/etc/ld.so.cache",
    "/etc/localtime",
];
const ISOLATION: &[&str] = &[
    "--unshare-all",
    // The one above only tries this.
    "--unshare-user",
    "--disable-userns",
    "--cap-drop",
    "ALL",
    "--new-session",
    "--die-with-parent",
    "--hostname",
    "job",
    "--clearenv",
    "--proc",
    "/proc",
    "--dev",
    "/dev",
];

/// A program of the host's, with none of the server's environment.
pub(super) fn tool(program: impl AsRef<OsStr>) -> std::process::Command {
    let mut command = std::process::Command::new(program);
    command.env_clear().env("PATH", SYSTEM_PATH);
    command.current_dir("/").stdin(Stdio::null());
    command
}

/// bubblewrap's options.
struct Options(Vec<OsString>);

impl Options {
    fn new(machine: &Machine, scratch_bytes: u64) -> Self {
        let mut options = Self(ISOLATION.iter().map(OsString::from).collect());
        for folder in ["/tmp", "/dev/shm"] {
            options.add(["--size", &scratch_bytes.to_string(), "--tmpfs", folder]);
        }
        for path in SYSTEM {
            options.add(["--ro-bind-try", path, path]);
        }
        let mut path = String::new();
        for folder in &machine.settings.local_folders {
            options.add([Path::new("--ro-bind"), folder, folder]);
            path += &format!("{}:", folder.join("bin").display());
        }
        options.set("PATH", &(path + SYSTEM_PATH));
        options.set("HOME", "/tmp");
        // Python's `getpass`, which PyTorch calls, fails for a user who has no name.
        options.set("USER", "job");
        options.set("LOGNAME", "job");
        options.set("LANG", "C.UTF-8");
        options
    }

    fn add(&mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) {
        self.0
            .extend(words.into_iter().map(|word| word.as_ref().to_owned()));
    }

    fn set(&mut self, name: &str, value: &str) {
        self.add(["--setenv", name, value]);
    }

    /// In memory, so that secrets are neither in a command line nor on a disk.
    fn into_file(self) -> io::Result<File> {
        let mut bytes = Vec::new();
        for word in self.0.iter().map(|word| word.as_bytes()) {
            if word.contains(&0) {
                // What followed would be read as an option.
                return Err(io::Error::other("an environment variable holds a NUL"));
            }
            bytes.extend(word.iter().chain(&[0]));
        }
        let mut file = File::from(memfd_create("options", MemfdFlags::CLOEXEC)?);
        file.write_all(&bytes)?;
        file.rewind()?;
        Ok(file)
    }
}

/// Up to bubblewrap's own name.
fn launcher(machine: &Machine) -> Vec<OsString> {
    let mut words = vec!["nice".into()];
    if let Some(id) = machine.user {
        let (user, group) = (format!("--reuid={id}"), format!("--regid={id}"));
        words.extend(["setpriv", &user, &group, "--clear-groups"].map(OsString::from));
    }
    words.push(machine.settings.local_bwrap.clone().into());
    words
}

/// Runs the programs that a job's start needs, in a sandbox like a job's.
pub(super) fn try_out(machine: &Machine, root: &Path) -> anyhow::Result<()> {
    let mut options = Options::new(machine, 1 << 20);
    options.add([Path::new("--ro-bind"), root, Path::new("/job")]);
    let output = tool("setsid")
        .args(["timeout", "5"])
        .args(launcher(machine))
        .args(options.0)
        .args(["--", "/usr/bin/prlimit", "--core=0", "true"])
        .output()
        .context("cannot run `setsid`")?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{} ({})",
        said.trim(),
        output.status
    );
    Ok(())
}

/// Starts the job under a supervisor, which takes over the lock of `report`.
pub(super) fn launch(
    machine: &Machine,
    folder: &Folder,
    task: &Task,
    gpus: &[u16],
    report: File,
) -> io::Result<()> {
    let mut options = Options::new(machine, limits::memory_bytes(task));
    for (option, name) in [("--bind", "work"), ("--ro-bind", "skills")] {
        let (source, target) = (folder.payload().join(name), Path::new("/job").join(name));
        options.add([Path::new(option), &source, &target]);
    }
    let hosts = folder.write_hosts()?;
    options.add([Path::new("--ro-bind"), &hosts, Path::new("/etc/hosts")]);
    if !gpus.is_empty() {
        let own = gpus.iter().map(u16::to_string);
        for device in own.chain(["ctl".into(), "-uvm".into()]) {
            let device = format!("/dev/nvidia{device}");
            options.add(["--dev-bind", &device, &device]);
        }
        for folder in ["/sys/bus/pci", "/sys/devices", "/sys/module"] {
            options.add(["--ro-bind-try", folder, folder]);
        }
    }
    options.add(["--remount-ro", "/dev", "--remount-ro", "/"]);
    options.add(["--chdir", "/job/work"]);
    for (name, value) in &task.secrets {
        options.set(name, value.expose_secret());
    }
    options.set("SKILLYARD_JOB", task.id.as_str());
    options.set("PYTHONPATH", "/job/skills");
    options.set("PYTHONUNBUFFERED", "1");
    if let Some(name) = &task.skill_folder {
        options.set("SKILLYARD_SKILL_DIR", &format!("/job/skills/{name}"));
    }

    // More than is stored, so that the stored log gets its marker even where masks shorten it.
    let log_blocks = 2 * task.files.max_log_bytes() / 512 + 1;
    let mut command = tool("setsid");
    command
        .args(["sh", "-c", include_str!("supervise.sh"), "skillyard-job"])
        .args([task.timeout.as_secs().max(1), log_blocks].map(|number| number.to_string()))
        .arg(limits::make_cgroup(machine, task)?.unwrap_or_default())
        .args(launcher(machine))
        .args(["--args", "3", "--json-status-fd", "4", "--"])
        .args(limits::rlimits(machine, task))
        .args(&task.command)
        .stdin(options.into_file()?)
        .stdout(File::create(folder.log())?)
        .stderr(report);
    // Files that the server inherited would reach the job through bubblewrap.
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    let mut supervisor = tokio::process::Command::from(command).spawn()?;
    tokio::spawn(async move { supervisor.wait().await });
    Ok(())
}
