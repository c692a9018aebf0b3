//! Turns what was discovered in one input into packages, and has each judged.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::discover::{Discovery, FlatRoot};
use super::gather::Gathered;
use super::tree::{Entry, Tree, split};
use super::{Found, Options, Report};
use crate::inspect::NAME_DIFFERS;
use crate::{
    COLLECTION, DOCUMENT, Inspection, Package, Refusal, SkillName, Warning, inspect_collection,
    inspect_skill,
};

type Inspect = fn(&Package, &str) -> Result<Inspection, Refusal>;
/// Refusals here name places in the tree. [`Reader::finish`] makes them the user's paths.
type Outcome = Result<Found, Vec<Refusal>>;

pub(super) struct Reader<'a> {
    pub tree: &'a dyn Tree,
    pub options: &'a Options,
    /// The input as the user named it.
    source: &'a Path,
    /// The name of whatever lies at the root and declares none.
    name: &'a str,
    root_is_folder: bool,
}

impl<'a> Reader<'a> {
    pub fn folder(
        tree: &'a dyn Tree,
        source: &'a Path,
        name: &'a str,
        options: &'a Options,
    ) -> Self {
        Self {
            tree,
            options,
            source,
            name,
            root_is_folder: true,
        }
    }

    /// For an archive, an upload or one file, whose own name need not match the skill's.
    pub fn unnamed(
        tree: &'a dyn Tree,
        source: &'a Path,
        name: &'a str,
        options: &'a Options,
    ) -> Self {
        Self {
            root_is_folder: false,
            ..Self::folder(tree, source, name, options)
        }
    }

    pub fn read(&self) -> Report {
        let discovery = self.discover();
        let mut report = Report {
            refused: discovery.refused.clone(),
            ..Report::default()
        };
        let skills = self.read_skills(&discovery);

        let parents: HashSet<&str> = skills
            .iter()
            .flat_map(|(place, _)| ancestors(place))
            .collect();
        let domains: HashSet<&str> = skills
            .iter()
            .filter_map(|(_, outcome)| domain(outcome.as_ref().ok()?))
            .collect();
        let mut collections = HashMap::new();
        for (folder, files) in &discovery.collections {
            let name = self.name_of(folder);
            // Among `SKILL.md` folders, a lone `manifest.md` is a guide only if it has members.
            let is_declared =
                discovery.skills.is_empty() || files.iter().any(|file| file.name == COLLECTION);
            if !is_declared && !parents.contains(&**folder) && !domains.contains(name) {
                continue;
            }
            let gathered = self.gather_files(files.iter().map(|file| (&*file.name, file)));
            match self.judge(gathered, folder, name, false, inspect_collection) {
                Ok(found) => {
                    collections.insert(&**folder, found.inspection.name.clone());
                    report.collections.push(found);
                }
                Err(refusals) => report.refused.extend(refusals),
            }
        }

        let by_name: HashMap<&str, &SkillName> = collections
            .values()
            .map(|name| (name.as_str(), name))
            .collect();
        for (place, outcome) in skills {
            report.add_skill(outcome.map(|found| {
                let nearest = ancestors(place).find_map(|folder| collections.get(folder));
                let collection = nearest
                    .or_else(|| by_name.get(domain(&found)?).copied())
                    .cloned();
                Found {
                    collection,
                    ..found
                }
            }));
        }
        self.finish(report)
    }

    /// Reads a tree that is one Markdown file.
    pub fn read_document(&self, file: Entry) -> Report {
        let mut report = Report::default();
        report.add_skill(self.judge(
            self.gather_files([(DOCUMENT, &file)]),
            "",
            self.name,
            false,
            inspect_skill,
        ));
        self.finish(report)
    }

    fn read_skills<'d>(&self, discovery: &'d Discovery) -> Vec<(&'d str, Outcome)> {
        if discovery.skills.is_empty() {
            let root = FlatRoot::of(discovery, self.name, !self.root_is_folder);
            let read = |file: &'d Entry| {
                let gathered = self.gather_files([(DOCUMENT, file)]);
                (
                    &*file.place,
                    self.judge(
                        gathered,
                        &file.place,
                        &root.name(&file.place),
                        false,
                        inspect_skill,
                    ),
                )
            };
            return discovery.flat.par_iter().map(read).collect();
        }
        let read = discovery.skills.par_iter().map(|listing| {
            let place = &*listing.path;
            let has_folder = self.root_is_folder || !place.is_empty();
            (
                place,
                self.judge(
                    self.gather_folder(listing),
                    place,
                    self.name_of(place),
                    has_folder,
                    inspect_skill,
                ),
            )
        });
        read.collect()
    }

    fn judge(
        &self,
        gathered: Result<Gathered, Refusal>,
        place: &str,
        name: &str,
        has_folder: bool,
        inspect: Inspect,
    ) -> Outcome {
        let gathered = gathered.map_err(|refusal| vec![refusal])?;
        let package = self
            .load(&gathered, place)
            .map_err(|refusal| vec![refusal])?;
        let locate = |refusal| vec![gathered.locate(refusal, place)];
        let mut inspection = inspect(&package, name).map_err(locate)?;
        if let Err(refusal) = &inspection.gate {
            if !self.options.allow_broken_kernel {
                return Err(locate(refusal.clone()));
            }
            inspection
                .warnings
                .push(Warning::new(&refusal.code, &refusal.message));
        }
        inspection
            .warnings
            .retain(|warning| has_folder || warning.code != NAME_DIFFERS);
        inspection.warnings.extend(gathered.warnings);
        if self.options.strict && !inspection.warnings.is_empty() {
            let refuse =
                |w: &Warning| Refusal::new(place, &w.code, format!("fails the strict check: {w}"));
            return Err(inspection.warnings.iter().map(refuse).collect());
        }
        Ok(Found {
            package,
            inspection,
            source: self.source_of(place),
            collection: None,
        })
    }

    fn finish(&self, mut report: Report) -> Report {
        if report.skills.is_empty() && report.collections.is_empty() && report.refused.is_empty() {
            let cause = format!("holds no skill: no `{DOCUMENT}` and no other Markdown recipe");
            report.refused.push(Refusal::new("", "no_skills", cause));
        }
        let source = self.source.to_string_lossy();
        let place = |refusal: Refusal| match (&*source, &*refusal.path) {
            ("", "") => refusal.at(self.name),
            (_, "") => refusal.at(&source),
            (".", _) => refusal,
            _ => refusal.under(&source),
        };
        Report {
            refused: report.refused.into_iter().map(place).collect(),
            ..report
        }
    }

    fn name_of<'p>(&'p self, folder: &'p str) -> &'p str {
        if folder.is_empty() {
            self.name
        } else {
            split(folder).1
        }
    }

    fn source_of(&self, place: &str) -> PathBuf {
        if place.is_empty() {
            self.source.to_owned()
        } else {
            self.source.join(place)
        }
    }
}

/// The folders above a place, nearest first and the root last.
fn ancestors(place: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(place), |place| {
        (!place.is_empty()).then(|| split(place).0)
    })
    .skip(1)
}

fn domain(found: &Found) -> Option<&str> {
    found
        .inspection
        .name
        .as_str()
        .split_once("::")
        .map(|(domain, _)| domain)
}
