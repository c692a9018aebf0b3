//! Checking one state of the database against itself and against the store. It only reads.

mod chain;
mod manifests;

use std::fmt::Display;

use anyhow::Result;
use sea_orm::{DatabaseConnection, EntityTrait};
use serde::Serialize;
use skillyard_blobs::Store;
use skillyard_db::entities::tenant;

use crate::{
    fetch::{Step, read_all},
    objects::{self, Kind},
    require_current_schema, snapshot,
};

const MAX_LISTED: usize = 100;

#[derive(Debug, Default, Serialize)]
pub struct Findings {
    pub tenants: u64,
    pub events: u64,
    pub manifests: u64,
    pub objects: u64,
    pub bytes: u64,
    pub faults: u64,
    /// The first of them.
    pub listed: Vec<String>,
}

impl Findings {
    fn add(&mut self, fault: impl Display) {
        self.faults += 1;
        if self.listed.len() < MAX_LISTED {
            self.listed.push(fault.to_string());
        }
    }
}

pub async fn verify(db: &DatabaseConnection, store: &Store) -> Result<Findings> {
    let (snapshot, mut findings) = (snapshot(db).await?, Findings::default());
    require_current_schema(&snapshot).await?;
    for head in tenant::Entity::find().all(&snapshot).await? {
        findings.tenants += 1;
        chain::check(&snapshot, &head, &mut findings).await?;
        manifests::check(&snapshot, &head.tenant, &mut findings).await?;
    }
    let list = objects::list(&snapshot, [Kind::JobFile, Kind::Pack]).await?;
    snapshot.rollback().await?;

    read_all(db, store, list, |_, step| {
        match step {
            Step::Begin | Step::Gone => {}
            Step::Bytes(bytes) => findings.bytes += bytes.len() as u64,
            Step::Whole => findings.objects += 1,
            Step::Damaged(damage) => findings.add(damage),
        }
        Ok(())
    })
    .await?;
    Ok(findings)
}
