//! `skillyard key`.

use anyhow::Result;
use serde_json::json;
use skillyard_signing::Fingerprint;

use crate::{
    Exit,
    context::Context,
    error::Failure,
    installing::{failure, trust_in},
    render::field,
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Show the registry's key, and the one that this machine has pinned
    Show,
    /// Hand over to a new key, which clients follow (tenant admins)
    Rotate,
    /// Pin the registry's present key on this machine, in place of any other
    Trust {
        /// Only if it has this fingerprint, as an admin's `skillyard key` shows it
        fingerprint: Option<Fingerprint>,
    },
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (printer, client) = (&ctx.printer, ctx.client()?);
    let answer = match args.action {
        Some(Action::Rotate) => client.rotate_signing_key().await?,
        _ => client.signing_keys().await?,
    };
    let (tenant, address) = (&answer.tenant, client.address().to_string());
    let keys = answer.keys.verify(tenant)?;
    let (current, trust) = (keys.current.fingerprint(), trust_in(&address)?);
    let mut pinned = trust.pinned(tenant);
    let whose = format!("the key of tenant {tenant} at {address}");
    match args.action {
        Some(Action::Trust { fingerprint }) => {
            if let Some(other) = fingerprint.filter(|it| *it != current) {
                let message = format!("{whose} is {current}, not {other}");
                return Err(Failure::new("key_changed", message).into());
            }
            trust.confirm(tenant, &keys).map_err(failure)?;
            pinned = Some(current);
            printer.status("Trusted", whose);
        }
        Some(Action::Rotate) => printer.status("Rotated", whose),
        Some(Action::Show) | None => {}
    }
    let retired: Vec<_> = keys.retired.iter().map(|key| key.fingerprint()).collect();
    printer.json(&json!({
        "registry": address,
        "tenant": tenant,
        "fingerprint": current,
        "public_key": keys.current,
        "retired": retired,
        "pinned": pinned,
    }));
    field(printer, "Key", current);
    retired
        .iter()
        .rev()
        .for_each(|it| field(printer, "Retired", it));
    let pin = match pinned {
        None => "none yet; the first install pins it".to_owned(),
        Some(pin) if pin == current => "this key".to_owned(),
        Some(pin) if keys.continues(pin) => format!("{pin}, which has handed over to it"),
        Some(pin) => format!("{pin}, which has not handed over to it"),
    };
    field(printer, "Pinned", pin);
    Ok(Exit::Success)
}
