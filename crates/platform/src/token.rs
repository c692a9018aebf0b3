//! API tokens: `sky_TENANT_` and 40 random hex digits. The prefix lets scanners spot one, and
//! lets a request go straight to its tenant. A link's secret has the same form.

use secrecy::{ExposeSecret, SecretString};
use skillyard_domain::TenantId;
use skillyard_skill::Digest;

const REDACTED: &str = "REDACTED";
const ID_ROUTES: [&str; 2] = ["/api/v1/tokens/", "/api/v1/links/"];
const LINK_ROUTE: &str = "/links/";

pub fn generate(tenant: &TenantId) -> std::io::Result<SecretString> {
    let random = random_hex(TenantId::TOKEN_RANDOM_BYTES)?;
    Ok(format!("{}{tenant}_{random}", TenantId::TOKEN_PREFIX).into())
}

/// That many bytes that nobody can guess, as hex.
pub fn random_hex(bytes: usize) -> std::io::Result<String> {
    let mut random = vec![0; bytes];
    aws_lc_rs::rand::fill(&mut random).map_err(std::io::Error::other)?;
    Ok(hex::encode(random))
}

/// What is stored. A token is random enough that a fast hash protects it.
pub fn hash(token: &SecretString) -> Digest {
    Digest::of(token.expose_secret().as_bytes())
}

/// A token of any other form can only be the bootstrap token, which is the first tenant's.
pub fn tenant_of(token: &SecretString) -> TenantId {
    TenantId::named_in_token(token.expose_secret()).unwrap_or_default()
}

/// Whether a token of our form stands anywhere in the text.
pub fn appears_in(text: &str) -> bool {
    redacted(text) != text
}

/// The text with any token of our form taken out, for a caller may give one in a name's place.
pub(crate) fn redacted(text: &str) -> String {
    let is_edge = |letter: char| !(letter.is_ascii_alphanumeric() || "_-".contains(letter));
    let pieces = text.split_inclusive(is_edge).flat_map(|piece| {
        let (word, edge) = piece.split_at(piece.trim_end_matches(is_edge).len());
        [
            TenantId::named_in_token(word).map_or(word, |_| REDACTED),
            edge,
        ]
    });
    pieces.collect()
}

/// As [`redacted`]. The bootstrap token has no form to know it by, so what stands in the place of
/// a token's id is never repeated. Nor is what stands in the place of a link's secret, since one
/// that is mistyped is nearly the real one.
pub(crate) fn redacted_path(path: &str) -> String {
    if let Some(link) = path.strip_prefix(LINK_ROUTE) {
        let link = link.trim_start_matches('/');
        let rest = link.find('/').map_or("", |slash| &link[slash..]);
        return format!("{LINK_ROUTE}{REDACTED}{}", redacted(rest));
    }
    match ID_ROUTES.into_iter().find(|route| path.starts_with(route)) {
        Some(route) => format!("{route}{REDACTED}"),
        None => redacted(path),
    }
}
