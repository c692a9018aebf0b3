//! `skillyard mirror`

use std::{io, time::Duration};

use anyhow::{Context as _, Result};
use serde_json::json;
use skillyard_api::{MirrorCredential, MirrorInfo, SetMirror, SyncReport};
use skillyard_domain::MirrorId;

use crate::{
    Exit,
    context::Context,
    error::{Advise, describe},
    printer::Printer,
    render,
    text::{count, short_id, some_of, when},
};

const SEE_IDS: &str = "See the mirrors with `skillyard mirror list`";
const LOOK_EVERY: Duration = Duration::from_millis(250);

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Create a mirror, or replace all its settings
    Set(Set),
    /// List the mirrors
    List,
    /// Show a mirror, and the report of its last sync
    Show {
        /// The ID of `mirror:ID`
        id: MirrorId,
    },
    /// Fetch what is new upstream, and propose it
    Sync {
        /// The ID of `mirror:ID`
        id: MirrorId,

        /// Start it, and do not wait for its report
        #[arg(long)]
        no_wait: bool,
    },
    /// Remove a mirror and take its skills out of use; their versions stay
    Remove {
        /// The ID of `mirror:ID`
        id: MirrorId,
    },
}

#[derive(Debug, clap::Args)]
struct Set {
    /// The ID of `mirror:ID`
    id: MirrorId,

    /// Such as github:owner/repo, git+URL, clawhub:slug or skillyard+URL#SCOPE; `-` reads it from
    /// standard input, for a URL that is a secret
    source: String,

    /// Take only skills or collections that match; may be repeated
    #[arg(long, value_name = "PATTERN")]
    include: Vec<String>,

    /// Leave out skills or collections that match; may be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,

    /// Sync now, and then at this interval
    #[arg(long, value_name = "MINUTES")]
    every: Option<u32>,

    /// Let changes with no code go live unreviewed
    #[arg(long)]
    recipes_go_live: bool,

    /// Read the source's token or password from standard input
    #[arg(long)]
    secret_stdin: bool,

    /// The user whose password that is
    #[arg(long, value_name = "USER", requires = "secret_stdin")]
    source_user: Option<String>,

    /// Drop the stored credential
    #[arg(long, conflicts_with = "secret_stdin")]
    forget_credential: bool,

    /// Trust the key that another Skillyard shows at the next sync, in place of the pinned one
    #[arg(long)]
    forget_key: bool,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (client, printer) = (ctx.client()?, &ctx.printer);
    match args.command {
        Command::Set(set) => {
            let mirror = client.set_mirror(&set.id.clone(), &set.body()?).await?;
            let MirrorInfo { id, source, .. } = &mirror;
            printer.json(&mirror);
            printer.status("Set", format_args!("mirror:{id} to follow {source}"));
            printer.hint(format_args!("Fetch it with `skillyard mirror sync {id}`"));
        }
        Command::List => {
            let list = client.mirrors().await?;
            let header = ["ID", "SOURCE", "LAST SYNC", "STATE"];
            render::list(
                printer,
                &list,
                header,
                list.mirrors.iter().map(row),
                "no mirrors",
            );
        }
        Command::Show { id } => show(printer, &client.mirror(&id).await.if_missing(SEE_IDS)?),
        Command::Sync { id, no_wait } => {
            let mut mirror = client.sync_mirror(&id).await.if_missing(SEE_IDS)?;
            while mirror.syncing && !no_wait {
                tokio::time::sleep(LOOK_EVERY).await;
                mirror = client.mirror(&id).await?;
            }
            printer.json(&mirror);
            let Some(last) = mirror.last_sync.as_ref().filter(|_| !no_wait) else {
                printer.status("Started", format_args!("a sync of mirror:{id}"));
                return Ok(Exit::Success);
            };
            report(printer, &id, last);
            if trouble(last).is_some() {
                return Ok(Exit::Failure);
            }
        }
        Command::Remove { id } => {
            client.remove_mirror(&id).await.if_missing(SEE_IDS)?;
            printer.json(&json!({ "id": id, "removed": true }));
            printer.status("Removed", format_args!("mirror:{id}"));
        }
    }
    Ok(Exit::Success)
}

impl Set {
    fn body(self) -> Result<SetMirror> {
        let input = || {
            let text = io::read_to_string(io::stdin()).context("cannot read standard input")?;
            anyhow::ensure!(!text.trim().is_empty(), "standard input is empty");
            Ok(text.trim().to_owned())
        };
        let source = match self.source.as_str() {
            "-" => input()?,
            _ => self.source,
        };
        let secret = self.secret_stdin.then(input).transpose()?;
        let user = self.source_user;
        Ok(SetMirror {
            source,
            include: self.include,
            exclude: self.exclude,
            interval_s: self.every.map(|minutes| minutes.saturating_mul(60)),
            recipes_go_live: self.recipes_go_live,
            credential: secret.map(|secret| MirrorCredential { user, secret }),
            forget_credential: self.forget_credential,
            forget_key: self.forget_key,
        })
    }
}

fn row(mirror: &MirrorInfo) -> [String; 4] {
    let last = mirror.last_sync.as_ref();
    let state = match last.and_then(trouble) {
        Some(trouble) => trouble,
        None if mirror.syncing => "syncing",
        None => last.map_or("new", |_| "ok"),
    };
    [
        mirror.id.to_string(),
        mirror.source.clone(),
        last.map_or_else(|| "never".to_owned(), |last| when(last.ended_at)),
        state.to_owned(),
    ]
}

/// The worst of it.
fn trouble(report: &SyncReport) -> Option<&'static str> {
    if report.recalled.iter().any(|recall| recall.live) {
        Some("RECALLED UPSTREAM")
    } else if report.error.is_some() {
        Some("failed")
    } else {
        (!report.refused.is_empty()).then_some("some refused")
    }
}

fn show(printer: &Printer, mirror: &MirrorInfo) {
    printer.json(mirror);
    let ([_, source, last, state], rules) = (row(mirror), &mirror.rules);
    let review = if rules.recipes_go_live {
        "code only"
    } else {
        "everything"
    };
    let fields = [
        ("Source", Some(source)),
        (
            "Credential",
            mirror.has_credential.then(|| "stored".to_owned()),
        ),
        ("Key", mirror.pinned_key.map(|key| key.to_string())),
        ("Include", Some(rules.include.join(", "))),
        ("Exclude", Some(rules.exclude.join(", "))),
        ("Review", Some(review.to_owned())),
        ("Next sync", mirror.next_sync_at.map(when)),
        ("Last sync", Some(format!("{last} ({state})"))),
    ];
    for (label, value) in fields {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            render::field(printer, label, value);
        }
    }
    if let Some(last) = &mirror.last_sync {
        report(printer, &mirror.id, last);
    }
}

fn report(printer: &Printer, id: &MirrorId, report: &SyncReport) {
    let SyncReport {
        proposed,
        activated,
        unchanged,
        ..
    } = report;
    match &report.error {
        Some(error) => printer.error(format_args!("the sync failed: {}", error.message)),
        None => printer.status(
            "Synced",
            format_args!(
                "mirror:{id}: {proposed} proposed, {activated} made live, {unchanged} unchanged"
            ),
        ),
    }
    for refused in &report.refused {
        printer.error(describe(refused));
    }
    if !report.missing.is_empty() {
        let names = some_of(&report.missing);
        printer.warn(format_args!(
            "no longer from the source, and still live here: {names}"
        ));
    }
    if let Some(push_id) = &report.push_id {
        let waiting = count(report.waiting as usize, "proposal");
        printer.note(format_args!("the sync left {waiting} waiting"));
        printer.hint(render::how_to_approve(push_id));
    }
    let earlier = report.recalled.iter().filter(|recall| !recall.live);
    let earlier: Vec<_> = earlier
        .map(|it| format!("{} {}", it.name, short_id(it.version_id)))
        .collect();
    if !earlier.is_empty() {
        let versions = some_of(earlier);
        printer.warn(format_args!(
            "recalled upstream, and stored here though not live: {versions}"
        ));
    }
    for recall in report.recalled.iter().filter(|recall| recall.live) {
        let (name, version) = (&recall.name, recall.version_id);
        printer.error(format_args!(
            "upstream recalled `{name}` {}, which is live here: {}",
            short_id(version),
            recall.reason
        ));
        printer.remedy(format_args!(
            "To recall it here too, run `skillyard recall mirror:{id}/{name}@{version} --reason …`"
        ));
    }
}
