//! `skillyard admin`: what the operator does on the server's own machine, with no token.

use std::{
    io::{self, Write},
    net::{Ipv4Addr, ToSocketAddrs},
};

use anyhow::{Context, ensure};
use secrecy::{ExposeSecret, SecretString};
use skillyard_auth::Recovered;
use skillyard_domain::{TenantId, UserId};
use skillyard_platform::{Platform, Settings, run as start};

use crate::upkeep;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Enable an administrator who is locked out, and print a new token for them
    ///
    /// Run it with the server's settings. A server with the embedded database must be stopped first.
    Recover {
        /// The tenant
        #[arg(long, default_value = "default")]
        tenant: String,

        /// Which administrator [default: the operator, or the tenant's only one]
        #[arg(long)]
        user: Option<String>,

        #[command(flatten, next_help_heading = "The server's settings")]
        settings: Settings,
    },
    /// Print the key of each service that runs apart, which opens none of the others' secrets
    ServiceKeys(crate::service_keys::Args),
    /// Copy the database and the blobs to one file, while the server runs
    Backup(upkeep::Backup),
    /// Read a backup into SQLite or Postgres, then verify it
    ///
    /// Stop the server first. It needs the secret key of the server that was backed up.
    Restore(upkeep::Restore),
    /// Check every blob, manifest and log, while the server runs
    Verify(upkeep::Verify),
    /// Remove abandoned uploads and what has expired, while the server runs
    Gc(upkeep::Gc),
    /// Bring the database's schema up to date; it needs only SKILLYARD_DATABASE_URL
    Migrate {
        #[command(flatten, next_help_heading = "The server's settings")]
        settings: Settings,
    },
}

pub fn run(command: &Command, json: bool) -> anyhow::Result<()> {
    match command {
        Command::ServiceKeys(args) => crate::service_keys::run(args, json),
        Command::Recover {
            tenant,
            user,
            settings,
        } => recover(settings, tenant, user.as_deref(), json),
        Command::Backup(args) => start(&args.storage.settings, upkeep::backup(args, json)),
        Command::Restore(args) => start(&args.storage.settings, upkeep::restore(args, json)),
        Command::Verify(args) => start(&args.storage.settings, upkeep::verify(args, json)),
        Command::Gc(args) => start(&args.storage.settings, upkeep::gc(args, json)),
        Command::Migrate { settings } => start(settings, upkeep::migrate(settings, json)),
    }
}

fn recover(
    settings: &Settings,
    tenant: &str,
    user: Option<&str>,
    json: bool,
) -> anyhow::Result<()> {
    let (tenant, user) = (tenant.parse()?, user.map(str::parse).transpose()?);
    start(settings, async {
        let Recovered { user, secret, file } = let_in(settings, &tenant, user.as_ref()).await?;
        let signed_in = file.is_some()
            && sign_in(settings, &secret).unwrap_or_else(|cause| {
                tracing::warn!("the command line is not signed in: {cause:#}");
                false
            });
        let token = secret.expose_secret();
        if json {
            let document = serde_json::json!({
                "tenant": tenant, "user": user, "token": token, "signed_in": signed_in,
            });
            return Ok(writeln!(io::stdout(), "{document}")?);
        }
        writeln!(io::stdout(), "{token}")?;
        let mut notes = io::stderr().lock();
        writeln!(
            notes,
            "note: created a token for {user} of tenant {tenant}; it is shown only this once"
        )?;
        if let Some(file) = file {
            writeln!(notes, "note: it replaces the one in {}", file.display())?;
        }
        if signed_in {
            writeln!(notes, "note: the command line is signed in with it")?;
        }
        Ok(writeln!(
            notes,
            "hint: Their other tokens still work; end a lost one with `skillyard token revoke`"
        )?)
    })
}

pub(crate) async fn let_in(
    settings: &Settings,
    tenant: &TenantId,
    user: Option<&UserId>,
) -> anyhow::Result<Recovered> {
    // Nothing is served, so no link is made from this address.
    let platform = Platform::open(settings, &"http://localhost".parse()?).await?;
    skillyard_auth::recover(&platform, tenant, user).await
}

/// At the address where `serve` will listen with these settings.
fn sign_in(settings: &Settings, secret: &SecretString) -> anyhow::Result<bool> {
    let address = settings.listen.to_socket_addrs()?.next();
    let mut address = address.context("SKILLYARD_LISTEN names no address")?;
    ensure!(address.port() != 0, "`serve` does that once it has a port");
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    skillyard_cli::sign_in_local(&format!("http://{address}").parse()?, secret)
}
