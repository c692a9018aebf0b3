//! What a sync with nothing to do leaves in the cache, so that the next one can tell cheaply that
//! the same holds: the same inputs, the same answers from the registries, and untouched files.

use std::{collections::BTreeSet, path::PathBuf, time::SystemTime};

use anyhow::{Context as _, Result};
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use skillyard_api::{Bundle, BundleRequest, stream::Reader};
use skillyard_installer::{Cache, Contact, Footprint, Report, Target};
use skillyard_skill::Digest;
use tokio::task::spawn_blocking;

use super::{
    Mode, Project, Syncer, files,
    places::Supplier,
    sync::{distinct, is_eventful},
};
use crate::{
    context::Context,
    store::{Document, Store},
};

/// One request to a registry, as it was before the client added what it holds.
#[derive(Serialize, Deserialize)]
pub(super) struct Question {
    pub source: Option<String>,
    pub address: String,
    pub request: BundleRequest,
    pub fingerprint: Digest,
    /// Where the signatures of its answer are kept.
    pub trust: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    last: Option<Standstill>,
}

impl Document for Stored {
    const FORMAT: u32 = 1;
    const PRECIOUS: bool = false;
}

#[derive(Serialize, Deserialize)]
struct Standstill {
    inputs: Digest,
    questions: Vec<Question>,
    footprint: Footprint,
    skills: usize,
}

/// A sync that has not yet read or asked anything.
pub(super) struct Outset<'a> {
    syncer: &'a Syncer<'a>,
    project: &'a Project,
    targets: &'a BTreeSet<Target>,
    inputs: Digest,
    at: SystemTime,
    store: Store,
}

impl<'a> Outset<'a> {
    /// None for a sync that must do all its work anyway.
    pub fn of(
        syncer: &'a Syncer<'a>,
        project: &'a Project,
        targets: &'a BTreeSet<Target>,
    ) -> Option<Self> {
        let (manner, lists_all) = (syncer.manner, syncer.ctx.printer.is_json());
        if manner.dry_run || manner.force || lists_all || syncer.mode == Mode::Offline {
            return None;
        }
        Some(Self {
            syncer,
            project,
            targets,
            at: SystemTime::now(),
            inputs: inputs(syncer.mode, project, targets)?,
            store: project.location.in_cache("standstill.json").ok()?,
        })
    }

    /// If nothing has changed, the number of skills and the registries that said so. Whatever
    /// fails here, a whole sync meets again and reports.
    pub async fn confirm(&self) -> Option<(usize, Vec<Contact>)> {
        let last = self.store.read::<Stored>().ok()?.last;
        let last = last.filter(|last| last.inputs == self.inputs)?;
        let is_untouched = spawn_blocking(move || last.footprint.is_untouched());
        is_untouched.await.ok()?.then_some(())?;
        let ask = |question| ask_again(self.syncer.ctx, self.project, question);
        let contacts = try_join_all(last.questions.into_iter().map(ask)).await;
        Some((last.skills, contacts.ok()?))
    }

    /// If the sync changed nothing, and each of its questions can be asked again. A failure only
    /// costs the next one its shortcut.
    pub fn record(self, questions: Vec<Option<Question>>, report: &Report) -> Option<()> {
        let placed = Some(&report.placed).filter(|it| !it.is_empty() && !is_eventful(report))?;
        let questions: Vec<_> = questions.into_iter().collect::<Option<_>>()?;
        let inputs = inputs(self.syncer.mode, self.project, self.targets);
        let inputs = inputs.filter(|now| *now == self.inputs)?;
        let trusts = questions.iter().map(|it| it.trust.clone());
        let last = Some(Standstill {
            footprint: Footprint::of(placed, &Cache::of_user()?, trusts, self.at)?,
            inputs,
            questions,
            skills: distinct(placed),
        });
        self.store.update(|it: &mut Stored| it.last = last).ok()
    }
}

fn inputs(mode: Mode, project: &Project, targets: &BTreeSet<Target>) -> Option<Digest> {
    let lock = files::read(&project.location.lock_path()).ok()??;
    let (program, manifest) = (env!("CARGO_PKG_VERSION"), &project.text);
    let text = format!("{program} {mode:?} {targets:?} {manifest:?} {lock}");
    Some(Digest::of(text.as_bytes()))
}

/// Fails unless the answer is the same.
async fn ask_again(ctx: &Context, project: &Project, mut question: Question) -> Result<Contact> {
    let address = match project.supplier(ctx, question.source.as_deref())? {
        Supplier::Registry(now, _) if now.to_string() == question.address => now,
        _ => anyhow::bail!("the source has moved"),
    };
    question.request.fingerprint_only = true;
    let stream = ctx.client_for(address)?.bundle(&question.request).await?;
    let bundle: Bundle = spawn_blocking(|| Reader::new(stream)?.record()).await??;
    let contact = Contact {
        address: question.address,
        tenant: bundle.tenant,
        recalled: bundle.recalled,
        is_partial: false,
    };
    (bundle.fingerprint == Some(question.fingerprint))
        .then_some(contact)
        .context("the answer has changed")
}
