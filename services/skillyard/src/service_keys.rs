//! `skillyard admin service-keys`.

use std::io::{self, Write};

use secrecy::{ExposeSecret, SecretString};
use skillyard_platform::{Service, service_key};

#[derive(clap::Args)]
pub struct Args {
    /// The installation's key: 64 hex digits
    #[arg(
        long,
        env = "SKILLYARD_SECRET_KEY",
        value_name = "HEX",
        hide_env_values = true
    )]
    secret_key: SecretString,
}

/// As lines that `kubectl create secret generic --from-env-file` reads.
pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    let (mut lines, mut document) = (String::new(), serde_json::json!({}));
    for service in Service::ALL {
        let key = service_key(&args.secret_key, service)?;
        lines += &format!("{}-key={}\n", service.name(), key.expose_secret());
        document[service.name()] = key.expose_secret().into();
    }
    let text = if json { format!("{document}\n") } else { lines };
    Ok(io::stdout().write_all(text.as_bytes())?)
}
