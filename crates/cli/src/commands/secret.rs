//! `skillyard secret`

use std::{
    io::{self, IsTerminal, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result};
use console::Term;
use serde_json::json;
use skillyard_api::{SecretGrant, SecretInfo, SetSecret};
use skillyard_domain::{ItemName, ProjectId, QualifiedName, Scope};

use super::job::project;
use crate::{
    Exit,
    context::Context,
    error::{Advise, Failure},
    render,
    spec::Discreet,
    text::when,
};

const SEE_NAMES: &str = "See the secrets and their grants with `skillyard secret list`";
/// Above any value that a server takes.
const MAX_READ_BYTES: u64 = 32 << 10;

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
    /// Set a secret's value, from standard input, a file or a prompt
    Set {
        #[command(flatten)]
        named: Named,

        /// Read the value from this file
        #[arg(long, value_name = "PATH")]
        file: Option<PathBuf>,

        /// Refused here, since the usual error would repeat it.
        #[arg(hide = true, value_parser = Discreet(no_value))]
        value: Option<String>,
    },
    /// List the secrets, and who gets each
    List,
    /// Let members' jobs give a secret to a skill's scripts, or to any command
    Grant(Whom),
    /// Take a grant back
    Revoke(Whom),
    /// Remove a secret
    Remove(Named),
}

#[derive(Debug, clap::Args)]
struct Named {
    /// The environment variable that jobs get it as, such as HF_TOKEN
    #[arg(value_parser = Discreet(name))]
    name: String,
}

#[derive(Debug, clap::Args)]
struct Whom {
    #[command(flatten)]
    named: Named,

    /// A skill of the project, or a qualified name such as org/train
    #[arg(value_name = "SKILL", required_unless_present = "all_members")]
    skills: Vec<QualifiedName>,

    /// Any job of any member, who can then read it
    #[arg(long)]
    all_members: bool,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (client, printer) = (ctx.client()?, &ctx.printer);
    let project = &project(args.project, ctx).await?;
    let mut change = SetSecret::default();
    let Named { name } = match args.command {
        Command::List => {
            let list = client.secrets(project).await?;
            let row = |it: &SecretInfo| [it.name.clone(), reach(it), when(it.updated_at)];
            let (header, rows) = (["NAME", "GOES TO", "CHANGED"], list.secrets.iter().map(row));
            render::list(printer, &list, header, rows, "no secrets");
            return Ok(Exit::Success);
        }
        Command::Remove(Named { name }) => {
            (client.remove_secret(project, &name).await).if_missing(SEE_NAMES)?;
            printer.json(&json!({ "name": name, "removed": true }));
            printer.status("Removed", format_args!("secret {name}"));
            return Ok(Exit::Success);
        }
        Command::Set { named, file, .. } => {
            change.value = Some(read_value(&named.name, file.as_deref())?);
            named
        }
        Command::Grant(whom) => {
            change.grant = grants(whom.skills, project)?;
            change.all_members = whom.all_members.then_some(true);
            whom.named
        }
        Command::Revoke(whom) => {
            change.revoke = grants(whom.skills, project)?;
            change.all_members = whom.all_members.then_some(false);
            whom.named
        }
    };
    let secret = (client.set_secret(project, &name, &change).await).if_missing(SEE_NAMES)?;
    printer.json(&secret);
    printer.status(
        "Saved",
        format_args!("secret {name}, for {}", reach(&secret)),
    );
    Ok(Exit::Success)
}

/// From `file`, else from standard input or, at a terminal, unseen. The last line break is dropped.
pub(super) fn read_value(what: &str, file: Option<&Path>) -> Result<String> {
    let source: Box<dyn Read> = match file {
        Some(file) => Box::new(fs_err::File::open(file)?),
        None if io::stdin().is_terminal() => {
            let terminal = Term::stderr();
            terminal.write_str(&format!("{what}: "))?;
            return Ok(terminal.read_secure_line()?);
        }
        None => Box::new(io::stdin()),
    };
    let text = io::read_to_string(source.take(MAX_READ_BYTES));
    let text = text.with_context(|| format!("cannot read {what} as text"))?;
    let line = text
        .strip_suffix("\r\n")
        .or_else(|| text.strip_suffix('\n'));
    Ok(line.unwrap_or(&text).to_owned())
}

/// A name is logged as part of a path, so `NAME=value` must not get that far.
fn name(text: &str) -> Result<String, &'static str> {
    let is_plain = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    (!text.is_empty() && text.chars().all(is_plain))
        .then(|| text.to_owned())
        .ok_or(
            "a secret's name has capital letters, digits and `_`; its value goes on standard input",
        )
}

fn no_value(_: &str) -> Result<String, &'static str> {
    Err("other programs can read an argument; give the value on standard input, or with `--file`")
}

fn grants(skills: Vec<QualifiedName>, project: &ProjectId) -> Result<Vec<SecretGrant>> {
    let grant = |QualifiedName { scope, name }| match name {
        ItemName::Skill(skill) => Ok(SecretGrant {
            scope: scope.unwrap_or_else(|| Scope::Project(project.clone())),
            skill,
        }),
        other => Err(Failure::usage(format!("`{other}` is not a skill")).into()),
    };
    skills.into_iter().map(grant).collect()
}

fn reach(secret: &SecretInfo) -> String {
    if secret.all_members {
        return "all members".to_owned();
    }
    let skills = (secret.skills.iter()).map(|it| format!(", {}/{}", it.scope, it.skill));
    format!("administrators{}", String::from_iter(skills))
}
