//! How times and memory follow the number of skills, tenants, events and watchers.

pub mod costs;
pub mod events;
mod neighbours;
mod probe;
pub mod skills;
pub mod tenants;
mod watchers;

use anyhow::Result;

use crate::backend::Backend;
use crate::measure::Bench;
use crate::server::Server;
use crate::setting;

fn backend() -> Backend {
    match setting("SKILLYARD_BENCH_EMBEDDED") {
        Ok(_) => Backend::Embedded,
        Err(_) => Backend::Team,
    }
}

fn new_server(bench: &Bench) -> Result<Server> {
    Server::start(&bench.binary, backend(), &bench.scratch)
}
