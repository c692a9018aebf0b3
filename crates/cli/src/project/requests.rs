//! A manifest's wishes, in as few requests as they fit.

use std::collections::BTreeMap;

use skillyard_api::{BundleRequest, Wanted};
use skillyard_domain::VersionRef;
use skillyard_installer::{Locked, Part, ProjectManifest};

/// For one source. Only `no_deps`, and a part of one scope, need a request of their own.
pub(super) fn live(manifest: &ProjectManifest, source: Option<&str>) -> Vec<BundleRequest> {
    let mut requests = BTreeMap::<_, BundleRequest>::new();
    for (local, it) in manifest.skills() {
        if it.source.as_deref() == source {
            let request = requests.entry((None, it.no_deps)).or_default();
            request.skills.push(it.wanted(local));
        }
    }
    for it in manifest.subscriptions() {
        if it.source.as_deref() != source {
            continue;
        }
        if let (Some(scope), None, None) = (&it.scope, it.only, &it.collection) {
            let request = requests.entry((None, it.no_deps)).or_default();
            request.scopes.push(scope.clone());
            continue;
        }
        let request = requests.entry((it.scope.clone(), it.no_deps)).or_default();
        match &it.collection {
            Some(id) => request.collections.push(id.clone()),
            None => {
                request.all |= it.only != Some(Part::Collections);
                request.with_collections |= it.only != Some(Part::Standalone);
            }
        }
    }
    let (project, agent) = source.map_or_else(|| manifest.view(), |_| (None, None));
    let complete = |((scope, without_dependencies), request)| BundleRequest {
        project: project.clone(),
        agent: agent.clone(),
        scope,
        without_dependencies,
        // Whatever the targets are, so that the lockfile does not depend on them.
        with_guides: true,
        ..request
    };
    requests.into_iter().map(complete).collect()
}

/// These versions, and nothing else.
pub(super) fn exact<'a>(skills: impl IntoIterator<Item = &'a Locked>) -> BundleRequest {
    let wanted = skills.into_iter().map(|it| Wanted {
        name: it.name.clone(),
        scope: it.scope().cloned(),
        version: it.scope().map(|_| VersionRef::Id(it.version_id)),
        alias: it.alias.clone(),
    });
    BundleRequest {
        skills: wanted.collect(),
        without_dependencies: true,
        ..BundleRequest::default()
    }
}
