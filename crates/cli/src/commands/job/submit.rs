//! `skillyard job run`

use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use skillyard_api::{Job, SubmitJob};
use skillyard_client::{Error as ClientError, Jobs};
use skillyard_domain::{ProviderId, SkillSpec};
use tokio::time::timeout;

use super::{
    command, download,
    follow::{self, Patience},
    inputs, interrupted,
    log::Log,
};
use crate::{
    Exit,
    commands::{quota::parse_size, token::seconds},
    error::{Advise, Failure},
    printer::Printer,
};

/// Ctrl-C does nothing while a cancel is being sent.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Where to run it [default: one of the project's that has what it needs]
    #[arg(long, value_name = "ID")]
    provider: Option<ProviderId>,

    /// Lay out this skill's live version for it, read-only
    #[arg(long, value_name = "NAME")]
    skill: Option<SkillSpec>,

    /// Put a file or a folder in its working folder; may be repeated
    #[arg(long = "input", value_name = "PATH[:AS]")]
    inputs: Vec<String>,

    /// Keep the files that match, and fail if none does; may be repeated
    #[arg(long = "output", value_name = "GLOB")]
    outputs: Vec<String>,

    /// How many CPUs it needs
    #[arg(long, value_name = "N")]
    cpus: Option<u32>,

    /// How much memory it needs, such as 512MiB or 16GiB
    #[arg(long, value_name = "SIZE", value_parser = mebibytes)]
    memory: Option<u64>,

    /// How many GPUs it needs [default: 1 if the skill requires one, else 0]
    #[arg(long, value_name = "N")]
    gpus: Option<u32>,

    /// The container image, on a provider that takes one
    #[arg(long)]
    image: Option<String>,

    /// Stop it after this long, such as 90s or 4h
    #[arg(long, value_name = "DURATION", value_parser = seconds)]
    timeout: Option<u64>,

    /// Give it this secret of the project's as an environment variable; may be repeated
    #[arg(long = "secret", value_name = "NAME")]
    secrets: Vec<String>,

    /// Say what it is for, to whoever approves it
    #[arg(long, value_name = "TEXT")]
    intent: Option<String>,

    /// Print the job's id and leave it running
    #[arg(long, short)]
    detach: bool,

    /// Save its outputs in this folder when it ends
    #[arg(
        long,
        value_name = "DIR",
        requires = "outputs",
        conflicts_with = "detach"
    )]
    download: Option<PathBuf>,

    /// Let --download replace files that differ
    #[arg(long, requires = "download")]
    force: bool,

    /// A program and its arguments; no shell reads them
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

fn mebibytes(size: &str) -> Result<u64, &'static str> {
    let mebibytes = parse_size(size).ok().map(|bytes| bytes >> 20);
    mebibytes
        .filter(|&it| it > 0)
        .ok_or("use a whole number of MiB, GiB or TiB, such as 16GiB")
}

pub(super) async fn run(args: Args, jobs: &Jobs, printer: &Printer) -> Result<Exit> {
    let request = SubmitJob {
        inputs: inputs::upload(&args.inputs, jobs, printer).await?,
        provider: args.provider,
        command: args.command,
        skill: args.skill,
        outputs: args.outputs,
        cpus: args.cpus,
        memory_mb: args.memory,
        gpus: args.gpus,
        image: args.image,
        timeout_s: args.timeout,
        secrets: args.secrets,
        intent: args.intent,
    };
    let submitted = submit(jobs, &request, None, printer).await;
    let job = submitted.advise(|failure| {
        let hint = "See the project's providers with `skillyard provider show`; \
                    an administrator adds one with `skillyard provider set`";
        (failure.code == "no_provider").then(|| hint.to_owned())
    })?;
    if args.detach {
        printer.json(&job);
        printer.line(&job.id);
        follow::announce(&job);
        printer.hint(format_args!("Follow it with {}", command("logs -f", &job)));
        return Ok(Exit::Success);
    }

    let mut log = Log::new(printer);
    let job = attend(jobs, job, &mut log, printer).await?;
    let exit = follow::verdict(&job, printer);
    if !job.outputs.is_empty() {
        let later = command("download", &job);
        match &args.download {
            Some(dir) => download::all(jobs, &job, dir, args.force, printer)
                .await
                .advise(|_| Some(format!("The outputs are kept; save them with {later}")))?,
            None => printer.hint(format_args!("Save its outputs with {later}")),
        }
    }
    log.close(&job);
    Ok(exit)
}

/// Asks again while an answer is lost. The key makes all the attempts one job.
pub(crate) async fn submit(
    jobs: &Jobs,
    request: &SubmitJob,
    key: Option<String>,
    printer: &Printer,
) -> Result<Job> {
    let key = key.unwrap_or_else(|| uuid::Uuid::now_v7().to_string());
    let mut patience = Patience::new(printer);
    let mut error = match jobs.submit(request, Some(&key)).await {
        Ok(job) => return Ok(job),
        Err(error @ ClientError::Interrupted { .. }) => error,
        Err(error) => return Err(error.into()),
    };
    loop {
        patience.bear(error.into()).await.advise(|_| {
            Some("It may have been submitted all the same; see `skillyard job list`".to_owned())
        })?;
        error = match jobs.submit(request, Some(&key)).await {
            Ok(job) => return Ok(job),
            Err(error) => error,
        };
    }
}

/// Follows it to its end. Ctrl-C cancels it, and a second one stops the wait for that.
async fn attend(jobs: &Jobs, job: Job, log: &mut Log<'_>, printer: &Printer) -> Result<Job> {
    let following = async {
        printer.note(format_args!("job {} on {}", job.id, job.provider));
        follow::to_the_end(jobs, job.clone(), log, printer).await
    };
    let mut following = std::pin::pin!(following);
    tokio::select! {
        biased;
        () = interrupted() => {}
        ended = &mut following => return ended,
    }
    let left = |message: &str, verb| Failure {
        exit: Exit::INTERRUPTED,
        ..Failure::new("interrupted", format!("job {} {message}", job.id))
            .hint(format!("Run {}", command(verb, &job)))
    };
    if !matches!(
        timeout(CANCEL_TIMEOUT, jobs.cancel(&job.id)).await,
        Ok(Ok(_))
    ) {
        return Err(left("could not be cancelled, and may still run", "cancel").into());
    }
    printer.note("cancelling; press Ctrl-C again to stop waiting for that");
    tokio::select! {
        () = interrupted() => Err(left("is still being cancelled", "show").into()),
        ended = following => ended,
    }
}
