//! Publishing one skill from JSON or an archive.

use actix_web::{
    HttpMessage, HttpRequest, HttpResponse,
    http::StatusCode,
    put,
    web::{self, Data, Path, Payload, Query},
};
use bytes::Bytes;
use skillyard_api::{Finding, Outcome, PutOptions, PutSkill, Terms};
use skillyard_blobs::{BlobError, Spool};
use skillyard_domain::ItemName;
use skillyard_platform::{ApiError, Authorized, rights::Contribute};
use skillyard_skill::{
    DOCUMENT, Limits, Package, Refusal, Warning,
    intake::{self, Found, Report},
};

use super::{Named, answer};
use crate::{
    Registry,
    checks::Checked,
    error::Result,
    ledger::{Intent, Membership, Provenance, Request},
    scanning::Waivers,
};

/// Store a version and make it live, or propose it.
///
/// The body is JSON, a zip or a gzipped tar, and is read by the rules of `skillyard push`.
#[utoipa::path(
    tag = "skills",
    params(Named, PutOptions),
    request_body(content((PutSkill = "application/json"), ("application/zip"), ("application/gzip"))),
    responses(
        (status = 200, description = "It was so already", body = Outcome),
        (status = 201, body = Outcome),
        (status = 202, description = "Proposed", body = Outcome),
    )
)]
#[put("/{name}")]
pub(super) async fn put_skill(
    proof: Authorized<Contribute>,
    registry: Data<Registry>,
    path: Path<Named>,
    options: Query<PutOptions>,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse> {
    let limits = registry.limits;
    let body = receive(&request, payload, body_limit(limits)).await?;
    let is_json =
        request.content_type().ends_with("json") || body.trim_ascii_start().starts_with(b"{");
    let (name, options) = (path.into_inner().name, options.into_inner());
    let waivers = Waivers::load(&proof).await?;
    let sent = web::block(move || read(&name, body, is_json, options, limits, &waivers)).await??;

    let outcome = registry
        .publish_one(&proof, sent.spool, sent.request)
        .await?;
    let done = if outcome.changed {
        StatusCode::CREATED
    } else {
        StatusCode::OK
    };
    Ok(answer(
        outcome.state,
        done,
        Outcome {
            warnings: sent.warnings,
            ..outcome
        },
    ))
}

/// JSON escapes can triple a text, and an archive may hold clutter.
fn body_limit(limits: Limits) -> u64 {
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

struct Sent {
    request: Request,
    spool: Spool,
    warnings: Vec<Warning>,
}

fn read(
    name: &ItemName,
    body: Bytes,
    is_json: bool,
    options: PutOptions,
    limits: Limits,
    waivers: &Waivers,
) -> Result<Sent> {
    let rules = rules(limits);
    let (mut draft, mut terms) = (options.draft, options.terms());
    let report = if is_json {
        let skill: PutSkill = serde_json::from_slice(&body).map_err(|cause| {
            ApiError::bad_request(format_args!("the body is not valid: {cause}"))
        })?;
        (draft, terms) = (
            draft || skill.options.draft,
            skill.options.terms().or(terms),
        );
        intake::read_files(files_of(skill)?, name.bare().as_str(), &rules)
    } else {
        intake::read_archive(body, name.bare().as_str(), &rules)
    };
    let Found {
        package,
        inspection,
        ..
    } = the_one(name, report)?;
    let checked = Checked::new(name, &package, &inspection, draft, waivers, |_| true)?;
    let findings = skillyard_scan::scan(&package, |_| true);
    let open = findings.iter().filter(|finding| !waivers.covers(finding));
    let mut warnings = inspection.warnings;
    warnings.extend(open.map(Finding::to_warning));
    let (request, spool) = storing(checked, &package, terms)?;
    Ok(Sent {
        request,
        spool,
        warnings,
    })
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

fn files_of(skill: PutSkill) -> Result<Vec<(String, Bytes, bool)>, ApiError> {
    if let Some(path) = skill
        .executable
        .iter()
        .find(|path| !skill.files.contains_key(*path))
    {
        return Err(ApiError::bad_request(format_args!(
            "`executable` names `{path}`, which is not in `files`"
        )));
    }
    let executable: std::collections::HashSet<_> = skill.executable.into_iter().collect();
    let files = skill.files.into_iter().map(|(path, text)| {
        let is_executable = executable.contains(&path);
        (path, text.into(), is_executable)
    });
    Ok(files.collect())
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
