//! The database's schema, as steps. A released step never changes; add another.

use sea_orm_migration::{MigrationTrait, MigratorTrait};

mod m0001_registry;
mod m0002_sign_in;
mod m0003_workloads;
mod m0004_webhooks;
mod m0005_scim;
mod m0006_switches;
mod m0007_usage;
mod m0008_links;
mod m0009_clawhub;
mod m0010_mirrors;
mod m0011_scanning;
mod m0012_signatures;
mod m0013_recalls;
mod m0014_inventory;
mod m0015_jobs;
mod m0016_job_files;
mod m0017_secrets;
mod m0018_evaluations;
mod m0019_browsing;
mod m0020_suspension;
mod tables;

pub struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![
            Box::new(m0001_registry::Migration),
            Box::new(m0002_sign_in::Migration),
            Box::new(m0003_workloads::Migration),
            Box::new(m0004_webhooks::Migration),
            Box::new(m0005_scim::Migration),
            Box::new(m0006_switches::Migration),
            Box::new(m0007_usage::Migration),
            Box::new(m0008_links::Migration),
            Box::new(m0009_clawhub::Migration),
            Box::new(m0010_mirrors::Migration),
            Box::new(m0011_scanning::Migration),
            Box::new(m0012_signatures::Migration),
            Box::new(m0013_recalls::Migration),
            Box::new(m0014_inventory::Migration),
            Box::new(m0015_jobs::Migration),
            Box::new(m0016_job_files::Migration),
            Box::new(m0017_secrets::Migration),
            Box::new(m0018_evaluations::Migration),
            Box::new(m0019_browsing::Migration),
            Box::new(m0020_suspension::Migration),
        ]
    }
}
