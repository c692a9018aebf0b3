//! Taking a job in.

use actix_web::{
    HttpRequest, HttpResponse,
    http::StatusCode,
    post,
    web::{Data, Payload},
};
use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter};
use skillyard_api::{InputContent, Job, SubmitJob, code};
use skillyard_db::{Json as Stored, TenantTable, Text, insert_new, new_id, now};
use skillyard_domain::{
    BudgetHolder, JobState, ScopeId, TokenForm,
    policy::{Action, allows},
};
use skillyard_platform::{ApiError, ApiResult, Authorized, rights::Contribute};
use skillyard_skill::{Digest, VersionId};

use super::{
    JobSkill, Row,
    control::event,
    find_row, pin, project_of, reaches_personal, request,
    table::{Column, Entity, Progress, Spec},
};
use crate::{
    Broker,
    files::Globs,
    providers::{self, Choice},
    queue,
    secrets::{self, Claim},
};

/// A job whose skills are at hand.
#[derive(Default)]
pub(crate) struct Submission {
    /// Its `skill` and `secrets` are not looked up: `skills` and `secrets` are what it gets.
    pub job: SubmitJob,
    /// The one that it runs, and then those that lie beside it.
    pub skills: Vec<JobSkill>,
    /// Versions besides those, whose recall cancels it too.
    pub also_uses: Vec<(ScopeId, VersionId)>,
    pub secrets: Claim,
    /// What the broker itself runs it for, such as `evaluation`.
    pub purpose: Option<String>,
    /// Only its submitter and the project's administrators see it.
    pub private: bool,
    pub idempotency_key: Option<String>,
}

/// Submit a job. A repeat with the same `Idempotency-Key` header gets the first one.
#[utoipa::path(tag = "jobs", params(("project" = String, Path)), request_body = SubmitJob, responses((status = 201, body = Job), (status = 200, body = Job)))]
#[post("/api/v1/projects/{project}/jobs")]
pub(super) async fn submit_job(
    proof: Authorized<Contribute>,
    broker: Data<Broker>,
    http: HttpRequest,
    body: Payload,
) -> ApiResult<HttpResponse> {
    let idempotency_key = request::idempotency_key(&http)?;
    let job = request::read(body).await?;
    // First, since its skill or its provider may be gone by now.
    let key = idempotency_key.as_deref();
    if let Some(first) = earlier(proof.reader(), &proof, key, digest(&job)?).await? {
        return Ok(HttpResponse::Ok().json(Job::from(first)));
    }
    let (bundled, skills) = match &job.skill {
        Some(spec) => {
            let client = broker.pinner.client(&broker.platform, &http)?;
            pin::fetch(&client, project_of(&proof)?, spec).await?
        }
        None => Default::default(),
    };
    let submission = Submission {
        secrets: secrets::authorize(&proof, &job, &bundled).await?,
        job,
        skills,
        idempotency_key,
        ..Submission::default()
    };
    Ok(HttpResponse::Created().json(submit(&broker, &proof, submission).await?))
}

/// Queues it in the proof's project, or leaves it for a person to approve.
pub(crate) async fn submit(
    broker: &Data<Broker>,
    proof: &Authorized<Contribute>,
    submission: Submission,
) -> ApiResult<Job> {
    let (job, tenant, project) = (&submission.job, proof.tenant(), project_of(proof)?);
    request::check(job)?;
    let globs = Globs::new(&job.outputs)?;
    for input in &job.inputs {
        if let InputContent::Output { job, .. } = &input.content {
            find_row(proof, job).await?;
        }
    }
    let needs_gpu = || submission.skills.iter().any(JobSkill::requires_gpu);
    let gpus = job.gpus.unwrap_or_else(|| needs_gpu().into());
    let mut funded = Vec::new();
    if proof.actor.kind.only_proposes() {
        let holder = BudgetHolder::of(&proof.actor);
        funded = queue::funded(proof.reader(), tenant, project, &holder).await?;
    }
    let is_funded = |provider: &providers::Row| funded.contains(&provider.id);
    let choice = providers::choose(broker, (tenant, project), job, gpus, is_funded).await?;
    let row = describe(proof, &submission, choice)?;

    let files = broker.files.job(tenant, project, &row.id, globs);
    let named = |skill: JobSkill| (skill.pin.name, skill.package);
    let skills: Vec<_> = submission.skills.into_iter().map(named).collect();
    files.keep(&skills, &job.inputs).await?;
    let id = row.id.clone();
    let stored = store(broker, proof, row).await;
    let is_left_out = match &stored {
        Ok(row) => row.id != id,
        // After a failure of the server's own, the row may have been written all the same.
        Err(refusal) => refusal.status().is_client_error(),
    };
    if is_left_out && let Err(cause) = files.finish().await {
        tracing::warn!(%cause, "a refused job's files are left to the sweep");
    }
    Ok(stored?.into())
}

fn describe(
    proof: &Authorized<Contribute>,
    submission: &Submission,
    choice: Choice,
) -> ApiResult<Row> {
    let (job, project) = (&submission.job, project_of(proof)?);
    let mut uses = submission.also_uses.clone();
    for JobSkill { pin, .. } in &submission.skills {
        let scope = proof.access().scope(&pin.scope, proof.user());
        let scope = scope.ok_or_else(|| ApiError::no_such("scope", &pin.scope))?;
        // Its log and outputs would carry the skill to this project's administrators.
        if let Some(other) = scope.project().filter(|it| *it != project) {
            return Err(ApiError::bad_request(format_args!(
                "`{}` belongs to the project `{other}`; run it there, or promote it",
                pin.name
            )));
        }
        uses.push((scope, pin.version_id));
    }
    // The project's readers must not learn of a skill that is out of their sight.
    let is_personal = |(scope, _): &(ScopeId, _)| matches!(scope, ScopeId::Personal(_));
    let skill = submission.skills.first().map(|skill| skill.pin.clone());
    Ok(Row {
        tenant: Text(proof.tenant().clone()),
        id: Text(new_id().parse().map_err(ApiError::internal)?),
        project: Text(project.clone()),
        provider: choice.provider.id,
        state: Text(JobState::AwaitingApproval),
        skill_key: skill.as_ref().map(|skill| skill.name.portable()),
        private: submission.private || uses.iter().any(is_personal),
        spec: Stored(Spec {
            format: Spec::FORMAT,
            command: job.command.clone(),
            skill,
            uses,
            inputs: job.inputs.iter().map(|input| input.path.clone()).collect(),
            outputs: job.outputs.clone(),
            resources: choice.resources,
            image: job.image.clone(),
            timeout_s: choice.timeout_s,
            secrets: job.secrets.clone(),
            claim: submission.secrets.clone(),
            intent: job.intent.clone(),
            purpose: submission.purpose.clone(),
            submitter_kind: proof.actor.kind,
            // What a person has confirmed in a browser outlasts that session, though not the API
            // token that it came from.
            token: Some(proof.credential())
                .filter(|asking| asking.form != TokenForm::Browser)
                .map(|asking| asking.id.to_string()),
            holder: BudgetHolder::of(&proof.actor),
            request: digest(job)?,
            trace: skillyard_telemetry::traceparent(),
        }),
        progress: Stored(Progress::default()),
        submitted_by: Text(proof.user().clone()),
        idempotency_key: submission.idempotency_key.clone(),
        gpus: choice.resources.gpus.into(),
        charged_s: 0,
        budget: None,
        cancel_requested: false,
        fence: 0,
        due_at: None,
        created_at: now(),
        ended_at: None,
    })
}

/// Decides under the tenant's lock. It gives another row if a twin of the request came first.
async fn store(broker: &Broker, proof: &Authorized<Contribute>, mut row: Row) -> ApiResult<Row> {
    let mut write = proof.write().await?;
    let (db, key) = (write.connection(), row.idempotency_key.as_deref());
    if let Some(first) = earlier(db, proof, key, row.spec.request).await? {
        return Ok(first);
    }
    let provider = providers::table::get(db, &row.tenant, &row.provider).await?;
    if !provider.is_some_and(|provider| provider.projects.contains(&row.project)) {
        return Err(ApiError::no_such("provider", &*row.provider));
    }
    if let Some(cause) = queue::recalled(db, &row).await? {
        let status = StatusCode::CONFLICT;
        return Err(ApiError::new(status, code::RECALLED, cause.message));
    }
    if allows(&write.actor, Action::RunJob(proof.scope())) {
        broker.queue.enqueue(db, &mut row).await?;
    } else {
        let holder = BudgetHolder::of(&write.actor);
        broker.queue.propose(db, &mut row, &holder).await?;
    }
    if insert_new(db, [row.clone()]).await? == 0 {
        return Err(ApiError::already_exists("job", &*row.id));
    }
    write.append(event(&row, "submitted"));
    write.commit().await?;
    broker.queue.changed(&row);
    Ok(row)
}

/// A key is its user's own, so nobody learns of another's job by it, or takes their key.
async fn earlier(
    db: &impl ConnectionTrait,
    proof: &Authorized<Contribute>,
    key: Option<&str>,
    request: Digest,
) -> ApiResult<Option<Row>> {
    let Some(key) = key else {
        return Ok(None);
    };
    let select = Entity::of(proof.tenant())
        .filter(Column::Project.eq(project_of(proof)?.as_str()))
        .filter(Column::SubmittedBy.eq(proof.user().as_str()))
        .filter(Column::IdempotencyKey.eq(key));
    let bounds = &proof.actor.bounds;
    let is_repeat = |row: &Row| {
        row.spec.request == request
            && row.skill_key.iter().all(|key| bounds.admits_skill(key))
            && (!row.private || reaches_personal(proof))
    };
    match select.one(db).await? {
        Some(row) if !is_repeat(&row) => Err(ApiError::conflict(
            "that `Idempotency-Key` was used for another request",
        )),
        first => Ok(first),
    }
}

fn digest(job: &SubmitJob) -> ApiResult<Digest> {
    let json = serde_json::to_vec(job).map_err(ApiError::internal)?;
    Ok(Digest::of(&json))
}
