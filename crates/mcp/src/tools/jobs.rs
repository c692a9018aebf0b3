//! Running jobs on the team's machines.

use std::{collections::BTreeMap, sync::LazyLock, time::Duration};

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use skillyard_api::{InputContent, Job, JobInput, SubmitJob};
use skillyard_client::Jobs;
use skillyard_domain::JobState;
use skillyard_skill::SkillPath;
use tokio::time::{Instant, sleep, timeout};

use super::{Effect, Tool, parse};
use crate::{Error, Result, Session};

/// Clients give up on a call after a minute.
const MAX_WAIT_S: u64 = 50;
const RUN_WAIT_S: u64 = 10;
const LONGEST_POLL: Duration = Duration::from_secs(2);
/// A broker that is away must not hold up the list of the other tools.
const OFFER_TIMEOUT: Duration = Duration::from_secs(3);
const LOG_TAIL_BYTES: usize = 4000;
const OUTPUT_PAGE_BYTES: usize = 40_000;
const LISTED_OUTPUTS: usize = 50;
const LISTED_JOBS: u64 = 10;

pub(crate) static JOBS: LazyLock<[Tool; 5]> = LazyLock::new(|| {
    use Effect::{Reads, Runs};
    [
        Tool::new(
            "run_job",
            Runs,
            run,
            "Run a heavy or GPU step on the team's machines, in a fresh folder. It may wait for a person's approval.",
        ),
        Tool::new(
            "job_status",
            Reads,
            status,
            "Show a job's state, outputs and the end of its log.",
        ),
        Tool::new("cancel_job", Runs, cancel, "Stop a job."),
        Tool::new(
            "list_jobs",
            Reads,
            list,
            "List the providers that run jobs, and the latest jobs.",
        ),
        Tool::new(
            "read_job_output",
            Reads,
            output,
            "Read a job's output file as text.",
        ),
    ]
});

impl Session {
    /// Whether the job tools are worth their place in the model's context.
    pub(crate) async fn can_run_jobs(&self) -> bool {
        let Some(project) = &self.from.project else {
            return false;
        };
        let compute = timeout(OFFER_TIMEOUT, self.client.compute(project)).await;
        matches!(compute, Ok(Ok(compute)) if !compute.providers.is_empty())
    }

    fn jobs(&self) -> Result<Jobs> {
        let project = self.from.project.clone().ok_or_else(|| {
            Error::refused("jobs run in a project, and this server was started without `project`")
        })?;
        Ok(self.client.jobs(project))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Run {
    /// A program and its arguments; no shell.
    command: Vec<String>,
    /// Why, for whoever approves it.
    intent: Option<String>,
    /// Laid out read-only and importable.
    skill: Option<String>,
    /// Input files: path to text.
    files: Option<BTreeMap<String, String>>,
    /// Globs of files to keep. Each must match.
    outputs: Option<Vec<String>>,
    provider: Option<String>,
    cpus: Option<u32>,
    memory_mb: Option<u64>,
    gpus: Option<u32>,
    image: Option<String>,
    timeout_s: Option<u64>,
    secrets: Option<Vec<String>>,
    /// Repeating it gives the first job.
    idempotency_key: Option<String>,
}

async fn run(session: Session, asked: Run) -> Result<String> {
    let input = |(path, text): (String, String)| {
        Ok(JobInput {
            path: parse(&path)?,
            executable: false,
            content: InputContent::Text(text),
        })
    };
    let files = asked.files.into_iter().flatten();
    let request = SubmitJob {
        provider: asked.provider.as_deref().map(parse).transpose()?,
        command: asked.command,
        skill: asked.skill.as_deref().map(parse).transpose()?,
        inputs: files.map(input).collect::<Result<_>>()?,
        outputs: asked.outputs.unwrap_or_default(),
        cpus: asked.cpus,
        memory_mb: asked.memory_mb,
        gpus: asked.gpus,
        image: asked.image,
        timeout_s: asked.timeout_s,
        secrets: asked.secrets.unwrap_or_default(),
        intent: asked.intent,
    };
    let jobs = session.jobs()?;
    let job = jobs
        .submit(&request, asked.idempotency_key.as_deref())
        .await?;
    // An error now would hide the id, and the model would submit the job again.
    let submitted = describe(&job).to_string();
    if job.state == JobState::AwaitingApproval {
        return Ok(submitted);
    }
    Ok(report(&jobs, job, RUN_WAIT_S).await.unwrap_or(submitted))
}

#[derive(Deserialize, JsonSchema)]
struct Status {
    id: String,
    /// Wait up to this long, at most 50, for it to end.
    wait_s: Option<u64>,
}

async fn status(session: Session, asked: Status) -> Result<String> {
    let jobs = session.jobs()?;
    let job = jobs.get(&parse(&asked.id)?).await?;
    report(&jobs, job, asked.wait_s.unwrap_or(0).min(MAX_WAIT_S)).await
}

async fn report(jobs: &Jobs, mut job: Job, wait_s: u64) -> Result<String> {
    let deadline = Instant::now() + Duration::from_secs(wait_s);
    let mut pause = Duration::from_millis(100);
    while !job.state.is_final() && Instant::now() < deadline {
        sleep(pause.min(deadline - Instant::now())).await;
        pause = LONGEST_POLL.min(pause * 2);
        job = jobs.get(&job.id).await?;
    }
    let (mut log, mut tail, mut size) = (jobs.log(&job.id, 0, false).await?, Vec::new(), 0);
    while let Some(chunk) = log.chunk().await? {
        size += chunk.len();
        tail.extend(chunk);
        tail.drain(..tail.len().saturating_sub(LOG_TAIL_BYTES));
    }
    let mut result = describe(&job);
    result["log"] = String::from_utf8_lossy(&tail).into();
    if size > tail.len() {
        result["earlier_log_bytes"] = (size - tail.len()).into();
    }
    Ok(result.to_string())
}

fn describe(job: &Job) -> Value {
    let Job { id, project, .. } = job;
    let note = match job.state {
        state if state.is_final() => None,
        _ if job.cancel_requested => Some("Cancelled once its provider confirms.".to_owned()),
        JobState::AwaitingApproval => Some(format!(
            "Not started. Ask a person to run `skillyard job approve {id} --project {project}`; do not submit it again."
        )),
        _ => Some("Not ended. Call job_status with wait_s.".to_owned()),
    };
    let outputs = job.outputs.iter().take(LISTED_OUTPUTS);
    let outputs: Vec<_> = outputs
        .map(|output| json!({ "path": output.path, "size": output.size }))
        .collect();
    without_nulls(json!({
        "id": id, "state": job.state, "exit_code": job.exit_code, "message": job.message,
        "more_outputs": Some(job.outputs.len() - outputs.len()).filter(|&more| more > 0),
        "outputs": Some(outputs).filter(|outputs| !outputs.is_empty()),
        "note": note,
    }))
}

fn without_nulls(mut value: Value) -> Value {
    if let Some(fields) = value.as_object_mut() {
        Map::retain(fields, |_, field| !field.is_null());
    }
    value
}

#[derive(Deserialize, JsonSchema)]
struct Named {
    id: String,
}

async fn cancel(session: Session, asked: Named) -> Result<String> {
    let job = session.jobs()?.cancel(&parse(&asked.id)?).await?;
    Ok(describe(&job).to_string())
}

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

async fn list(session: Session, _: Nothing) -> Result<String> {
    let jobs = session.jobs()?;
    let providers = session.client.compute(jobs.project()).await?.providers;
    let providers = providers.iter().map(|it| without_nulls(json!(it)));
    let latest = jobs.list(None, 0, LISTED_JOBS).await?.jobs;
    let latest = latest.iter().map(|job| {
        let command = super::clip(job.command.join(" "), 120);
        json!({ "id": job.id, "state": job.state, "command": command })
    });
    let (providers, latest): (Value, Value) = (providers.collect(), latest.collect());
    Ok(json!({ "providers": providers, "jobs": latest }).to_string())
}

#[derive(Deserialize, JsonSchema)]
struct Output {
    id: String,
    path: String,
    /// In bytes.
    offset: Option<usize>,
}

async fn output(session: Session, asked: Output) -> Result<String> {
    let (jobs, id) = (session.jobs()?, parse(&asked.id)?);
    let (path, offset): (SkillPath, _) = (parse(&asked.path)?, asked.offset.unwrap_or(0));
    let mut stream = jobs.output(&id, &path).await?;
    let (mut page, mut to_skip) = (Vec::new(), offset);
    while page.len() <= OUTPUT_PAGE_BYTES
        && let Some(chunk) = stream.chunk().await?
    {
        let skipped = to_skip.min(chunk.len());
        page.extend(&chunk[skipped..]);
        to_skip -= skipped;
    }
    if page.contains(&0) {
        return Err(Error::refused(format_args!(
            "`{path}` is not text; save it with `skillyard job download {id} --project {}`",
            jobs.project()
        )));
    }
    if page.len() <= OUTPUT_PAGE_BYTES {
        return Ok(String::from_utf8_lossy(&page).into_owned());
    }
    let starts_character = |&at: &usize| page[at] & 0xc0 != 0x80;
    let end = (OUTPUT_PAGE_BYTES - 3..=OUTPUT_PAGE_BYTES).rfind(starts_character);
    let end = end.unwrap_or(OUTPUT_PAGE_BYTES);
    let text = String::from_utf8_lossy(&page[..end]);
    Ok(format!("{text}\n… [more at offset {}]", offset + end))
}
