//! Asking each installed skill's own source for it again, as `update` and `outdated` do.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use skillyard_api::{BundleRequest, Refused, code};
use skillyard_domain::ItemName;
use skillyard_installer::{Item, Origin, Receipt, Report, Target};

use super::{Installing, Manner};
use crate::{
    context::{Context, parse_address},
    error::Failure,
};

/// Installed skills, by the names that they are installed under.
#[derive(Debug, Clone, clap::Args)]
pub(crate) struct Named {
    /// The skills, by the names that they are installed under
    #[arg(value_name = "NAME")]
    names: Vec<ItemName>,

    /// Every installed skill
    #[arg(long, conflicts_with = "names")]
    all: bool,

    /// The skills of this collection; may repeat
    #[arg(long = "collection", value_name = "ID", value_parser = skillyard_skill::SkillName::normalize)]
    collections: Vec<skillyard_skill::SkillName>,
}

impl Named {
    pub fn is_empty(&self) -> bool {
        !self.all && self.names.is_empty() && self.collections.is_empty()
    }

    pub fn require_some(&self) -> Result<()> {
        let hint = "Name skills, or use `--all`; `skillyard installed` shows them";
        match self.is_empty() {
            true => Err(Failure::usage("nothing is selected").hint(hint).into()),
            false => Ok(()),
        }
    }

    /// With nothing named, it picks everything.
    pub fn picks(&self, item: &Item) -> bool {
        self.all || self.is_empty() || self.wanted().any(|name| matches(&name, item))
    }

    /// Reports the names that none of `items` has.
    pub fn refuse_absent(&self, items: &[Item], report: &mut Report) {
        for name in self.wanted() {
            if !items.iter().any(|item| matches(&name, item)) {
                report.refuse(Refused {
                    name: name.to_string(),
                    code: "not_installed".to_owned(),
                    message: format!("`{name}` is not installed here"),
                });
            }
        }
    }

    fn wanted(&self) -> impl Iterator<Item = ItemName> {
        let collections = self.collections.iter().cloned().map(ItemName::Collection);
        self.names.iter().cloned().chain(collections)
    }
}

/// A collection's name stands for its members too.
fn matches(name: &ItemName, item: &Item) -> bool {
    let collection = item.collection.clone().map(ItemName::Collection);
    let mut names = [item.local_name()].into_iter().chain(collection);
    names.any(|own| own.key() == name.key())
}

pub(crate) struct Refresh<'a> {
    pub named: &'a Named,
    pub manner: Manner,
}

impl Refresh<'_> {
    /// A source that fails stops only its own skills.
    pub async fn run(&self, ctx: &Context, targets: &BTreeSet<Target>) -> Result<Report> {
        let (mut report, mut seen, mut managed) = (Report::default(), Vec::new(), 0);
        // One at a time, since each has skills of its own.
        for target in targets {
            let only = [target.clone()].into();
            let mut installing = Installing::open(&ctx.printer, only, self.manner).await?;
            let all = |it: &mut super::Installer| Ok(it.receipts().cloned().collect());
            let mut receipts: Vec<Receipt> = installing.with(all).await?;
            receipts.retain(|receipt| self.named.picks(&receipt.item));
            seen.extend(receipts.iter().map(|receipt| receipt.item.clone()));
            managed += receipts.extract_if(.., |it| it.is_managed()).count();

            let mut by_source = BTreeMap::<_, Vec<_>>::new();
            for receipt in &receipts {
                // The skill that pinned it says which version it needs now.
                if !(receipt.owners.is_empty() && receipt.item.pin.is_some()) {
                    let source = receipt.item.origin.source();
                    by_source
                        .entry((source, receipt.item.alone))
                        .or_default()
                        .push(&receipt.item);
                }
            }
            for ((source, _), items) in by_source {
                if let Err(error) = take_again(ctx, &mut installing, &items).await {
                    report.refuse(Failure::of(&error).about(source));
                }
            }
            report.absorb(installing.finish(&ctx.printer)?);
        }
        if !self.manner.dry_run {
            crate::inventory::settle(ctx, targets, &mut report).await;
        }
        self.named.refuse_absent(&seen, &mut report);
        let gone = |it: &skillyard_installer::Stopped| it.reason.code() == code::SKILL_NOT_FOUND;
        if report.stopped.iter().any(gone) {
            ctx.printer
                .note("a skill that its source has withdrawn stays until you uninstall it");
        }
        if managed > 0 {
            ctx.printer.note(format_args!(
                "skipped {} that a skillyard.toml lists; `skillyard sync` updates those",
                crate::text::count(managed, "skill")
            ));
        }
        Ok(report)
    }
}

/// `items` are from one source.
async fn take_again(ctx: &Context, installing: &mut Installing, items: &[&Item]) -> Result<()> {
    let wanted = items.iter().map(|item| item.wanted());
    let request = BundleRequest {
        skills: wanted.collect(),
        without_dependencies: items.iter().any(|item| item.alone),
        ..BundleRequest::default()
    };
    match items.first().map(|item| &item.origin) {
        Some(Origin::Registry(listing)) => {
            let client = ctx.client_for(parse_address(&listing.address)?)?;
            installing.take_from_registry(&client, request, None).await
        }
        Some(Origin::Source(upstream)) => {
            let source = upstream.source.parse()?;
            // `clawhub:` or `github:` may stand for another host by now.
            for item in items {
                if let Origin::Source(before) = &item.origin {
                    crate::sources::check_unmoved(&source, before)?;
                }
            }
            installing
                .take_from_source(ctx, &source, request, None)
                .await
        }
        None => Ok(()),
    }
}
