//! `skillyard login`

mod proof;

use anyhow::{Context as _, Result};
use secrecy::SecretString;
use skillyard_api::{WhoAmI, code};
use skillyard_client::{Address, Client, Credential, is_workload_token};
use skillyard_domain::{Scope, TenantId, TokenKind};

use self::proof::Proof;
use super::{logout::revoke, whoami::Standing};
use crate::{
    Exit,
    context::{Context, parse_address},
    credentials::{environment_source_for, tenant_from_environment},
    error::{Advise, Failure},
    logins::{Login, Logins},
    target::SEE_PROJECTS,
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The registry [default: the current one]
    #[arg(value_name = "URL")]
    pub address: Option<String>,

    /// Whose identity provider to sign in with [default: SKILLYARD_TENANT, the last one, `default`]
    #[arg(long, conflicts_with = "token")]
    pub tenant: Option<TenantId>,

    /// Save an API token instead; safer on standard input, where other users cannot see it
    #[arg(long)]
    pub token: Option<SecretString>,

    /// Where writes go when no scope is named [default: personal]
    #[arg(long)]
    pub scope: Option<Scope>,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (address, me, scope) = sign_in(args, ctx).await?;
    ctx.printer.json(&Standing::new(&address, &me, &scope));
    Ok(Exit::Success)
}

/// Saves the login, and gives whose it is and where its writes go.
pub(super) async fn sign_in(args: Args, ctx: &Context) -> Result<(Address, WhoAmI, Scope)> {
    let printer = &ctx.printer;
    let address = match &args.address {
        Some(text) => parse_address(text)?,
        None => ctx.address().advise(|failure| {
            (failure.code == "not_signed_in")
                .then(|| "Name the registry: `skillyard login URL`".to_owned())
        })?,
    };
    if args.scope == Some(Scope::Builtin) {
        return Err(Failure::usage("`builtin` is read-only, so writes cannot go there").into());
    }
    if !address.is_encrypted() && !address.is_loopback() {
        printer.warn(format_args!(
            "{address} is plain HTTP, so the token travels unencrypted"
        ));
    }
    let logins = Logins::load()?;
    let earlier = logins.get(&address);
    let proof = match args.token {
        Some(token) => Proof::Token(token),
        None => {
            let tenant = args.tenant.or(tenant_from_environment()?);
            proof::find(ctx, &address, tenant, earlier).await?
        }
    };

    let (client, me) = identify(ctx, &address, proof.token()).await?;
    let login = match &proof {
        Proof::Token(token) => Login::of_token(token),
        Proof::SignIn(sign_in) => Login::of_sign_in(sign_in, &me.user),
    };
    if let Err(error) = check_scope(&client, &me, args.scope.as_ref()).await {
        abandon(ctx, &address, Some(&login)).await;
        return Err(error);
    }
    abandon(ctx, &address, earlier).await;
    let scope = Logins::update(|logins| logins.choose(&address, login, args.scope).scope.clone())
        .context("cannot save the login")?
        .unwrap_or(Scope::Personal);

    printer.status(
        "Signed in",
        format_args!(
            "to {address} as {} of tenant {}; writes go to {scope}",
            me.user, me.tenant
        ),
    );
    match me.kind {
        TokenKind::Human => printer.warn(
            "this is a `human` token, so any agent on this machine can now act with it, \
             and nobody is asked to confirm",
        ),
        TokenKind::Login => {
            printer.note("this login reads and proposes; you confirm each change in a browser");
        }
        _ => {}
    }
    if environment_source_for(&address).is_some() {
        printer.note("the token in the environment overrides this login while it is set");
    }
    Ok((address, me, scope))
}

async fn identify(
    ctx: &Context,
    address: &Address,
    token: &SecretString,
) -> Result<(Client, WhoAmI)> {
    if is_workload_token(token) {
        return Err(Failure::usage("a workload's own token cannot be saved")
            .hint("It needs no login: set SKILLYARD_URL and SKILLYARD_TOKEN_FILE")
            .into());
    }
    let client = ctx.connect(address.clone(), Credential::Token(token.clone()))?;
    let me = client.whoami().await.advise(|failure| {
        let hint = "Give a valid token with `--token` or on standard input; `skillyard token create` makes one";
        (failure.code == code::UNAUTHORIZED).then(|| hint.to_owned())
    })?;
    Ok((client, me))
}

async fn check_scope(client: &Client, me: &WhoAmI, scope: Option<&Scope>) -> Result<()> {
    let Some(Scope::Project(id)) = scope else {
        return Ok(());
    };
    let projects = client.projects().await?.projects;
    if projects.iter().any(|project| project.id == *id) {
        return Ok(());
    }
    let message = format!("{} is in no project `{id}`", me.user);
    Err(Failure::new(code::NOT_FOUND, message)
        .hint(format!("Sign in without `--scope`. {SEE_PROJECTS}"))
        .into())
}

/// Ends a sign-in that will not be kept.
async fn abandon(ctx: &Context, address: &Address, login: Option<&Login>) {
    if let Some(login) = login.filter(|login| login.is_sign_in())
        && let Err(error) = revoke(ctx, address, login).await
    {
        ctx.printer.warn(format_args!(
            "a sign-in that is no longer saved was not ended: {error}"
        ));
    }
}
