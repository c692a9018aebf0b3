//! One commit of a repository, with no history and no checkout.

mod pack;
mod program;
mod smart;
mod tree;

use gix_hash::ObjectId;
use skillyard_domain::Upstream;
use smart::Server;

use crate::{
    Error, Fetched, Fetcher,
    fetcher::blocking,
    secret::shown,
    source::{Remote, Repository},
};

impl Fetcher<'_> {
    pub(crate) async fn git(
        &self,
        repository: &Repository,
        known: &[&Upstream],
    ) -> Result<Fetched, Error> {
        let url = self.settings.url_of(self.source);
        let location = match (&url, &repository.remote) {
            (Some(url), _) | (None, Remote::Url(url)) => shown(url),
            (None, Remote::Scp(text) | Remote::GitHub(text)) => text.clone(),
        };
        let named = repository.reference.as_deref().and_then(commit_id);
        let pinned = match self.locked {
            Some(locked) => {
                let commit = locked.reference.as_deref().and_then(commit_id);
                let commit = commit.filter(|it| named.is_none_or(|named| named == *it));
                let cause = "it names no commit, or another than its source does";
                Some(commit.ok_or_else(|| Error::invalid("the lock", cause))?)
            }
            None => named,
        };
        let reference = repository.reference.as_deref().unwrap_or("HEAD");
        let options = self.options(false);
        let limit = options.max_archive_bytes;
        let (commit, pack) = if let Some(url) = &url {
            let server = Server::greet(&self.http, url).await?;
            let commit = match pinned {
                Some(commit) => commit,
                None => server.resolve(reference).await?,
            };
            let id = Some(commit.to_string());
            if let Some(before) = known
                .iter()
                .find(|it| it.reference == id && it.url == location)
            {
                return Ok(Fetched::unchanged(before));
            }
            (commit, server.pack(commit, limit).await?)
        } else {
            let wanted = pinned.map_or_else(|| reference.to_owned(), |it| it.to_string());
            program::fetch(&location, &wanted, limit).await?
        };

        let path = repository.path.clone();
        let name = path.rsplit('/').next().filter(|it| !it.is_empty());
        let name = name.or(location.rsplit(['/', ':']).next());
        let name = name.unwrap_or_default().trim_end_matches(".git").to_owned();
        let read = move || tree::read(&pack::unpack(&pack, limit)?, commit, &path, &name, &options);
        let tree = blocking(read).await??;
        let digest = format!("git:{}", tree.id);
        let upstream = self.upstream(location, Some(commit.to_string()), digest);
        let mut fetched = Fetched::of(tree.report, |_| upstream.clone());
        for item in &mut fetched.items {
            item.repository_licence.clone_from(&tree.licence);
        }
        Ok(fetched)
    }
}

/// A whole SHA-1.
fn commit_id(text: &str) -> Option<ObjectId> {
    let id = ObjectId::from_hex(text.as_bytes()).ok();
    id.filter(|id| id.kind() == gix_hash::Kind::Sha1)
}
