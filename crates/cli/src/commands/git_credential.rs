//! `skillyard git-credential`

use std::{
    io::{self, BufRead, Read},
    process::{Command, Stdio},
};

use anyhow::Result;
use secrecy::ExposeSecret;
use serde_json::json;
use skillyard_api::GitRepository;
use skillyard_client::Address;
use skillyard_domain::Scope;
use url::Url;

use crate::{Exit, context::Context, error::Failure, text::shell_word};

const MAX_QUESTION_BYTES: u64 = 1 << 20;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Make this git's credential helper for the registry, and print each agent's commands
    Setup {
        /// The scope that the printed commands add [default: the one that you write to]
        #[arg(long)]
        scope: Option<Scope>,
    },
    /// Answer git with the token, if it asks about a repository of a registry that you use
    Get,
    /// Do nothing: git calls it after a token has worked
    Store,
    /// Do nothing: git calls it after a token was refused
    Erase,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    match args.action {
        Action::Setup { scope } => set_up(scope, ctx)?,
        Action::Get => answer(&question()?, ctx).await?,
        Action::Store | Action::Erase => drop(question()?),
    }
    Ok(Exit::Success)
}

/// Git's `key=value` lines, which end at an empty one.
fn question() -> io::Result<Vec<String>> {
    let lines = io::stdin().lock().take(MAX_QUESTION_BYTES).split(b'\n');
    lines
        .map(|line| Ok(String::from_utf8_lossy(&line?).into_owned()))
        .take_while(|line| !line.as_ref().is_ok_and(String::is_empty))
        .collect()
}

/// The registry whose repository git asks about, if the URL has that shape.
fn registry_of(question: &[String]) -> Option<Address> {
    let field = |key| {
        question
            .iter()
            .rev()
            .find_map(|line| line.strip_prefix(key))
    };
    let path = format!("/{}", field("path=")?.trim_end_matches('/'));
    let (prefix, repository) = path.rsplit_once("/git/")?;
    repository.parse::<GitRepository>().ok()?;
    let base = format!("{}://{}{prefix}", field("protocol=")?, field("host=")?);
    // Parsing resolves `..` and `\`, and what is left may not be where git sends the token.
    let url = Url::parse(&base).ok()?;
    (url.path().trim_end_matches('/') == prefix).then(|| url.try_into().ok())?
}

async fn answer(question: &[String], ctx: &Context) -> Result<()> {
    let client = match registry_of(question).map(|address| ctx.client_for(address)) {
        None => return Ok(()),
        Some(Err(error)) if Failure::of(&error).code == "not_signed_in" => return Ok(()),
        Some(client) => client?,
    };
    if let Some(token) = client.bearer_token().await? {
        let lines = format!("username=skillyard\npassword={}\n", token.expose_secret());
        ctx.printer.bytes(lines.as_bytes());
    }
    Ok(())
}

fn set_up(scope: Option<Scope>, ctx: &Context) -> Result<()> {
    let base = format!("{}/git", ctx.client()?.address());
    let repository = GitRepository(scope.map_or_else(|| ctx.default_scope(), Ok)?);
    let program = shell_word(ctx.lasting_program()?.display());
    let with_path = format!("credential.{base}.useHttpPath");
    configure(&["--replace-all", &with_path, "true"])?;
    let helper = format!("credential.{base}.helper");
    // The empty value drops the user's other helpers here, which would keep the token on disk.
    configure(&["--replace-all", &helper, ""])?;
    configure(&["--add", &helper, &format!("!{program} git-credential")])?;

    let url = format!("{base}/{repository}");
    let clients = repository.clients(&shell_word(&url));
    let listed = clients.iter().map(
        |(client, note, commands)| json!({ "client": client, "note": note, "commands": commands }),
    );
    let printer = &ctx.printer;
    printer.json(&json!({ "url": url, "clients": listed.collect::<Vec<_>>() }));
    printer.status("Configured", format_args!("git to sign in to {base}"));
    for (client, note, commands) in &clients {
        printer.line("");
        printer.line(format_args!("# {client}: {note}"));
        commands.iter().for_each(|command| printer.line(command));
    }
    Ok(())
}

fn configure(args: &[&str]) -> Result<()> {
    let failed = |cause: &str| Failure::new("git_failed", format!("cannot configure git: {cause}"));
    let mut git = Command::new("git");
    git.args(["config", "--global"]).args(args);
    let output = git.stdin(Stdio::null()).output();
    let output = output.map_err(|cause| failed(&cause.to_string()).hint("Is git installed?"))?;
    if !output.status.success() {
        return Err(failed(String::from_utf8_lossy(&output.stderr).trim()).into());
    }
    Ok(())
}
