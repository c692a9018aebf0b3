//! `skillyard provider`

use std::{io, path::PathBuf};

use anyhow::{Context as _, Result};
use serde_json::{Map, Value, json};
use skillyard_api::{
    Allowance, Compute, ForTenant, GrantedProvider, ProviderInfo, ProviderLimits, SetProvider,
};
use skillyard_domain::{BudgetHolder, ProjectId, ProviderId, ProviderKind, TenantId};

use super::job::project;
use crate::{
    Exit,
    context::Context,
    error::{Advise, Failure},
    printer::Printer,
    render,
    text::some_of,
};

const SEE_IDS: &str = "See the providers with `skillyard provider list`";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Add a provider, or replace all its settings
    Set(Set),
    /// List the tenant's providers
    List,
    /// Show a project's providers, its quota and its agents' budgets
    Show(InProject),
    /// Connect to a provider as a job of the project would
    Probe(Granted),
    /// Let a project run jobs on a provider
    Grant(Granted),
    /// Take a provider from a project, and cancel its jobs there that have not started
    Revoke(Granted),
    /// Remove a provider that is running no job
    Remove(Named),
    /// Change a project's quota
    Quota {
        #[command(flatten)]
        project: InProject,

        /// Jobs at a time; 0 holds the queue
        #[arg(long, value_name = "N")]
        max_concurrent: Option<u32>,

        /// GPU-hours in any 30 days
        #[arg(long, value_name = "HOURS", value_parser = hours)]
        gpu_hours: Option<f64>,

        /// Lift the limit on GPU-hours
        #[arg(long, conflicts_with = "gpu_hours")]
        unlimited_gpu_hours: bool,
    },
    /// Let an agent run jobs on a provider with nobody's approval
    Budget {
        #[command(flatten)]
        granted: Granted,

        /// `agent:ID`, or `user:ID` for that user's saved logins and unbound agents
        holder: BudgetHolder,

        /// Hours of running time, from now on
        #[arg(long, required_unless_present = "remove", value_parser = hours)]
        hours: Option<f64>,

        /// GPU-hours, from now on
        #[arg(long, value_name = "HOURS", default_value_t = 0.0, value_parser = hours)]
        gpu_hours: f64,

        /// Remove the budget
        #[arg(long, conflicts_with_all = ["hours", "gpu_hours"])]
        remove: bool,
    },
}

#[derive(Debug, clap::Args)]
struct Named {
    /// The provider
    id: ProviderId,

    /// For the operator: the tenant whose `local` provider this is
    #[arg(long, value_name = "ID")]
    tenant: Option<TenantId>,
}

#[derive(Debug, clap::Args)]
struct InProject {
    /// The project [default: that of the default scope, else your only one]
    #[arg(long, value_name = "ID")]
    project: Option<ProjectId>,
}

#[derive(Debug, clap::Args)]
struct Granted {
    /// The provider
    id: ProviderId,

    #[command(flatten)]
    within: InProject,
}

#[derive(Debug, clap::Args)]
struct Set {
    #[command(flatten)]
    named: Named,

    /// local, ssh, slurm or kubernetes
    #[arg(long)]
    kind: ProviderKind,

    /// A project that may run jobs on it; may be repeated
    #[arg(long = "project", value_name = "ID")]
    projects: Vec<ProjectId>,

    /// A JSON object with the settings of its kind; `-` reads standard input
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,

    /// Take one setting's text from a file, as in private_key=id_ed25519; may be repeated
    #[arg(long, value_name = "NAME=FILE", value_parser = named_file)]
    file: Vec<(String, PathBuf)>,

    /// How many GPUs it has
    #[arg(long, value_name = "N", default_value_t = 0)]
    gpus: u32,

    /// Jobs at a time [default: 8 for local and ssh, else 64]
    #[arg(long, value_name = "N")]
    max_concurrent: Option<u32>,

    /// The most CPUs for one job
    #[arg(long, value_name = "N")]
    max_cpus: Option<u32>,

    /// The most memory for one job
    #[arg(long, value_name = "MB")]
    max_memory_mb: Option<u64>,

    /// The most GPUs for one job
    #[arg(long, value_name = "N")]
    max_gpus: Option<u32>,

    /// The longest time-out for one job
    #[arg(long, value_name = "SECONDS")]
    max_timeout: Option<u64>,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (client, printer) = (ctx.client()?, &ctx.printer);
    match args.command {
        Command::Set(set) => {
            let (id, tenant) = (&set.named.id, set.named.tenant());
            let provider = client.set_provider(id, &tenant, &set.body()?).await?;
            announce(printer, &provider);
            printer.hint(format_args!("Try it with `skillyard provider probe {id}`"));
        }
        Command::List => {
            let list = client.providers().await?;
            let row = |it: &ProviderInfo| {
                let [id, kind, gpus, jobs] = cells(&it.id, it.kind, it.limits);
                [id, kind, gpus, jobs, some_of(&it.projects)]
            };
            let header = ["ID", "KIND", "GPUS", "JOBS AT A TIME", "PROJECTS"];
            let rows = list.providers.iter().map(row);
            render::list(printer, &list, header, rows, "no providers");
        }
        Command::Show(within) => show(printer, &client.compute(&within.get(ctx).await?).await?),
        Command::Probe(Granted { id, within }) => {
            let probe = client.probe_provider(&within.get(ctx).await?, &id).await?;
            printer.json(&probe);
            if !probe.ready {
                printer.error(format_args!("`{id}` is not ready: {}", probe.message));
                return Ok(Exit::Failure);
            }
            printer.status("Reached", format_args!("{id}: {}", probe.message));
        }
        Command::Grant(granted) => granted.set(ctx, true).await?,
        Command::Revoke(granted) => granted.set(ctx, false).await?,
        Command::Remove(named) => {
            let id = &named.id;
            (client.remove_provider(id, &named.tenant()).await).if_missing(SEE_IDS)?;
            printer.json(&json!({ "id": id, "removed": true }));
            printer.status("Removed", format_args!("provider {id}"));
        }
        Command::Quota {
            project,
            max_concurrent,
            gpu_hours,
            unlimited_gpu_hours,
        } => {
            let project = project.get(ctx).await?;
            let mut quota = client.compute(&project).await?.quota;
            quota.max_concurrent = max_concurrent.unwrap_or(quota.max_concurrent);
            quota.gpu_hours = (gpu_hours.or(quota.gpu_hours)).filter(|_| !unlimited_gpu_hours);
            printer.json(&client.set_job_quota(&project, &quota).await?);
            printer.status("Set", format_args!("the quota of project:{project}"));
        }
        Command::Budget {
            granted: Granted { id, within },
            holder,
            hours,
            gpu_hours,
            ..
        } => {
            let project = within.get(ctx).await?;
            if let Some(hours) = hours {
                let allowance = Allowance { hours, gpu_hours };
                printer.json(&(client.set_job_budget(&project, &id, &holder, &allowance)).await?);
                let text = format_args!("{holder} {hours} hours and {gpu_hours} GPU-hours on {id}");
                printer.status("Granted", text);
            } else {
                client.remove_job_budget(&project, &id, &holder).await?;
                printer.json(&json!({ "provider": id, "holder": holder, "removed": true }));
                printer.status("Removed", format_args!("the budget of {holder} on {id}"));
            }
        }
    }
    Ok(Exit::Success)
}

impl Named {
    fn tenant(&self) -> ForTenant {
        let tenant = self.tenant.clone();
        ForTenant { tenant }
    }
}

impl InProject {
    async fn get(self, ctx: &Context) -> Result<ProjectId> {
        project(self.project, ctx).await
    }
}

impl Granted {
    async fn set(self, ctx: &Context, granted: bool) -> Result<()> {
        let project = self.within.get(ctx).await?;
        let provider = ctx.client()?.grant_provider(&project, &self.id, granted);
        announce(&ctx.printer, &provider.await.if_missing(SEE_IDS)?);
        Ok(())
    }
}

impl Set {
    fn body(&self) -> Result<SetProvider> {
        let text = match &self.settings {
            None => "{}".to_owned(),
            Some(path) if path.as_os_str() == "-" => {
                io::read_to_string(io::stdin()).context("cannot read standard input")?
            }
            Some(path) => fs_err::read_to_string(path)?,
        };
        // The parser's own message may quote a credential.
        let mut settings: Map<String, Value> = serde_json::from_str(&text).map_err(|cause| {
            let line = cause.line();
            Failure::usage(format!(
                "the settings are not a JSON object; see line {line}"
            ))
        })?;
        for (name, path) in &self.file {
            let text = fs_err::read_to_string(path)?;
            settings.insert(name.clone(), text.trim_end().into());
        }
        Ok(SetProvider {
            kind: self.kind,
            projects: self.projects.iter().cloned().collect(),
            limits: ProviderLimits {
                gpus: self.gpus,
                max_concurrent: self.max_concurrent,
                max_cpus: self.max_cpus,
                max_memory_mb: self.max_memory_mb,
                max_gpus: self.max_gpus,
                max_timeout_s: self.max_timeout,
            },
            settings,
        })
    }
}

fn announce(printer: &Printer, provider: &ProviderInfo) {
    printer.json(provider);
    let projects = match provider.projects.is_empty() {
        true => "no project".to_owned(),
        false => some_of(&provider.projects),
    };
    let id = &provider.id;
    printer.status("Set", format_args!("provider {id}, for {projects}"));
}

fn show(printer: &Printer, compute: &Compute) {
    let row = |it: &GrantedProvider| cells(&it.id, it.kind, it.limits);
    let header = ["ID", "KIND", "GPUS", "JOBS AT A TIME"];
    let rows = compute.providers.iter().map(row);
    render::list(printer, compute, header, rows, "no providers");
    let (quota, used) = (compute.quota, compute.used_gpu_hours);
    let most = (quota.gpu_hours).map_or_else(String::new, |most| format!(" of {most}"));
    printer.line(format_args!(
        "Quota: {} jobs at a time; {used:.2}{most} GPU-hours used in 30 days",
        quota.max_concurrent
    ));
    for budget in &compute.budgets {
        let (used, granted) = (budget.used, budget.granted);
        printer.line(format_args!(
            "Budget of {} on {}: {:.2} of {} hours and {:.2} of {} GPU-hours used",
            budget.holder,
            budget.provider,
            used.hours,
            granted.hours,
            used.gpu_hours,
            granted.gpu_hours
        ));
    }
}

fn cells(id: &ProviderId, kind: ProviderKind, limits: ProviderLimits) -> [String; 4] {
    let jobs = limits.max_concurrent.unwrap_or_default();
    let (gpus, jobs) = (limits.gpus.to_string(), jobs.to_string());
    [id.to_string(), kind.to_string(), gpus, jobs]
}

/// JSON would send what is not finite as no limit at all.
fn hours(text: &str) -> Result<f64, &'static str> {
    let number = text.parse::<f64>().ok();
    (number.filter(|it| it.is_finite() && *it >= 0.0)).ok_or("use a number, such as 2.5")
}

fn named_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, path) = text.split_once('=').ok_or("use NAME=FILE")?;
    Ok((name.to_owned(), path.into()))
}
