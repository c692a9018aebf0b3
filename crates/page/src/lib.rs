//! What the pages of every service share.

mod session;
mod shown;

use actix_web::{
    HttpResponse, HttpResponseBuilder,
    http::{StatusCode, header},
};
pub use session::{SESSION_COOKIE, Session, cookie, in_force, root};
pub use shown::{Shown, is_hidden};

/// Colours, type, controls and the top bar.
pub const STYLE: &str = include_str!("base.css");
/// The product's mark, as inline SVG.
pub const MARK: &str = include_str!("mark.svg");

/// A response that nothing may keep or frame, and that loads only what `sources` allows.
pub fn private(status: StatusCode, sources: &str) -> HttpResponseBuilder {
    let policy = format!(
        "default-src 'none'; {sources}; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    let mut response = HttpResponse::build(status);
    response
        .insert_header((header::CACHE_CONTROL, "no-store"))
        .insert_header((header::CONTENT_SECURITY_POLICY, policy))
        .insert_header((header::REFERRER_POLICY, "no-referrer"));
    response
}

/// An error's message, as a sentence.
pub fn sentence(message: impl std::fmt::Display) -> String {
    let mut sentence = format!("{message}.");
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    sentence
}
