//! Running a live version's evaluations as jobs: on that version, and on one that is proposed.
//!
//! `subject` finds what is to be scored, `launch` starts its jobs, and `settle` records their scores
//! where the registry reads them.

mod launch;
mod settle;
mod subject;

use actix_web::{
    HttpRequest, HttpResponse, get, post,
    web::{Data, Json, Path},
};
use sea_orm::{ColumnTrait, QueryFilter};
use serde::Deserialize;
pub(crate) use settle::start;
use skillyard_api::{Evaluate, EvaluationRun};
use skillyard_db::{
    TenantTable,
    entities::evaluation_run::{Column, Entity, Model as Run},
};
use skillyard_domain::{RowId, policy::Action};
use skillyard_platform::{
    ApiError, ApiResult, Authorized,
    rights::{Contribute, Read},
};
use skillyard_telemetry::in_current_span;
use subject::Subject;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{Broker, jobs::project_of};

pub(crate) fn routes(config: &mut ServiceConfig) {
    config.service(evaluate).service(show_evaluation_run);
}

/// Score a skill's live version, or a proposal beside it, on this project's providers.
#[utoipa::path(tag = "evaluations", params(("project" = String, Path)), responses((status = 201, body = EvaluationRun)))]
#[post("/api/v1/projects/{project}/evaluations")]
async fn evaluate(
    proof: Authorized<Contribute>,
    broker: Data<Broker>,
    http: HttpRequest,
    Json(asked): Json<Evaluate>,
) -> ApiResult<HttpResponse> {
    let client = broker.pinner.client(&broker.platform, &http)?;
    let subject = match (&asked.skill, &asked.proposal) {
        (Some(name), None) => Subject::live(&proof, &client, name).await?,
        (None, Some(id)) => Subject::proposed(&broker, &proof, &client, id).await?,
        _ => return Err(ApiError::bad_request("name a `skill` or a `proposal`")),
    };
    // In a task of its own, so that a caller who hangs up leaves no job off the record.
    let launched = async move { launch::launch(&broker, &proof, &subject, asked.provider).await };
    let run = actix_web::rt::spawn(in_current_span(launched)).await;
    Ok(HttpResponse::Created().json(EvaluationRun::from(run.map_err(ApiError::internal)??)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct OfRun {
    #[param(value_type = String)]
    run: RowId,
}

/// Show a run of evaluations, to whoever asked for it and to the administrators of its skill.
#[utoipa::path(tag = "evaluations", params(("project" = String, Path), OfRun), responses((status = 200, body = EvaluationRun)))]
#[get("/api/v1/projects/{project}/evaluations/{run}")]
async fn show_evaluation_run(
    proof: Authorized<Read>,
    broker: Data<Broker>,
    of: Path<OfRun>,
) -> ApiResult<Json<EvaluationRun>> {
    let select = Entity::of(proof.tenant())
        .filter(Column::Project.eq(project_of(&proof)?.as_str()))
        .filter(Column::Id.eq(of.run.as_str()));
    let is_visible = |run: &Run| {
        let is_own = *run.asked_by == *proof.user() && proof.may(Action::Read(&run.scope));
        proof.actor.bounds.admits_skill(&run.name.key())
            && (is_own || proof.may(Action::Oversee(&run.scope)))
    };
    let run = select.one(proof.reader()).await?.filter(is_visible);
    let run = run.ok_or_else(|| ApiError::no_such("run of evaluations", &of.run))?;
    Ok(Json(settle::settle(&broker, run).await?.into()))
}
