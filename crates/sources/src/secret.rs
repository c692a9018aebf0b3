//! The form of a URL that may be stored and printed.

use percent_encoding::percent_decode_str;
use url::Url;

const REDACTED: &str = "REDACTED";
/// Parts of the names of query parameters that sign or authorize a URL.
const SECRET_KEYS: [&str; 7] = [
    "token",
    "sig",
    "key",
    "secret",
    "pass",
    "credential",
    "auth",
];

/// Without its password, its HTTP user, our tokens and links, and signing parameters.
pub(crate) fn shown(url: &Url) -> String {
    let mut url = url.clone();
    // These fail only for a URL that can have no user.
    let _ = url.set_password(None);
    if is_http(&url) {
        let _ = url.set_username("");
    }
    let hide = |segment| if is_ours(segment) { REDACTED } else { segment };
    let path = url.path().split('/').map(hide).collect::<Vec<_>>();
    let path = path.join("/");
    let query = url.query().map(|query| {
        let pairs: Vec<_> = query.split('&').map(without_secret_value).collect();
        pairs.join("&")
    });
    url.set_path(&path);
    url.set_query(query.as_deref());
    url.into()
}

/// Whether this was read back from [`shown`], and lacks what it needs to work.
pub(crate) fn is_redacted(url: &Url) -> bool {
    let mut parts = url.as_str().split(['/', '=', '&', '?']);
    parts.any(|part| part == REDACTED)
}

pub(crate) fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn without_secret_value(pair: &str) -> String {
    let (key, value) = pair.split_once('=').unwrap_or(("", pair));
    let lower = key.to_ascii_lowercase();
    match is_ours(value) || SECRET_KEYS.iter().any(|part| lower.contains(part)) {
        true => format!("{key}={REDACTED}"),
        false => pair.to_owned(),
    }
}

/// API tokens and links: `sky…_`, a tenant, `_` and a long random tail.
fn is_ours(segment: &str) -> bool {
    const MIN_TAIL: usize = 32;
    let segment = percent_decode_str(segment).decode_utf8_lossy();
    let mut words = segment.split(|c: char| !c.is_ascii_alphanumeric());
    segment.starts_with("sky") && segment.contains('_') && words.any(|it| it.len() >= MIN_TAIL)
}
