//! Writing an archive.

use std::{collections::HashSet, rc::Rc};

use actix_web::{
    HttpResponse, get,
    web::{Data, Query},
};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use skillyard_archive::{FORMAT, Index, MEDIA_TYPE, Origin, Piece, Seal};
use skillyard_background as background;
use skillyard_db::now;
use skillyard_domain::{
    Scope, ScopeId,
    policy::{Action, Denial},
};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Caller,
    rights::{OverseeTenant, Read, SignedIn, denied, require},
};
use skillyard_skill::FileEntry;
use utoipa::IntoParams;

use super::{gather, refusal};
use crate::{Registry, error::Result, storage::in_batches};

const PIECE_BYTES: u64 = 4 << 20;
const PIECES_AHEAD: usize = 2;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct What {
    /// Without one, the whole tenant.
    #[param(value_type = Option<String>)]
    scope: Option<Scope>,
}

/// Download a scope or the tenant, with every version, its history and its signatures.
#[utoipa::path(
    tag = "bulk",
    params(What),
    responses((
        status = 200,
        description = "A zstd-compressed tar file",
        body = String,
        content_type = "application/vnd.skillyard.export.v1.tar+zstd",
    ))
)]
#[get("/api/v1/export")]
pub(super) async fn export_archive(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    what: Query<What>,
) -> Result<HttpResponse> {
    let only = authorize(&proof, what.scope.as_ref())?;
    let db = proof.db().snapshot().await?;
    let index = Index {
        format: FORMAT,
        origin: Origin::Skillyard {
            tenant: proof.tenant().clone(),
        },
        created_at: now(),
        scopes: gather::sections(&proof, &db, only.as_ref()).await?,
    };
    // From the same state as the envelopes, or a rotation could come between them.
    let keyring = registry.find_keyring(&db, proof.tenant()).await?;
    drop(db);
    let keyring = match keyring {
        Some(keyring) => keyring,
        None => {
            registry
                .keyring(proof.db().writer(), proof.tenant())
                .await?
        }
    };

    let mut seen = HashSet::new();
    let manifests = index.versions().filter_map(|it| it.files.as_ref());
    let files = manifests.flat_map(|manifest| manifest.files());
    let files = files.filter(|file| seen.insert(file.sha256)).cloned();
    let batches = in_batches(files.collect(), PIECE_BYTES, |file| file.size);
    let opening = background::run(move || {
        let json = serde_json::to_vec(&index)?;
        let seal = Seal::new(&json, keyring.chain.clone(), &keyring.key)?;
        Piece::opening(&json, Some(&seal))
    });
    let opening = compress(opening.await?.map_err(refusal)?).await?;

    // A failure from here on breaks the stream, and an archive without its closing never verifies.
    let proof = Rc::new(proof);
    let pieces = stream::iter(batches).map(move |batch| {
        let (registry, proof) = (Data::clone(&registry), Rc::clone(&proof));
        async move { piece_of(&registry, &proof, batch).await }
    });
    let body = stream::iter([Ok(opening)])
        .chain(pieces.buffered(PIECES_AHEAD))
        .chain(stream::once(compress(Piece::closing())));
    Ok(HttpResponse::Ok().content_type(MEDIA_TYPE).streaming(body))
}

/// An archive holds everyone's drafts, and every name.
fn authorize(proof: &Authorized<SignedIn>, name: Option<&Scope>) -> ApiResult<Option<ScopeId>> {
    let Some(name) = name else {
        return proof.also::<OverseeTenant>(ScopeId::Org).map(|_| None);
    };
    let scope = proof.also_in::<Read>(name)?.scope().clone();
    require(&proof.actor, Action::Oversee(&scope), &scope)?;
    if proof.actor.is_agent() {
        return Err(denied(Denial::NeedsHuman, &scope));
    }
    if proof.actor.bounds.skills.is_some() {
        return Err(denied(Denial::OutOfBounds, &scope));
    }
    Ok(Some(scope))
}

async fn piece_of(registry: &Registry, caller: &Caller, files: Vec<FileEntry>) -> ApiResult<Bytes> {
    let (fetched, mut piece) = (registry.files(caller, &files).await?, Piece::default());
    for file in &files {
        let added = piece.add_blob(file.sha256, &fetched.get(file)?);
        added.map_err(ApiError::internal)?;
    }
    compress(piece).await
}

async fn compress(piece: Piece) -> ApiResult<Bytes> {
    let compressed = background::run(move || piece.compress()).await?;
    compressed.map(Bytes::from).map_err(ApiError::internal)
}
