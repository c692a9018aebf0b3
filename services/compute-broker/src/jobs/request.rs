//! The limits of a request for a job.

use std::fmt::Display;

use actix_web::{HttpRequest, web::Payload};
use skillyard_api::SubmitJob;
use skillyard_platform::{ApiError, ApiResult};

pub(crate) const MAX_TIMEOUT_S: u64 = 30 * 24 * 3600;
pub(crate) const MAX_GPUS: u32 = 1024;
/// More than other routes take, for inputs that come as text.
const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_CPUS: u32 = 4096;
pub(crate) const MEMORY_MB: (u64, u64) = (16, 1 << 26);
const MAX_ARGUMENTS: usize = 1024;
const MAX_COMMAND_BYTES: usize = 64 << 10;
const MAX_SECRETS: usize = 64;
const MAX_IMAGE_BYTES: usize = 512;
const MAX_INTENT_BYTES: usize = 1000;
const MAX_KEY_BYTES: usize = 200;

pub(super) async fn read(body: Payload) -> ApiResult<SubmitJob> {
    let bytes = body.to_bytes_limited(MAX_BODY_BYTES).await.map_err(|_| {
        ApiError::too_large(format_args!(
            "the body is over the limit of {MAX_BODY_BYTES} bytes; upload large inputs first"
        ))
    })?;
    let job = serde_json::from_slice(&bytes.map_err(ApiError::bad_request)?)
        .map_err(|cause| ApiError::bad_request(format_args!("the body is not valid: {cause}")))?;
    check(&job)?;
    Ok(job)
}

/// Inputs and outputs are judged where they are stored.
pub(super) fn check(job: &SubmitJob) -> ApiResult<()> {
    let command = &job.command;
    ensure(
        command.first().is_some_and(|program| !program.is_empty()),
        "`command` must name a program",
    )?;
    let bytes: usize = command.iter().map(String::len).sum();
    ensure(
        command.len() <= MAX_ARGUMENTS && bytes <= MAX_COMMAND_BYTES,
        format_args!("`command` may have {MAX_ARGUMENTS} words, and {MAX_COMMAND_BYTES} bytes"),
    )?;
    ensure(
        !command.iter().any(|word| word.contains('\0')),
        "`command` cannot hold a NUL",
    )?;
    ensure(
        job.secrets.len() <= MAX_SECRETS,
        format_args!("a job may take {MAX_SECRETS} secrets"),
    )?;
    ensure(
        job.image.as_deref().is_none_or(is_image),
        "`image` is not the name of a container image",
    )?;
    ensure(
        job.intent.as_ref().map_or(0, String::len) <= MAX_INTENT_BYTES,
        format_args!("`intent` may have {MAX_INTENT_BYTES} bytes"),
    )?;
    within("cpus", job.cpus, (1, MAX_CPUS))?;
    within("memory_mb", job.memory_mb, MEMORY_MB)?;
    within("gpus", job.gpus, (0, MAX_GPUS))?;
    within("timeout_s", job.timeout_s, (1, MAX_TIMEOUT_S))
}

pub(super) fn idempotency_key(request: &HttpRequest) -> ApiResult<Option<String>> {
    let Some(header) = request.headers().get("idempotency-key") else {
        return Ok(None);
    };
    let key = header.to_str().unwrap_or_default();
    ensure(
        (1..=MAX_KEY_BYTES).contains(&key.len()),
        format_args!("`Idempotency-Key` must be 1 to {MAX_KEY_BYTES} ASCII characters"),
    )?;
    Ok(Some(key.to_owned()))
}

pub(crate) fn within<T: PartialOrd + Display>(
    field: &str,
    value: Option<T>,
    (least, most): (T, T),
) -> ApiResult<()> {
    ensure(
        value.is_none_or(|value| least <= value && value <= most),
        format_args!("`{field}` must be from {least} to {most}"),
    )
}

fn is_image(name: &str) -> bool {
    let plain = |letter: char| letter.is_ascii_alphanumeric();
    name.len() <= MAX_IMAGE_BYTES
        && name.starts_with(plain)
        && name.chars().all(|it| plain(it) || "._-/:@".contains(it))
}

fn ensure(holds: bool, otherwise: impl Display) -> ApiResult<()> {
    holds
        .then_some(())
        .ok_or_else(|| ApiError::bad_request(otherwise))
}
