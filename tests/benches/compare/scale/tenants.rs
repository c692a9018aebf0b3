//! One server with 1,000 tenants, and with 2,000 clients that watch one of them.

use anyhow::Result;
use serde_json::json;

use super::probe::Probe;
use super::watchers::Watchers;
use crate::api::Api;
use crate::generated::{self, document};
use crate::measure::{Bench, Samples};
use crate::process::{self, timed};
use crate::report::{self, megabytes, milliseconds};
use crate::server::{BASE, SCOPE, Server};

const TENANTS: usize = 1_000;
const SKILLS_EACH: usize = 100;
const WATCHERS: usize = 2_000;
const BOUND_BYTES: u64 = 16 << 20;

pub fn run(bench: &Bench) -> Result<String> {
    eprintln!("Making {TENANTS} tenants");
    let mut server = super::new_server(bench)?;
    let admin = server.api.clone();
    let mut probe = Probe::new(bench, &admin)?;
    let mut columns = vec![("One tenant", probe.measure(&server)?)];

    let folder = process::fresh_folder(&bench.scratch)?;
    generated::write_recipes(&folder, 0..SKILLS_EACH, "Look it up.")?;
    let mut tenants = Vec::new();
    for number in 1..TENANTS {
        let tenant = admin.add_tenant(&format!("tenant-{number}"))?;
        process::output(&mut bench.new_user()?.push(&tenant, &folder))?;
        tenants.push(tenant);
    }
    server.restart()?;
    let mut rows = vec![
        ("Memory, with no tenant active", memory_after(&server, &[])?),
        ("100 active", memory_after(&server, &tenants[..100])?),
        ("All active", memory_after(&server, &tenants)?),
    ];
    columns.push(("1,000 active tenants", probe.measure(&server)?));

    let before = server.daemon.resident_bytes()?;
    let mut watchers = Watchers::connect(&admin, WATCHERS)?;
    let each = server.daemon.resident_bytes()?.saturating_sub(before) / WATCHERS as u64;
    let mut announced = 0;
    let heard = Samples::of(5, || {
        announced += 1;
        let name = format!("news-{announced}");
        let skill = json!({ "files": { "SKILL.md": document(&name, "Read it.") } });
        timed(|| {
            admin.put(&format!("{BASE}/{name}"), skill)?;
            watchers.hear(&name)
        })
    })?;
    columns.push(("And 2,000 watchers", probe.measure(&server)?));
    drop(watchers);

    server.restart_with("SKILLYARD_CATALOG_CACHE_BYTES", BOUND_BYTES)?;
    server.restart_with("SKILLYARD_SEARCH_CACHE_BYTES", BOUND_BYTES)?;
    rows.extend([
        (
            "All active, with catalogs and indexes held to 16 MiB each",
            memory_after(&server, &tenants)?,
        ),
        ("Memory for each watcher", format!("{} kB", each / 1000)),
        (
            "A push reaches 2,000 watchers",
            milliseconds(heard.median()) + " ms",
        ),
    ]);
    Ok(format!(
        "{}\nTimes are in milliseconds. Each other tenant has {SKILLS_EACH} skills.\n\n{}",
        report::columns(&columns),
        report::column(super::backend(), &rows),
    ))
}

/// Each of those tenants has searched, which loads its catalog and builds its index.
fn memory_after(server: &Server, active: &[Api]) -> Result<String> {
    for tenant in active {
        tenant.fetch(&format!("/api/v1/view/search?scope={SCOPE}&q=tide"))?;
    }
    server.daemon.resident_bytes().map(megabytes)
}
