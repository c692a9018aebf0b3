//! Reaching a source from this machine: its settings, its network and its credentials.

use std::{env, sync::OnceLock, time::Duration};

use anyhow::Result;
use futures_util::future::BoxFuture;
use reqwest::{Client, Request, Response, redirect::Policy};
use skillyard_api::CLI_USER_AGENT;
use skillyard_client::Address;
use skillyard_domain::Upstream;
use skillyard_sources::{Credential, Error, Fetcher, Settings, Source, Transport};
use url::Url;

use super::git_credential::Filled;
use crate::error::Failure;

const CONNECT_TIME: Duration = Duration::from_secs(10);
const SILENCE_TIME: Duration = Duration::from_secs(60);

/// Runs `work`, and once more with git's credential if a repository asks for one.
pub(super) async fn reach<T>(
    source: &Source,
    locked: Option<&Upstream>,
    work: impl AsyncFn(&Fetcher) -> Result<T, Error>,
) -> Result<T> {
    let source = &source.resolved_in(&env::current_dir()?);
    let (settings, network) = (settings()?, Network::default());
    let attempt = async |credential| {
        let fetcher = Fetcher::new(source, &settings, &network, credential)?;
        work(&fetcher.locked_to(locked)).await
    };
    let token = variable("SKILLYARD_CLAWHUB_TOKEN").filter(|_| source.is_clawhub());
    let mut outcome = attempt(token.map(|token| Credential::Bearer(token.into()))).await;
    if matches!(outcome, Err(Error::Unauthorized(_)))
        && source.is_git()
        && !source.holds_secret()
        && let Some(url) = settings.url_of(source)
        && let Some(filled) = Filled::ask(&url).await
    {
        outcome = attempt(Some(filled.credential.clone())).await;
        if outcome.is_ok() {
            filled.approve().await;
        }
    }
    Ok(outcome.map_err(|error| failure(source, &error))?)
}

/// To be asked before a source is read again for what it gave as `before`.
pub(crate) fn check_unmoved(source: &Source, before: &Upstream) -> Result<()> {
    let checked = settings()?.check_unmoved(source, before);
    Ok(checked.map_err(|error| failure(source, &error))?)
}

fn failure(source: &Source, error: &Error) -> Failure {
    let failure = Failure::new(error.code(), error.to_string());
    failure.hint(match error {
        Error::Unauthorized(_) if source.is_git() => {
            "Check the name, and give git a credential for that host, as for `git clone`"
        }
        Error::Unauthorized(_) if source.is_clawhub() => "Set SKILLYARD_CLAWHUB_TOKEN",
        Error::SecretNotKept(_) => {
            "Install it again with the whole URL; for a Skillyard, use `skillyard login URL` and `--source skillyard+URL`"
        }
        Error::Moved(_) => {
            "Set SKILLYARD_GITHUB_URL or CLAWHUB_REGISTRY as it was when the skill was first installed"
        }
        Error::WholeHub => "Name a skill, as in `clawhub:SLUG`",
        Error::NotInRepository(_) => "A ref is a branch, a tag, or all 40 digits of a commit",
        _ => "Check the source; docs/sources.md lists their forms and limits",
    })
}

fn settings() -> Result<Settings> {
    let base = |name: &str, default: Url| -> Result<Url> {
        let Some(text) = variable(name) else {
            return Ok(default);
        };
        let url = Url::parse(&text).ok();
        url.filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| Failure::usage(format!("{name} must be an http or https URL")).into())
    };
    let default = Settings::default();
    Ok(Settings {
        github: base("SKILLYARD_GITHUB_URL", default.github)?,
        clawhub: base("CLAWHUB_REGISTRY", default.clawhub)?,
        intake: default.intake,
        allow_local: true,
    })
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// A client for each of: with TLS or not, through a proxy or not. Each is made at first use, since
/// loading the system's roots takes longer than installing a skill.
#[derive(Default)]
struct Network([[OnceLock<Result<Client, String>>; 2]; 2]);

impl Transport for Network {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Response, String>> {
        let is_encrypted = request.url().scheme() == "https";
        let origin = request.url().origin().ascii_serialization();
        let is_loopback = origin.parse().is_ok_and(|it: Address| it.is_loopback());
        let client =
            self.0[usize::from(is_encrypted)][usize::from(is_loopback)].get_or_init(|| {
                let mut builder = Client::builder()
                    .user_agent(format!("{CLI_USER_AGENT}{}", env!("CARGO_PKG_VERSION")))
                    .redirect(Policy::none())
                    .connect_timeout(CONNECT_TIME)
                    .read_timeout(SILENCE_TIME);
                if !is_encrypted {
                    builder = builder.tls_certs_only([]);
                }
                if is_loopback {
                    builder = builder.no_proxy();
                }
                builder.build().map_err(|cause| cause.to_string())
            });
        Box::pin(async move { client.as_ref()?.send(request).await })
    }
}
