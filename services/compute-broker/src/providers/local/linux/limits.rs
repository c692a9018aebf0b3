//! Bounds on a job's memory, processes and disk: the kernel's, and those that the broker measures.

use std::{
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use super::{folder::Folder, machine::Machine, sandbox::tool};
use crate::providers::{End, Task};

const CPU_PERIOD: u64 = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Excess {
    Memory,
    Disk,
}

impl Excess {
    pub const ALL: [Self; 2] = [Self::Memory, Self::Disk];

    pub fn code(self) -> &'static str {
        match self {
            Self::Memory => "out_of_memory",
            Self::Disk => "disk_limit",
        }
    }

    pub fn end(self, machine: &Machine, task: &Task) -> End {
        let (max, what) = match self {
            Self::Memory => (task.resources.memory_mb, "memory"),
            Self::Disk => (machine.settings.local_disk_mb.into(), "disk"),
        };
        End::Failed {
            code: self.code(),
            message: format!("the job used more than its {max} MiB of {what}"),
        }
    }
}

pub(super) fn memory_bytes(task: &Task) -> u64 {
    task.resources.memory_mb.saturating_mul(1 << 20)
}

pub(super) fn disk_bytes(machine: &Machine) -> u64 {
    u64::from(machine.settings.local_disk_mb) << 20
}

/// The start of the command. They are set inside the user namespace, where the count of processes
/// is the job's own.
pub(super) fn rlimits(machine: &Machine, task: &Task) -> Vec<String> {
    let mut words = vec![
        "/usr/bin/prlimit".to_owned(),
        "--core=0".to_owned(),
        format!("--nproc={}", machine.settings.local_processes),
        format!("--fsize={}", disk_bytes(machine)),
    ];
    if machine.settings.local_cgroup.is_none() {
        // Not the address space, of which CUDA and most runtimes reserve far more than they use.
        words.push(format!("--data={}", memory_bytes(task)));
    }
    words.push("--".to_owned());
    words
}

pub(super) fn cgroup(machine: &Machine, job: &str) -> Option<PathBuf> {
    let parent = machine.settings.local_cgroup.as_ref()?;
    Some(parent.join(format!("job-{job}")))
}

pub(super) fn make_cgroup(machine: &Machine, task: &Task) -> io::Result<Option<PathBuf>> {
    let Some(cgroup) = cgroup(machine, task.id.as_str()) else {
        return Ok(None);
    };
    let controllers = cgroup.with_file_name("cgroup.subtree_control");
    fs_err::write(controllers, "+cpu +memory +pids")?;
    fs_err::create_dir_all(&cgroup)?;
    let cpu = u64::from(task.resources.cpus) * CPU_PERIOD;
    for (file, value) in [
        ("cpu.max", format!("{cpu} {CPU_PERIOD}")),
        ("memory.max", memory_bytes(task).to_string()),
        ("memory.oom.group", "1".to_owned()),
        ("pids.max", machine.settings.local_processes.to_string()),
    ] {
        fs_err::write(cgroup.join(file), value)?;
    }
    // A kernel without swap has no such file.
    let _ = fs_err::write(cgroup.join("memory.swap.max"), "0");
    Ok(Some(cgroup))
}

pub(super) fn killed_by_cgroup(machine: &Machine, task: &Task) -> bool {
    cgroup(machine, task.id.as_str())
        .and_then(|cgroup| field(&cgroup.join("memory.events"), "oom_kill "))
        .is_some_and(|kills| kills > 0)
}

/// What a running job, whose first process is `pid`, has too much of.
pub(super) fn measure(folder: &Folder, pid: u32, memory: u64, disk: u64) -> Option<Excess> {
    if memory_used(pid).is_some_and(|used| used > memory) {
        return Some(Excess::Memory);
    }
    (du(folder, "--block-size=1")? > disk).then_some(Excess::Disk)
}

/// Whether `work/` is as long as it would be after a file had met the limit.
pub(super) fn has_filled(folder: &Folder, disk: u64) -> bool {
    du(folder, "--bytes").is_some_and(|length| length >= disk)
}

fn du(folder: &Folder, unit: &str) -> Option<u64> {
    let said = tool("du").args(["-s", unit]).arg(folder.work()).output();
    let said = said.ok()?.stdout;
    String::from_utf8_lossy(&said)
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}

fn memory_used(pid: u32) -> Option<u64> {
    let processes = PathBuf::from(format!("/proc/{pid}/root/proc"));
    // Until the sandbox is set up, these are the host's.
    if processes.metadata().ok()?.dev() == Path::new("/proc").metadata().ok()?.dev() {
        return None;
    }
    let kib: u64 = (processes.read_dir().ok()?.flatten())
        .filter(|entry| entry.file_name().to_string_lossy().parse::<u32>().is_ok())
        .flat_map(|entry| {
            let totals = entry.path().join("smaps_rollup");
            ["Pss_Anon:", "Pss_Shmem:"].map(|name| field(&totals, name))
        })
        .flatten()
        .sum();
    Some(kib << 10)
}

fn field(file: &Path, name: &str) -> Option<u64> {
    let text = fs_err::read_to_string(file).ok()?;
    let rest = text.lines().find_map(|line| line.strip_prefix(name))?;
    rest.split_whitespace().next()?.parse().ok()
}
