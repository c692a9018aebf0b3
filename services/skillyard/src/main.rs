//! The one binary: the command line and, with the `server` feature, `serve` and `admin`.

#[cfg(feature = "server")]
mod admin;
#[cfg(feature = "server")]
mod serve;
#[cfg(feature = "server")]
mod service_keys;
#[cfg(feature = "server")]
mod upkeep;
#[cfg(feature = "server")]
mod whole;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    #[cfg(feature = "server")]
    let status = whole::run();
    #[cfg(not(feature = "server"))]
    let status = skillyard_cli::run_alone(std::env::args_os(), None);
    status.into()
}
