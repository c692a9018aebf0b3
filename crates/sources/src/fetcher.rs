//! Listing a source, and downloading what is picked from it.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use skillyard_domain::Upstream;
use skillyard_skill::Refusal;

use crate::{
    Artifact, Credential, Error, Fetched, Listing, Settings, Source, Transport,
    http::Http,
    listing::Plan,
    secret::{is_redacted, shown},
    source::Kind,
};

const CONCURRENT_DOWNLOADS: usize = 8;
/// For one call of [`Fetcher::list`] or [`Fetcher::download`].
pub(crate) const MAX_TIME: Duration = Duration::from_secs(600);

/// One reading of one source. Its futures are `Send`.
pub struct Fetcher<'a> {
    pub(crate) source: &'a Source,
    pub(crate) settings: &'a Settings,
    pub(crate) http: Http<'a>,
    pub(crate) locked: Option<&'a Upstream>,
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
            Kind::ClawHub(None) => Listing::open(),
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
