//! Taking jobs in, and telling of them.

mod control;
pub(crate) mod pin;
mod read;
mod request;
mod submit;
pub(crate) mod table;

pub(crate) use pin::{JobSkill, Pinner};
pub(crate) use request::{MAX_GPUS, MAX_TIMEOUT_S, MEMORY_MB, within};
use sea_orm::{ColumnTrait, Condition, ConnectionTrait, QueryFilter, QuerySelect, Select};
use skillyard_api::Job;
use skillyard_db::{DbErr, TenantTable};
use skillyard_domain::{ProjectId, RowId, TenantId, policy::Action};
use skillyard_platform::{ApiError, ApiResult, Authorized, rights::Right};
pub(crate) use submit::{Submission, submit};
pub(crate) use table::{Cause, Model as Row};
use table::{Column, Entity};
use utoipa_actix_web::service_config::ServiceConfig;

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(submit::submit_job)
        .service(read::list_jobs)
        .service(read::show_job)
        .service(read::show_job_history)
        .service(control::cancel_job)
        .service(control::approve_job)
        .service(control::abandon_job);
}

/// A job of the proof's project, if the caller may see it.
pub(crate) async fn find<R: Right>(proof: &Authorized<R>, id: &RowId) -> ApiResult<Job> {
    Ok(find_row(proof, id).await?.into())
}

/// For the broker's own use: it checks no right.
pub(crate) async fn get(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    id: &RowId,
) -> Result<Option<Row>, DbErr> {
    one(tenant, id).one(db).await
}

/// The row, held until the transaction ends.
pub(crate) async fn lock(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    id: &RowId,
) -> Result<Option<Row>, DbErr> {
    one(tenant, id).lock_exclusive().one(db).await
}

pub(crate) fn project_of<R: Right>(proof: &Authorized<R>) -> ApiResult<&ProjectId> {
    let project = proof.scope().project();
    project.ok_or_else(|| ApiError::bad_request("jobs run in a project"))
}

fn one(tenant: &TenantId, id: &RowId) -> Select<Entity> {
    Entity::of(tenant).filter(Column::Id.eq(id.as_str()))
}

async fn find_row<R: Right>(proof: &Authorized<R>, id: &RowId) -> ApiResult<Row> {
    let select = visible(proof)?.filter(Column::Id.eq(id.as_str()));
    let row = select.one(proof.reader()).await?;
    row.ok_or_else(|| ApiError::no_such("job", id))
}

/// A token that is bound to projects does not see its user's personal scope.
fn reaches_personal<R: Right>(proof: &Authorized<R>) -> bool {
    proof.actor.bounds.projects.is_none()
}

fn visible<R: Right>(proof: &Authorized<R>) -> ApiResult<Select<Entity>> {
    let project = Column::Project.eq(project_of(proof)?.as_str());
    let mut select = Entity::of(proof.tenant()).filter(project);
    if let Some(allowed) = &proof.actor.bounds.skills {
        let key = Column::SkillKey;
        select = select.filter(Condition::any().add(key.is_null()).add(key.is_in(allowed)));
    }
    if !proof.may(Action::Oversee(proof.scope())) {
        let own = Column::SubmittedBy.eq(proof.user().as_str());
        let shown = Condition::any().add(Column::Private.eq(false));
        select = select.filter(shown.add_option(reaches_personal(proof).then_some(own)));
    }
    Ok(select)
}
