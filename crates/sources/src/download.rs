//! Archives, documents, lists of files and local paths, each handed to intake.

use std::path::Path;

use bytes::Bytes;
use reqwest::{
    StatusCode,
    header::{self, HeaderMap, HeaderValue},
};
use skillyard_domain::Upstream;
use skillyard_skill::{
    DOCUMENT, Digest, SkillName,
    intake::{self, Found, Options, Report},
};
use url::Url;

use crate::{
    Error, Fetched, Fetcher,
    fetcher::blocking,
    http::{Answer, below, decoded},
    secret::shown,
};

const EXTENSIONS: [&str; 6] = [".skill.zip", ".tar.gz", ".tgz", ".zip", ".skill", ".md"];

impl Fetcher<'_> {
    pub(crate) async fn file(
        &self,
        url: &Url,
        listed: Option<Digest>,
        name: Option<&SkillName>,
        known: &[&Upstream],
    ) -> Result<Fetched, Error> {
        let location = shown(url);
        let before = known.iter().find(|it| it.url == location);
        let before = before.filter(|it| listed.is_none_or(|hash| it.digest == written(hash)));
        let mut headers = HeaderMap::new();
        if let Some(before) = before {
            if listed.is_some() {
                return Ok(Fetched::unchanged(before));
            }
            let tag = before.reference.as_ref().map(|tag| format!("\"{tag}\""));
            let tag = tag.and_then(|tag| HeaderValue::try_from(tag).ok());
            headers.extend(tag.map(|tag| (header::IF_NONE_MATCH, tag)));
        }
        let options = self.options(name.is_some());
        let limit = options.max_archive_bytes;
        let answer = self.http.send(url, headers, None, limit).await?;
        if let (Some(before), StatusCode::NOT_MODIFIED) = (before, answer.status) {
            return Ok(Fetched::unchanged(before));
        }
        let digest = Digest::of(&answer.body);
        if listed.is_some_and(|listed| listed != digest) {
            return Err(Error::WrongDigest(location));
        }
        if is_page(&answer) {
            let cause = "it is a web page, and no index, archive or SKILL.md";
            return Err(Error::invalid_at(url, cause));
        }
        // The same bytes keep their record, whatever the server tags them with now.
        let reference = match self.locked.filter(|it| it.digest == written(digest)) {
            Some(locked) => locked.reference.clone(),
            None => entity_tag(&answer).filter(|_| listed.is_none()),
        };
        let name = name.map_or_else(|| stem(&location), |name| name.as_str().to_owned());
        let upstream = self.upstream(location, reference, written(digest));
        let report = self.unpack(answer.body, name, options).await?;
        Ok(Fetched::of(report, |_| upstream.clone()))
    }

    pub(crate) async fn files(
        &self,
        folder: &Url,
        paths: &[String],
        name: Option<&SkillName>,
    ) -> Result<Fetched, Error> {
        let options = self.options(true);
        let (mut files, mut left) = (Vec::new(), options.limits.max_skill_bytes);
        for path in paths {
            let url = below(folder, path.split('/'));
            let limit = options.limits.max_file_bytes.min(left);
            let body = self.http.get(&url, limit).await?.body;
            left -= body.len() as u64;
            files.push((path.clone(), body, false));
        }
        let name = name.map(SkillName::to_string).unwrap_or_default();
        let read = move || read_loose(files, &name, &options);
        Ok(self.by_version_id(blocking(read).await?, &shown(folder)))
    }

    pub(crate) async fn local(&self, path: &Path) -> Result<Fetched, Error> {
        let location = path.display().to_string();
        if !path.exists() {
            return Err(Error::NotFound(location));
        }
        let (paths, options) = ([path.to_owned()], self.options(false));
        let report = blocking(move || intake::read_paths(&paths, &options)).await?;
        Ok(self.by_version_id(report, &location))
    }

    /// An archive, or else a lone document.
    pub(crate) async fn unpack(
        &self,
        bytes: Bytes,
        name: String,
        options: Options,
    ) -> Result<Report, Error> {
        let read = move || {
            if bytes.starts_with(b"PK") || bytes.starts_with(&[0x1f, 0x8b]) {
                return intake::read_archive(bytes, &name, &options);
            }
            read_loose(vec![(DOCUMENT.to_owned(), bytes, false)], &name, &options)
        };
        let report = blocking(read).await?;
        let sizes = report.skills.iter();
        let unpacked = sizes.map(|it| it.package.manifest().total_size()).sum();
        self.http.spend(unpacked)?;
        Ok(report)
    }

    /// An archive of one skill gets room for that skill and its clutter, and no more.
    pub(crate) fn options(&self, is_one_skill: bool) -> Options {
        let mut options = self.settings.intake.clone();
        if is_one_skill {
            let room = options.limits.max_skill_bytes.saturating_mul(2);
            options.max_archive_bytes = options.max_archive_bytes.min(room);
        }
        options
    }

    /// Loose files have no digest but that of the skill that they make.
    fn by_version_id(&self, report: Report, location: &str) -> Fetched {
        let id = |found: &Found| found.package.manifest().id().to_string();
        Fetched::of(report, |it| {
            self.upstream(location.to_owned(), None, id(it))
        })
    }
}

/// Loose files have no folder, so a refusal would not say whose they are.
fn read_loose(files: Vec<(String, Bytes, bool)>, name: &str, options: &Options) -> Report {
    let mut report = intake::read_files(files, name, options);
    let refused = report.refused.into_iter();
    report.refused = refused.map(|it| it.under(name)).collect();
    report
}

pub(crate) fn written(digest: Digest) -> String {
    format!("sha256:{digest}")
}

pub(crate) fn is_file(url: &Url) -> bool {
    let path = url.path().to_ascii_lowercase();
    EXTENSIONS.iter().any(|it| path.ends_with(it))
}

/// The name of a skill that declares none: its file's, or for a `SKILL.md` its folder's.
fn stem(url: &str) -> String {
    let path = url.split('?').next().unwrap_or_default();
    let mut names = path.rsplit('/');
    let name = names.find(|it| !it.is_empty() && !it.eq_ignore_ascii_case(DOCUMENT));
    intake::name_in(&decoded(name.unwrap_or_default())).to_owned()
}

/// Intake would take a sign-in page, or any other text, for a recipe.
fn is_page(answer: &Answer) -> bool {
    let kind = answer.headers.get(header::CONTENT_TYPE);
    let kind = kind.and_then(|it| it.to_str().ok()).unwrap_or_default();
    let start = answer.body.trim_ascii_start();
    let opens = |it: &[u8]| {
        start
            .get(..it.len())
            .is_some_and(|at| at.eq_ignore_ascii_case(it))
    };
    opens(b"<!doctype")
        || opens(b"<html")
        || opens(b"{")
        || (kind.starts_with("text/html") && opens(b"<"))
}

/// A strong one, without its quotes.
fn entity_tag(answer: &Answer) -> Option<String> {
    const MAX_BYTES: usize = 128;
    let tag = answer.headers.get(header::ETAG)?.to_str().ok()?;
    let tag = tag.strip_prefix('"')?.strip_suffix('"')?;
    (1..=MAX_BYTES).contains(&tag.len()).then(|| tag.to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_download_is_named_as_the_same_file_on_a_disk() {
        for (path, name) in [
            ("PDF.ZIP?v=1.md", "PDF"),
            ("My%20Skill.md", "My Skill"),
            ("pdf.skill.zip", "pdf"),
            ("%E6%8A%80%E8%83%BD/SKILL.md", "技能"),
        ] {
            assert_eq!(super::stem(&format!("https://h.test/{path}")), name);
        }
    }
}
