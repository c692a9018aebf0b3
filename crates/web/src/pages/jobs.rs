//! A project's jobs, with their logs and outputs.

use actix_web::web::{Bytes, Path, ServiceConfig, get, post};
use askama::Template;
use futures_util::{Stream, StreamExt, stream};
use serde::Deserialize;
use skillyard_api::{Job, JobEvent, ShownInput};
use skillyard_client::Chunks;
use skillyard_domain::{JobState, ProjectId, RowId, ScopeId, policy::Action};
use skillyard_skill::SkillPath;

use crate::{
    error::{Error, Result},
    fields::{Choice, choices},
    frame::Section,
    paths::{Pager, encoded},
    render::raw,
    visit::{Visit, Visitor},
    words::{Badge, Moment, Prose, Size, badge, span},
};

const PAGE_SIZE: u64 = 50;
const FILTERS: [(JobState, &str); 5] = [
    (JobState::AwaitingApproval, "Awaiting approval"),
    (JobState::Queued, "Queued"),
    (JobState::Running, "Running"),
    (JobState::Succeeded, "Succeeded"),
    (JobState::Failed, "Failed"),
];

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .route("/jobs", get().to(list))
        .route("/jobs/{id}", get().to(show))
        .route("/jobs/{id}/log", get().to(log))
        .route("/jobs/{id}/outputs/{path:.+}", get().to(output))
        .route("/jobs/{id}/approve", post().to(approve))
        .route("/jobs/{id}/cancel", post().to(cancel));
}

/// How a job reads.
trait Described {
    fn command_line(&self) -> String;
    fn badges(&self) -> [Badge; 1];
    fn took(&self) -> String;
}

impl Described for Job {
    fn command_line(&self) -> String {
        let words = self.command.iter().map(String::as_str);
        shlex::try_join(words).unwrap_or_else(|_| format!("{:?}", self.command))
    }

    fn badges(&self) -> [Badge; 1] {
        let tone = match self.state {
            JobState::Succeeded => "good",
            JobState::Failed | JobState::TimedOut => "bad",
            JobState::AwaitingApproval | JobState::Unknown => "warn",
            JobState::Staging | JobState::Submitted | JobState::Running => "info",
            JobState::Queued | JobState::Cancelled => "",
        };
        [badge(tone, self.state)]
    }

    fn took(&self) -> String {
        let times = self.started_at.zip(self.ended_at);
        times
            .map(|(start, end)| span((end - start) / 1000))
            .unwrap_or_default()
    }
}

#[derive(Deserialize)]
struct Asked {
    state: Option<JobState>,
    #[serde(default)]
    offset: u64,
    #[serde(default)]
    follow: bool,
}

#[derive(Template)]
#[template(path = "jobs/list.html")]
struct List<'a> {
    visit: &'a Visit,
    jobs: Vec<Job>,
    states: Vec<Choice>,
    is_filtered: bool,
    pager: Pager,
}

async fn list(visit: Visitor, project: Path<ProjectId>) -> Result {
    let Asked { state, offset, .. } = visit.query()?;
    let page = visit
        .api
        .jobs(project.into_inner())
        .list(state, offset, PAGE_SIZE)
        .await?;
    let content = List {
        visit: &visit,
        jobs: page.jobs,
        states: choices(FILTERS, state),
        is_filtered: state.is_some(),
        pager: visit.pager(offset, PAGE_SIZE, page.next_offset),
    };
    visit.page(Section::Jobs, "Jobs", content)
}

#[derive(Template)]
#[template(path = "jobs/job.html")]
struct Page<'a> {
    visit: &'a Visit,
    url: String,
    job: &'a Job,
    events: Vec<JobEvent>,
    /// For whoever approves it.
    inputs: Vec<ShownInput>,
    may_approve: bool,
    may_cancel: bool,
}

fn url_of(visit: &Visit, id: &RowId) -> String {
    format!("{}/jobs/{id}", visit.catalog_url())
}

async fn show(visit: Visitor, path: Path<(ProjectId, RowId)>) -> Result {
    let (project, id) = path.into_inner();
    let (jobs, scope) = (visit.api.jobs(project.clone()), &ScopeId::Project(project));
    let (job, history) = tokio::try_join!(jobs.get(&id), jobs.history(&id))?;
    let waits = job.state == JobState::AwaitingApproval;
    let inputs = if waits {
        jobs.inputs(&id).await?.inputs
    } else {
        Vec::new()
    };
    let cancel = Action::CancelJob {
        scope,
        owner: &job.submitted_by,
        kind: job.submitter_kind,
    };
    let content = Page {
        visit: &visit,
        url: url_of(&visit, &id),
        job: &job,
        events: history.events,
        inputs,
        may_approve: waits && visit.may(Action::ApproveJob(scope)),
        may_cancel: !job.state.is_final() && !job.cancel_requested && visit.may(cancel),
    };
    visit.page(Section::Jobs, "Job", content)
}

fn relayed(bytes: Chunks) -> impl Stream<Item = Result<Bytes>> {
    stream::try_unfold(bytes, |mut bytes| async move {
        Ok::<_, Error>(bytes.chunk().await?.map(|chunk| (chunk, bytes)))
    })
}

async fn log(visit: Visitor, path: Path<(ProjectId, RowId)>) -> Result {
    let ((project, id), Asked { offset, follow, .. }) = (path.into_inner(), visit.query()?);
    let log = visit.api.jobs(project).log(&id, offset, follow).await?;
    let platform = visit.platform.clone();
    let stopping = async move { platform.stopping().await };
    // Or nginx holds the lines back.
    Ok(raw::inert(raw::TEXT)
        .insert_header(("x-accel-buffering", "no"))
        .streaming(relayed(log).take_until(stopping)))
}

async fn output(visit: Visitor, path: Path<(ProjectId, RowId, SkillPath)>) -> Result {
    let (project, id, path) = path.into_inner();
    let bytes = visit.api.jobs(project).output(&id, &path).await?;
    Ok(raw::download(path.file_name()).streaming(relayed(bytes)))
}

async fn approve(visit: Visitor, path: Path<(ProjectId, RowId)>) -> Result {
    let (project, id) = path.into_inner();
    visit.api.jobs(project).approve(&id).await?;
    visit.done(&url_of(&visit, &id), "The job may run.")
}

async fn cancel(visit: Visitor, path: Path<(ProjectId, RowId)>) -> Result {
    let (project, id) = path.into_inner();
    visit.api.jobs(project).cancel(&id).await?;
    visit.done(&url_of(&visit, &id), "The job was asked to stop.")
}
