//! What every page has: a frame and strict headers.

use std::sync::LazyLock;

use actix_web::{
    HttpResponse, HttpResponseBuilder, ResponseError,
    http::{
        StatusCode,
        header::{self, ContentType},
    },
};
use askama::Template;
use aws_lc_rs::digest::{SHA256, digest};
use base64::{Engine, prelude::BASE64_STANDARD};
use skillyard_db::DbErr;
use skillyard_page::{Session, Shown, sentence};
use skillyard_platform::ApiError;

/// Inline, so that these pages need no other service.
static STYLE: LazyLock<String> = LazyLock::new(|| {
    [
        skillyard_page::STYLE,
        include_str!("../../templates/style.css"),
    ]
    .concat()
});

static SOURCES: LazyLock<String> = LazyLock::new(|| {
    let style = BASE64_STANDARD.encode(digest(&SHA256, STYLE.as_bytes()));
    format!("style-src 'sha256-{style}'")
});

pub(super) type PageResult = Result<HttpResponse, PageError>;

/// An error, told to a person in a browser.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(super) struct PageError(#[from] ApiError);

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    title: &'a str,
    style: &'a str,
    session: Option<&'a Session>,
    /// What another template rendered.
    content: String,
}

#[derive(Template)]
#[template(source = "<p>{{ text }}</p>", ext = "html")]
struct Notice {
    text: Shown,
}

pub(super) fn render(title: &str, session: Option<&Session>, content: impl Template) -> PageResult {
    let content = content.render().map_err(ApiError::internal)?;
    let frame = Frame {
        title,
        style: &STYLE,
        session,
        content,
    };
    let html = frame.render().map_err(ApiError::internal)?;
    Ok(private(StatusCode::OK)
        .content_type(ContentType::html())
        .body(html))
}

pub(super) fn notice(title: &str, session: Option<&Session>, text: &str) -> PageResult {
    render(
        title,
        session,
        Notice {
            text: Shown::line(text),
        },
    )
}

pub(super) fn redirect(to: &str) -> HttpResponseBuilder {
    let mut response = private(StatusCode::SEE_OTHER);
    response.insert_header((header::LOCATION, to));
    response
}

/// A response that nothing may keep, frame or run.
pub(super) fn private(status: StatusCode) -> HttpResponseBuilder {
    skillyard_page::private(status, &SOURCES)
}

impl From<DbErr> for PageError {
    fn from(cause: DbErr) -> Self {
        Self(cause.into())
    }
}

impl ResponseError for PageError {
    fn status_code(&self) -> StatusCode {
        self.0.status()
    }

    fn error_response(&self) -> HttpResponse {
        let plain = self.0.error_response();
        let Ok(mut page) = notice("That did not work", None, &sentence(&self.0)) else {
            return plain;
        };
        *page.status_mut() = plain.status();
        if let Some(wait) = plain.headers().get(header::RETRY_AFTER) {
            page.headers_mut().insert(header::RETRY_AFTER, wait.clone());
        }
        page
    }
}
