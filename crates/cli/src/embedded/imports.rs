//! Putting a pinned version on disk, at its first import.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context as _, Result};
use serde::Serialize;
use skillyard_api::{BundleRequest, Held, Importable, Wanted, code};
use skillyard_domain::{ItemName, Scope, VersionRef};
use skillyard_installer::{Cache, Download, Trust};
use skillyard_signing::Subject;
use skillyard_skill::{Digest, KERNEL, Manifest, Package, SkillName, SkillPath, VersionId};

use super::{
    Embedded, Pinned,
    patience::{is_away, unless_slow},
};
use crate::{
    error::Failure,
    installing::{blocking, trust_in},
};

/// What the gate needs to know of a skill on disk.
#[derive(Debug, Serialize)]
pub struct Unpacked {
    pub name: SkillName,
    /// None for what is not from a registry.
    pub scope: Option<Scope>,
    pub number: Option<u32>,
    pub version_id: VersionId,
    pub folder: PathBuf,
    pub files: BTreeMap<SkillPath, Digest>,
    /// What to do about a file that has changed.
    pub remedy: &'static str,
}

impl Unpacked {
    pub(crate) fn hashes(files: &Manifest) -> BTreeMap<SkillPath, Digest> {
        files
            .python_files()
            .map(|it| (it.path.clone(), it.sha256))
            .collect()
    }
}

impl Embedded {
    /// None if the caller may no longer see it, as if there had never been such a package.
    pub async fn unpack(&self, pinned: &Pinned, package: &str) -> Result<Option<Unpacked>> {
        let Some(skill) = pinned.skill(package) else {
            return Ok(None);
        };
        let cache = Cache::of_user().context("there is no home folder to keep skills in")?;
        let found = self.approved(pinned, skill, &cache).await?;
        let is_named_so = |it: &Package| package.contains('.') || it.file(KERNEL).is_some();
        let Some(found) = found.filter(is_named_so) else {
            return Ok(None);
        };
        Ok(Some(Unpacked {
            name: skill.name.clone(),
            scope: Some(skill.scope.clone()),
            number: Some(skill.number),
            version_id: skill.version_id,
            folder: cache.unpack(&skill.name, &found).map_err(unwritable)?,
            files: Unpacked::hashes(found.manifest()),
            remedy: "Delete it to get the approved one back; propose a change with host.skills.edit()",
        }))
    }

    /// The cache holds bytes from any source, so they count only with the registry's signature.
    async fn approved(
        &self,
        pinned: &Pinned,
        skill: &Importable,
        cache: &Cache,
    ) -> Result<Option<Package>> {
        let trust = trust_in(&self.session.client().address().to_string())?;
        let subject = Subject {
            tenant: &pinned.tenant,
            scope: &skill.scope,
            user: None,
            name: &ItemName::Skill(skill.name.clone()),
            version_id: skill.version_id,
        };
        let cached = trust
            .prove_subject(&subject)
            .ok()
            .and_then(|_| cache.get(skill.version_id));
        // Else the registry is asked even so, since it may have recalled or hidden it after the pin.
        if cached.is_some() && (pinned.is_offline || pinned.unreachable.is_some()) {
            return Ok(cached);
        }
        if pinned.is_offline {
            let message = format!("this machine holds no approved copy of `{}`", skill.name);
            return Err(Failure::new("not_cached", message).into());
        }
        let download = self.download(pinned, skill, trust, cached.clone(), cache.clone());
        match unless_slow(download, async { cached.is_some() }).await {
            Err(error) if cached.is_some() && is_away(&error) => Ok(cached),
            Err(error) if Failure::of(&error).status == Some(404) => Ok(None),
            downloaded => downloaded,
        }
    }

    async fn download(
        &self,
        pinned: &Pinned,
        skill: &Importable,
        trust: Trust,
        cached: Option<Package>,
        cache: Cache,
    ) -> Result<Option<Package>> {
        let (client, from) = (self.session.client(), self.session.viewpoint());
        let (name, version_id) = (ItemName::Skill(skill.name.clone()), skill.version_id);
        let held = cached.as_ref().map(|_| Held {
            name: name.clone(),
            version_id,
        });
        let request = BundleRequest {
            project: from.project.clone(),
            agent: from.agent.clone(),
            skills: vec![Wanted {
                name,
                scope: Some(skill.scope.clone()),
                version: Some(VersionRef::Id(version_id)),
                alias: None,
            }],
            without_dependencies: true,
            have: held.into_iter().collect(),
            ..BundleRequest::default()
        };
        let trust = trust
            .expecting(client.tenant().await?)
            .with_lock(pinned.key.clone());
        let stream = client.bundle(&request).await?;
        let (contact, refused, taken) = blocking(move || {
            let mut download = Download::open_trusting(&trust, &request, None, stream)?;
            let taken = download.take(0, |_| cached.clone());
            if let (Ok(package), None) = (&taken, &cached) {
                cache.put(package).map_err(unwritable)?;
            }
            Ok((
                download.contact().clone(),
                download.refused().first().cloned(),
                taken,
            ))
        })
        .await?;
        let served = if taken.is_ok() {
            std::slice::from_ref(skill)
        } else {
            &[]
        };
        self.heed(&contact.tenant, contact.recalled, served).await;
        const ABSENT: [&str; 3] = [
            code::NOT_FOUND,
            code::SKILL_NOT_FOUND,
            code::VERSION_NOT_FOUND,
        ];
        match (refused, taken) {
            (Some(refused), _) if ABSENT.contains(&&*refused.code) => Ok(None),
            (Some(refused), _) => Err(Failure::new(&refused.code, refused.message).into()),
            (None, Err(reason)) => Err(Failure::new(reason.code(), reason.to_string()).into()),
            (None, Ok(package)) => Ok(Some(package)),
        }
    }
}

pub(crate) fn unwritable(cause: impl Into<anyhow::Error>) -> std::io::Error {
    let cause = cause.into();
    std::io::Error::other(format!(
        "{cause:#}; imports need a cache folder that can be written to, which XDG_CACHE_HOME can name"
    ))
}
