//! `skillyard check`

use std::{mem, path::PathBuf};

use anyhow::Result;
use serde::Serialize;
use skillyard_advice::{Contender, Opponent, Profile, review, rival_warning, rivals};
use skillyard_api::Finding;
use skillyard_skill::{
    CodeReason, Inspection, Limits, Manifest, Refusal, SkillName, VersionId, Warning,
    intake::{self, Found, Options, Report},
};

use crate::{
    Exit,
    context::Context,
    printer::{FOLD_AT, Printer},
    text::{count, short_id, skills_and_collections},
};

const STARTER: &str = include_str!("../../templates/recipe.md");

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A skill, a folder of skills, an archive or a Markdown file
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Refuse whatever has a warning, other than of a competing description
    #[arg(long)]
    strict: bool,

    /// Rewrite frontmatter that some agents would skip or misread
    #[arg(long)]
    fix: bool,

    /// Read a copy of what a link points to, if that lies inside the input
    #[arg(long)]
    follow_links: bool,

    /// Accept a `kernel.py` that does not compile, as `push --draft` does
    #[arg(long)]
    draft: bool,

    /// Pass over a finding that an administrator has waived; may be repeated
    #[arg(long, value_name = "FINDING")]
    waived: Vec<String>,

    #[command(flatten)]
    limits: Limits,
}

#[derive(Serialize)]
struct Document<'a> {
    skills: Vec<Checked<'a>>,
    collections: Vec<Checked<'a>>,
    refused: &'a [Refusal],
    findings: &'a [Located],
    #[serde(skip_serializing_if = "Option::is_none")]
    fixed: Option<&'a [String]>,
}

#[derive(Serialize)]
struct Located {
    /// Of the skill, which may have been refused over it.
    path: String,
    #[serde(flatten)]
    finding: Finding,
}

#[derive(Serialize)]
struct Checked<'a> {
    name: &'a SkillName,
    description: &'a str,
    version_id: VersionId,
    has_code: bool,
    files: &'a Manifest,
    warnings: &'a [Warning],
    path: String,
    collection: Option<&'a SkillName>,
    code: &'a [CodeReason],
}

impl<'a> From<&'a Found> for Checked<'a> {
    fn from(
        Found {
            package,
            inspection,
            source,
            collection,
        }: &'a Found,
    ) -> Self {
        Self {
            name: &inspection.name,
            description: &inspection.description,
            version_id: package.manifest().id(),
            has_code: inspection.has_code(),
            files: package.manifest(),
            warnings: &inspection.warnings,
            path: source.display().to_string(),
            collection: collection.as_ref(),
            code: &inspection.code,
        }
    }
}

pub(crate) fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let options = Options {
        limits: args.limits,
        follow_links: args.follow_links,
        allow_broken_kernel: args.draft,
        strict: args.strict,
        ..Options::default()
    };
    let (fixed, unfixed) = if args.fix {
        fix(&args.paths, &options)
    } else {
        Default::default()
    };
    let mut report = intake::read_paths(&args.paths, &options);
    report.refused.extend(unfixed);
    let findings = add_findings(&mut report, &args);
    add_reviews(&mut report, args.strict);
    add_rivals(&mut report.skills);

    ctx.printer.json(&Document {
        skills: report.skills.iter().map(Checked::from).collect(),
        collections: report.collections.iter().map(Checked::from).collect(),
        refused: &report.refused,
        findings: &findings,
        fixed: args.fix.then_some(&fixed),
    });
    if !ctx.printer.is_json() {
        for path in &fixed {
            ctx.printer.status("Fixed", path);
        }
        print(&ctx.printer, &report);
    }
    Ok(Exit::success_if(report.refused.is_empty()))
}

/// A sure credential refuses its skill, and any other finding is a warning.
fn add_findings(report: &mut Report, args: &Args) -> Vec<Located> {
    let mut located = Vec::new();
    for list in [&mut report.skills, &mut report.collections] {
        let packages = list.iter().map(|found| (&found.package, |_: &_| true));
        let scans = skillyard_scan::scan_each(packages.collect());
        for (mut found, mut findings) in mem::take(list).into_iter().zip(scans) {
            findings.retain(|finding| !args.waived.contains(&finding.id));
            let path = found.source.display().to_string();
            let refusals: Vec<_> = findings
                .iter()
                .filter_map(|finding| match skillyard_scan::refusal([finding]) {
                    Some(refusal) => Some(refusal.under(&path)),
                    None => args.strict.then(|| strictly(&path, &finding.to_warning())),
                })
                .collect();
            if refusals.is_empty() {
                let warnings = findings.iter().map(Finding::to_warning);
                found.inspection.warnings.extend(warnings);
                list.push(found);
            }
            report.refused.extend(refusals);
            located.extend(findings.into_iter().map(|finding| Located {
                path: path.clone(),
                finding,
            }));
        }
    }
    located
}

fn strictly(path: &str, warning: &Warning) -> Refusal {
    let cause = format!("fails the strict check: {warning}");
    Refusal::new(path, &warning.code, cause)
}

fn add_reviews(report: &mut Report, strict: bool) {
    let reviews = review(&report.skills);
    for (mut found, warnings) in mem::take(&mut report.skills).into_iter().zip(reviews) {
        if strict && !warnings.is_empty() {
            let path = found.source.to_string_lossy();
            report
                .refused
                .extend(warnings.iter().map(|it| strictly(&path, it)));
        } else {
            found.inspection.warnings.extend(warnings);
            report.skills.push(found);
        }
    }
}

/// Never a refusal: it is a guess, and depends on which other skills were given.
fn add_rivals(skills: &mut [Found]) {
    let mut skills: Vec<_> = skills
        .iter_mut()
        .filter(|found| can_compete(&found.inspection))
        .collect();
    let contenders: Vec<_> = skills
        .iter()
        .map(|found| Contender {
            profile: Profile::of(&found.inspection.description),
            collection: found.collection.as_ref().map(SkillName::portable),
        })
        .collect();
    for found in rivals(contenders, &[], |_, _| None) {
        let Opponent::Subject(rival) = found.rival else {
            continue;
        };
        let warning = rival_warning(&skills[rival].inspection.name, found.similarity);
        skills[found.subject].inspection.warnings.push(warning);
    }
}

/// Whether a model chooses the skill by a description that its author wrote.
pub(super) fn can_compete(skill: &Inspection) -> bool {
    let is_starter = |line: &str| line.strip_prefix("description: ") == Some(&skill.description);
    !skill.traits.hidden_from_model && !STARTER.lines().any(is_starter)
}

/// The paths that were mended, and why others could not be.
fn fix(paths: &[PathBuf], options: &Options) -> (Vec<String>, Vec<Refusal>) {
    // What needs mending is just what a strict reading would refuse.
    let lenient = Options {
        strict: false,
        allow_broken_kernel: true,
        ..options.clone()
    };
    let (mut fixed, mut unfixed) = (Vec::new(), Vec::new());
    for found in intake::read_paths(paths, &lenient).skills {
        match intake::fix(&found) {
            Ok(true) => fixed.push(found.source.display().to_string()),
            Ok(false) => {}
            Err(refusal) => unfixed.push(refusal),
        }
    }
    (fixed, unfixed)
}

fn print(
    printer: &Printer,
    Report {
        skills,
        collections,
        refused,
    }: &Report,
) {
    for found in skills.iter().filter(|_| skills.len() <= FOLD_AT) {
        let (manifest, inspection) = (found.package.manifest(), &found.inspection);
        let code = inspection
            .code
            .first()
            .map(|reason| format!(", has code: {reason}"))
            .unwrap_or_default();
        let files = count(manifest.files().len(), "file");
        printer.status(
            "Read",
            format_args!(
                "{} ({}, {files}{code})",
                inspection.name,
                short_id(manifest.id())
            ),
        );
    }
    let mut warnings = 0;
    for found in skills.iter().chain(collections) {
        for warning in &found.inspection.warnings {
            printer.warn(format_args!("{}: {warning}", found.source.display()));
            warnings += 1;
        }
    }
    for refusal in refused {
        printer.error(refusal);
    }
    let accepted = skills_and_collections(skills.len(), collections.len());
    let (warnings, errors) = (count(warnings, "warning"), count(refused.len(), "error"));
    printer.status(
        "Checked:",
        format_args!("{accepted} accepted, {warnings}, {errors}"),
    );
}
