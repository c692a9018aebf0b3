//! The auth service by itself.

use clap::Parser;
use skillyard_platform::{Listener, Platform, Service};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Skillyard's auth service: tenants, users, projects, members and tokens
#[derive(Parser)]
#[command(name = "skillyard-auth", version)]
struct Args {
    #[command(flatten)]
    platform: skillyard_platform::Settings,
    #[command(flatten)]
    auth: skillyard_auth::Settings,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    skillyard_platform::run(&args.platform, async {
        let listener = Listener::bind(&args.platform, Some(Service::Auth))?;
        let platform = Platform::open(&args.platform, &listener.local_url).await?;
        skillyard_auth::first_start(&platform, &args.auth)
            .await?
            .announce(&mut std::io::stdout())?;
        listener.serve(platform, skillyard_auth::routes).await
    })
}
