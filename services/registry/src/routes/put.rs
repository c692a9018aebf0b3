//! Publishing one skill from JSON or an archive.

use actix_web::{
    HttpMessage, HttpRequest, HttpResponse,
    http::StatusCode,
    put,
    web::{Data, Path, Payload, Query},
};
use bytes::Bytes;
use skillyard_api::{Finding, Outcome, PutOptions, PutSkill};
use skillyard_background as background;
use skillyard_blobs::Spool;
use skillyard_domain::ItemName;
use skillyard_platform::{ApiError, Authorized, rights::Contribute};
use skillyard_skill::{
    Limits, Warning,
    intake::{self, Found},
};

use super::{Named, answer};
use crate::{
    Registry,
    checks::Checked,
    error::Result,
    ledger::Request,
    one_skill::{body_limit, receive, rules, storing, the_one},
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
    let sent =
        background::run(move || read(&name, body, is_json, options, limits, &waivers)).await??;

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
