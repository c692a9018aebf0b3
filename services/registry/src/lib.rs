//! The registry service: skills, their versions, proposals, pushes and bundles.
//!
//! `routes` holds the handlers. Reads go through `view`, `lookup` and `storage`; every write goes through
//! `checks` and then the `ledger`.

mod advice;
mod builtin;
mod checks;
mod clawhub;
mod comparison;
mod diff;
mod error;
mod events;
mod git;
mod history;
mod inventory;
mod ledger;
mod links;
mod lookup;
mod mcp;
mod mirrors;
mod one_skill;
mod outcomes;
mod promotion;
mod prompt;
mod proposals;
mod publish;
mod quota;
mod readings;
mod reason;
mod recall;
mod receive;
mod rendition;
mod review;
mod routes;
mod scanning;
mod search;
mod selection;
mod settings;
mod signatures;
mod storage;
mod transfer;
mod usage;
mod view;

use actix_web::web::Data;
use anyhow::Context;
pub use routes::routes;
pub use settings::Settings;
use skillyard_blobs::Blobs;
use skillyard_platform::Platform;
use skillyard_skill::Limits;

use crate::{builtin::Builtin, quota::Quotas};

pub struct Registry {
    platform: Data<Platform>,
    blobs: Blobs,
    builtin: Builtin,
    limits: Limits,
    quotas: Quotas,
    indexes: search::Indexes,
    rosters: advice::Rosters,
    usage: usage::Usage,
    readings: readings::Readings,
    renditions: rendition::Renditions,
    repositories: git::Repositories,
    inventory: inventory::Inventory,
    signer: signatures::Signer,
    scanners: scanning::Scanners,
    mirrors: mirrors::Mirrors,
}

impl Registry {
    pub async fn open(
        platform: &Data<Platform>,
        store: skillyard_blobs::Store,
        settings: &Settings,
    ) -> anyhow::Result<Data<Self>> {
        let builtin = Builtin::load().context("a built-in skill is not valid")?;
        view::switches::make_way_for_tenants(&platform.db, &builtin.shelf).await?;
        events::start(platform);
        let registry = Data::new(Self {
            platform: Data::clone(platform),
            blobs: Blobs::new(
                platform.db.clone(),
                store.clone(),
                settings.blob_cache_bytes,
            ),
            builtin,
            limits: settings.limits,
            quotas: settings.quotas,
            indexes: search::Indexes::new(settings.search_cache_bytes),
            rosters: advice::Rosters::default(),
            usage: usage::Usage::start(platform),
            readings: readings::Readings::default(),
            renditions: rendition::Renditions::default(),
            repositories: git::Repositories::default(),
            inventory: inventory::Inventory::default(),
            signer: signatures::Signer::default(),
            scanners: scanning::Scanners::default(),
            mirrors: mirrors::Mirrors::new(&settings.mirrors, settings.limits),
        });
        mirrors::start(&registry);
        scanning::start(&registry);
        recall::start(&registry);
        actix_web::rt::spawn(recall::sweep_erased_tenants(registry.clone(), store));
        inventory::start(&registry);
        Ok(registry)
    }
}
