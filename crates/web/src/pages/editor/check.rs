//! What the editor asks while a person works: a preview with checks, and the files of a drop.

use actix_web::{http::StatusCode, web::Payload};
use askama::Template;
use serde::{Deserialize, Serialize};
use skillyard_api::{Finding, Waived};
use skillyard_background as background;
use skillyard_domain::policy::Verdict;
use skillyard_page::sentence;
use skillyard_skill::{
    DOCUMENT,
    intake::{self, Found},
};

use super::{
    merge,
    work::{self, File, UNNAMED, Work},
};
use crate::{
    error::Result,
    frame,
    render::{
        markdown::{self, Place},
        room,
    },
    visit::Visitor,
    words::Prose,
};

#[derive(Deserialize)]
struct Asked {
    #[serde(flatten)]
    work: Work,
    /// The file in the text area.
    current: String,
}

#[derive(Serialize)]
struct Answer {
    preview: Option<String>,
    checks: String,
    needs_approval: bool,
}

#[derive(Default, Template)]
#[template(path = "editor/checks.html")]
struct Checks {
    /// What stops it from going live.
    errors: Vec<String>,
    warnings: Vec<String>,
    code: Vec<String>,
    needs_approval: bool,
}

pub(super) async fn check(visit: Visitor, payload: Payload) -> Result {
    let (Asked { work, current }, options) = work::receive(&visit, payload).await?;
    let Work {
        scope,
        basis,
        files,
    } = work;
    let (mut checks, preview) =
        match work::assemble(&visit, &scope, basis.as_ref(), files, options).await {
            Ok(found) => {
                let waived = visit.api.waived().await?;
                background::run(move || (judge(&found, &waived), preview(&found, &current))).await?
            }
            Err(error) => (
                Checks {
                    errors: vec![sentence(error)],
                    ..Checks::default()
                },
                None,
            ),
        };
    checks.needs_approval =
        visit.verdict_on_new(&scope, !checks.code.is_empty()) == Verdict::Propose;
    let answer = Answer {
        preview,
        needs_approval: checks.needs_approval,
        checks: checks.render()?,
    };
    Ok(frame::private(StatusCode::OK).json(answer))
}

fn judge(found: &Found, waived: &Waived) -> Checks {
    let (package, inspection) = (&found.package, &found.inspection);
    let mut findings = skillyard_scan::scan(package, |_| true);
    findings.retain(|finding| !waived.findings.contains(&finding.id));
    let (blocking, others): (Vec<_>, Vec<_>) = findings.into_iter().partition(Finding::is_blocking);
    let advice = skillyard_advice::review(std::slice::from_ref(found)).concat();
    // The work is in no folder.
    let warnings = inspection
        .warnings
        .iter()
        .filter(|it| it.code != "name_differs_from_folder");
    Checks {
        errors: (merge::unresolved(package).into_iter())
            .chain(inspection.gate.as_ref().err().map(ToString::to_string))
            .chain(blocking.iter().map(ToString::to_string))
            .collect(),
        warnings: (warnings.chain(&advice).map(|it| it.message.clone()))
            .chain(others.iter().map(ToString::to_string))
            .collect(),
        code: inspection.code.iter().map(ToString::to_string).collect(),
        needs_approval: false,
    }
}

/// Of the current file if it is Markdown, else of the recipe.
fn preview(found: &Found, current: &str) -> Option<String> {
    let path = if current.ends_with(".md") {
        current
    } else {
        DOCUMENT
    };
    let text = str::from_utf8(found.package.file(path)?).ok()?;
    if !room::fits(text) {
        return Some("<p>This file is too large to preview.</p>".to_owned());
    }
    let place = Place {
        files: found.package.manifest().clone(),
        path: path.to_owned(),
        page: None,
    };
    Some(markdown::render(text, &place).html)
}

#[derive(Deserialize)]
struct Dropped {
    /// Of the folder or the archive.
    name: String,
    is_archive: bool,
    files: Vec<File>,
}

pub(super) async fn unpack(visit: Visitor, payload: Payload) -> Result {
    let (dropped, options): (Dropped, _) = work::receive(&visit, payload).await?;
    let read = move || {
        let files = dropped.files.into_iter().map(|file| file.resolve(None));
        let files: Vec<_> = files.collect::<Result<_>>()?;
        let name = dropped
            .name
            .split('.')
            .find(|stem| !stem.is_empty())
            .unwrap_or(UNNAMED);
        work::the_one(match &files[..] {
            [(_, archive, _)] if dropped.is_archive => {
                intake::read_archive(archive.clone(), name, &options)
            }
            _ => intake::read_files(files, name, &options),
        })
    };
    let found = background::run(read).await??;
    let files = found
        .package
        .iter()
        .map(|(file, bytes)| File::given(&file.path, bytes, file.executable));
    Ok(frame::private(StatusCode::OK).json(files.collect::<Vec<_>>()))
}
