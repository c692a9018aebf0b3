//! `skillyard job`

pub(crate) mod download;
mod follow;
pub(crate) mod inputs;
mod log;
mod show;
pub(crate) mod submit;

use std::path::PathBuf;

use anyhow::Result;
use clap::value_parser;
use skillyard_api::Job;
use skillyard_domain::{JobState, ProjectId, RowId, Scope};

use self::log::Log;
use crate::{
    Exit,
    context::Context,
    error::{Advise, Failure},
    text::some_of,
};

const SEE_JOBS: &str = "See the project's jobs with `skillyard job list`";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The project [default: that of the default scope, else your only one]
    #[arg(long, global = true, value_name = "ID")]
    project: Option<ProjectId>,

    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Run a command, print its log and exit with its status; Ctrl-C cancels it
    Run(Box<submit::Args>),
    /// List jobs, newest first
    List {
        /// List only those in this state, such as running or awaiting_approval
        #[arg(long)]
        state: Option<JobState>,

        /// List at most this many
        #[arg(long, default_value_t = 50, value_name = "N", value_parser = value_parser!(u64).range(1..=200))]
        limit: u64,

        /// Skip this many
        #[arg(long, default_value_t = 0, value_name = "N")]
        offset: u64,
    },
    /// Show a job, its outputs and its history
    Show(Named),
    /// Print a job's log
    Logs {
        #[command(flatten)]
        job: Named,

        /// Go on until the job ends, and exit with its status; Ctrl-C leaves it running
        #[arg(long, short)]
        follow: bool,
    },
    /// Stop a job
    Cancel(Named),
    /// Let a job that waits for approval run
    Approve(Named),
    /// Give up on a job whose provider cannot be asked, and free its slot
    Abandon(Named),
    /// Save a job's outputs
    Download {
        #[command(flatten)]
        job: Named,

        /// The folder to save them in
        #[arg(default_value = ".")]
        dir: PathBuf,

        /// Replace files that differ
        #[arg(long)]
        force: bool,
    },
}

#[derive(Debug, clap::Args)]
struct Named {
    /// The job's id, from `job list`
    id: RowId,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let jobs = &ctx.client()?.jobs(project(args.project, ctx).await?);
    let printer = &ctx.printer;
    let find = async |Named { id }| jobs.get(&id).await.if_missing(SEE_JOBS);
    match args.command {
        Command::Run(args) => return submit::run(*args, jobs, printer).await,
        Command::List {
            state,
            limit,
            offset,
        } => show::list(&jobs.list(state, offset, limit).await?, printer),
        Command::Show(job) => {
            let job = find(job).await?;
            show::job(&job, &jobs.history(&job.id).await?, printer);
            if job.state == JobState::AwaitingApproval {
                show::inputs(jobs, &job, printer).await?;
            }
        }
        Command::Logs { job, follow } => {
            let (job, mut log) = (find(job).await?, Log::new(printer));
            if follow {
                let job = follow::to_the_end(jobs, job, &mut log, printer).await?;
                log.close(&job);
                return Ok(follow::verdict(&job, printer));
            }
            log.read(&mut jobs.log(&job.id, 0, false).await?).await?;
            log.close(&job);
        }
        Command::Cancel(Named { id }) => {
            let job = jobs.cancel(&id).await.if_missing(SEE_JOBS)?;
            printer.json(&job);
            match job.state {
                JobState::Cancelled => printer.status("Cancelled", format_args!("job {id}")),
                state if state.is_final() => {
                    printer.note(format_args!("job {id} had ended already: {state}"));
                }
                _ => {
                    printer.status("Cancelling", format_args!("job {id}"));
                    printer.hint(format_args!(
                        "It is cancelled once its provider confirms that; see {}",
                        command("show", &job)
                    ));
                }
            }
        }
        Command::Approve(Named { id }) => {
            let job = jobs.approve(&id).await.if_missing(SEE_JOBS)?;
            printer.json(&job);
            printer.status("Approved", format_args!("job {id}: {}", show::words(&job)));
        }
        Command::Abandon(Named { id }) => {
            printer.json(&jobs.abandon(&id).await.if_missing(SEE_JOBS)?);
            printer.status(
                "Abandoned",
                format_args!("job {id}, which may still be running"),
            );
        }
        Command::Download { job, dir, force } => {
            let job = find(job).await?;
            download::all(jobs, &job, &dir, force, printer).await?;
            let folder = dir.to_string_lossy();
            printer.json(&serde_json::json!({ "dir": folder, "outputs": job.outputs }));
        }
    }
    Ok(Exit::Success)
}

/// The one that is named, else that of the default scope, else the caller's only one.
pub(crate) async fn project(named: Option<ProjectId>, ctx: &Context) -> Result<ProjectId> {
    if let Some(project) = named {
        return Ok(project);
    }
    if let Scope::Project(project) = ctx.default_scope()? {
        return Ok(project);
    }
    let failure = match &ctx.client()?.projects().await?.projects[..] {
        [only] => return Ok(only.id.clone()),
        [] => Failure::new("no_project", "you are in no project")
            .hint("An administrator makes one with `skillyard project create ID`"),
        several => {
            let names = some_of(several.iter().map(|project| &project.id));
            Failure::usage(format!("you are in several projects: {names}"))
                .hint("Choose one with `--project`")
        }
    };
    Err(failure.into())
}

/// A command about `job`, in backticks, that works from any folder.
fn command(verb: &str, job: &Job) -> String {
    format!(
        "`skillyard job {verb} {} --project {}`",
        job.id, job.project
    )
}

async fn interrupted() {
    // If it cannot be listened for, Ctrl-C ends the process as it always does.
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
