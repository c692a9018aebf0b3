//! `skillyard job-pod`: the three containers of a job's pod on Kubernetes. The first and the last
//! start in the root of the pod's scratch volume.

mod log;
mod run;
mod transfer;

use std::time::Duration;

use anyhow::Result;
use transfer::Broker;

use crate::Exit;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Lay out the job's skills and inputs, and a copy of this program
    Fetch { routes: String },
    /// Run the job's command, and leave how it ended as the termination message
    Run {
        #[arg(long)]
        timeout_s: u64,
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
    /// Send the job's outputs
    Deliver { routes: String },
}

pub(crate) async fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Fetch { routes } => {
            Broker::at(routes)?.fetch().await?;
            fs_err::create_dir_all("tmp")?;
            fs_err::create_dir_all("bin")?;
            fs_err::copy(std::env::current_exe()?, "bin/skillyard")?;
        }
        Command::Run { timeout_s, command } => {
            return run::run(&command, Duration::from_secs(timeout_s)).await;
        }
        Command::Deliver { routes } => Broker::at(routes)?.deliver().await?,
    }
    Ok(Exit::Success)
}
