//! `skillyard quota`

use anyhow::Result;
use indicatif::HumanBytes;
use skillyard_api::SetQuota;
use skillyard_domain::TenantId;

use crate::{Exit, context::Context, render::field};

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("setting").multiple(true))]
#[command(
    after_help = "Only the operator sets a quota. A limit that is left out goes back to the server's default."
)]
pub(crate) struct Args {
    /// The tenant whose quota is set [default: your own]
    #[arg(long, value_name = "ID", requires = "setting")]
    tenant: Option<TenantId>,

    /// The most that it may store, in bytes or as in 500MiB or 20GiB
    #[arg(long, value_name = "SIZE", group = "setting", value_parser = parse_size)]
    max_bytes: Option<u64>,

    /// The most skills and collections that it may have live
    #[arg(long, value_name = "COUNT", group = "setting")]
    max_skills: Option<u64>,

    /// Set both limits back to the server's defaults
    #[arg(long, group = "setting", conflicts_with_all = ["max_bytes", "max_skills"])]
    reset: bool,
}

pub(crate) async fn run(
    Args {
        tenant,
        max_bytes,
        max_skills,
        reset,
    }: Args,
    ctx: &Context,
) -> Result<Exit> {
    let (client, printer) = (ctx.client()?, &ctx.printer);
    let quota = if reset || max_bytes.or(max_skills).is_some() {
        let tenant = match tenant {
            Some(tenant) => tenant,
            None => ctx.whoami().await?.tenant.clone(),
        };
        let quota = client
            .set_quota(
                &tenant,
                SetQuota {
                    max_bytes,
                    max_skills,
                },
            )
            .await?;
        printer.status("Set", format_args!("the quota of tenant {tenant}"));
        quota
    } else {
        client.quota().await?
    };
    printer.json(&quota);
    let (used, most) = (HumanBytes(quota.used_bytes), HumanBytes(quota.max_bytes));
    field(printer, "Storage", format_args!("{used} of {most}"));
    field(
        printer,
        "Skills",
        format_args!("{} of {}", quota.used_skills, quota.max_skills),
    );
    Ok(Exit::Success)
}

pub(super) fn parse_size(text: &str) -> Result<u64, &'static str> {
    let (number, shift) = [("KiB", 10), ("MiB", 20), ("GiB", 30), ("TiB", 40)]
        .into_iter()
        .find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, shift)))
        .unwrap_or((text, 0));
    let number = number.trim_end().parse::<u64>().ok();
    number
        .and_then(|number| number.checked_mul(1 << shift))
        .ok_or("use a whole number of bytes, KiB, MiB, GiB or TiB")
}
