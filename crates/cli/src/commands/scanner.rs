//! `skillyard scanner`

use std::io;

use anyhow::{Context as _, Result};
use serde_json::json;
use skillyard_api::{NewScanner, NewWaiver, ScanOverride};
use skillyard_skill::VersionId;

use crate::{
    Exit,
    context::Context,
    render::{self, field},
    text::{reveal, short_id, when},
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Accept a finding, for as long as its line stays the same
    Waive {
        /// Its id, from `check`, `push` or `proposal show`
        finding: String,

        /// Why it is harmless; this is logged
        #[arg(long)]
        reason: String,
    },
    /// Take a waiver back
    Unwaive {
        /// Its id, from `scanner waivers`
        finding: String,
    },
    /// List the waivers
    Waivers,
    /// Hold every new version until this URL passes it, and print the secret that signs requests
    Set {
        /// Where to send them; `-` reads it from standard input
        // The global `--url` has the id `url`.
        #[arg(value_name = "URL")]
        endpoint: String,
    },
    /// Show the tenant's scanner, and how much waits for it
    Show,
    /// Remove the tenant's scanner, which releases all that it held
    Remove,
    /// Release a version that the scanner failed or has not answered for
    Override {
        /// The version's whole id, from `proposal show`
        version_id: VersionId,

        /// Why it is safe; this is logged
        #[arg(long)]
        reason: String,
    },
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (client, printer) = (ctx.client()?, &ctx.printer);
    match args.command {
        Command::Waive { finding, reason } => {
            let waiver = client.waive(&NewWaiver { finding, reason }).await?;
            printer.json(&waiver);
            printer.status("Waived", format_args!("finding {}", waiver.finding));
        }
        Command::Unwaive { finding } => {
            client.remove_waiver(&finding).await?;
            printer.json(&json!({ "removed": finding }));
            printer.status("Removed", format_args!("the waiver of {finding}"));
        }
        Command::Waivers => {
            let list = client.waivers().await?;
            let rows = list.waivers.iter().map(|it| {
                [
                    it.finding.clone(),
                    it.waived_by.to_string(),
                    when(it.created_at),
                    reveal(&it.reason).to_string(),
                ]
            });
            let header = ["FINDING", "BY", "WHEN", "REASON"];
            render::list(printer, &list, header, rows, "no waivers");
        }
        Command::Set { endpoint } => {
            let url = match endpoint.as_str() {
                "-" => io::read_to_string(io::stdin()).context("cannot read the URL")?,
                _ => endpoint,
            };
            let url = url.trim().to_owned();
            let created = client.set_scanner(&NewScanner { url }).await?;
            printer.json(&created);
            if created.secret.is_empty() {
                printer.note("set the scanner; its secret was shown in the browser");
            } else {
                printer.note("set the scanner; its secret is shown only this once");
                printer.line(&created.secret);
            }
        }
        Command::Show => {
            let status = client.scanner().await?;
            printer.json(&status);
            match &status.origin {
                Some(origin) => {
                    field(printer, "Scanner", origin);
                    field(printer, "Waiting", status.pending);
                }
                None => printer.note("this tenant has no scanner of its own"),
            }
            if let Some(error) = &status.last_error {
                field(printer, "Last error", error);
            }
        }
        Command::Remove => {
            client.remove_scanner().await?;
            printer.json(&json!({ "removed": true }));
            printer.status("Removed", "the scanner");
        }
        Command::Override { version_id, reason } => {
            let body = ScanOverride { version_id, reason };
            printer.json(&client.override_scan(&body).await?);
            printer.status("Released", format_args!("version {}", short_id(version_id)));
        }
    }
    Ok(Exit::Success)
}
