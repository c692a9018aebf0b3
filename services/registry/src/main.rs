//! The registry service by itself.

use clap::Parser;
use skillyard_platform::{Listener, Platform, Service};
use skillyard_registry::{Registry, routes};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Skillyard's registry service: skills, versions, proposals and bundles
#[derive(Parser)]
#[command(name = "skillyard-registry", version)]
struct Args {
    #[command(flatten)]
    platform: skillyard_platform::Settings,
    #[command(flatten)]
    store: skillyard_blobs::StoreSettings,
    #[command(flatten)]
    registry: skillyard_registry::Settings,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    skillyard_platform::run(&args.platform, async {
        let listener = Listener::bind(&args.platform, Some(Service::Registry))?;
        let platform = Platform::open(&args.platform, &listener.local_url).await?;
        let store = args.store.open(|| platform.blob_folder(&args.platform))?;
        let registry = Registry::open(&platform, store, &args.registry).await?;
        listener
            .serve(platform, move |config| routes(config, &registry))
            .await
    })
}
