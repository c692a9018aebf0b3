//! The style sheet, the scripts and the icon, which are part of the binary.

use std::sync::LazyLock;

use actix_web::{HttpRequest, HttpResponse, http::header, web::Path};
use skillyard_platform::{ApiError, ApiResult};
use skillyard_skill::Digest;

const SCRIPT: &str = "text/javascript; charset=utf-8";

/// Each with its type and its parts.
const ASSETS: [(&str, &str, &[&str]); 4] = [
    (
        "app.css",
        "text/css; charset=utf-8",
        &[
            skillyard_page::STYLE,
            include_str!("../assets/layout.css"),
            include_str!("../assets/content.css"),
            include_str!("../assets/pages.css"),
        ],
    ),
    (
        "app.js",
        SCRIPT,
        &[
            include_str!("../assets/common.js"),
            include_str!("../assets/catalog.js"),
            include_str!("../assets/job.js"),
        ],
    ),
    ("editor.js", SCRIPT, &[include_str!("../assets/editor.js")]),
    ("icon.svg", "image/svg+xml", &[skillyard_page::MARK]),
];

/// The query that names these very assets, and so lets a browser keep them.
pub(crate) fn edition() -> &'static str {
    static EDITION: LazyLock<String> = LazyLock::new(|| {
        let all = ASSETS.map(|(_, _, parts)| parts.concat()).concat();
        format!("v={:.12}", Digest::of(all.as_bytes()).to_string())
    });
    &EDITION
}

pub(crate) async fn serve(name: Path<String>, request: HttpRequest) -> ApiResult<HttpResponse> {
    let asset = ASSETS.into_iter().find(|(own, ..)| *own == *name);
    let (_, kind, parts) = asset.ok_or_else(|| ApiError::no_such("asset", &*name))?;
    // During an upgrade, a page may come from one replica and its assets from another.
    let keeping = if request.query_string() == edition() {
        "public, max-age=31536000, immutable"
    } else {
        "no-store"
    };
    Ok(HttpResponse::Ok()
        .content_type(kind)
        .insert_header((header::CACHE_CONTROL, keeping))
        .body(parts.concat()))
}
