//! What an import gate pins.

use actix_web::{
    get,
    web::{Data, Json, Query},
};
use skillyard_api::{Importable, Imports, Viewpoint};
use skillyard_catalog::Entry;
use skillyard_platform::{Authorized, rights::SignedIn};
use skillyard_skill::KERNEL;

use super::through;
use crate::{Registry, error::Result, recall};

/// List the skills that hold Python, all in one answer, so that they are of one moment.
#[utoipa::path(tag = "view", params(Viewpoint), responses((status = 200, body = Imports)))]
#[get("/api/v1/view/imports")]
pub(crate) async fn list_imports(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    from: Query<Viewpoint>,
) -> Result<Json<Imports>> {
    let view = registry.view(&proof, &from).await?;
    Ok(Json(Imports {
        tenant: proof.tenant().clone(),
        skills: through(view, |view| view.entries().filter_map(importable).collect()).await?,
        recalled: recall::visible(&proof).await?,
    }))
}

/// An import has no way to name a scope, so an ambiguous name means nothing.
fn importable(entry: Entry<'_>) -> Option<Importable> {
    let (live, files) = (entry.live, &entry.live.content.files);
    (files.python_files().next().is_some() && !entry.is_ambiguous()).then(|| Importable {
        name: live.name.bare().clone(),
        scope: entry.scope.clone(),
        version_id: live.content.id,
        number: live.number,
        collection: entry.collection().cloned(),
        has_kernel: files.get(KERNEL).is_some(),
    })
}
