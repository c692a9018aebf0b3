//! What `login` proves the user with, when no `--token` is given.

use std::{
    io::{self, BufRead, IsTerminal, Read},
    time::Duration,
};

use anyhow::Result;
use console::Term;
use futures_util::FutureExt;
use secrecy::SecretString;
use skillyard_client::{Address, Credential, SignIn};
use skillyard_domain::TenantId;
use tokio::{task::spawn_blocking, time::timeout};

use crate::{
    context::{Context, tell},
    credentials::environment_source_for,
    error::Failure,
    logins::Login,
};

/// Far above any token, in case the wrong thing is piped in.
const MAX_TOKEN_BYTES: u64 = 16 << 10;
/// A pipe may stay open and empty for ever, so after this long the sign-in starts beside it.
const PIPE_HEAD_START: Duration = Duration::from_secs(2);

pub(super) enum Proof {
    Token(SecretString),
    SignIn(SignIn),
}

impl Proof {
    pub(super) fn token(&self) -> &SecretString {
        match self {
            Self::Token(token) => token,
            Self::SignIn(sign_in) => &sign_in.access.secret,
        }
    }
}

/// From a pipe, else the environment, else the tenant's identity provider, else an earlier login
/// there, else a prompt.
pub(super) async fn find(
    ctx: &Context,
    address: &Address,
    named: Option<TenantId>,
    earlier: Option<&Login>,
) -> Result<Proof> {
    let piped = piped_token().shared();
    if let Some(source) = environment_source_for(address) {
        return Ok(Proof::Token(piped.await.map_or_else(|| source.read(), Ok)?));
    }
    if let Ok(Some(token)) = timeout(PIPE_HEAD_START, piped.clone()).await {
        return Ok(Proof::Token(token));
    }
    let tenant = named
        .as_ref()
        .or(earlier.and_then(Login::tenant))
        .cloned()
        .unwrap_or_default();
    tokio::select! {
        Some(token) = piped.clone() => return Ok(Proof::Token(token)),
        signed_in = sign_in(ctx, address, &tenant) => if let Some(sign_in) = signed_in? {
            return Ok(Proof::SignIn(sign_in));
        },
    }
    // An earlier token may be of another tenant than the one that was asked for.
    let saved = earlier.filter(|login| !login.is_sign_in() && named.is_none());
    let token = match piped.await.or(saved.map(Login::token)) {
        Some(token) => Some(token),
        None => prompt(address)?,
    };
    token.map(Proof::Token).ok_or_else(|| {
        Failure::usage(format!(
            "no token was given, and there is no sign-in for tenant `{tenant}`"
        ))
        .hint(
            "Pipe a token to standard input or pass `--token`, or name your tenant with `--tenant`",
        )
        .into()
    })
}

/// None if the tenant has no identity provider.
async fn sign_in(ctx: &Context, address: &Address, tenant: &TenantId) -> Result<Option<SignIn>> {
    let client = ctx.connect(address.clone(), Credential::Anonymous)?;
    let Some(code) = client.begin_sign_in(tenant).await? else {
        return Ok(None);
    };
    tell(format_args!("to sign in, open {}", code.link()));
    tell(format_args!(
        "your code is {}; waiting for you to approve it there",
        code.user_code
    ));
    Ok(Some(client.finish_sign_in(tenant, &code).await?))
}

async fn piped_token() -> Option<SecretString> {
    let read = || {
        let (stdin, mut line) = (io::stdin(), String::new());
        if !stdin.is_terminal() {
            stdin
                .lock()
                .take(MAX_TOKEN_BYTES)
                .read_line(&mut line)
                .ok()?;
        }
        given(&line)
    };
    spawn_blocking(read).await.ok()?
}

fn prompt(address: &Address) -> Result<Option<SecretString>> {
    let terminal = Term::stderr();
    if !io::stdin().is_terminal() || !terminal.is_term() {
        return Ok(None);
    }
    terminal.write_str(&format!("Token for {address}: "))?;
    Ok(given(&terminal.read_secure_line()?))
}

fn given(line: &str) -> Option<SecretString> {
    Some(line.trim())
        .filter(|token| !token.is_empty())
        .map(SecretString::from)
}
