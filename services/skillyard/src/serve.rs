//! `skillyard serve`: every service in one process.

use std::io::{self, Write};

use secrecy::ExposeSecret;
use skillyard_auth::FirstToken;
use skillyard_compute_broker::Broker;
use skillyard_platform::{Listener, Platform};
use skillyard_registry::Registry;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    platform: skillyard_platform::Settings,
    #[command(flatten)]
    auth: skillyard_auth::Settings,
    #[command(flatten)]
    store: skillyard_blobs::StoreSettings,
    #[command(flatten)]
    registry: skillyard_registry::Settings,
    #[command(flatten)]
    broker: skillyard_compute_broker::Settings,
}

pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    skillyard_platform::run(&args.platform, async {
        let listener = Listener::bind(&args.platform, None)?;
        let platform = Platform::open(&args.platform, &listener.local_url).await?;
        // Before the first start, whose token would be lost if a later step failed.
        let store = args.store.open(|| platform.blob_folder(&args.platform))?;
        let broker = Broker::open(&platform, &args.platform, &store, &args.broker)?;
        let registry = Registry::open(&platform, store, &args.registry).await?;
        let first_token = skillyard_auth::first_start(&platform, &args.auth).await?;
        let signed_in = sign_in(&listener, &first_token);
        let link = match first_token.made_now() {
            Some(token) => Some(skillyard_auth::browser_link(&platform, token).await?.url),
            None => None,
        };
        if json {
            report(&platform, &first_token, signed_in, link)?;
        } else {
            greet(&platform, &first_token, signed_in, link)?;
        }
        listener
            .serve(platform, move |config| {
                skillyard_registry::routes(config, &registry);
                skillyard_auth::routes(config);
                skillyard_compute_broker::routes(config, &broker);
            })
            .await
    })
}

/// A home folder that cannot be written is no reason not to serve.
fn sign_in(listener: &Listener, first_token: &FirstToken) -> bool {
    let FirstToken::Local { secret, .. } = first_token else {
        return false;
    };
    skillyard_cli::sign_in_local(&listener.local_url, secret).unwrap_or_else(|cause| {
        tracing::warn!("the command line is not signed in: {cause:#}");
        false
    })
}

fn report(
    platform: &Platform,
    first_token: &FirstToken,
    signed_in: bool,
    link: Option<String>,
) -> io::Result<()> {
    let token = match first_token {
        FirstToken::Generated(secret) => Some(secret.expose_secret()),
        _ => None,
    };
    let started = serde_json::json!({ "url": platform.public_base(), "signed_in": signed_in, "token": token, "link": link });
    writeln!(io::stdout(), "{started}")
}

fn greet(
    platform: &Platform,
    first_token: &FirstToken,
    signed_in: bool,
    link: Option<String>,
) -> io::Result<()> {
    let (mut out, url, program) = (io::stdout().lock(), platform.public_base(), program());
    writeln!(out, "Skillyard is running at {url}")?;
    if let Some(folder) = platform.embedded_folder() {
        writeln!(out, "Its data is in {}", folder.display())?;
    }
    first_token.announce(&mut out)?;
    match link {
        Some(link) => writeln!(out, "This link opens the web catalog, once:\n\n  {link}\n")?,
        None => writeln!(out, "`{program} open` opens the web catalog")?,
    }
    match first_token {
        _ if signed_in => writeln!(out, "You are signed in as `admin`. In another terminal:\n")?,
        FirstToken::Local { file, .. } => {
            writeln!(
                out,
                "In another terminal:\n\n  {program} login {url} < '{}'",
                file.display()
            )?;
        }
        _ => writeln!(
            out,
            "In another terminal, with a token at hand:\n\n  {program} login {url}"
        )?,
    }
    for step in ["new", "push", "install"] {
        writeln!(out, "  {program} {step} my-skill")?;
    }
    writeln!(out)
}

/// As the user can type it: under `make run` it is not on the path.
fn program() -> String {
    let started_as = std::env::args_os().next().unwrap_or_default();
    let path = std::path::Path::new(&started_as);
    match std::path::absolute(path) {
        Ok(absolute) if path.components().count() > 1 => absolute.display().to_string(),
        _ => "skillyard".to_owned(),
    }
}
