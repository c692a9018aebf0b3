//! The compute broker: jobs on the team's machines, and model endpoints, for callers who never
//! hold their credentials.
//!
//! `jobs` takes a job in, `queue` gives it a slot and drives it through one of the `providers`, and
//! `files` holds what goes in and what comes out.

mod endpoints;
mod evaluations;
mod files;
mod jobs;
mod providers;
mod queue;
mod secrets;

use actix_web::web::Data;
use skillyard_blobs::{Blobs, Store};
use skillyard_platform::Platform;
use utoipa_actix_web::service_config::ServiceConfig;

#[derive(Debug, Clone, clap::Args)]
#[group(id = "compute-broker")]
pub struct Settings {
    #[command(flatten)]
    queue: queue::Settings,
    #[command(flatten)]
    files: files::Settings,
    #[command(flatten)]
    local: providers::local::Settings,
}

pub struct Broker {
    platform: Data<Platform>,
    blobs: Blobs,
    files: files::Files,
    queue: queue::Queue,
    pinner: jobs::Pinner,
    providers: providers::Opened,
    local: providers::local::Host,
}

impl Broker {
    pub fn open(
        platform: &Data<Platform>,
        shared: &skillyard_platform::Settings,
        store: &Store,
        settings: &Settings,
    ) -> anyhow::Result<Data<Self>> {
        let broker = Data::new(Self {
            platform: Data::clone(platform),
            // Uncached, since nothing tells a broker of an erasure.
            blobs: Blobs::new(platform.db.clone(), store.clone(), 0),
            files: files::Files::new(platform, store, &settings.files),
            queue: queue::Queue::new(&settings.queue),
            pinner: jobs::Pinner::default(),
            providers: providers::Opened::default(),
            local: providers::local::Host::new(shared, &settings.local)?,
        });
        queue::start(&broker);
        files::start(&broker);
        evaluations::start(&broker);
        Ok(broker)
    }
}

pub fn routes(config: &mut ServiceConfig, broker: &Data<Broker>) {
    config
        .app_data(Data::clone(broker))
        .configure(jobs::routes)
        .configure(queue::routes)
        .configure(files::routes)
        .configure(providers::routes)
        .configure(providers::kubernetes::routes)
        .configure(secrets::routes)
        .configure(endpoints::routes)
        .configure(evaluations::routes);
}
