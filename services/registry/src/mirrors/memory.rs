//! What a mirror's earlier syncs found upstream.

use std::collections::BTreeMap;

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use skillyard_api::Refused;
use skillyard_db::{Json, TenantTable, Text, tenant_table, upsert};
use skillyard_domain::{MirrorId, TenantId, Upstream};
use skillyard_skill::{Digest, SkillName, VersionId};

use super::table;
use crate::scanning::Waivers;

const FORMAT: i64 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// Of the settings and waivers under which `settled` was gathered. Others may take more.
    pub terms: Option<Digest>,
    /// By key, the last of each name that was put to the ledger. It is not put again, whatever an
    /// administrator made of it.
    pub offered: BTreeMap<String, Offered>,
    /// Downloads from which nothing is left to take.
    pub settled: Vec<Upstream>,
    /// What was wrong in a source that comes as one download, for as long as that is unchanged.
    pub faults: Vec<Refused>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Offered {
    pub version_id: VersionId,
    pub collection: Option<SkillName>,
    /// The last download that held it.
    pub upstream: Upstream,
}

#[derive(Debug, Clone, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "mirror_memories")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: Text<TenantId>,
    #[sea_orm(primary_key, auto_increment = false)]
    pub mirror: Text<MirrorId>,
    pub format: i64,
    pub memory: Json<Memory>,
}

tenant_table!();

impl Memory {
    pub async fn load(
        db: &impl ConnectionTrait,
        mirror: &table::Model,
        waivers: &Waivers,
    ) -> Result<Self, DbErr> {
        let select = Entity::of(&mirror.tenant).filter(Column::Mirror.eq(mirror.id.as_str()));
        let row = select.one(db).await?;
        let mut memory = row.map(|row| row.memory.0).unwrap_or_default();
        let terms: String = waivers
            .0
            .iter()
            .chain([&mirror.revision])
            .map(String::as_str)
            .collect();
        let terms = Some(Digest::of(terms.as_bytes()));
        if memory.terms != terms {
            memory.terms = terms;
            memory.settled.clear();
        }
        Ok(memory)
    }

    pub async fn save(self, db: &impl ConnectionTrait, mirror: &table::Model) -> Result<(), DbErr> {
        let row = Model {
            tenant: mirror.tenant.clone(),
            mirror: mirror.id.clone(),
            format: FORMAT,
            memory: Json(self),
        };
        upsert(db, [row]).await
    }

    pub async fn erase(db: &impl ConnectionTrait, mirror: &table::Model) -> Result<(), DbErr> {
        let delete =
            Entity::delete_in(&mirror.tenant).filter(Column::Mirror.eq(mirror.id.as_str()));
        delete.exec(db).await.map(drop)
    }
}
