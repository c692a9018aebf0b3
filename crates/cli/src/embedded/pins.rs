//! Which versions an import gate serves: the view's, the view's as last seen, or a lockfile's.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use skillyard_api::{Importable, Imports, Recalled};
use skillyard_domain::TenantId;
use skillyard_installer::{
    Cache, Contact, LockedKey, Lockfile, Provenance, PythonSkill, Report, package_names,
};
use skillyard_skill::{Digest, SkillName, VersionId};

use super::{
    Embedded,
    patience::{is_away, unless_slow},
};
use crate::{
    error::Failure,
    inventory,
    project::{Location, files, invalid},
    store::{Document, Store},
};

pub struct Pinning {
    /// The file, or its folder.
    pub lockfile: Option<PathBuf>,
    pub offline: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PinSource {
    View,
    SavedView,
    Lockfile,
}

pub struct Pinned {
    pub source: PinSource,
    /// Why the registry's word was not to be had, unless it was not asked.
    pub unreachable: Option<String>,
    pub(super) is_offline: bool,
    pub(super) tenant: TenantId,
    pub(super) key: Option<LockedKey>,
    /// Each under the name that it is imported by.
    skills: Vec<(SkillName, Importable)>,
    packages: BTreeMap<String, usize>,
}

/// A view as one credential last saw it. A stored format.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct SavedView {
    seen: Option<(TenantId, Vec<Importable>)>,
    /// What a credential may no longer see, it does not see by going offline.
    is_refused: bool,
}

impl Document for SavedView {
    const FORMAT: u32 = 1;
    const PRECIOUS: bool = false;
}

impl Pinned {
    /// The version of each skill.
    pub fn versions(&self) -> BTreeMap<&str, VersionId> {
        let skills = self.skills.iter();
        skills
            .map(|(name, it)| (name.as_str(), it.version_id))
            .collect()
    }

    /// The version that each Python package name means.
    pub fn packages(&self) -> BTreeMap<&str, VersionId> {
        let packages = self.packages.iter();
        packages
            .map(|(name, &at)| (&**name, self.skills[at].1.version_id))
            .collect()
    }

    pub(super) fn skill(&self, package: &str) -> Option<&Importable> {
        Some(&self.skills[*self.packages.get(package)?].1)
    }

    fn new(source: PinSource, tenant: TenantId, skills: Vec<(SkillName, Importable)>) -> Self {
        let spelled = skills.iter().map(|(name, it)| PythonSkill {
            name,
            collection: it.collection.as_ref(),
            has_kernel: it.has_kernel,
        });
        Self {
            packages: package_names(&spelled.collect::<Vec<_>>()),
            source,
            unreachable: None,
            is_offline: false,
            tenant,
            key: None,
            skills,
        }
    }

    fn of_view(source: PinSource, tenant: TenantId, skills: Vec<Importable>) -> Self {
        let named = skills.into_iter().map(|it| (it.name.clone(), it));
        Self::new(source, tenant, named.collect())
    }

    /// Only what came from the manifest's own registry, since nobody approved the rest.
    fn of_lockfile(path: &Path) -> Result<Self> {
        let path = if path.is_dir() {
            &path.join(Lockfile::FILE)
        } else {
            path
        };
        let refuse = |cause: &dyn std::fmt::Display| {
            invalid("invalid_lock", path, cause).hint("`skillyard sync` writes it")
        };
        let text = files::read(path)?.ok_or_else(|| refuse(&"it does not exist"))?;
        let lock = Lockfile::parse(&text).map_err(|cause| refuse(&cause))?;
        let key = lock.keys.into_iter().find(|key| key.source.is_none());
        let tenant = key.as_ref().map(|it| it.tenant.clone()).unwrap_or_default();
        let own = lock
            .skills
            .into_iter()
            .filter(|it| it.source.is_none() && !it.name.is_collection());
        let skills = own.filter_map(|locked| {
            let local = locked.local_name().bare().clone();
            let Provenance::Registry { scope, number, .. } = locked.from else {
                return None;
            };
            let skill = Importable {
                name: locked.name.bare().clone(),
                scope,
                version_id: locked.version_id,
                number,
                collection: locked.collection,
                // A lockfile lists no files, so this is found out at the import.
                has_kernel: true,
            };
            Some((local, skill))
        });
        Ok(Self {
            key,
            ..Self::new(PinSource::Lockfile, tenant, skills.collect())
        })
    }
}

impl Embedded {
    pub async fn pin(&self, asked: Pinning) -> Result<Pinned> {
        let locked = asked
            .lockfile
            .as_deref()
            .map(Pinned::of_lockfile)
            .transpose()?;
        let mut unreachable = None;
        if !asked.offline {
            let has_fallback =
                async || locked.is_some() || matches!(self.pin_offline(), Ok(Some(_)));
            match unless_slow(self.pin_view(), has_fallback()).await {
                Ok(view) => return Ok(locked.unwrap_or(view)),
                Err(error) if is_away(&error) => unreachable = Some(error),
                Err(error) => {
                    let refused = SavedView {
                        seen: None,
                        is_refused: true,
                    };
                    _ = self
                        .saved_view()
                        .map(|it| it.update(|view: &mut SavedView| *view = refused));
                    return Err(error);
                }
            }
        }
        let Some(pinned) = locked.map_or_else(|| self.pin_offline(), |it| Ok(Some(it)))? else {
            let message = "this token has no view that was saved on this machine, and no lockfile";
            return Err(unreachable.unwrap_or_else(|| Failure::new("not_cached", message).into()));
        };
        Ok(Pinned {
            unreachable: unreachable.map(|error| Failure::of(&error).error),
            is_offline: asked.offline,
            ..pinned
        })
    }

    async fn pin_view(&self) -> Result<Pinned> {
        let (client, from) = (self.session.client(), self.session.viewpoint());
        let Imports {
            tenant,
            skills,
            recalled,
        } = client.imports(from).await?;
        self.heed(&tenant, recalled, &skills).await;
        let now = SavedView {
            seen: Some((tenant.clone(), skills.clone())),
            is_refused: false,
        };
        // Without it there is only no offline use.
        if let Ok(store) = self.saved_view()
            && store.read::<SavedView>().is_ok_and(|before| before != now)
        {
            _ = store.update(|view: &mut SavedView| *view = now);
        }
        Ok(Pinned::of_view(PinSource::View, tenant, skills))
    }

    fn pin_offline(&self) -> Result<Option<Pinned>> {
        let saved: SavedView = self.saved_view()?.read()?;
        if let Some((tenant, skills)) = saved.seen {
            return Ok(Some(Pinned::of_view(PinSource::SavedView, tenant, skills)));
        }
        let nearest = Location::nearest().map(|it| it.lock_path());
        nearest
            .filter(|it| it.exists() && !saved.is_refused)
            .map(|it| Pinned::of_lockfile(&it))
            .transpose()
    }

    /// Takes what is recalled off this machine, but for the bytes that another scope still serves.
    pub(super) async fn heed(
        &self,
        tenant: &TenantId,
        recalled: Vec<Recalled>,
        served: &[Importable],
    ) {
        if recalled.is_empty() {
            return;
        }
        let served: HashSet<_> = served.iter().map(|it| it.version_id).collect();
        let cache = Cache::of_user();
        for gone in recalled
            .iter()
            .filter(|it| !served.contains(&it.version_id))
        {
            // No view lists it any more, so a copy that cannot be removed is not imported either.
            _ = cache.as_ref().map(|it| it.forget(gone.version_id));
        }
        let contact = Contact {
            address: self.session.client().address().to_string(),
            tenant: tenant.clone(),
            recalled,
            is_partial: false,
        };
        let mut report = Report {
            contacts: vec![contact],
            ..Report::default()
        };
        inventory::settle(&self.ctx, &BTreeSet::new(), &mut report).await;
    }

    fn saved_view(&self) -> Result<Store> {
        let (address, from) = (self.session.client().address(), self.session.viewpoint());
        let whose = serde_json::to_vec(&(address.to_string(), self.ctx.holder()?, from))?;
        let name = format!("{:.32}.json", Digest::of(&whose));
        Ok(Store::new(
            dirs::cache_dir(),
            Path::new("views").join(name),
        )?)
    }
}
