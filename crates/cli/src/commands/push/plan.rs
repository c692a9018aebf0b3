//! Deciding what to send, and on what terms.

use std::{
    collections::{HashMap, HashSet},
    mem,
    path::PathBuf,
};

use anyhow::Result;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use skillyard_api::{
    BlobRef, Finding, Outcome, PlanItem, PlanRequest, Planned, Prune, PushItem, State, Summary,
};
use skillyard_domain::{ItemName, Scope, Source};
use skillyard_skill::{
    FileEntry, SkillName,
    intake::{self, Found},
};

use super::{Args, git::Commits, objection::Objection, precondition, recollection::Recollection};
use crate::{
    context::Context,
    memory::{self, Seen},
};

const HISTORIES_AT_ONCE: usize = 8;

pub(super) struct Plan {
    pub steps: Vec<Step>,
    pub prune: Vec<Prune>,
    /// What is held back, with its path if it has one. It is in neither list above.
    pub objections: Vec<(Objection, Option<PathBuf>)>,
    /// Send every item with all its files, so that the registry can mend what it has lost.
    resend: bool,
}

/// One item, beside what the registry has under its name.
pub(super) struct Step {
    pub name: ItemName,
    pub found: Found,
    /// The canonical form of where it was found.
    pub folder: PathBuf,
    pub basis: Seen,
    /// A draft from a stale folder, which stays stale.
    pub is_behind: bool,
    pub collection: Option<SkillName>,
    planned: Planned,
    git: Option<Source>,
}

impl Plan {
    pub(super) async fn make(
        input: intake::Report,
        commits: &Commits,
        scope: &Scope,
        args: &Args,
        ctx: &Context,
    ) -> Result<Self> {
        let client = ctx.client()?;
        let named = |kind: fn(SkillName) -> ItemName| {
            move |found: Found| (kind(found.inspection.name.clone()), found)
        };
        let collections = input
            .collections
            .into_iter()
            .map(named(ItemName::Collection));
        let items: Vec<_> = collections
            .chain(input.skills.into_iter().map(named(ItemName::Skill)))
            .collect();
        let describe = |(name, found): &(ItemName, Found)| PlanItem {
            name: name.clone(),
            files: found.package.manifest().clone(),
        };
        let planned = client
            .plan(
                scope,
                &PlanRequest {
                    items: items.iter().map(describe).collect(),
                },
            )
            .await?;
        let memory = memory::recall(ctx, scope).await;
        let recollection = Recollection::new(&memory, scope, client);

        let pushed: HashSet<_> = items.iter().map(|(name, _)| name.key()).collect();
        // Who is in a collection is this push's to say if it holds the collection, or deletes it.
        let decides =
            |id: &SkillName| args.prune || pushed.contains(&ItemName::Collection(id.clone()).key());
        let steps = items
            .into_iter()
            .zip(planned.items)
            .map(|((name, found), planned)| {
                let live = planned.live.as_ref();
                let kept = live
                    .and_then(|live| live.collection.clone())
                    .filter(|id| !decides(id));
                let folder = memory::resolve(&found.source);
                Step {
                    basis: precondition::caught_up(live, memory.get(&name, &folder)),
                    is_behind: false,
                    collection: found.collection.clone().or(kept),
                    git: None,
                    name,
                    found,
                    folder,
                    planned,
                }
            });
        let mut examined = stream::iter(steps)
            .map(async |mut step| {
                let objection = step.examine(commits, &recollection, args).await?;
                anyhow::Ok((step, objection))
            })
            .buffered(HISTORIES_AT_ONCE);

        let mut plan = Self {
            steps: Vec::new(),
            prune: Vec::new(),
            objections: Vec::new(),
            resend: args.force,
        };
        while let Some((step, objection)) = examined.try_next().await? {
            match objection {
                Some(objection) => plan.objections.push((objection, Some(step.found.source))),
                None => plan.steps.push(step),
            }
        }
        plan.scan(ctx).await?;
        if args.prune {
            plan.add_prunes(&pushed, &recollection, args).await?;
        }
        Ok(plan)
    }

    /// Reads the files that would be sent. A sure credential holds its item back, and any other
    /// finding becomes a warning.
    async fn scan(&mut self, ctx: &Context) -> Result<()> {
        let resend = self.resend;
        let packages = self.steps.iter().map(|step| {
            let missing: HashSet<_> = step.planned.missing.iter().collect();
            let is_sent = move |file: &FileEntry| resend || missing.contains(&file.sha256);
            (&step.found.package, is_sent)
        });
        let scans = skillyard_scan::scan_each(packages.collect());
        if scans.iter().all(Vec::is_empty) {
            return Ok(());
        }
        let waived = ctx.client()?.waived().await?.findings;
        for (mut step, mut findings) in mem::take(&mut self.steps).into_iter().zip(scans) {
            findings.retain(|finding| !waived.contains(&finding.id));
            if let Some(refusal) = skillyard_scan::refusal(&findings) {
                let objection = Objection::credential(&step.name, refusal);
                self.objections.push((objection, Some(step.found.source)));
            } else {
                let warnings = findings.iter().map(Finding::to_warning);
                step.found.inspection.warnings.extend(warnings);
                self.steps.push(step);
            }
        }
        Ok(())
    }

    async fn add_prunes(
        &mut self,
        pushed: &HashSet<String>,
        recollection: &Recollection<'_>,
        args: &Args,
    ) -> Result<()> {
        let Recollection { scope, client, .. } = recollection;
        let list = client.skills(scope, None).await?;
        let collections = list.collections.into_iter().map(|it| it.summary);
        let absent = (list.skills.into_iter().chain(collections))
            .filter(|live| !pushed.contains(&live.name.key()));
        let inputs: Vec<_> = args
            .paths
            .iter()
            .map(|path| memory::resolve(path))
            .collect();
        for live in absent {
            if !args.force
                && let Some(behind) = recollection.inputs_behind(&inputs, &live).await?
            {
                let objection = Objection::stale_prune(&live.name, scope, &behind);
                self.objections.push((objection, None));
            } else {
                self.prune.push(Prune {
                    name: live.name,
                    expected_generation: live.generation,
                });
            }
        }
        Ok(())
    }

    /// The steps by their names' portable keys.
    pub(super) fn by_key(&self) -> HashMap<String, &Step> {
        self.steps
            .iter()
            .map(|step| (step.name.key(), step))
            .collect()
    }

    pub(super) fn sent(&self) -> impl Iterator<Item = &Step> {
        self.steps
            .iter()
            .filter(|step| self.resend || step.already_live().is_none())
    }

    pub(super) fn changed_skills(&self) -> impl Iterator<Item = &Step> {
        self.steps
            .iter()
            .filter(|step| !step.name.is_collection() && step.already_live().is_none())
    }

    /// The outcomes of the items that are not sent.
    pub(super) fn unsent(&self) -> impl Iterator<Item = Outcome> {
        let steps = self.steps.iter().filter(|_| !self.resend);
        steps.filter_map(Step::unchanged)
    }

    /// What the registry lacks, each once.
    pub(super) fn blobs(&self) -> Vec<(BlobRef, Bytes)> {
        let missing: HashSet<_> = self.sent().flat_map(|step| &step.planned.missing).collect();
        let mut taken = HashSet::new();
        let files = self.sent().flat_map(|step| step.found.package.iter());
        files
            .filter(|(file, _)| self.resend || missing.contains(&file.sha256))
            .filter(|(file, _)| taken.insert(file.sha256))
            .map(|(file, bytes)| {
                (
                    BlobRef {
                        sha256: file.sha256,
                        size: file.size,
                    },
                    bytes.clone(),
                )
            })
            .collect()
    }
}

impl Step {
    pub(super) fn to_wire(&self) -> PushItem {
        PushItem {
            name: self.name.clone(),
            files: self.found.package.manifest().clone(),
            collection: self.collection.clone(),
            expected_generation: self.planned.live.as_ref().map_or(0, |live| live.generation),
            git: self.git.clone(),
        }
    }

    fn unchanged(&self) -> Option<Outcome> {
        self.already_live().map(|live| Outcome {
            name: live.name.clone(),
            state: State::Active,
            changed: false,
            version_id: Some(live.version_id),
            number: Some(live.number),
            previous_version_id: Some(live.version_id),
            never_live_before: false,
            generation: live.generation,
            proposal_id: None,
            push_id: None,
            event_id: None,
            shadowed_by: self.planned.shadowed_by.clone(),
            warnings: Vec::new(),
        })
    }

    /// Whether an agent would be told of it in other words, or in another place, than now.
    pub(super) fn is_described_anew(&self) -> bool {
        let new = &self.found.inspection;
        self.planned.live.as_ref().is_none_or(|live| {
            (&live.description, &live.collection) != (&new.description, &self.collection)
                || live.traits.hidden_from_model
        })
    }

    fn already_live(&self) -> Option<&Summary> {
        self.planned.live.as_ref().filter(|live| {
            live.version_id == self.found.package.manifest().id()
                && live.collection == self.collection
                && live.name == self.name
        })
    }

    /// Holds the item against what git and the memory know of its folder.
    async fn examine(
        &mut self,
        commits: &Commits,
        recollection: &Recollection<'_>,
        args: &Args,
    ) -> Result<Option<Objection>> {
        let (name, folder, found) = (&self.name, &self.folder, &self.found);
        let ignored = commits.ignored(folder, found.package.manifest(), args.follow_links);
        if !ignored.is_empty() && !args.include_ignored {
            return Ok(Some(Objection::ignored(name, &ignored)));
        }
        self.git = commits.source(folder).map(|source| Source {
            dirty: source.dirty || !ignored.is_empty(),
            ..source
        });
        let Some(seen) = recollection.memory.get(name, folder) else {
            let other = if args.force {
                None
            } else {
                recollection.other_name(name, folder).await?
            };
            return Ok(other.map(|other| Objection::misnamed(name, &other, &found.source)));
        };
        if self.already_live().is_some() || (args.force && !args.draft) {
            return Ok(None);
        }
        match recollection
            .behind(name, seen, self.planned.live.as_ref())
            .await?
        {
            Some(_) if args.draft => (self.basis, self.is_behind) = (seen.clone(), true),
            Some(behind) => return Ok(Some(Objection::stale(name, recollection.scope, &behind))),
            None => {}
        }
        Ok(None)
    }
}
