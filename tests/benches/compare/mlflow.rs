//! MLflow's skill registry, on SQLite, with its telemetry off.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::corpus::SKILLS;
use crate::measure::{Bench, READ_SECONDS, Samples};
use crate::process::{self, Daemon};
use crate::wrk::Rotation;
use crate::{report, setting};

/// Of one run, since that takes a minute. Times are in seconds.
pub struct Figures {
    pub publish: Samples,
    pull: f64,
    accepted: usize,
    reads_per_second: f64,
    bytes: u64,
}

pub fn run(bench: &Bench) -> Result<Figures> {
    eprintln!("Publishing to MLflow");
    let programs = PathBuf::from(setting("SKILLYARD_TEST_MLFLOW")?);
    let (home, address) = (
        process::fresh_folder(&bench.scratch)?,
        process::free_address()?,
    );
    let url = format!("http://{address}");
    let command = |program| {
        let mut command = process::at_home(programs.join(program), &home);
        command.envs([
            ("MLFLOW_DISABLE_TELEMETRY", "true"),
            ("MLFLOW_MODEL_CATALOG_URI", ""),
        ]);
        command
    };
    let server = Daemon::start(
        command("mlflow")
            .args(["server", "--workers", "2", "--host", "127.0.0.1"])
            .args(["--port", &address.port().to_string()])
            .args(["--backend-store-uri", "sqlite:///mlflow.db"])
            // Its job runners would only compete for the cores, and add to its memory.
            .env("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false"),
        &home.join("server.log"),
        &format!("{url}/health"),
    )?;
    let printed = process::output(
        command("python")
            .args(["-c", include_str!("ask_mlflow.py")])
            .arg(&bench.corpus.folder)
            .env("MLFLOW_TRACKING_URI", &url),
    )?;
    let (publish, pull, versions): (f64, _, Vec<(String, u32)>) = serde_json::from_str(&printed)?;
    let accepted = versions.len();
    ensure!(
        accepted > SKILLS * 9 / 10,
        "MLflow accepted only {accepted} of {SKILLS} skills"
    );
    let path = |(name, number)| format!("/api/3.0/mlflow/skills/@lab/{name}/versions/{number}");
    let paths: Vec<_> = versions.into_iter().map(path).collect();
    let reads = Rotation::over(&paths, "unchecked", &bench.scratch)?;
    Ok(Figures {
        publish: Samples::of(1, || Ok(publish))?,
        pull,
        accepted,
        reads_per_second: reads.rate(&url, READ_SECONDS)?,
        bytes: server.family_bytes()?,
    })
}

impl Figures {
    pub fn table(&self) -> String {
        let rows = vec![
            ("Skills accepted", format!("{} of {SKILLS}", self.accepted)),
            ("Publish them", format!("{:.1} s", self.publish.median())),
            ("Pull them", format!("{:.1} s", self.pull)),
            (
                "Read a version, with no token",
                format!("{:.0}/s", self.reads_per_second),
            ),
            ("Memory of its processes", report::megabytes(self.bytes)),
        ];
        report::columns(&[("MLflow", rows)])
    }
}
