//! Reading a source's name.

use std::{path::Path, str::FromStr};

use skillyard_skill::DOCUMENT;
use url::Url;

use super::{Kind, Remote, Repository, Slug, Source};
use crate::{
    http::decoded,
    secret::{is_http, shown},
};

/// None of these quotes the text, which may hold a password.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SourceError {
    #[error("a source is `github:owner/repo`, `clawhub:slug`, a git or HTTP URL, or `./path`")]
    Unknown,
    #[error("the source's URL is not valid: {0}")]
    Url(#[from] url::ParseError),
    #[error("a GitHub source is `github:owner/repo[/path][@ref]`")]
    GitHub,
    #[error("a ClawHub source is `clawhub:[@owner/]slug[@version]`")]
    ClawHub,
    #[error("a git source is `URL[//path][@ref]`, with no query or fragment")]
    Git,
    #[error("the ref is not the name of a branch, a tag or a commit")]
    Reference,
    #[error("the path must lie inside the repository")]
    Path,
    #[error("a Skillyard is `skillyard+URL[#SCOPE]`, with no credential: use `skillyard login`")]
    Registry,
}

pub(super) fn is_spelled(text: &str) -> bool {
    let prefixes = ["github:", "clawhub:", "file:"];
    text.contains("://")
        || is_path(text)
        || is_scp(text)
        || prefixes.iter().any(|it| after(text, it).is_some())
}

impl FromStr for Source {
    type Err = SourceError;

    fn from_str(text: &str) -> Result<Self, SourceError> {
        let source = read(text)?;
        // A repository is stored with its URL in normal form, which must split where the text did.
        let parts = |it: &Source| match &it.0 {
            Kind::Git(git) => Some((it.to_string(), git.path.clone(), git.reference.clone())),
            _ => None,
        };
        if source.is_git()
            && !read(&source.to_string()).is_ok_and(|it| parts(&it) == parts(&source))
        {
            return Err(SourceError::Git);
        }
        Ok(source)
    }
}

fn read(text: &str) -> Result<Source, SourceError> {
    let kind = if text.chars().any(char::is_control) {
        return Err(SourceError::Unknown);
    } else if is_path(text) {
        Kind::Local(text.into())
    } else if let Some(rest) = after(text, "github:") {
        github(rest)?
    } else if let Some(rest) = after(text, "clawhub:") {
        Kind::ClawHub((!rest.is_empty()).then(|| slug(rest)).transpose()?)
    } else if let Some(rest) = text.strip_prefix("skillyard+") {
        registry(rest)?
    } else if let Some(rest) = text.strip_prefix("git+") {
        git(rest)?
    } else if is_scp(text) {
        git(text)?
    } else if is_spelled(text) {
        by_url(text)?
    } else {
        return Err(SourceError::Unknown);
    };
    Ok(Source(kind))
}

/// `github::x` is a skill of the domain `github`.
fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let rest = text.strip_prefix(prefix)?;
    (!rest.starts_with(':')).then(|| rest.trim_start_matches("//"))
}

fn is_path(text: &str) -> bool {
    let first = text.split(std::path::is_separator).next();
    matches!(first, Some("." | "..")) || Path::new(text).has_root()
}

/// `pdf@sha256:…` is a skill's version.
fn is_scp(text: &str) -> bool {
    let login = text.split_once(':').and_then(|(it, _)| it.split_once('@'));
    login.is_some_and(|(user, host)| is_word(user) && is_word(host) && host != "sha256")
}

/// Safe as a segment of a URL, and as an argument.
fn is_word(text: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.+".contains(c);
    !matches!(text, "" | "." | "..") && !text.starts_with('-') && text.chars().all(allowed)
}

fn by_url(text: &str) -> Result<Kind, SourceError> {
    let mut url = Url::parse(text)?;
    url.set_fragment(None);
    let path = url.path();
    let is_repository = [".git", ".git/"].iter().any(|end| path.ends_with(end))
        || [".git//", ".git@"].iter().any(|mark| path.contains(mark));
    if !is_http(&url) || is_repository {
        return git(text);
    }
    if url.host_str() == Some("github.com") {
        // The address of a page, as a browser shows it.
        let parts: Vec<_> = path.trim_matches('/').split('/').collect();
        let (name, reference, inner) = match &parts[..] {
            name @ [_, _] => (name, None, &[][..]),
            [_, _, "tree" | "blob", at, inner @ ..] => (&parts[..2], Some(*at), inner),
            _ => return Ok(Kind::Web(url)),
        };
        let remote = Remote::Url(url.join(&format!("/{}", name.join("/")))?);
        let (inner, reference) = (decoded(&inner.join("/")), reference.map(decoded));
        return repository(remote, &inner, reference.as_deref());
    }
    Ok(Kind::Web(url))
}

/// Splits off `@ref`, looking from `start`. The `@` of `/@scope` starts none.
fn split_reference(text: &str, start: usize) -> (&str, Option<&str>) {
    let mut marks = text.match_indices('@').map(|(at, _)| at);
    match marks.find(|&at| at > start && !text[..at].ends_with(['/', ':'])) {
        Some(at) => (&text[..at], Some(&text[at + 1..])),
        None => (text, None),
    }
}

fn github(text: &str) -> Result<Kind, SourceError> {
    let (text, reference) = split_reference(text, 0);
    let mut parts = text.splitn(3, '/');
    let mut word = || parts.next().filter(|it| is_word(it));
    let (owner, name) = word().zip(word()).ok_or(SourceError::GitHub)?;
    let remote = Remote::GitHub(format!("{owner}/{}", name.trim_end_matches(".git")));
    repository(remote, parts.next().unwrap_or_default(), reference)
}

fn git(text: &str) -> Result<Kind, SourceError> {
    let path_start = match text.find("://").filter(|_| !is_scp(text)) {
        Some(at) => text[at + 3..].find('/').map(|slash| at + 3 + slash),
        None => text.find(':'),
    };
    let path_start = path_start.ok_or(SourceError::Git)?;
    let (text, reference) = split_reference(text, path_start);
    let (remote, path) = match text[path_start + 1..].split_once("//") {
        Some((before, path)) => (&text[..=path_start + before.len()], path),
        None => (text, ""),
    };
    let remote = remote.trim_end_matches('/');
    if is_scp(remote) {
        return repository(Remote::Scp(remote.to_owned()), path, reference);
    }
    let url = Url::parse(remote)?;
    if !is_http(&url) && !matches!(url.scheme(), "ssh" | "git" | "file") {
        return Err(SourceError::Unknown);
    }
    let is_option = url.host_str().is_some_and(|host| host.starts_with('-'));
    // `file:ssh://host/r` is no URL to git, which would take `file` for a host.
    let is_rootless = remote
        .split_once(':')
        .is_some_and(|(_, rest)| !rest.starts_with('/'));
    if is_option || is_rootless || url.query().or(url.fragment()).is_some() {
        return Err(SourceError::Git);
    }
    repository(Remote::Url(url), path, reference)
}

fn repository(remote: Remote, path: &str, reference: Option<&str>) -> Result<Kind, SourceError> {
    let is_ref = |name: &str| {
        let is_special = |c: char| c.is_whitespace() || "~^:?*[\\".contains(c);
        !name.is_empty()
            && !name.starts_with(['-', '+'])
            && !name.contains(is_special)
            && !name.contains("..")
    };
    if !reference.is_none_or(is_ref) {
        return Err(SourceError::Reference);
    }
    let names = path.split('/').filter(|name| !matches!(*name, "" | "."));
    let mut names: Vec<_> = names.collect();
    if names.contains(&"..") {
        return Err(SourceError::Path);
    }
    names.pop_if(|name| *name == DOCUMENT);
    Ok(Kind::Git(Repository {
        remote,
        path: names.join("/"),
        reference: reference.map(str::to_owned),
    }))
}

fn slug(text: &str) -> Result<Slug, SourceError> {
    let (text, version) = split_reference(text, 0);
    let (owner, name) = match text.split_once('/') {
        Some((owner, name)) => (Some(owner.trim_start_matches('@')), name),
        None => (None, text),
    };
    let mut words = [owner, Some(name), version].into_iter().flatten();
    if !words.all(is_word) {
        return Err(SourceError::ClawHub);
    }
    Ok(Slug {
        owner: owner.map(str::to_owned),
        name: name.to_owned(),
        version: version.map(str::to_owned),
    })
}

fn registry(text: &str) -> Result<Kind, SourceError> {
    let mut url = Url::parse(text)?;
    let scope = url.fragment().map(str::parse).transpose();
    let scope = scope.map_err(|_| SourceError::Registry)?;
    url.set_fragment(None);
    if !is_http(&url) || url.query().is_some() || shown(&url) != url.as_str() {
        return Err(SourceError::Registry);
    }
    Ok(Kind::Registry(url, scope))
}
