//! The compute broker by itself.

use clap::Parser;
use skillyard_compute_broker::{Broker, routes};
use skillyard_platform::{Listener, Platform, Service};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Skillyard's compute broker: jobs, providers and model endpoints
#[derive(Parser)]
#[command(name = "skillyard-compute-broker", version)]
struct Args {
    #[command(flatten)]
    platform: skillyard_platform::Settings,
    #[command(flatten)]
    store: skillyard_blobs::StoreSettings,
    #[command(flatten)]
    broker: skillyard_compute_broker::Settings,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    skillyard_platform::run(&args.platform, async {
        let listener = Listener::bind(&args.platform, Some(Service::ComputeBroker))?;
        let platform = Platform::open(&args.platform, &listener.local_url).await?;
        let store = args.store.open(|| platform.blob_folder(&args.platform))?;
        let broker = Broker::open(&platform, &args.platform, &store, &args.broker)?;
        listener
            .serve(platform, move |config| routes(config, &broker))
            .await
    })
}
