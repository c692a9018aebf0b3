//! Resolving a manifest against what its sources offer now.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use skillyard_api::{BundleRequest, Refused, code};
use skillyard_domain::{ItemName, Scope};
use skillyard_installer::{Locked, Provenance, Withdrawn};

use super::{
    fetch::{Answer, Fetcher, Resolution},
    requests,
};
use crate::error::Failure;

/// The refusals which say that a skill is no longer to be had. Any other may pass.
const WITHDRAWN: [&str; 5] = [
    code::NOT_FOUND,
    code::SKILL_NOT_FOUND,
    code::VERSION_NOT_FOUND,
    code::NEVER_ACTIVE,
    code::RECALLED,
];

pub(super) const CLASH: &str = "other_source";

impl Fetcher<'_> {
    pub async fn live(&self) -> Result<Resolution> {
        let manifest = &self.project.manifest;
        // A name is its source's even while that refuses it, so that no other can fill the gap.
        let mut claims = self.claims();
        let (mut skills, mut whole) = (BTreeMap::<_, Locked>::new(), Answer::default());
        let mut keys = Vec::new();
        for source in manifest.sources() {
            let (mut refused, mut key) = (Vec::new(), self.locked_key(source).cloned());
            for request in requests::live(manifest, source) {
                let answer = self.ask(source, request).await?;
                refused.extend(answer.refused);
                key = answer.key.or(key);
                for offer in answer.offers {
                    let locked = Locked::of(&offer.item, source);
                    if let Err(clash) = claim(&mut claims, &locked, source) {
                        whole.refused.push(clash);
                        continue;
                    }
                    match skills.get(&locked.key()) {
                        Some(other) if other.version_id == locked.version_id => continue,
                        Some(other) => return Err(in_two_versions(other).into()),
                        None => skills.insert(locked.key(), locked),
                    };
                    whole.offers.push(offer);
                }
            }
            for kept in self.kept(source, &refused).await {
                if claim(&mut claims, kept, source).is_ok() {
                    skills.entry(kept.key()).or_insert_with(|| kept.clone());
                }
            }
            whole.refused.extend(refused);
            keys.extend(key);
        }
        self.check_tenants(skills.values())?;
        let is_contested = manifest.sources().len() > 1;
        claims.retain(|key, _| is_contested && !skills.contains_key(key));
        let withdrawn = claims.into_iter().map(|(name, source)| Withdrawn {
            name,
            source: source.map(str::to_owned),
        });
        Ok(Resolution {
            withdrawn: withdrawn.collect(),
            answer: whole,
            skills: skills.into_values().collect(),
            keys,
        })
    }

    /// Whose each name is: the source that the manifest names for it, else the one that supplied
    /// it before, while the manifest subscribes to that.
    fn claims(&self) -> BTreeMap<String, Option<&str>> {
        let manifest = &self.project.manifest;
        let subscribed: BTreeSet<_> = manifest
            .subscriptions()
            .map(|it| it.source.as_deref())
            .collect();
        let locked = self
            .locked
            .iter()
            .map(|it| (it.key(), it.source.as_deref()));
        let withdrawn = (self.withdrawn.iter()).map(|it| (it.name.clone(), it.source.as_deref()));
        let earlier = withdrawn
            .chain(locked)
            .filter(|(_, source)| subscribed.contains(source));
        let named = (manifest.skills()).map(|(local, it)| (local.portable(), it.source.as_deref()));
        earlier.chain(named).collect()
    }

    /// A scope that the caller has lost fails a whole request, so it is found and left out.
    async fn ask(&self, source: Option<&str>, mut request: BundleRequest) -> Result<Answer> {
        let error = match self.fetch(source, request.clone(), None).await {
            Err(error) if is_absent(&error) => error,
            answered => return answered,
        };
        let project = request.project.clone().map(Scope::Project);
        let view = [project, request.agent.clone().map(Scope::Agent)];
        let named = view.iter().flatten().chain(&request.scope);
        let mut lost = BTreeSet::new();
        for scope in named.chain(&request.scopes).collect::<BTreeSet<_>>() {
            let probe = BundleRequest {
                scope: Some(scope.clone()),
                list_only: true,
                ..BundleRequest::default()
            };
            match self.fetch(source, probe, None).await {
                Err(error) if is_absent(&error) => _ = lost.insert(scope.clone()),
                answered => _ = answered?,
            }
        }
        if lost.is_empty() {
            return Err(error);
        }
        request.scopes.retain(|scope| !lost.contains(scope));
        if let Some(gone) = view.iter().flatten().find(|scope| lost.contains(scope)) {
            (request.project, request.agent) = (None, None);
            // A bare name keeps its meaning, and does not pass to a namesake.
            for wanted in request.skills.iter_mut().filter(|it| it.scope.is_none()) {
                let key = wanted.local_key();
                let locked = self.locked.iter().find(|it| it.key() == key);
                wanted.scope = Some(locked.and_then(Locked::scope).unwrap_or(gone).clone());
            }
        }
        let mut answer = match request.scope.as_ref().is_some_and(|it| lost.contains(it)) {
            true => Answer::default(),
            false => self.fetch(source, request, None).await?,
        };
        answer.refused.extend(lost.iter().map(|scope| Refused {
            name: scope.to_string(),
            code: code::NOT_FOUND.to_owned(),
            message: format!("`{scope}` does not exist, or you may not see it"),
        }));
        Ok(answer)
    }

    /// What was refused for a reason that may pass, as it was locked, with all that it needs.
    async fn kept(&self, source: Option<&str>, refused: &[Refused]) -> Vec<&Locked> {
        let ours = (self.locked.iter()).filter(|it| it.source.as_deref() == source);
        let ours: BTreeMap<_, _> = ours.map(|it| (it.key(), it)).collect();
        let passing = passing(refused);
        // A source names a skill that it cannot read by its path, so it may be any of them.
        let mut subscriptions = self.project.manifest.subscriptions();
        let is_unclear = subscriptions.any(|it| it.source.as_deref() == source)
            && refused.iter().any(|it| !is_withdrawal(it));
        let mut pending: Vec<_> = (ours.values().copied())
            .filter(|it| passing.contains(&it.name.key()) || (is_unclear && it.scope().is_none()))
            .collect();
        let mut kept = BTreeMap::new();
        while let Some(locked) = pending.pop() {
            if kept.insert(locked.key(), locked).is_none() {
                let guide = locked.collection.clone().map(ItemName::Collection);
                let needs = locked
                    .depends
                    .iter()
                    .cloned()
                    .chain(guide.map(|it| it.key()));
                pending.extend(needs.filter_map(|key| ours.get(&key)));
            }
        }
        // The refusal may be that one of its needs was withdrawn, which must not stay.
        if kept.len() > 1 && kept.values().all(|it| it.scope().is_some()) {
            let mut request = requests::exact(kept.values().copied());
            request.list_only = true;
            if source.is_none() {
                (request.project, request.agent) = self.project.manifest.view();
            }
            if let Ok(answer) = self.fetch(source, request, None).await {
                let withdrawn = names(answer.refused.iter().filter(|it| is_withdrawal(it)));
                kept.retain(|_, it| !withdrawn.contains(&it.name.key()));
            }
        }
        kept.into_values().collect()
    }

    /// Another tenant's token would swap every skill for its namesake there.
    pub(super) fn check_tenants<'a>(&self, skills: impl Iterator<Item = &'a Locked>) -> Result<()> {
        let tenant = |it: &Locked| match &it.from {
            Provenance::Registry { tenant, .. } => Some((it.source.clone(), tenant.clone())),
            Provenance::Fetched { .. } => None,
        };
        let locked: BTreeMap<_, _> = self.locked.iter().filter_map(tenant).collect();
        for (source, now) in skills.filter_map(tenant) {
            if let Some(was) = locked.get(&source).filter(|was| **was != now) {
                let message =
                    format!("skillyard.lock is of tenant `{was}`, and you are in `{now}`");
                return Err(Failure::new("other_tenant", message)
                    .hint("Sign in to that tenant, or delete the lockfile to move the project")
                    .into());
            }
        }
        Ok(())
    }
}

fn claim<'a>(
    claims: &mut BTreeMap<String, Option<&'a str>>,
    skill: &Locked,
    source: Option<&'a str>,
) -> Result<(), Refused> {
    let holder = *claims.entry(skill.key()).or_insert(source);
    if holder == source {
        return Ok(());
    }
    let [first, second] = [holder, source].map(|it| it.unwrap_or("the registry"));
    let name = skill.local_name();
    Err(Refused {
        name: name.to_string(),
        code: CLASH.to_owned(),
        message: format!("`{name}` belongs to {first} here, so it is not taken from {second}"),
    })
}

fn in_two_versions(skill: &Locked) -> Failure {
    let message = format!("`{}` is wanted in two versions", skill.local_name());
    Failure::new("other_source", message).hint("Give one another name with `--as NAME`")
}

fn is_withdrawal(refused: &Refused) -> bool {
    WITHDRAWN.contains(&refused.code.as_str())
}

fn is_absent(error: &anyhow::Error) -> bool {
    Failure::of(error).status == Some(404)
}

/// The keys of the skills whose refusal may pass.
pub(super) fn passing(refused: &[Refused]) -> BTreeSet<String> {
    names(
        refused
            .iter()
            .filter(|it| !is_withdrawal(it) && it.code != CLASH),
    )
}

fn names<'a>(refused: impl Iterator<Item = &'a Refused>) -> BTreeSet<String> {
    let names = refused.filter_map(|it| it.name.parse::<ItemName>().ok());
    names.map(|name| name.key()).collect()
}
