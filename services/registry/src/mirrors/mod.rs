//! Mirrors: scopes that follow a source outside the registry.
//!
//! A request or a schedule only marks a mirror as due. The `scheduler` of some replica then takes
//! its lease and runs the `sync`, which gathers a `harvest` and publishes it like any push.

mod definition;
mod harvest;
mod memory;
mod patterns;
mod peer;
mod proposals;
mod report;
mod routes;
mod scheduler;
mod sources;
mod sync;
mod table;

pub(crate) use report::recalled_upstream;
pub(crate) use routes::routes;
pub(crate) use scheduler::start;
use skillyard_skill::{Limits, intake};
use tokio::sync::Notify;
use url::Url;

#[derive(Debug, Clone, clap::Args)]
#[group(id = "mirrors")]
pub(crate) struct Settings {
    /// What `github:` stands for in a mirror's source [default: GitHub]
    #[arg(long, env = "SKILLYARD_GITHUB_URL", value_name = "URL")]
    github_url: Option<Url>,

    /// What `clawhub:` stands for in a mirror's source [default: ClawHub]
    #[arg(long, env = "SKILLYARD_CLAWHUB_URL", value_name = "URL")]
    clawhub_url: Option<Url>,
}

pub(crate) struct Mirrors {
    sources: skillyard_sources::Settings,
    /// Spares a sync the wait for the scheduler's next look.
    wake: Notify,
}

impl Mirrors {
    pub fn new(settings: &Settings, limits: Limits) -> Self {
        let public = skillyard_sources::Settings::default();
        Self {
            sources: skillyard_sources::Settings {
                github: settings.github_url.clone().unwrap_or(public.github),
                clawhub: settings.clawhub_url.clone().unwrap_or(public.clawhub),
                intake: intake::Options {
                    limits,
                    ..public.intake
                },
                allow_local: false,
            },
            wake: Notify::new(),
        }
    }
}
