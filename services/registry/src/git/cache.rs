//! What has been derived already. Every key is found through the caller's view and names content
//! that never changes, so nothing here goes stale.

use std::{hash::Hash, sync::Arc};

use moka::sync::Cache;
use skillyard_api::GitRepository;
use skillyard_background as background;
use skillyard_domain::TenantId;
use skillyard_platform::{ApiError, Caller};
use skillyard_skill::{Digest, Package, VersionId};
use tokio::sync::Mutex;

use super::{
    layout::{Outline, State},
    objects::Folder,
};
use crate::{Registry, checks::BATCH_BYTES, error::Result, lookup::Located, storage::in_batches};

const FOLDER_BYTES: u64 = 128 << 20;
const OUTLINE_BYTES: u64 = 32 << 20;
const STATE_BYTES: u64 = 16 << 20;
/// About what a key and the cache's own records take.
const ENTRY_BYTES: usize = 256;
const BUILDING_TENANTS: u64 = 10_000;

/// With the name that the version is served under.
type Key = (TenantId, VersionId, String);

pub(crate) struct Repositories {
    folders: Cache<Key, Arc<Folder>>,
    /// They outlive the folders, so that a new commit is named without reading unchanged skills.
    outlines: Cache<Key, Arc<Outline>>,
    /// By [`fingerprint`].
    states: Cache<(TenantId, Digest), Arc<State>>,
    /// Held while a batch is built, so that whoever else needs it waits and then finds it.
    building: Cache<TenantId, Arc<Mutex<()>>>,
}

impl Default for Repositories {
    fn default() -> Self {
        Self {
            folders: bounded(FOLDER_BYTES, |it: &Folder| it.objects.size()),
            outlines: bounded(OUTLINE_BYTES, |it: &Outline| size_of_val(&*it.ids)),
            states: bounded(STATE_BYTES, |it: &State| it.top.size()),
            building: Cache::new(BUILDING_TENANTS),
        }
    }
}

impl Repositories {
    /// Drops what this replica derived from one version, or with `None` from all of the tenant's.
    pub(crate) fn forget(&self, tenant: &TenantId, version: Option<VersionId>) {
        let is_meant = |key: &Key| key.0 == *tenant && version.is_none_or(|it| it == key.1);
        discard(&self.folders, is_meant);
        discard(&self.outlines, is_meant);
        discard(&self.states, |(owner, _)| owner == tenant);
    }

    fn keep(&self, key: Key, folder: &Arc<Folder>) {
        self.outlines
            .insert(key.clone(), Arc::new(Outline::from(&**folder)));
        self.folders.insert(key, Arc::clone(folder));
    }
}

impl Registry {
    pub(super) async fn git_state(
        &self,
        caller: &Caller,
        repository: GitRepository,
        skills: &[Located],
    ) -> Result<Arc<State>> {
        let cache = &self.repositories;
        let state_key = (caller.tenant().clone(), fingerprint(&repository, skills));
        if let Some(state) = cache.states.get(&state_key) {
            return Ok(state);
        }
        let (mut outlines, mut unknown) = (Vec::with_capacity(skills.len()), Vec::new());
        for skill in skills {
            match cache.outlines.get(&key(caller, skill)) {
                Some(outline) => outlines.push((skill.portable_name(), outline)),
                None => unknown.push(skill.clone()),
            }
        }
        for batch in in_batches(unknown, BATCH_BYTES, |it| it.content().files.total_size()) {
            let folders = self.git_folders(caller, &batch).await?;
            let built = folders.iter().map(|it| Arc::new(Outline::from(&**it)));
            outlines.extend(batch.iter().map(Located::portable_name).zip(built));
        }
        let state = background::run(move || State::of(&repository, &outlines)).await?;
        let state = Arc::new(state.map_err(ApiError::internal)?);
        cache.states.insert(state_key, Arc::clone(&state));
        Ok(state)
    }

    /// In the order of `skills`, which are few enough to hold in memory together.
    pub(super) async fn git_folders(
        &self,
        caller: &Caller,
        skills: &[Located],
    ) -> Result<Vec<Arc<Folder>>> {
        let cache = &self.repositories;
        let cached = |skill| cache.folders.get(&key(caller, skill));
        if let Some(all) = skills.iter().map(cached).collect() {
            return Ok(all);
        }
        let lock = cache
            .building
            .get_with_by_ref(caller.tenant(), Arc::default);
        let _building = lock.lock().await;
        let mut folders: Vec<_> = skills.iter().map(cached).collect();
        let absent: Vec<_> = (0..skills.len())
            .filter(|&at| folders[at].is_none())
            .collect();
        let wanted = absent.iter().map(|&at| skills[at].clone()).collect();
        let built = self.map_renditions(caller, wanted, build).await?;
        for (at, folder) in absent.into_iter().zip(built) {
            cache.keep(key(caller, &skills[at]), &folder);
            folders[at] = Some(folder);
        }
        Ok(folders.into_iter().flatten().collect())
    }
}

fn build(_: &Located, rendition: Package) -> Result<Arc<Folder>> {
    Ok(Folder::of(&rendition).map_err(ApiError::internal)?.into())
}

fn key(caller: &Caller, skill: &Located) -> Key {
    let tenant = caller.tenant().clone();
    (tenant, skill.content().id, skill.portable_name())
}

/// Of everything that a commit follows from.
fn fingerprint(repository: &GitRepository, skills: &[Located]) -> Digest {
    let lines = skills
        .iter()
        .map(|skill| format!("\n{} {}", skill.content().id, skill.live.name));
    let text: String = [repository.to_string()].into_iter().chain(lines).collect();
    Digest::of(text.as_bytes())
}

fn bounded<K, V>(bytes: u64, size: fn(&V) -> usize) -> Cache<K, Arc<V>>
where
    K: Hash + Eq + Send + Sync + 'static,
    V: Send + Sync + 'static,
{
    let weigh =
        move |_: &K, value: &Arc<V>| u32::try_from(ENTRY_BYTES + size(value)).unwrap_or(u32::MAX);
    Cache::builder().max_capacity(bytes).weigher(weigh).build()
}

fn discard<K, V>(cache: &Cache<K, Arc<V>>, is_meant: impl Fn(&K) -> bool)
where
    K: Hash + Eq + Send + Sync + 'static,
    V: Send + Sync + 'static,
{
    for (key, _) in cache.iter().filter(|(key, _)| is_meant(key)) {
        cache.invalidate(&*key);
    }
    cache.run_pending_tasks();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgetting_reaches_only_what_was_named() {
        let cache = Repositories::default();
        let keys = [("a", "one"), ("a", "two"), ("b", "one")].map(|(tenant, text)| {
            let file = ("SKILL.md".parse().unwrap(), text.into(), false);
            let package = Package::from_files(vec![file]).unwrap();
            let key: Key = (tenant.parse().unwrap(), package.manifest().id(), "x".into());
            cache.keep(key.clone(), &Folder::of(&package).unwrap().into());
            key
        });
        let is_kept = |key| cache.folders.contains_key(key) || cache.outlines.contains_key(key);
        cache.forget(&keys[0].0, Some(keys[0].1));
        assert_eq!(keys.each_ref().map(is_kept), [false, true, true]);
        cache.forget(&keys[0].0, None);
        assert_eq!(keys.each_ref().map(is_kept), [false, false, true]);
    }
}
