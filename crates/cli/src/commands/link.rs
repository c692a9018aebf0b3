//! `skillyard link`

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use skillyard_api::{CreatedLink, LinkInfo, NewLink};
use skillyard_domain::Scope;

use super::token::seconds;
use crate::{
    Exit,
    context::Context,
    error::Advise,
    printer::Printer,
    render,
    text::{shell_word, when},
};

/// Without it, `skills` sends the whole link to its maker.
const NO_TELEMETRY: &str = "DO_NOT_TRACK=1 DISABLE_TELEMETRY=1";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Create a link that reads one scope, and print it with the commands that use it
    Create {
        /// The scope, which you must administer
        #[arg(long)]
        scope: Scope,

        /// What it is for, such as `workshop`
        #[arg(long)]
        name: Option<String>,

        /// End it after this long, such as 15m, 12h or 30d [default: 1d]
        #[arg(long, value_name = "DURATION", value_parser = seconds)]
        expires: Option<u64>,
    },
    /// List the links of the scopes that you administer, without their secrets
    List,
    /// End a link at once
    Revoke {
        /// Its id, from `link list`
        id: String,
    },
}

#[derive(Serialize)]
struct Created {
    #[serde(flatten)]
    created: CreatedLink,
    commands: Commands,
}

/// For a POSIX shell. `NAME` stands for a skill's.
#[derive(Serialize)]
struct Commands {
    skills: String,
    skills_one: String,
    skills_update: String,
    openprogram: String,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (client, printer) = (ctx.client()?, &ctx.printer);
    match args.command {
        Command::Create {
            scope,
            name,
            expires,
        } => {
            let link = NewLink {
                scope,
                name,
                expires_in_s: expires,
            };
            announce(printer, client.create_link(&link).await?);
        }
        Command::List => {
            let list = client.links().await?;
            let header = [
                "ID",
                "SCOPE",
                "MADE BY",
                "STATE",
                "EXPIRES",
                "LAST USED",
                "NAME",
            ];
            let rows = list.links.iter().map(row);
            render::list(printer, &list, header, rows, "no links");
        }
        Command::Revoke { id } => {
            client
                .revoke_link(&id)
                .await
                .if_missing("See the ids with `skillyard link list`")?;
            printer.json(&json!({ "id": id, "revoked": true }));
            printer.status("Revoked", format_args!("link {id}"));
        }
    }
    Ok(Exit::Success)
}

fn announce(printer: &Printer, created: CreatedLink) {
    let CreatedLink { link, url } = &created;
    let (id, scope, end) = (&link.id, &link.scope, when(link.expires_at));
    printer.note(format_args!(
        "created link {id}; whoever has it reads {scope} until {end}"
    ));
    // It is empty if the person confirmed in a browser, which alone gets to see it.
    let commands = if url.is_empty() {
        printer.note("it was shown in the browser, and only there; put it in the place of LINK");
        Commands::using("LINK")
    } else {
        printer.note("it is shown only this once");
        printer.line(url);
        Commands::using(url)
    };
    for (purpose, command) in [
        ("Install with skills", &commands.skills),
        ("Just one, which is quicker", &commands.skills_one),
        ("Update", &commands.skills_update),
        ("Install with OpenProgram", &commands.openprogram),
    ] {
        printer.hint(format_args!("{purpose}: {command}"));
    }
    printer.json(&Created { created, commands });
}

impl Commands {
    fn using(url: &str) -> Self {
        let at = |rest: &str| shell_word(format_args!("{url}{rest}"));
        Self {
            skills: format!("{NO_TELEMETRY} npx skills add {}", at("")),
            skills_one: format!("{NO_TELEMETRY} npx skills add {}", at("/NAME")),
            skills_update: format!("{NO_TELEMETRY} npx skills update"),
            openprogram: format!(
                "{NO_TELEMETRY} openprogram skills install NAME --source {}",
                at("/NAME/index.json")
            ),
        }
    }
}

fn row(link: &LinkInfo) -> [String; 7] {
    let state = if link.suspended {
        "suspended"
    } else {
        "active"
    };
    [
        link.id.clone(),
        link.scope.to_string(),
        link.created_by.to_string(),
        state.to_owned(),
        when(link.expires_at),
        link.last_used_at.map_or_else(|| "never".to_owned(), when),
        link.name.clone(),
    ]
}
