//! `skillyard tenant`

use anyhow::Result;
use skillyard_api::{NewTenant, TenantChange, TenantInfo, TenantState};
use skillyard_domain::{TenantId, UserId};

use crate::{Exit, context::Context, error::Failure, render, text::when};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Create a tenant, and print its administrator's first token
    Create {
        /// The tenant's id
        id: TenantId,

        /// Its first user, who administers it
        #[arg(long, value_name = "USER")]
        admin: UserId,
    },
    /// List the server's tenants
    List,
    /// Turn away all of a tenant's credentials and cancel its jobs; its data stays
    Suspend {
        /// The tenant's id
        id: TenantId,
    },
    /// End a tenant's suspension
    Resume {
        /// The tenant's id
        id: TenantId,
    },
    /// Delete a suspended tenant with all that it holds, for good
    Erase {
        /// The tenant's id, which can never be used again
        id: TenantId,

        /// Go ahead though some of its jobs may still be running
        #[arg(long)]
        abandon_jobs: bool,

        /// Do it; it cannot be undone
        #[arg(long)]
        yes: bool,
    },
}

pub(crate) async fn run(command: Command, ctx: &Context) -> Result<Exit> {
    let (client, printer) = (ctx.client()?, &ctx.printer);
    let set_suspended = async |id: TenantId, suspended, verb| {
        let change = TenantChange { suspended };
        printer.json(&client.update_tenant(&id, change).await?);
        printer.status(verb, format_args!("tenant {id}"));
        anyhow::Ok(())
    };
    match command {
        Command::Create { id, admin } => {
            let what = format!("tenant {id} with administrator {admin}");
            let issued = client.create_tenant(&NewTenant { id, admin }).await?;
            render::issued(printer, &issued, what);
            printer.hint(format_args!(
                "They sign in with `skillyard login {}`",
                client.address()
            ));
        }
        Command::List => {
            let list = client.tenants().await?;
            let rows = list.tenants.iter().map(row);
            render::list(
                printer,
                &list,
                ["TENANT", "STATE", "SINCE"],
                rows,
                "no tenants",
            );
        }
        Command::Suspend { id } => set_suspended(id, true, "Suspended").await?,
        Command::Resume { id } => set_suspended(id, false, "Resumed").await?,
        Command::Erase { id, yes: false, .. } => {
            let message = format!("this deletes every skill, user and event of tenant {id}");
            let hint = "It cannot be undone; add `--yes` to go ahead";
            return Err(Failure::new("not_confirmed", message).hint(hint).into());
        }
        Command::Erase {
            id, abandon_jobs, ..
        } => {
            printer.json(&client.erase_tenant(&id, abandon_jobs).await?);
            printer.status("Erasing", format_args!("tenant {id}"));
            printer
                .hint("`skillyard tenant list` shows when its data is gone; backups keep theirs");
        }
    }
    Ok(Exit::Success)
}

fn row(tenant: &TenantInfo) -> [String; 3] {
    let state = match tenant.state {
        TenantState::Active => "active",
        TenantState::Suspended => "suspended",
        TenantState::Erasing => "erasing",
        TenantState::Erased => "erased",
    };
    [tenant.id.to_string(), state.to_owned(), when(tenant.since)]
}
