//! Taking in one skill that is sent whole, by `PUT` or by ClawHub's client.

use actix_web::{HttpMessage, HttpRequest, web::Payload};
use bytes::Bytes;
use skillyard_api::Terms;
use skillyard_blobs::{BlobError, Spool};
use skillyard_domain::ItemName;
use skillyard_platform::ApiError;
use skillyard_skill::{
    DOCUMENT, Limits, Package, Refusal,
    intake::{self, Found, Report},
};

use crate::{
    checks::Checked,
    error::Result,
    ledger::{Intent, Membership, Provenance, Request},
};

/// JSON escapes can triple a text, and an archive may hold clutter.
pub(crate) fn body_limit(limits: Limits) -> u64 {
    limits
        .max_skill_bytes
        .saturating_mul(3)
        .saturating_add(1 << 20)
}

pub(crate) async fn receive(
    request: &HttpRequest,
    payload: Payload,
    limit: u64,
) -> Result<Bytes, ApiError> {
    let too_large =
        || ApiError::too_large(format_args!("the body is over the limit of {limit} bytes"));
    let announced = request.get_header::<actix_web::http::header::ContentLength>();
    if announced.is_some_and(|length| *length as u64 > limit) {
        return Err(too_large());
    }
    let body = payload
        .to_bytes_limited(limit as usize)
        .await
        .map_err(|_| too_large())?;
    body.map_err(ApiError::bad_request)
}

pub(crate) fn rules(limits: Limits) -> intake::Options {
    intake::Options {
        limits,
        // `Checked` decides that, once it is known whether this is a draft.
        allow_broken_kernel: true,
        max_archive_bytes: body_limit(limits),
        ..intake::Options::default()
    }
}

/// Anything else in the body would be dropped unseen, so it is refused.
pub(crate) fn the_one(name: &ItemName, mut report: Report) -> Result<Found> {
    if !report.refused.is_empty() {
        return Err(report.refused.swap_remove(0).into());
    }
    let (mut wanted, others) = match name {
        ItemName::Skill(_) => (report.skills, report.collections),
        ItemName::Collection(_) => (report.collections, report.skills),
    };
    match (wanted.pop(), wanted.len() + others.len()) {
        (Some(found), 0) => Ok(found),
        (None, _) if !name.is_collection() => {
            Err(Refusal::new(DOCUMENT, "document_missing", "is missing from the body").into())
        }
        _ => {
            let cause =
                "must be the only thing in the body; `skillyard push` sends several at once";
            Err(Refusal::new(name.to_string(), "not_one_item", cause).into())
        }
    }
}

/// The request that stores `package`, and its bytes. Blocks while it spools them.
pub(crate) fn storing(
    checked: Checked,
    package: &Package,
    terms: Terms,
) -> Result<(Request, Spool)> {
    let mut spool = Spool::default();
    for (file, bytes) in package.iter() {
        spool.add(file.sha256, bytes).map_err(BlobError::from)?;
    }
    let request = Request {
        name: checked.name().clone(),
        intent: Intent::Store {
            checked,
            membership: Membership::Keep,
            provenance: Provenance::Sent(None),
        },
        terms,
    };
    Ok((request, spool))
}
