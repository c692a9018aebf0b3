//! Pushing one skill.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context as _, Result};
use bytes::Bytes;
use skillyard_api::{Outcome, PlanItem, PlanRequest, Push, PushItem};
use skillyard_cli::embedded::Failure;
use skillyard_skill::intake::{self, Found, Options};

use super::subject::Subject;
use crate::link::invalid;

pub(super) enum Files {
    Given(Vec<(String, Bytes, bool)>),
    At(PathBuf),
}

impl Subject {
    pub async fn store(&self, files: Files) -> Result<Outcome> {
        let options = Options {
            limits: self.client.limits().await?,
            allow_broken_kernel: self.asked.draft || self.asked.keep_broken,
            ..Options::default()
        };
        let name = self.name.bare().to_string();
        let found = tokio::task::spawn_blocking(move || read(files, &name, &options)).await??;
        let (package, inspection) = (found.package, found.inspection);
        if inspection.name.portable() != self.name.key() {
            let cause = format_args!(
                "the files are those of `{}`, and not of `{}`",
                inspection.name, self.name
            );
            return Err(invalid(cause));
        }
        let name = skillyard_domain::ItemName::Skill(inspection.name);
        let files = package.manifest().clone();
        let items = vec![PlanItem {
            name: name.clone(),
            files: files.clone(),
        }];
        let plan = self
            .client
            .plan(self.scope(), &PlanRequest { items })
            .await?;
        let planned = plan
            .items
            .into_iter()
            .next()
            .context("the registry made no plan")?;
        let live = planned.live;
        self.require_expected(live.as_ref().map(|it| it.version_id))?;

        let missing = package
            .iter()
            .filter(|(file, _)| planned.missing.contains(&file.sha256));
        let blobs: BTreeMap<_, _> = missing
            .map(|(file, bytes)| (file.sha256, bytes.clone()))
            .collect();
        let item = PushItem {
            name,
            files,
            expected_generation: live.as_ref().map_or(0, |it| it.generation),
            collection: live.and_then(|it| it.collection),
            git: None,
        };
        let terms = Push {
            draft: self.asked.draft || inspection.gate.is_err(),
            propose: self.asked.propose,
            ..Push::default()
        };
        let mut outcome = self
            .client
            .push_one(self.scope(), item, blobs, terms)
            .await?;
        outcome.warnings.extend(inspection.warnings);
        Ok(outcome)
    }
}

/// By the rules of `skillyard push`. On threads of its own, since a forked child has none of a shared pool's.
fn read(files: Files, name: &str, options: &Options) -> Result<Found> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut report = pool.install(|| match files {
        Files::Given(files) => intake::read_files(files, name, options),
        Files::At(path) => intake::read_paths(&[path], options),
    });
    if let Some(first) = report.refused.first() {
        let causes = Vec::from_iter(report.refused.iter().map(|it| &*it.message));
        let status = Some(if first.code == skillyard_skill::Refusal::TOO_LARGE {
            413
        } else {
            422
        });
        let mut failure = Failure::new(&first.code, causes.join("\n"));
        failure.status = status;
        return Err(failure.into());
    }
    match (
        report.skills.pop(),
        report.skills.len() + report.collections.len(),
    ) {
        (Some(found), 0) => Ok(found),
        _ => Err(invalid(
            "the files must be one skill; `skillyard push` sends several at once",
        )),
    }
}
