//! A source as users name it.

mod parse;
#[cfg(test)]
mod tests;

use std::{
    fmt,
    path::{Component, Path, PathBuf},
};

pub use parse::SourceError;
use skillyard_domain::Scope;
use url::Url;

use crate::secret::{is_http, shown};

/// It keeps a credential that it was written with, for this run. `Display` and `Debug` leave that
/// out, so what they give may be stored.
#[derive(Clone, PartialEq, Eq)]
pub struct Source(pub(crate) Kind);

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Kind {
    Git(Repository),
    /// Without a slug, any skill of the hub that is asked for by name.
    ClawHub(Option<Slug>),
    /// An index, an archive or a document.
    Web(Url),
    Local(PathBuf),
    Registry(Url, Option<Scope>),
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Repository {
    pub remote: Remote,
    /// Empty for the root.
    pub path: String,
    pub reference: Option<String>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Remote {
    /// `owner/repo`.
    GitHub(String),
    Url(Url),
    /// `user@host:path`.
    Scp(String),
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Slug {
    pub owner: Option<String>,
    pub name: String,
    pub version: Option<String>,
}

impl Source {
    /// Whether an argument names a source, and not a skill of the registry.
    pub fn is_spelled(text: &str) -> bool {
        parse::is_spelled(text)
    }

    /// The address and scope of another Skillyard.
    pub fn registry(&self) -> Option<(&Url, Option<&Scope>)> {
        match &self.0 {
            Kind::Registry(url, scope) => Some((url, scope.as_ref())),
            _ => None,
        }
    }

    /// A URL that says nothing of what is there, and so may be a registry's.
    pub fn plain_url(&self) -> Option<&Url> {
        match &self.0 {
            Kind::Web(url) => Some(url),
            _ => None,
        }
    }

    /// Whether reading it takes nothing but HTTP: no disk, and no other program.
    pub fn is_remote_http(&self) -> bool {
        match &self.0 {
            Kind::Git(repository) => match &repository.remote {
                Remote::GitHub(_) => true,
                Remote::Url(url) => is_http(url),
                Remote::Scp(_) => false,
            },
            Kind::ClawHub(_) | Kind::Web(_) | Kind::Registry(..) => true,
            Kind::Local(_) => false,
        }
    }

    /// The folder or file, unless it is fetched.
    pub fn local_path(&self) -> Option<&Path> {
        match &self.0 {
            Kind::Local(path) => Some(path),
            _ => None,
        }
    }

    /// A git repository on this machine.
    pub fn is_file_url(&self) -> bool {
        self.written_url().is_some_and(|url| url.scheme() == "file")
    }

    pub fn is_git(&self) -> bool {
        matches!(self.0, Kind::Git(_))
    }

    pub fn is_clawhub(&self) -> bool {
        matches!(self.0, Kind::ClawHub(_))
    }

    /// Whether it was written with a credential, which its text leaves out.
    pub fn holds_secret(&self) -> bool {
        self.written_url()
            .is_some_and(|url| shown(url) != url.as_str())
    }

    pub(crate) fn written_url(&self) -> Option<&Url> {
        match &self.0 {
            Kind::Web(url)
            | Kind::Registry(url, _)
            | Kind::Git(Repository {
                remote: Remote::Url(url),
                ..
            }) => Some(url),
            _ => None,
        }
    }

    /// A local path made absolute against `folder`, which is absolute. Any other source as it is.
    #[must_use]
    pub fn resolved_in(&self, folder: &Path) -> Self {
        match &self.0 {
            Kind::Local(path) => Self(Kind::Local(normalized(&folder.join(path)))),
            _ => self.clone(),
        }
    }

    /// The inverse of [`Self::resolved_in`], for a file in `folder` that other machines will read.
    #[must_use]
    pub fn relative_to(&self, folder: &Path) -> Self {
        let Kind::Local(path) = &self.0 else {
            return self.clone();
        };
        let folder = normalized(folder);
        let mut above = folder.ancestors().enumerate();
        let found = above.find_map(|(up, base)| Some((up, path.strip_prefix(base).ok()?)));
        let Some((up, rest)) = found else {
            return self.clone();
        };
        let mut parts = if up == 0 { vec!["."] } else { vec![".."; up] };
        let rest: Vec<_> = rest.iter().map(|part| part.to_string_lossy()).collect();
        parts.extend(rest.iter().map(AsRef::<str>::as_ref));
        // Slashes, which every system reads.
        Self(Kind::Local(parts.join("/").into()))
    }
}

fn normalized(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Git(repository) => repository.fmt(f),
            Kind::ClawHub(None) => f.write_str("clawhub:"),
            Kind::ClawHub(Some(slug)) => {
                f.write_str("clawhub:")?;
                slug.owner.iter().try_for_each(|it| write!(f, "@{it}/"))?;
                f.write_str(&slug.name)?;
                slug.version.iter().try_for_each(|it| write!(f, "@{it}"))
            }
            Kind::Web(url) => f.write_str(&shown(url)),
            Kind::Local(path) => write!(f, "{}", path.display()),
            Kind::Registry(url, scope) => {
                write!(f, "skillyard+{}", shown(url).trim_end_matches('/'))?;
                scope.iter().try_for_each(|it| write!(f, "#{it}"))
            }
        }
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (remote, separator) = match &self.remote {
            Remote::GitHub(name) => (format!("github:{name}"), "/"),
            Remote::Url(url) if is_http(url) => (format!("git+{}", shown(url)), "//"),
            Remote::Url(url) => (shown(url), "//"),
            Remote::Scp(text) => (text.clone(), "//"),
        };
        f.write_str(&remote)?;
        if !self.path.is_empty() {
            write!(f, "{separator}{}", self.path)?;
        }
        self.reference.iter().try_for_each(|it| write!(f, "@{it}"))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({self})")
    }
}
