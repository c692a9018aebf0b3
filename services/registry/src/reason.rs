//! Why an administrator did something. It goes into the log, which nothing can be taken out of.

use skillyard_platform::{ApiError, ApiResult};
use skillyard_skill::is_control;

const MAX_CHARS: usize = 500;

pub(crate) fn checked_reason(text: &str) -> ApiResult<&str> {
    let reason = text.trim();
    if !(1..=MAX_CHARS).contains(&reason.chars().count()) || reason.contains(is_control) {
        return Err(ApiError::bad_request(format_args!(
            "give a `reason` of one line, and at most {MAX_CHARS} characters"
        )));
    }
    if !skillyard_scan::blocking([("reason", reason.as_bytes())]).is_empty() {
        return Err(ApiError::bad_request(
            "`reason` must not quote a credential",
        ));
    }
    Ok(reason)
}
