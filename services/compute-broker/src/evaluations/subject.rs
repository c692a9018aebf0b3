//! What a run scores, and whether the caller may have that run.

use std::sync::Arc;

use actix_web::http::StatusCode;
use sea_orm::{ColumnTrait, QueryFilter, Select};
use skillyard_api::{PinnedSkill, Viewpoint, code};
use skillyard_catalog::{Content, find_contents};
use skillyard_client::Client;
use skillyard_db::{
    TenantTable,
    entities::{pointer, proposal},
};
use skillyard_domain::{
    ContextTokens, ItemName, ProposalState, QualifiedName, RowId, Scope, ScopeId, SkillSpec,
    TenantId, VersionRef,
};
use skillyard_platform::{
    ApiError, ApiResult, Authorized,
    rights::{Administer, Contribute, Read},
};
use skillyard_skill::{FileEntry, Package, Traits};

use crate::{
    Broker,
    jobs::{
        JobSkill,
        pin::{self, passed_on},
        project_of,
    },
};

pub(super) struct Subject {
    pub scope: ScopeId,
    pub name: ItemName,
    pub live: JobSkill,
    /// The live version's.
    pub traits: Arc<Traits>,
    /// The live version's too: one that a proposal named could stand in for a grader's import.
    pub dependencies: Vec<JobSkill>,
    pub proposed: Option<Proposed>,
}

pub(super) struct Proposed {
    pub proof: Authorized<Administer>,
    pub id: RowId,
    /// With the live version's graders in place of its own.
    pub skill: JobSkill,
    pub tokens: ContextTokens,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Unfit {
    #[error("the live version of `{0}` declares no evaluations")]
    NoEvaluations(ItemName),
    #[error("that proposal does not replace a live skill, so there is nothing to compare")]
    NothingToCompare,
    #[error("that proposal is no longer open")]
    Closed,
    #[error("these two versions are being evaluated already")]
    Running,
    #[error("these two versions have been compared {0} times, which is the limit")]
    TooOften(usize),
}

impl From<Unfit> for ApiError {
    fn from(unfit: Unfit) -> Self {
        let code = match unfit {
            Unfit::NoEvaluations(_) | Unfit::NothingToCompare => "no_evaluations",
            _ => code::CONFLICT,
        };
        Self::new(StatusCode::CONFLICT, code, unfit)
    }
}

impl Subject {
    pub async fn live(
        proof: &Authorized<Contribute>,
        client: &Client,
        name: &QualifiedName,
    ) -> ApiResult<Self> {
        let project = project_of(proof)?;
        let from = Viewpoint {
            project: Some(project.clone()),
            agent: match &name.scope {
                Some(Scope::Agent(agent)) => Some(agent.clone()),
                _ => None,
            },
            ..Viewpoint::default()
        };
        let found = client
            .resolve(&from, name)
            .await
            .map_err(passed_on)?
            .summary;
        if found.traits.evals.is_empty() {
            return Err(Unfit::NoEvaluations(found.name).into());
        }
        let spec = SkillSpec {
            scope: Some(found.scope.clone()),
            name: found.name.clone(),
            version: Some(VersionRef::Id(found.version_id)),
        };
        let (_, mut skills) = pin::fetch(client, project, &spec).await?;
        Ok(Self {
            scope: proof.also_in::<Read>(&found.scope)?.scope().clone(),
            name: found.name,
            live: skills.remove(0),
            traits: found.traits,
            dependencies: skills,
            proposed: None,
        })
    }

    /// The registry says whether the caller sees it. Its bytes are read from the store, since no
    /// route serves those of another person's scope.
    pub async fn proposed(
        broker: &Broker,
        proof: &Authorized<Contribute>,
        client: &Client,
        id: &RowId,
    ) -> ApiResult<Self> {
        let (db, tenant, project) = (proof.reader(), proof.tenant(), project_of(proof)?);
        let shown = client.proposal(id.as_str()).await.map_err(passed_on)?;
        let row = open_proposal(tenant, id).one(db).await?;
        let row = row.ok_or(Unfit::Closed)?;
        if let Some(own) = row.scope.project().filter(|own| *own != project) {
            let message = format_args!("that proposal is evaluated in its own project, `{own}`");
            return Err(ApiError::bad_request(message));
        }
        let administrator = proof.also::<Administer>(row.scope.0.clone())?;
        let (Some(comparison), Some(live), Some(proposed)) = (
            shown.comparison,
            row.base_version_id.map(|id| *id),
            row.change.version_id(),
        ) else {
            return Err(Unfit::NothingToCompare.into());
        };
        let contents = find_contents(db, tenant, [live, proposed]).await?;
        let (live, proposed) = (contents.get(live)?, contents.get(proposed)?);
        if live.traits.evals.is_empty() {
            return Err(Unfit::NoEvaluations(row.name.0).into());
        }
        let pointer = pointer::Entity::of(tenant)
            .filter(pointer::Column::Scope.eq(row.scope.to_string()))
            .filter(pointer::Column::Key.eq(&row.key));
        let pointer = pointer.one(db).await?.ok_or(Unfit::Closed)?;

        let judge = package(broker, tenant, &live).await?;
        let tested = package(broker, tenant, &proposed).await?;
        let tested = tested.graded_by(&judge).map_err(ApiError::bad_request)?;
        // Both under the live name, which is the one that the graders import.
        let skill = |content: &Content, number: i64, package| JobSkill {
            pin: PinnedSkill {
                name: pointer.name.bare().clone(),
                scope: row.scope.name(),
                version_id: content.id,
                number: number as u32,
            },
            package,
        };
        Ok(Self {
            scope: row.scope.0.clone(),
            name: pointer.name.0.clone(),
            live: skill(&live, pointer.number, judge),
            traits: Arc::clone(&live.traits),
            dependencies: dependencies(proof, client, &row, &live.traits).await?,
            proposed: Some(Proposed {
                proof: administrator,
                id: id.clone(),
                skill: skill(&proposed, row.number.unwrap_or_default(), tested),
                tokens: comparison.tokens,
            }),
        })
    }
}

pub(super) fn open_proposal(tenant: &TenantId, id: &RowId) -> Select<proposal::Entity> {
    proposal::Entity::of(tenant)
        .filter(proposal::Column::Id.eq(id.as_str()))
        .filter(proposal::Column::State.eq(ProposalState::Open.as_str()))
}

async fn package(broker: &Broker, tenant: &TenantId, content: &Content) -> ApiResult<Package> {
    let files = content.files.files();
    let digests = files.iter().map(|file| file.sha256);
    let blobs = broker.blobs.get_many(tenant, digests).await;
    let blobs = blobs.map_err(|cause| ApiError::unavailable("blob store", cause))?;
    let bytes = |file: &FileEntry| {
        let damaged = || ApiError::internal(format_args!("blob {} is damaged", file.sha256));
        blobs.get(&file.sha256).cloned().ok_or_else(damaged)
    };
    let contents = files.iter().map(bytes).collect::<ApiResult<_>>()?;
    Ok(Package::new(content.files.clone(), contents))
}

async fn dependencies(
    proof: &Authorized<Contribute>,
    client: &Client,
    own: &proposal::Model,
    traits: &Traits,
) -> ApiResult<Vec<JobSkill>> {
    if traits.depends.is_empty() {
        return Ok(Vec::new());
    }
    let specs: Result<_, _> = traits
        .depends
        .iter()
        .map(|it| it.parse::<SkillSpec>())
        .collect();
    let specs = specs.map_err(ApiError::bad_request)?;
    // To the registry, `personal` is the caller's own.
    let is_anothers = matches!(&*own.scope, ScopeId::Personal(owner) if owner != proof.user());
    let needed_in = (!is_anothers).then(|| own.scope.name());
    let (_, mut skills) = pin::fetch_all(client, project_of(proof)?, specs, needed_in).await?;
    skills.retain(|skill| skill.pin.name.portable() != own.key);
    Ok(skills)
}
