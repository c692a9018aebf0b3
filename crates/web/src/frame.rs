//! What surrounds every page.

use std::{fmt::Display, time::Duration};

use actix_web::{
    HttpResponse, HttpResponseBuilder,
    http::{
        StatusCode,
        header::{self, ContentType},
    },
};
use askama::Template;
use skillyard_page::{cookie, sentence};

use crate::{
    assets,
    error::Result,
    notice::Notice,
    visit::{PROJECT_COOKIE, Visit},
    words::Prose,
};

const SOURCES: &str = "style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'";
const PROJECT_LIFETIME: Duration = Duration::from_secs(90 * 24 * 60 * 60);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Section {
    Catalog,
    Review,
    Jobs,
    Settings,
}

/// One link of a navigation.
pub(crate) struct Tab {
    pub label: &'static str,
    pub url: String,
    pub is_current: bool,
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    root: &'a str,
    title: &'a str,
    visit: Option<&'a Visit>,
    tabs: Vec<Tab>,
    /// What another template rendered.
    content: String,
}

#[derive(Template)]
#[template(path = "failure.html")]
struct Failure<'a> {
    root: &'a str,
    title: &'a str,
    sentence: String,
}

pub(crate) fn private(status: StatusCode) -> HttpResponseBuilder {
    skillyard_page::private(status, SOURCES)
}

pub(crate) fn redirect(to: &str) -> HttpResponse {
    private(StatusCode::SEE_OTHER)
        .insert_header((header::LOCATION, to))
        .finish()
}

/// Part of a page, for a script to put in place.
pub(crate) fn fragment(content: impl Template) -> Result {
    Ok(html(StatusCode::OK).body(content.render()?))
}

fn html(status: StatusCode) -> HttpResponseBuilder {
    let mut response = private(status);
    response.content_type(ContentType::html());
    response
}

pub(crate) fn failure(
    root: &str,
    visit: Option<&Visit>,
    status: StatusCode,
    error: impl Display,
) -> Result {
    let title = match status {
        StatusCode::NOT_FOUND => "Nothing here",
        StatusCode::FORBIDDEN => "Not allowed",
        _ => "That did not work",
    };
    let content = Failure {
        root,
        title,
        sentence: sentence(error),
    }
    .render()?;
    let tabs = visit.map(|visit| visit.tabs(None)).unwrap_or_default();
    Ok(html(status).body(
        Frame {
            root,
            title,
            visit,
            tabs,
            content,
        }
        .render()?,
    ))
}

impl Visit {
    pub fn page(&self, section: Section, title: &str, content: impl Template) -> Result {
        let frame = Frame {
            root: self.root(),
            title,
            visit: Some(self),
            tabs: self.tabs(Some(section)),
            content: content.render()?,
        };
        let mut response = html(StatusCode::OK);
        if let Some(id) = &self.project {
            response.cookie(cookie(
                &self.platform,
                PROJECT_COOKIE,
                id.as_str(),
                PROJECT_LIFETIME,
            ));
        }
        if self.notice.is_some() {
            response.cookie(Notice::forgotten(&self.platform));
        }
        Ok(response.body(frame.render()?))
    }

    fn tabs(&self, current: Option<Section>) -> Vec<Tab> {
        let (root, catalog) = (self.root(), self.catalog_url());
        [
            (Section::Catalog, "Catalog", catalog.clone()),
            (Section::Review, "Review", format!("{root}/review")),
            (Section::Jobs, "Jobs", format!("{catalog}/jobs")),
            (
                Section::Settings,
                "Settings",
                format!("{root}/settings/members"),
            ),
        ]
        .into_iter()
        .filter(|(section, ..)| *section != Section::Jobs || self.project.is_some())
        .map(|(section, label, url)| Tab {
            label,
            url,
            is_current: current == Some(section),
        })
        .collect()
    }
}
