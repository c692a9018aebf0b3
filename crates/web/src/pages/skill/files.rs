//! A skill's files.

use actix_web::web::Path;
use askama::Template;
use serde::Deserialize;
use skillyard_background as background;
use skillyard_platform::ApiError;
use skillyard_skill::{DOCUMENT, FileEntry, SkillPath, as_text};

use super::{AtVersion, Head, Opened};
use crate::{
    error::Result,
    frame::Section,
    paths::Named,
    render::{
        listing,
        markdown::{self, Document},
        raw, room,
        tree::{self, Step},
    },
    visit::{Visit, Visitor},
    words::{Prose, Size},
};

const TOO_LARGE: &str = "This file is too large to show here.";

#[derive(Deserialize)]
struct Asked {
    /// Markdown as it is written.
    #[serde(default)]
    source: bool,
}

enum Body {
    Rendered(Document),
    Lines(Vec<String>),
    Image,
    /// With the reason.
    Withheld(&'static str),
}

#[derive(Template)]
#[template(path = "skill/file.html")]
struct Page<'a> {
    visit: &'a Visit,
    opened: &'a Opened,
    head: Head,
    tree: Vec<Step<'a>>,
    current: &'a str,
    file: &'a FileEntry,
    body: Body,
    is_markdown: bool,
}

pub(super) async fn show(visit: Visitor, named: Path<Named>) -> Result {
    let (opened, Asked { source }) = (Opened::of(&visit, &named).await?, visit.query()?);
    let files = opened.files();
    let wanted = named.path.as_ref().map(SkillPath::as_str);
    let file = match wanted {
        Some(path) => files.get(path),
        None => files.get(DOCUMENT).or(files.files().first()),
    };
    let file = file.ok_or_else(|| ApiError::no_such("file", wanted.unwrap_or(DOCUMENT)))?;
    let current = file.path.as_str();
    let is_markdown = current.to_ascii_lowercase().ends_with(".md");
    let body = if raw::image_type(current).is_some() {
        Body::Image
    } else if file.size > room::MAX_FILE_BYTES {
        Body::Withheld(TOO_LARGE)
    } else {
        let (bytes, place) = (
            opened.read(&visit, &file.path).await?,
            opened.place_of(&file.path),
        );
        let is_rendered = is_markdown && !source;
        background::run(move || match as_text(&bytes) {
            Some(text) if !room::fits(text) => Body::Withheld(TOO_LARGE),
            Some(text) if is_rendered => Body::Rendered(markdown::render(text, &place)),
            Some(text) => Body::Lines(listing(&place.path, text)),
            None => Body::Withheld("This file is not text."),
        })
        .await?
    };
    let content = Page {
        visit: &visit,
        opened: &opened,
        head: opened.head(&visit, "Files"),
        tree: tree::walk(files, current),
        current,
        file,
        body,
        is_markdown,
    };
    visit.page(
        Section::Catalog,
        &format!("{current} · {}", named.name),
        content,
    )
}

pub(super) async fn raw(visit: Visitor, named: Path<Named>) -> Result {
    let AtVersion { version } = visit.query()?;
    let path = named.path.clone().unwrap_or_else(SkillPath::document);
    let bytes = visit
        .api
        .file(&named.scope(), &named.name, version.as_ref(), &path)
        .await?;
    let kind = raw::image_type(path.as_str()).or(as_text(&bytes).map(|_| raw::TEXT));
    Ok(kind
        .map_or_else(|| raw::download(path.file_name()), raw::inert)
        .body(bytes))
}
