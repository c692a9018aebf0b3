//! Making here the recalls that an archive tells of, which is how one reaches an air-gapped site.

use anyhow::Result;
use skillyard_api::{ImportOptions, NewRecall, Refused};
use skillyard_archive::Index;
use skillyard_domain::{Scope, VersionRef};

use crate::{commands::recall::show_moves, context::Context, error::Failure, text::short_id};

/// Each with the scope that its name goes to.
pub(super) fn listed(index: &Index, options: &ImportOptions) -> Vec<(Scope, NewRecall)> {
    let mut recalls = Vec::new();
    for section in &index.scopes {
        if (options.from.as_ref()).is_some_and(|from| *from != section.scope.to_string()) {
            continue;
        }
        let scope = options
            .scope
            .clone()
            .unwrap_or_else(|| section.scope.name());
        for item in &section.items {
            recalls.extend(item.versions.iter().filter_map(|version| {
                let recall = NewRecall {
                    name: item.name.clone(),
                    version: VersionRef::Id(version.id),
                    reason: version.recall.as_ref()?.reason.clone(),
                };
                Some((scope.clone(), recall))
            }));
        }
    }
    recalls
}

/// Gives those that the importer could not make.
pub(super) async fn carry_out(
    ctx: &Context,
    recalls: Vec<(Scope, NewRecall)>,
    dry_run: bool,
) -> Result<Vec<Refused>> {
    let (printer, mut refused) = (&ctx.printer, Vec::new());
    for (scope, recall) in recalls {
        let (label, reason) = (
            format!("{scope}/{}@{}", recall.name, recall.version),
            &recall.reason,
        );
        printer.warn(format_args!(
            "`{label}` was recalled at its source: {reason}"
        ));
        if dry_run {
            continue;
        }
        match ctx.client()?.recall(&scope, &recall).await {
            Ok(report) => {
                let id = short_id(report.version_id);
                printer.status("Recalled", format_args!("{} ({id}) here too", recall.name));
                show_moves(&report.moves, ctx);
            }
            Err(error) => {
                let failure = Failure::of_client(&error);
                // This registry never had it.
                refused.extend((failure.status != Some(404)).then(|| failure.about(&label)));
            }
        }
    }
    Ok(refused)
}
