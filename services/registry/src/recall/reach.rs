//! How far an administrator's word goes, and which version they mean.

use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter};
use skillyard_db::{
    TenantTable,
    entities::{recall::reaches, version},
};
use skillyard_domain::{
    Actor, ItemName, Scope, ScopeId, TenantId, VersionRef,
    policy::{Action, allows},
};
use skillyard_platform::{Authorized, Caller, rights::Read};
use skillyard_skill::VersionId;

use super::RecallError;
use crate::{
    Registry,
    error::{Error, Result},
};

/// Projects with their agents, or only `org` for the whole tenant.
pub(super) struct Reach(pub Vec<ScopeId>);

impl Reach {
    pub fn tenant() -> Self {
        Self(vec![ScopeId::Org])
    }

    pub fn of(actor: &Actor, caller: &Caller) -> Self {
        let administers = |scope: &ScopeId| allows(actor, Action::Administer(scope));
        if administers(&ScopeId::Org) {
            return Self::tenant();
        }
        let projects = caller.access().projects().cloned().map(ScopeId::Project);
        Self(projects.filter(administers).collect())
    }

    pub fn covers(&self, scope: &ScopeId) -> bool {
        self.0.iter().any(|reach| reaches(reach, scope))
    }

    pub fn names(&self) -> Vec<Scope> {
        self.0.iter().map(ScopeId::name).collect()
    }

    /// Every name within it that has this content.
    pub async fn versions(
        &self,
        db: &impl ConnectionTrait,
        tenant: &TenantId,
        id: VersionId,
    ) -> Result<Vec<version::Model>> {
        let same = version::Column::VersionId.eq(id.to_string());
        let mut rows = version::Entity::of(tenant).filter(same).all(db).await?;
        rows.retain(|row| self.covers(&row.scope));
        rows.sort_by(|a, b| (&*a.scope, &a.key).cmp(&(&*b.scope, &b.key)));
        Ok(rows)
    }
}

pub(super) fn require_stored(proof: &Authorized<Read>, name: &ItemName) -> Result<()> {
    match proof.scope() {
        ScopeId::Builtin => Err(RecallError::Builtin(name.clone()).into()),
        _ => Ok(()),
    }
}

impl Registry {
    /// An id is looked for all over `reach`, since no request can name another's personal scope.
    pub(super) async fn version_meant(
        &self,
        proof: &Authorized<Read>,
        reach: &Reach,
        name: &ItemName,
        version: &VersionRef,
    ) -> Result<VersionId> {
        let VersionRef::Id(id) = *version else {
            let found = self.locate_despite(proof, name, Some(version), |_| true);
            return Ok(found.await?.content().id);
        };
        let rows = reach.versions(proof.reader(), proof.tenant(), id).await?;
        let is_named = rows.iter().any(|row| row.key == name.key());
        is_named.then_some(id).ok_or_else(|| Error::NoVersion {
            name: name.clone(),
            version: version.clone(),
        })
    }
}
