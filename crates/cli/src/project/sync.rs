//! One sync, from reading the lockfile to writing it.

use std::{cell::RefCell, collections::BTreeSet};

use anyhow::{Context as _, Result};
use futures_util::future::OptionFuture;
use skillyard_api::code;
use skillyard_domain::{ItemName, Scope};
use skillyard_installer::{
    Cache, FormatError, Installer, Lockfile, Outcome, Placed, Report, Stopped, Target,
};

use super::{
    Project,
    apply::apply,
    fetch::{Fetcher, Heard, Resolution},
    files, invalid,
    standstill::Outset,
};
use crate::{
    Exit,
    context::Context,
    error::Failure,
    installing::{self, Installing, Manner, TargetArgs, failure},
    inventory,
    printer::Printer,
    text::{count, some_of},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Live,
    Frozen,
    Offline,
}

pub(crate) struct Syncer<'a> {
    pub ctx: &'a Context,
    pub mode: Mode,
    pub manner: Manner,
    /// If any are named, they stand in for the manifest's.
    pub targets: TargetArgs,
}

pub(crate) struct Synced {
    targets: BTreeSet<Target>,
    report: Report,
    /// The number of skills, if a shortcut found them all unchanged, and `report` lists none.
    confirmed: Option<usize>,
    dry_run: bool,
    /// No report to a registry is waiting to be sent again.
    is_settled: bool,
}

impl<'a> Syncer<'a> {
    pub fn live(ctx: &'a Context, manner: Manner) -> Self {
        Self {
            ctx,
            mode: Mode::Live,
            manner,
            targets: TargetArgs::default(),
        }
    }

    pub async fn sync(&self, project: &Project) -> Result<Synced> {
        let mut first = self.attempt(project, None).await?;
        // A damaged file of the cache is found, and deleted, only when it is read.
        let may_mend = |it: &Stopped| it.reason.code() == "broken_stream";
        if self.mode == Mode::Offline || !first.report.stopped.iter().any(may_mend) {
            return Ok(first);
        }
        if let Ok(Synced { mut report, .. }) = self.attempt(project, None).await {
            let done = &mut first.report;
            (report.placed).retain(|it| !done.placed.iter().any(|old| old.path == it.path));
            done.stopped.clear();
            done.absorb(report);
        }
        Ok(first)
    }

    /// Saves the edited manifest and syncs it, unless something that it adds cannot be installed.
    pub async fn adopt(&self, before: &Project, edited: &Project) -> Result<Synced> {
        self.announce(edited)?;
        self.attempt(edited, Some(before)).await
    }

    /// Says where a sync is about to write.
    pub fn announce(&self, project: &Project) -> Result<()> {
        let printer = &self.ctx.printer;
        printer.status("Manifest", project.location.manifest_path().display());
        TargetArgs::announce(printer, &self.targets_of(project)?);
        Ok(())
    }

    fn targets_of(&self, project: &Project) -> Result<BTreeSet<Target>> {
        match self.targets.is_empty() {
            true => project.targets(),
            false => self.targets.or_detected(),
        }
    }

    async fn attempt(&self, project: &Project, before: Option<&Project>) -> Result<Synced> {
        let targets = self.targets_of(project)?;
        let outset = match before {
            Some(_) => None,
            None => Outset::of(self, project, &targets),
        };
        let shortcut = OptionFuture::from(outset.as_ref().map(Outset::confirm));
        let (confirmed, contacts, done) = match shortcut.await.flatten() {
            Some((skills, contacts)) => (Some(skills), contacts, Ok(Report::default())),
            None => {
                let heard = RefCell::default();
                let done = self.carry_out(project, before, &targets, &heard).await;
                let heard = heard.into_inner();
                if let (Some(outset), Ok(report)) = (outset, &done) {
                    outset.record(heard.questions, report);
                }
                (None, heard.contacts, done)
            }
        };
        let (mut report, failure) = match done {
            Ok(report) => (report, None),
            Err(error) => (Report::default(), Some(error)),
        };
        report.contacts = contacts;
        let (dry_run, mut is_settled) = (self.manner.dry_run, true);
        match self.mode {
            _ if dry_run => {}
            Mode::Offline => inventory::settle_offline(self.ctx, &targets, &mut report).await,
            _ => is_settled = inventory::settle(self.ctx, &targets, &mut report).await,
        }
        if let Some(error) = failure {
            installing::print_stopped(&self.ctx.printer, &report.stopped);
            return Err(error);
        }
        Ok(Synced {
            targets,
            report,
            confirmed,
            dry_run,
            is_settled,
        })
    }

    async fn carry_out(
        &self,
        project: &Project,
        before: Option<&Project>,
        targets: &BTreeSet<Target>,
        heard: &RefCell<Heard>,
    ) -> Result<Report> {
        let cache = Cache::of_user().context("there is no home folder to keep a cache in")?;
        let old = self.read_lock(project)?;
        let installed: Result<Vec<_>, _> = targets.iter().map(Target::receipts).collect();
        let fetcher = Fetcher {
            ctx: self.ctx,
            project,
            cache: &cache,
            locked: old.as_ref().map_or(&[], |lock| &lock.skills),
            withdrawn: old.as_ref().map_or(&[], |lock| &lock.withdrawn),
            locked_keys: old.as_ref().map_or(&[], |lock| &lock.keys),
            installed: installed.map_err(failure)?.concat(),
            dry_run: self.manner.dry_run,
            heard,
        };
        let resolved = match self.mode {
            Mode::Live => fetcher.live().await?,
            mode => fetcher.frozen(mode == Mode::Offline).await?,
        };
        let place = async |manner| self.place(&fetcher, targets, &resolved, manner).await;
        if let Some(before) = before {
            let dry_run = true;
            let trial = place(Manner {
                dry_run,
                ..self.manner
            })
            .await?;
            require_additions(before, &fetcher, &trial)?;
            warn_of_personal(&fetcher, &resolved);
        }
        let report = place(self.manner).await?;
        let location = &project.location;
        if !self.manner.dry_run {
            if before.is_some_and(|before| before.text != project.text) {
                location.save(&location.manifest_path(), &project.text)?;
            }
            let mut lock = Lockfile::new(&project.manifest, resolved.skills, resolved.keys);
            lock.withdrawn = resolved.withdrawn;
            if self.mode == Mode::Live && old.as_ref() != Some(&lock) {
                location.save(&location.lock_path(), &lock.to_text()?)?;
            }
        }
        Ok(report)
    }

    fn read_lock(&self, project: &Project) -> Result<Option<Lockfile>> {
        let path = project.location.lock_path();
        let refuse = |code, cause: &dyn std::fmt::Display| {
            invalid(code, &path, cause).hint("Run `skillyard sync`, and commit the lockfile")
        };
        let lock = files::read(&path)?.as_deref().map(Lockfile::parse);
        match (lock, self.mode) {
            (Some(Err(error @ FormatError::Newer(_))), _) => {
                Err(invalid("invalid_lock", &path, error).into())
            }
            // Such as one with the marks of a merge in it.
            (Some(Err(error)), Mode::Live) => {
                let warning = format_args!("`{}` is made anew: {error}", path.display());
                self.ctx.printer.warn(warning);
                Ok(None)
            }
            (Some(Err(error)), _) => Err(refuse("invalid_lock", &error).into()),
            (None, Mode::Live) => Ok(None),
            (None, _) => Err(refuse("no_lock", &"it does not exist").into()),
            (Some(Ok(lock)), Mode::Live) => Ok(Some(lock)),
            (Some(Ok(lock)), _) => match lock.check(&project.manifest) {
                Ok(()) => Ok(Some(lock)),
                Err(mismatch) => Err(refuse("stale_lock", &mismatch).into()),
            },
        }
    }

    async fn place(
        &self,
        fetcher: &Fetcher<'_>,
        targets: &BTreeSet<Target>,
        resolved: &Resolution,
        manner: Manner,
    ) -> Result<Report> {
        let (printer, mut report) = (&self.ctx.printer, Report::default());
        for refused in &resolved.answer.refused {
            report.refuse(refused.clone());
        }
        // With no lockfile, the receipts are all that knows of a skill whose refusal may pass.
        let mut listed = super::live::passing(&resolved.answer.refused);
        listed.extend(resolved.skills.iter().map(|it| it.key()));
        for target in targets {
            let (owner, cache) = (
                fetcher.project.location.owner_in(target),
                fetcher.cache.clone(),
            );
            let contacts = fetcher.heard.borrow().contacts.clone();
            let (offers, listed) = (resolved.answer.offers.clone(), listed.clone());
            let mut installing = Installing::open(printer, [target.clone()].into(), manner).await?;
            let step = move |it: &mut Installer| {
                contacts.into_iter().for_each(|contact| it.heed(contact));
                apply(it, &owner, offers, &listed, &cache)
            };
            installing.with(step).await?;
            report.absorb(installing.finish(printer)?);
        }
        Ok(report)
    }
}

pub(super) fn is_eventful(report: &Report) -> bool {
    let mut placed = report.placed.iter();
    !report.stopped.is_empty() || placed.any(|it| it.outcome != Outcome::Unchanged)
}

/// A skill counts once, however many targets have it.
pub(super) fn distinct(placed: &[Placed]) -> usize {
    let names = placed.iter().map(|it| it.item.local_name());
    names.collect::<BTreeSet<_>>().len()
}

fn warn_of_personal(fetcher: &Fetcher<'_>, resolved: &Resolution) {
    let own = resolved
        .skills
        .iter()
        .filter(|it| it.scope() == Some(&Scope::Personal));
    let new: Vec<_> = own
        .filter(|it| !fetcher.locked.contains(it))
        .map(|it| &it.name)
        .collect();
    if !new.is_empty() && !fetcher.project.location.is_user {
        fetcher.ctx.printer.warn(format_args!(
            "nobody else can sync what is in your personal scope: {}; \
             share it with `skillyard promote NAME --to project:ID`",
            some_of(new)
        ));
    }
}

/// A skill that was in trouble before does not hold up an edit.
fn require_additions(before: &Project, fetcher: &Fetcher<'_>, trial: &Report) -> Result<()> {
    let (was, now) = (&before.manifest, &fetcher.project.manifest);
    if now.wishes().is_subset(&was.wishes()) {
        return Ok(());
    }
    let locked = fetcher.locked.iter().map(|it| it.local_name());
    let named = was.skills().map(|(name, _)| ItemName::Skill(name.clone()));
    let mut known: BTreeSet<_> = locked.chain(named).map(|it| it.to_string()).collect();
    known.extend(
        was.subscriptions()
            .filter_map(|it| Some(it.scope.as_ref()?.to_string())),
    );
    for (local, it) in now
        .skills()
        .filter(|new| !was.skills().any(|old| old == *new))
    {
        known.remove(&local.to_string());
        known.remove(&it.wanted(local).name.to_string());
    }
    let has_new_source = !now.sources().is_subset(&was.sources());
    // A subscription goes ahead without a skill whose folder is taken.
    let is_fatal = |it: &&Stopped| {
        let is_named = now.skills().any(|(name, _)| name.to_string() == it.name);
        let is_clash = it.path.is_none() && it.reason.code() == super::live::CLASH;
        (is_clash && has_new_source)
            || (!known.contains(&it.name) && (it.path.is_none() || is_named))
    };
    let stopped: Vec<_> = trial.stopped.iter().filter(is_fatal).collect();
    let Some(first) = stopped.first() else {
        return Ok(());
    };
    let mut failure = Failure::new(first.reason.code(), "nothing was changed");
    if first.reason.code() == super::live::CLASH && first.path.is_none() {
        failure =
            failure.hint("Give one another name: `skillyard add NAME --source SOURCE --as OTHER`");
    } else if first.reason.yields_to_force() {
        failure = failure.hint("Use `--as NAME` to install it beside that, or `--force` to replace it and keep a backup");
    } else if first.reason.code() == code::SKILL_NOT_FOUND {
        failure = failure.hint("See the live skills with `skillyard list`");
    }
    let refused = stopped.into_iter().map(installing::refused).collect();
    Err(Failure { refused, ..failure }.into())
}

impl Synced {
    pub fn is_complete(&self) -> bool {
        self.report.stopped.is_empty()
    }

    pub(super) fn is_worth_retrying(&self) -> bool {
        let may_pass = |it: &Stopped| {
            it.reason.is_transient()
                || [code::INTERNAL, code::UNAVAILABLE, "io"].contains(&it.reason.code())
        };
        !self.is_settled || self.report.stopped.iter().any(may_pass)
    }

    pub(super) fn is_eventful(&self) -> bool {
        is_eventful(&self.report)
    }

    pub fn print(mut self, printer: &Printer) -> Exit {
        if !printer.is_json() {
            let placed = &mut self.report.placed;
            let same = placed.extract_if(.., |it| it.outcome == Outcome::Unchanged);
            let same = (self.confirmed).unwrap_or(distinct(&same.collect::<Vec<_>>()));
            if same > 0 {
                printer.status("Unchanged", count(same, "skill"));
            }
        }
        installing::print(printer, &self.targets, &self.report, self.dry_run);
        Exit::success_if(self.is_complete())
    }
}
