//! Waivers of the built-in scanner's findings, and a tenant's own scanner.

mod courier;
mod handlers;
mod holds;
pub(crate) mod tables;
mod verdicts;
mod waivers;

use std::fmt::Display;

use actix_web::web::Data;
pub(crate) use holds::Holds;
use skillyard_api::{Finding, Scan};
use skillyard_db::{TenantTable, find_in};
use skillyard_domain::Event;
use skillyard_platform::{Authorized, rights::Right};
use skillyard_skill::VersionId;
use tokio::sync::Notify;
use utoipa_actix_web::service_config::ServiceConfig;
pub(crate) use waivers::Waivers;

use self::tables::{scan, waiver};
use crate::{Registry, error::Result, readings::Reading, reason::checked_reason};

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(waivers::list_waived)
        .service(waivers::list_waivers)
        .service(waivers::waive_finding)
        .service(waivers::remove_waiver)
        .service(handlers::show_scanner)
        .service(handlers::set_scanner)
        .service(handlers::remove_scanner)
        .service(handlers::override_scan)
        .service(verdicts::give_verdict);
}

#[derive(Default)]
pub(crate) struct Scanners {
    /// Spares a new scanner the wait for the next look.
    set: Notify,
}

/// Starts what runs in the background.
pub(crate) fn start(registry: &Data<Registry>) {
    tokio::spawn(courier::supervise(Data::clone(registry)));
}

/// What today's rules and the tenant's scanner say of a version that the caller may read.
pub(crate) async fn findings(
    proof: &Authorized<impl Right>,
    id: VersionId,
    reading: &Reading,
) -> Result<(Vec<Finding>, Option<Scan>)> {
    let (db, tenant) = (proof.reader(), proof.tenant());
    let mut findings = reading.findings.clone();
    let ids = findings.iter().map(|finding| &finding.id);
    let waivers = find_in(db, waiver::Entity::of(tenant), waiver::Column::Finding, ids).await?;
    for finding in &mut findings {
        let row = waivers.iter().find(|row| row.finding == finding.id);
        finding.waiver = row.cloned().map(Into::into);
    }
    let scan = scan::of_version(tenant, id).one(db).await?;
    Ok((findings, scan.map(Scan::from)))
}

fn changed(setting: &str, id: impl Display, value: Option<&str>) -> Event {
    Event::SettingChanged {
        setting: setting.to_owned(),
        id: Some(id.to_string()),
        value: value.map(str::to_owned),
    }
}
