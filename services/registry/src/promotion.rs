//! Copying exact versions from one scope to another, under the rules of the one that they go to.

use std::{collections::HashMap, sync::Arc};

use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_api::Terms;
use skillyard_db::{TenantTable, entities::version, find_in};
use skillyard_domain::ScopeId;
use skillyard_platform::{ApiError, Authorized, rights::Read};

use crate::{
    Registry,
    checks::Checked,
    error::Result,
    ledger::{Intent, Membership, Provenance, Request},
    lookup::Located,
};

impl Registry {
    /// For each of `versions`, which are in the scope of `source`, the request that stores it
    /// elsewhere in the tenant. No blob moves.
    pub(crate) async fn copies(
        &self,
        source: &Authorized<Read>,
        versions: &[Located],
        terms: impl Fn(&Located) -> (Terms, Membership),
    ) -> Result<Vec<Result<Request>>> {
        if *source.scope() == ScopeId::Builtin {
            return Err(ApiError::bad_request(
                "a built-in skill is everywhere already; install it and push your copy",
            )
            .into());
        }
        let select = version::Entity::of(source.tenant())
            .filter(version::Column::Scope.eq(source.scope().to_string()));
        let ids = versions.iter().map(|version| version.content().id);
        let rows = find_in(source.reader(), select, version::Column::VersionId, ids).await?;
        let mut rows: HashMap<_, _> = rows
            .into_iter()
            .map(|row| ((row.key.clone(), *row.version_id), row))
            .collect();
        let stored = versions
            .iter()
            .map(|version| (version.live.name.clone(), Arc::clone(version.content())));
        let inspections = self.inspect_all(source, stored.collect()).await?;

        let requests = versions
            .iter()
            .zip(inspections)
            .map(|(version, inspection)| {
                let (name, content) = (&version.live.name, version.content());
                let row = rows
                    .remove(&(name.key(), content.id))
                    .ok_or_else(|| ApiError::internal("a version has no row"))?;
                let provenance = Provenance::Promoted {
                    from: source.scope().clone(),
                    author: row.author.0,
                    author_kind: *row.author_kind,
                    git: row.git.map(|git| git.0),
                    mirrored: row.mirrored.map(|mirrored| mirrored.0),
                };
                let checked = Checked::copy(name.clone(), &content.files, &inspection?)?;
                let (terms, membership) = terms(version);
                Ok(Request {
                    name: name.clone(),
                    intent: Intent::Store {
                        checked,
                        membership,
                        provenance,
                    },
                    terms,
                })
            });
        Ok(requests.collect())
    }
}
