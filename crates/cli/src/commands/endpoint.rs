//! `skillyard endpoint`

use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
};

use anyhow::{Context as _, Result};
use serde_json::{Value, json};
use skillyard_api::{EndpointInfo, SetEndpoint};
use skillyard_client::EndpointAnswer;
use skillyard_domain::{ProjectId, RowId};

use super::{job::project, secret::read_value};
use crate::{
    Exit,
    context::Context,
    error::{Advise, Failure},
    printer::Printer,
    render,
};

const SEE_IDS: &str = "See the ids with `skillyard endpoint list`";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,

    /// The project [default: the one that you write to, or your only one]
    #[arg(long, value_name = "ID", global = true)]
    project: Option<ProjectId>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Register an endpoint, or change one; what you leave out stays
    Set(Set),
    /// List the endpoints, each with the base URL for an OpenAI client
    List,
    /// Ask an endpoint whether it is up
    Probe {
        /// Its id, from `endpoint list`
        id: RowId,
    },
    /// Call an endpoint, and print its answer as it comes
    Call {
        /// Its id, from `endpoint list`
        id: RowId,

        /// Such as /v1/chat/completions
        path: String,

        /// JSON to POST; `-` reads it from standard input [default: send a GET]
        #[arg(long, value_name = "JSON")]
        data: Option<String>,
    },
    /// Remove an endpoint, with its credential
    Remove {
        /// Its id, from `endpoint list`
        id: RowId,
    },
}

#[derive(Debug, clap::Args)]
struct Set {
    /// A name for it in the project
    id: RowId,

    /// The server's base URL; another origin forgets the credential
    // The global `--url` has the id `url`.
    #[arg(value_name = "URL")]
    base: Option<String>,

    /// Read its credential from standard input, or prompt for it
    #[arg(long, group = "key")]
    credential_stdin: bool,

    /// Read its credential from this file
    #[arg(long, value_name = "PATH", group = "key")]
    credential_file: Option<PathBuf>,

    /// Send the credential as this header, such as api-key [default: as a bearer token]
    #[arg(long, value_name = "NAME", requires = "key")]
    credential_header: Option<String>,

    /// Call it with no credential from now on
    #[arg(long, conflicts_with = "key")]
    forget_credential: bool,

    /// What a probe asks for [default: /v1/models]
    #[arg(long, value_name = "PATH")]
    health_path: Option<String>,

    /// Allow only this path, or with `/*` all below it; may be repeated [default: inference]
    #[arg(long = "allow", value_name = "PATH")]
    allowed_paths: Option<Vec<String>>,

    /// For all its callers together [default: 600]
    #[arg(long, value_name = "COUNT")]
    requests_per_minute: Option<u32>,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (client, printer) = (ctx.client()?, &ctx.printer);
    let project = &project(args.project, ctx).await?;
    match args.command {
        Command::Set(set) => {
            let file = set.credential_file.as_deref();
            let has_credential = set.credential_stdin || file.is_some();
            let change = SetEndpoint {
                url: set.base,
                credential: (has_credential.then(|| read_value("the credential", file)))
                    .transpose()?,
                credential_header: set.credential_header,
                forget_credential: set.forget_credential,
                health_path: set.health_path,
                allowed_paths: set.allowed_paths,
                requests_per_minute: set.requests_per_minute,
            };
            let endpoint = client.set_endpoint(project, &set.id, &change).await?;
            printer.json(&endpoint);
            let with = if endpoint.has_credential { "a" } else { "no" };
            printer.status(
                "Saved",
                format_args!("endpoint {}, with {with} credential", set.id),
            );
            printer.hint(format_args!(
                "Try it with `skillyard endpoint probe {} --project {project}`",
                set.id
            ));
        }
        Command::List => {
            let list = client.endpoints(project).await?;
            let header = ["ID", "BASE URL", "CALLS A MINUTE", "SERVER"];
            render::list(
                printer,
                &list,
                header,
                list.endpoints.iter().map(row),
                "no endpoints",
            );
        }
        Command::Probe { id } => {
            let probe = (client.probe_endpoint(project, &id).await).if_missing(SEE_IDS)?;
            if let Some(cause) = &probe.error {
                return Err(Failure::new("endpoint_unhealthy", cause).into());
            }
            printer.json(&probe);
            printer.status(
                "Healthy",
                format_args!("endpoint {id}, in {} ms", probe.latency_ms),
            );
        }
        Command::Call { id, path, data } => {
            let data = match data.as_deref() {
                Some("-") => Some(io::read_to_string(io::stdin()).context("cannot read the JSON")?),
                _ => data,
            };
            let answer = client
                .call_endpoint(project, &id, &path, data.map(Into::into))
                .await;
            return print(answer.if_missing(SEE_IDS)?, printer).await;
        }
        Command::Remove { id } => {
            (client.remove_endpoint(project, &id).await).if_missing(SEE_IDS)?;
            printer.json(&json!({ "id": id, "removed": true }));
            printer.status("Removed", format_args!("endpoint {id}"));
        }
    }
    Ok(Exit::Success)
}

/// A pipe gets the bytes. A terminal gets whole lines, as text that cannot steer it.
async fn print(mut answer: EndpointAnswer, printer: &Printer) -> Result<Exit> {
    let (status, mut held) = (answer.status(), Vec::new());
    let show =
        |lines: &[u8]| (String::from_utf8_lossy(lines).lines()).for_each(|it| printer.line(it));
    while let Some(chunk) = answer.chunk().await? {
        if printer.is_json() {
            held.extend_from_slice(&chunk);
        } else if io::stdout().is_terminal() {
            held.extend_from_slice(&chunk);
            let end = held.iter().rposition(|&byte| byte == b'\n');
            show(held.drain(..end.map_or(0, |at| at + 1)).as_slice());
        } else {
            printer.bytes(&chunk);
            if io::stdout().flush().is_err() {
                break;
            }
        }
    }
    if printer.is_json() {
        let body = serde_json::from_slice::<Value>(&held);
        let body = body.unwrap_or_else(|_| String::from_utf8_lossy(&held).into());
        printer.json(&json!({ "status": status, "body": body }));
    } else {
        show(&held);
    }
    if status < 300 {
        return Ok(Exit::Success);
    }
    printer.error(format_args!("the endpoint answered {status}"));
    Ok(Exit::Failure)
}

fn row(endpoint: &EndpointInfo) -> [String; 4] {
    [
        endpoint.id.to_string(),
        endpoint.base_url.clone(),
        endpoint.requests_per_minute.to_string(),
        endpoint.url.clone().unwrap_or_default(),
    ]
}
