//! Listing a source, and downloading what is picked from it.

use std::{path::PathBuf, time::Duration};

use futures_util::{StreamExt, stream};
use skillyard_domain::Upstream;
use skillyard_skill::{Digest, Refusal, SkillName, intake};
use url::Url;

use crate::{
    Credential, Error, Fetched, Source, Transport,
    error::excerpt,
    http::{Http, below},
    secret::{is_redacted, shown},
    source::{Kind, Remote, Repository, Slug},
};

const CONCURRENT_DOWNLOADS: usize = 8;
/// For one call of [`Fetcher::list`] or [`Fetcher::download`].
pub(crate) const MAX_TIME: Duration = Duration::from_secs(600);

#[derive(Debug, Clone)]
pub struct Settings {
    /// What `github:` stands for.
    pub github: Url,
    /// What `clawhub:` stands for.
    pub clawhub: Url,
    pub intake: intake::Options,
    /// Read this machine's disk and run its `git`. A server leaves it off.
    pub allow_local: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let url = |text| Url::parse(text).expect("a constant URL");
        Self {
            github: url("https://github.com"),
            clawhub: url("https://clawhub.ai"),
            intake: intake::Options::default(),
            allow_local: false,
        }
    }
}

impl Settings {
    /// Where a source is reached by HTTP. A credential goes to this origin alone.
    pub fn url_of(&self, source: &Source) -> Option<Url> {
        match &source.0 {
            Kind::Git(Repository {
                remote: Remote::GitHub(name),
                ..
            }) => Some(below(&self.github, format!("{name}.git").split('/'))),
            Kind::ClawHub(_) => Some(self.clawhub.clone()),
            _ if source.is_remote_http() => source.written_url().cloned(),
            _ => None,
        }
    }

    /// Refuses a `github:` or `clawhub:` that stood for another host when `before` was fetched, so
    /// that a private name is never asked of a public one.
    pub fn check_unmoved(&self, source: &Source, before: &Upstream) -> Result<(), Error> {
        let is_unmoved = match (&source.0, self.url_of(source)) {
            (Kind::Git(_), Some(url)) => before.url == shown(&url),
            (Kind::ClawHub(_), Some(url)) => {
                before.url.starts_with(&shown(&below(&url, ["api", ""])))
            }
            _ => true,
        };
        match is_unmoved {
            true => Ok(()),
            false => Err(Error::Moved(excerpt(&before.url))),
        }
    }
}

/// One reading of one source. Its futures are `Send`.
pub struct Fetcher<'a> {
    pub(crate) source: &'a Source,
    pub(crate) settings: &'a Settings,
    pub(crate) http: Http<'a>,
    pub(crate) locked: Option<&'a Upstream>,
}

/// What a source offers.
pub struct Listing {
    pub artifacts: Vec<Artifact>,
    /// Entries of an index that cannot be used.
    pub refused: Vec<Refusal>,
    /// Any name may be asked for, and none is listed.
    is_open: bool,
}

/// One download.
#[derive(Clone)]
pub struct Artifact {
    /// None where only the download tells what it holds, as for a repository or an archive.
    pub name: Option<SkillName>,
    pub description: String,
    pub(crate) plan: Plan,
}

#[derive(Clone)]
pub(crate) enum Plan {
    Git(Repository),
    ClawHub(Slug),
    /// An archive or a document, with the digest that an index gave.
    File(Url, Option<Digest>),
    /// A locked artifact that its index has moved on from, and may still serve.
    Former(Url, Digest),
    /// These paths, below this folder.
    Files(Url, Vec<String>),
    Local(PathBuf),
}

impl Listing {
    pub(crate) fn new(artifacts: Vec<Artifact>, refused: Vec<Refusal>) -> Self {
        Self {
            artifacts,
            refused,
            is_open: false,
        }
    }

    pub(crate) fn whole(plan: Plan) -> Self {
        Self::new(vec![Artifact::new(None, plan)], Vec::new())
    }

    pub fn all(&self) -> Result<&[Artifact], Error> {
        match self.is_open {
            true => Err(Error::WholeHub),
            false => Ok(&self.artifacts),
        }
    }

    /// The artifact that is listed under this name, in any of its spellings.
    pub fn named(&self, name: &SkillName) -> Option<Artifact> {
        let key = name.portable();
        if self.is_open {
            let slug = Slug {
                owner: None,
                name: key,
                version: None,
            };
            return Some(Artifact::new(Some(name.clone()), Plan::ClawHub(slug)));
        }
        let is_it = |it: &&Artifact| it.name.as_ref().is_some_and(|it| it.portable() == key);
        self.artifacts.iter().find(is_it).cloned()
    }
}

impl Artifact {
    pub(crate) fn new(name: Option<SkillName>, plan: Plan) -> Self {
        Self {
            name,
            description: String::new(),
            plan,
        }
    }
}

impl<'a> Fetcher<'a> {
    /// Without a `credential`, it uses the one that the source's URL was written with.
    pub fn new(
        source: &'a Source,
        settings: &'a Settings,
        transport: &'a dyn Transport,
        credential: Option<Credential>,
    ) -> Result<Self, Error> {
        let authorization = match settings.url_of(source) {
            None if !settings.allow_local => return Err(Error::NotHttp),
            None => None,
            Some(url) if is_redacted(&url) => return Err(Error::SecretNotKept(shown(&url))),
            Some(url) => match credential.or_else(|| Credential::written_in(&url)) {
                Some(credential) => Some((url.origin(), credential.header(source.is_git())?)),
                None => None,
            },
        };
        Ok(Self {
            source,
            settings,
            http: Http::new(transport, authorization),
            locked: None,
        })
    }

    /// Takes the commit, version or artifact that `locked` records, in place of the newest.
    #[must_use]
    pub fn locked_to(self, locked: Option<&'a Upstream>) -> Self {
        Self { locked, ..self }
    }

    /// Reads an index, if the source is one. It downloads no skill.
    pub async fn list(&self) -> Result<Listing, Error> {
        Ok(match &self.source.0 {
            Kind::Git(repository) => Listing::whole(Plan::Git(repository.clone())),
            Kind::Local(path) => Listing::whole(Plan::Local(path.clone())),
            Kind::ClawHub(Some(slug)) => Listing::whole(Plan::ClawHub(slug.clone())),
            Kind::ClawHub(None) => Listing {
                is_open: true,
                ..Listing::new(Vec::new(), Vec::new())
            },
            Kind::Web(url) => in_time(self.list_at(url)).await?,
            Kind::Registry(..) => return Err(Error::Registry),
        })
    }

    /// A named artifact that fails is refused, and the rest go on. One that is as `known` records
    /// it is not downloaded, where its source can tell without that.
    pub async fn download(
        &self,
        artifacts: &[Artifact],
        known: &[Upstream],
    ) -> Result<Fetched, Error> {
        let source = self.source.to_string();
        let known: Vec<_> = known.iter().filter(|it| it.source == source).collect();
        let downloads = artifacts.iter().map(|it| self.download_one(it, &known));
        let downloads: Vec<_> = downloads.collect();
        in_time(async {
            let mut downloads = stream::iter(downloads).buffered(CONCURRENT_DOWNLOADS);
            let mut all = Fetched::default();
            while let Some(fetched) = downloads.next().await {
                all.absorb(fetched?);
            }
            Ok(all)
        })
        .await
    }

    async fn download_one(&self, it: &Artifact, known: &[&Upstream]) -> Result<Fetched, Error> {
        let name = it.name.as_ref();
        let fetched = match &it.plan {
            Plan::Git(repository) => self.git(repository, known).await,
            Plan::ClawHub(slug) => self.clawhub(slug, known).await,
            Plan::File(url, digest) => self.file(url, *digest, name, known).await,
            Plan::Former(url, digest) => match self.file(url, Some(*digest), None, known).await {
                Err(Error::NotFound(_) | Error::WrongDigest(_)) => Ok(Fetched::default()),
                fetched => fetched,
            },
            Plan::Files(folder, paths) => self.files(folder, paths, name).await,
            Plan::Local(path) => self.local(path).await,
        };
        match (name, fetched) {
            (None, fetched) => fetched,
            (Some(name), Ok(fetched)) => Ok(fetched.listed_as(name)),
            (Some(name), Err(error)) => {
                let cause = format_args!("is refused: {error}");
                let refusal = Refusal::new(name.as_str(), error.code(), cause);
                Ok(Fetched::refusal(refusal))
            }
        }
    }

    pub(crate) fn upstream(
        &self,
        url: String,
        reference: Option<String>,
        digest: String,
    ) -> Upstream {
        Upstream {
            source: self.source.to_string(),
            url,
            reference,
            digest,
        }
    }
}

async fn in_time<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let outcome = tokio::time::timeout(MAX_TIME, work).await;
    outcome.map_err(|_| Error::TimedOut)?
}

/// Unpacking, hashing and the compile gate would stall the runtime.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|cause| Error::invalid("what arrived", cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_may_not_move_to_another_host() {
        for (text, path) in [("github:o/r", "o/r.git"), ("clawhub:a", "api/v1/download")] {
            let source = text.parse().expect("a source");
            let private = Url::parse("https://own.test/team").expect("a URL");
            let before = Upstream {
                source: text.to_owned(),
                url: format!("{private}/{path}"),
                reference: None,
                digest: String::new(),
            };
            let mut settings = Settings::default();
            assert!(settings.check_unmoved(&source, &before).is_err());
            (settings.github, settings.clawhub) = (private.clone(), private);
            assert!(settings.check_unmoved(&source, &before).is_ok());
        }
    }

    #[tokio::test]
    async fn by_default_no_disk_is_read_and_a_fetch_can_be_spawned() {
        let fetch = |text: &'static str| async move {
            let source = text.parse().expect("a source");
            let settings = Settings::default();
            let client = reqwest::Client::builder().tls_certs_only([]).build();
            let client = client.expect("a client");
            let fetcher = Fetcher::new(&source, &settings, &client, None)?;
            fetcher.download(fetcher.list().await?.all()?, &[]).await
        };
        for text in ["./absent", "file:///absent"] {
            let outcome = tokio::spawn(fetch(text)).await;
            assert!(matches!(outcome, Ok(Err(Error::NotHttp))), "{text}");
        }
    }
}
