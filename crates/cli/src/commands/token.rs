//! `skillyard token`

use anyhow::Result;
use serde_json::json;
use skillyard_api::{NewToken, TokenInfo};
use skillyard_domain::{TokenKind, UserId};

use crate::{
    Exit,
    bounds::{BoundsArgs, only},
    context::Context,
    error::Advise,
    render,
    text::when,
};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Create a token, and print it
    ///
    /// Limits that you leave out are those of the token that you are using.
    Create(Create),
    /// List the tokens in force, without their secrets
    List {
        /// Another user's, for an administrator
        #[arg(long)]
        user: Option<UserId>,
    },
    /// End a token at once, and all that were delegated from it
    Revoke {
        /// Its id, from `token list`
        id: String,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct Create {
    /// What it is for, such as `laptop` or `ci`
    name: String,

    /// `agent` reads and proposes; `human` has all your rights; `service` a service account's;
    /// `scim` is for an identity provider [default: agent, or service with --user]
    #[arg(long)]
    kind: Option<TokenKind>,

    /// End it after this long, such as 90s, 15m, 12h or 30d
    #[arg(long, value_name = "DURATION", value_parser = seconds)]
    expires: Option<u64>,

    #[command(flatten)]
    bounds: BoundsArgs,

    /// Make it for this service account, as an administrator
    #[arg(long, value_name = "ACCOUNT")]
    user: Option<UserId>,
}

impl From<Create> for NewToken {
    fn from(args: Create) -> Self {
        let BoundsArgs {
            read_only,
            projects,
            skills,
            agent,
        } = args.bounds;
        let usual = match (&args.user, &agent) {
            (Some(_), None) => TokenKind::Service,
            _ => TokenKind::Agent,
        };
        Self {
            name: args.name,
            kind: args.kind.unwrap_or(usual),
            expires_in_s: args.expires,
            read_only: read_only.then_some(true),
            projects: only(projects),
            skills: only(skills),
            agent,
            user: args.user,
        }
    }
}

pub(crate) async fn run(command: Command, ctx: &Context) -> Result<Exit> {
    let (client, printer) = (ctx.client()?, &ctx.printer);
    match command {
        Command::Create(args) => {
            let token = NewToken::from(args);
            let issued = client.create_token(&token).await?;
            let what = format_args!("{} token {}", token.kind, issued.id);
            render::issued(printer, &issued, what);
        }
        Command::List { user } => {
            let list = client.tokens(user.as_ref()).await?;
            let header = [
                "ID",
                "USER",
                "KIND",
                "FORM",
                "EXPIRES",
                "LAST USED",
                "NAME",
                "LIMITS",
            ];
            let rows = list.tokens.iter().map(row);
            render::list(printer, &list, header, rows, "no tokens");
        }
        Command::Revoke { id } => {
            client
                .revoke_token(&id)
                .await
                .if_missing("See the ids with `skillyard token list`")?;
            printer.json(&json!({ "id": id, "revoked": true }));
            printer.status("Revoked", format_args!("token {id}"));
        }
    }
    Ok(Exit::Success)
}

fn row(token: &TokenInfo) -> [String; 8] {
    let or_never = |time: Option<i64>| time.map_or_else(|| "never".to_owned(), when);
    [
        token.id.clone(),
        token.user.to_string(),
        token.kind.to_string(),
        token.form.to_string(),
        or_never(token.expires_at),
        or_never(token.last_used_at),
        token.name.clone(),
        match &token.parent {
            Some(parent) => format!("{}; ends with {parent}", token.bounds),
            None => token.bounds.to_string(),
        },
    ]
}

pub(super) fn seconds(duration: &str) -> Result<u64, &'static str> {
    let units = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400)];
    let read = |(unit, length)| {
        let number: u64 = duration.strip_suffix::<char>(unit)?.parse().ok()?;
        number.checked_mul(length)
    };
    let seconds = units.into_iter().find_map(read);
    seconds.ok_or("use a whole number and one of s, m, h and d, such as 30d")
}
