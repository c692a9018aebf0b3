//! An install: any number of skills in one stream.

use std::{collections::HashSet, rc::Rc};

use actix_web::{
    HttpResponse, post,
    web::{Data, Json},
};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde::Serialize;
use skillyard_api::{
    Bundle, BundlePart, BundleRequest, Bundled, Delta,
    stream::{Frame, MEDIA_TYPE, StreamError},
};
use skillyard_background as background;
use skillyard_domain::Channel;
use skillyard_platform::{ApiError, Authorized, Caller, rights::SignedIn};
use skillyard_skill::{Digest, FileEntry};

use crate::{
    Registry,
    error::Result,
    lookup::Located,
    selection::{Chosen, deltas},
    storage::in_batches,
    usage::Use,
};

/// Small enough that the client writes one frame while the next are read and compressed.
const FRAME_BYTES: u64 = 1 << 20;
const FRAMES_AHEAD: usize = 4;

/// Download skills, each checked against its hashes on the way.
#[utoipa::path(
    tag = "bulk",
    responses((
        status = 200,
        description = "A stream: this record, then a part and the files of each skill that is sent",
        body = Bundle,
        content_type = "application/vnd.skillyard.stream.v1+zstd",
    ))
)]
#[post("")]
pub(super) async fn download_bundle(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    body: Json<BundleRequest>,
) -> Result<HttpResponse> {
    let (mut chosen, refused) = registry.choose(&proof, &body).await?;
    let selection = digest_of(&chosen.iter().map(Chosen::essence).collect::<Vec<_>>())?;
    if body.fingerprint_only {
        chosen.clear();
    }
    let held: HashSet<_> = body.have.iter().map(|held| held.version_id).collect();
    let is_sent = |skill: &Located| !body.list_only && !held.contains(&skill.content().id);
    let mut sent: Vec<_> = chosen.iter().map(|chosen| &chosen.skill).collect();
    let (keys, envelopes) = registry.signatures_for(&proof, &sent).await?;
    let mut envelopes = envelopes.into_iter();
    sent.retain(|skill| is_sent(skill));
    let mut deltas = deltas(&proof, &sent, &body.have).await?.into_iter();

    let (mut skills, mut parts) = (Vec::with_capacity(chosen.len()), Vec::new());
    for Chosen {
        skill,
        alias,
        pin,
        depends,
    } in chosen
    {
        let listed = Bundled {
            name: skill.live.name.clone(),
            alias,
            pin,
            depends,
            scope: skill.scope.clone(),
            version_id: skill.content().id,
            number: skill.live.number,
            generation: skill.live.generation,
            collection: skill.collection.clone(),
            files: skill.content().files.clone(),
            sent: is_sent(&skill),
            delta: is_sent(&skill).then(|| deltas.next()).flatten().flatten(),
            envelope: (envelopes.next().flatten())
                .filter(|it| !body.have_envelopes.contains(&it.mark())),
        };
        if listed.sent {
            registry
                .usage
                .note(&proof, &skill.scope, &listed.name, Use::Install);
            // An import gate keeps no receipts to report.
            if proof.origin().channel == Channel::Python {
                registry.inventory.note(&proof, &skill.scope, &skill.live);
            }
            parts.push(listed.clone());
        }
        skills.push(listed);
    }
    let mut bundle = Bundle {
        tenant: proof.tenant().clone(),
        user: proof.user().clone(),
        keys,
        skills: Vec::new(),
        refused,
        recalled: crate::recall::visible(&proof).await?,
        fingerprint: None,
    };
    bundle.fingerprint = Some(digest_of(&(&bundle, selection))?);
    bundle.skills = skills;
    let batches = in_batches(parts, FRAME_BYTES, |skill| skill.files.total_size());
    let header = encode(move |frame| frame.record(&bundle)).await?;

    let proof = Rc::new(proof);
    let frames = stream::iter(batches).map(move |batch| {
        let (registry, proof) = (Data::clone(&registry), Rc::clone(&proof));
        async move { frame_of(&registry, &proof, batch).await }
    });
    let body = stream::iter([Ok(header)]).chain(frames.buffered(FRAMES_AHEAD));
    Ok(HttpResponse::Ok().content_type(MEDIA_TYPE).streaming(body))
}

/// The status has been sent by now, so a skill that cannot be read whole is reported in its place.
async fn frame_of(
    registry: &Registry,
    caller: &Caller,
    batch: Vec<Bundled>,
) -> Result<Bytes, ApiError> {
    let files = batch.iter().flat_map(files_to_send);
    let fetched = registry.files(caller, files).await.map_err(ApiError::from);
    let parts = batch.iter().map(|skill| {
        let blobs = fetched.as_ref().map_err(Clone::clone).and_then(|fetched| {
            let blobs = files_to_send(skill).map(|file| fetched.get(file));
            Ok(blobs.collect::<Result<Vec<_>>>()?)
        });
        blobs.map_err(|error| error.about(&skill.name))
    });
    let parts: Vec<_> = parts.collect();
    encode(move |frame| {
        for part in parts {
            match part {
                Err(refused) => frame.record(&BundlePart::Failed(refused))?,
                Ok(blobs) => {
                    frame.record(&BundlePart::Files)?;
                    blobs.iter().for_each(|bytes| frame.blob(bytes));
                }
            }
        }
        Ok(())
    })
    .await
}

fn digest_of(value: &impl Serialize) -> Result<Digest, ApiError> {
    let json = serde_json::to_vec(value).map_err(ApiError::internal)?;
    Ok(Digest::of(&json))
}

fn files_to_send(skill: &Bundled) -> impl Iterator<Item = &FileEntry> {
    let files = skill.files.files().iter().enumerate();
    files.filter_map(|(at, file)| (!Delta::omits(skill.delta.as_ref(), at)).then_some(file))
}

async fn encode(
    fill: impl FnOnce(&mut Frame) -> Result<(), StreamError> + Send + 'static,
) -> Result<Bytes, ApiError> {
    let encoded = background::run(move || {
        let mut frame = Frame::default();
        fill(&mut frame)?;
        frame.compress()
    });
    encoded.await?.map_err(ApiError::internal)
}
