//! Reading an archive: all its checks, then its blobs, then one transaction.

use std::sync::Arc;

use actix_web::{
    post,
    web::{Data, Json, Payload, Query},
};
use skillyard_api::{ImportOptions, ImportReport};
use skillyard_background as background;
use skillyard_blobs::{Spool, Upload};
use skillyard_domain::policy::Denial;
use skillyard_platform::{
    ApiError, Authorized, Transaction,
    rights::{SignedIn, denied},
};

use super::{
    check::{Checker, Inbound},
    destination, refusal,
};
use crate::{
    Registry,
    error::Result,
    ledger::Ledger,
    receive::{self, MAX_PUSH_BYTES},
    scanning::Waivers,
};

type Refusals = Vec<(String, ApiError)>;

/// Import an archive. Each scope in it needs the right to push there.
#[utoipa::path(
    tag = "bulk",
    params(ImportOptions),
    request_body(
        description = "What an export gave",
        content = String,
        content_type = "application/vnd.skillyard.export.v1.tar+zstd",
    ),
    responses((status = 200, body = ImportReport))
)]
#[post("/api/v1/import")]
pub(super) async fn import_archive(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    options: Query<ImportOptions>,
    payload: Payload,
) -> Result<Json<ImportReport>> {
    if proof.actor.bounds.read_only {
        return Err(denied(Denial::OutOfBounds, proof.scope()).into());
    }
    let (index, spool) = receive::read_body(payload, |body| {
        let mut spool = Spool::default();
        let keep = |digest, bytes: &[u8]| spool.add(digest, bytes);
        let verified = skillyard_archive::read(body, MAX_PUSH_BYTES, keep).map_err(refusal)?;
        Ok((verified.index, Arc::new(spool)))
    })
    .await?;

    let (mut placed, mut refused) = (Vec::new(), Refusals::new());
    for section in destination::choose(index.scopes, &options)? {
        match destination::resolve(&proof, &section.scope, &options) {
            Ok(scope) => placed.push((scope, section)),
            Err(error) => refused.push((section.scope.to_string(), error)),
        }
    }
    let (recalls, limits, blobs) = (proof.recalls().await?, registry.limits, Arc::clone(&spool));
    let waivers = Waivers::load(&proof).await?;
    let mut inbound = background::run(move || {
        let checker = Checker {
            spool: &blobs,
            limits,
            recalls: &recalls,
            waivers: &waivers,
        };
        let check = |(scope, section)| checker.section(scope, section);
        placed.into_iter().map(check).collect::<Vec<_>>()
    })
    .await?;
    refused.extend(inbound.iter_mut().flat_map(|it| it.refused.drain(..)));
    all_or_nothing(&refused, &options)?;

    let files = inbound.iter().flat_map(Inbound::files);
    let wanted = files.filter(|_| !options.dry_run).map(|file| file.sha256);
    let room = registry.quotas.room(proof.reader(), proof.tenant()).await?;
    let upload = (registry.blobs)
        .upload(proof.tenant(), spool, wanted, room)
        .await?;
    match prepare(&proof, &registry, &upload, &inbound, refused, &options).await {
        Ok((report, transaction)) if !options.dry_run => {
            // A commit that reports a failure may still have happened, so its packs stay.
            transaction.commit().await?;
            Ok(Json(report))
        }
        undone => {
            // The transaction ends first, since abandoning writes too.
            let report = undone.map(|(report, _)| report);
            upload.abandon().await;
            report.map(Json)
        }
    }
}

async fn prepare(
    proof: &Authorized<SignedIn>,
    registry: &Registry,
    upload: &Upload,
    inbound: &[Inbound],
    mut refused: Refusals,
    options: &ImportOptions,
) -> Result<(ImportReport, Transaction)> {
    let (mut transaction, mut report) = (proof.write().await?, ImportReport::default());
    registry
        .quotas
        .charge(&transaction, upload.bytes(), 0)
        .await?;
    for one in inbound {
        let created = destination::enter(&mut transaction, &one.scope).await?;
        report.created.extend(created);
        let mut ledger = Ledger::open(&mut transaction, &one.scope, &one.requests).await?;
        let (arrivals, mut own) = (one.arrivals(), Vec::new());
        let results = ledger
            .import(&arrivals, &one.section.moves, &mut own)
            .await?;
        ledger.save(registry, 0, &mut []).await?;
        report.results.extend(results);
        let named = |(name, error)| (format!("{}/{name}", one.scope), error);
        refused.extend(own.into_iter().map(named));
    }
    all_or_nothing(&refused, options)?;
    upload.index(&transaction).await?;
    report.refused = refused.iter().map(|(name, it)| it.about(name)).collect();
    for result in report.results.iter_mut().filter(|_| options.dry_run) {
        result.push_id = None;
    }
    Ok((report, transaction))
}

fn all_or_nothing(refused: &Refusals, options: &ImportOptions) -> Result<(), ApiError> {
    let Some((name, first)) = refused.first().filter(|_| !options.keep_going) else {
        return Ok(());
    };
    let message = format!("nothing was imported, since `{name}` was refused: {first}");
    let all = refused.iter().map(|(name, error)| error.about(name));
    Err(ApiError::new(first.status(), first.code().to_owned(), message).listing(all.collect()))
}
