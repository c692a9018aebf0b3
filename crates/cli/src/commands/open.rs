//! `skillyard open`

use anyhow::Result;
use serde_json::json;
use skillyard_api::NewBrowserLink;
use skillyard_domain::{Scope, TokenKind};

use crate::{Exit, context::Context};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print the link, and start no browser
    #[arg(long)]
    print: bool,
}

pub(crate) async fn run(args: &Args, ctx: &Context) -> Result<Exit> {
    let (client, printer) = (ctx.client()?, &ctx.printer);
    let page = match ctx.default_scope()? {
        Scope::Project(project) => format!("/projects/{project}"),
        _ => "/".to_owned(),
    };
    let signs_in = ctx.whoami().await?.kind == TokenKind::Human;
    let url = if signs_in {
        let asked = NewBrowserLink { to: Some(page) };
        client.browser_link(&asked).await?.url
    } else {
        format!("{}{page}", client.address())
    };
    printer.json(&json!({ "url": url, "signs_in": signs_in }));
    if args.print || printer.is_json() {
        printer.line(&url);
    } else if let Err(cause) = webbrowser::open(&url) {
        printer.warn(format_args!(
            "cannot start a browser, so open this link yourself: {cause}"
        ));
        printer.line(&url);
    } else {
        printer.status(
            "Opened",
            format_args!("{} in your browser", client.address()),
        );
    }
    Ok(Exit::Success)
}
