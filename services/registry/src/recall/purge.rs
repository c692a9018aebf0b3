//! What a purge erases, and the part of it that one transaction does.

use std::collections::{BTreeMap, HashSet};

use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, ModelTrait, QueryFilter, QueryOrder, QuerySelect,
    sea_query::{Expr, ExprTrait, Query},
};
use skillyard_api::{NewPurge, PurgeReport, PurgeState, Sharer};
use skillyard_catalog::find_contents;
use skillyard_db::{
    Json, TenantTable, Text, Write,
    entities::{content, recall, version},
    find_in, upsert,
};
use skillyard_domain::{RecallState, TenantId};
use skillyard_platform::{ApiError, Authorized, rights::AdministerTenant};
use skillyard_skill::{Digest, FileEntry, Manifest, SkillPath, Traits, VersionId};

use super::{RecallError, erasure, reach::Reach, withdraw::Withdrawal};
use crate::{Registry, clawhub::staged, error::Result, quota, scanning::tables::scan};

const CONTENTS_AT_ONCE: u64 = 500;

pub(super) struct Plan {
    pub report: PurgeReport,
    erased: Vec<FileEntry>,
}

/// With no file `named`, those are erased that no other version has.
pub(super) async fn plan(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    id: VersionId,
    named: &[SkillPath],
) -> Result<Plan> {
    let content = find_contents(db, tenant, [id]).await?.get(id)?;
    let files = content.files.files();
    let digest_of = |path: &SkillPath| {
        let file = content.files.get(path.as_str());
        (file.map(|file| file.sha256)).ok_or_else(|| ApiError::no_such("file", path))
    };
    let mut doomed: HashSet<_> = match named {
        [] => files.iter().map(|file| file.sha256).collect(),
        _ => named.iter().map(digest_of).collect::<Result<_, _>>()?,
    };
    let mut holders = holders(db, tenant, &doomed).await?;
    holders.remove(&id);
    let mut sharers = Vec::new();
    for (version_id, shared) in holders {
        if named.is_empty() {
            doomed.retain(|digest| !shared.contains(digest));
            continue;
        }
        let rows = Reach::tenant().versions(db, tenant, version_id).await?;
        let places = (rows.iter()).map(|row| format!("{}/{}@{}", *row.scope, row.key, row.number));
        sharers.push(Sharer {
            version_id,
            places: places.collect(),
        });
    }
    let (erased, kept): (Vec<_>, Vec<_>) =
        (files.iter().cloned()).partition(|file| doomed.contains(&file.sha256));
    let paths = |files: &[FileEntry]| files.iter().map(|file| file.path.clone()).collect();
    let report = PurgeReport {
        version_id: id,
        state: PurgeState::Planned,
        erased: paths(&erased),
        kept: paths(&kept),
        sharers,
        moves: Vec::new(),
    };
    Ok(Plan { report, erased })
}

/// The versions that are not purged and have any of `digests`, each with those that it has. No
/// index leads from a blob to its versions, so this reads every manifest of the tenant.
pub(super) async fn holders(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    digests: &HashSet<Digest>,
) -> Result<BTreeMap<VersionId, HashSet<Digest>>> {
    let (mut holders, mut after) = (BTreeMap::new(), String::new());
    loop {
        let page: Vec<(Text<VersionId>, Json<Manifest>)> = content::Entity::of(tenant)
            .filter(content::Column::Id.gt(&after))
            .select_only()
            .columns([content::Column::Id, content::Column::Files])
            .order_by_asc(content::Column::Id)
            .limit(CONTENTS_AT_ONCE)
            .into_tuple()
            .all(db)
            .await?;
        let Some((last, _)) = page.last() else { break };
        after = last.to_string();
        for (id, manifest) in page {
            let all = manifest.files().iter().map(|file| file.sha256);
            let held: HashSet<_> = all.filter(|digest| digests.contains(digest)).collect();
            holders.extend((!held.is_empty()).then_some((*id, held)));
        }
    }
    let purged = recall::Entity::of(tenant).filter(recall::Column::Purged.eq(true));
    for recall in purged.all(db).await? {
        holders.remove(&*recall.version_id);
    }
    Ok(holders)
}

impl Registry {
    pub(super) async fn purge(
        &self,
        proof: &Authorized<AdministerTenant>,
        id: VersionId,
        asked: &NewPurge,
        reason: &str,
    ) -> Result<PurgeReport> {
        let mut transaction = proof.write().await?;
        let db = transaction.connection();
        let Plan { mut report, erased } = plan(db, proof.tenant(), id, &asked.files).await?;
        let sharers = report.sharers.iter().map(|sharer| sharer.version_id);
        if !sharers.clone().all(|id| asked.sharers.contains(&id)) {
            return Err(RecallError::Shared(report.sharers.len()).into());
        }
        let ids: Vec<_> = [id].into_iter().chain(sharers).collect();
        let withdrawal = Withdrawal {
            reach: &Reach::tenant(),
            name: &asked.name,
            ids: &ids,
            reason,
            state: RecallState::Purged,
        };
        report.moves = self.withdraw(proof, &mut transaction, &withdrawal).await?;
        let digests: Vec<_> = erased.iter().map(|file| file.sha256).collect();
        self.unindex(&transaction, &digests).await?;
        blank_contents(&transaction, &ids).await?;
        drop_staged(&transaction, &erased).await?;
        drop_confirmations(&transaction).await?;
        let job = erasure::erase_later(&transaction, Vec::new()).await?;
        transaction.commit().await?;

        self.forget(proof.tenant());
        report.state = if self.erase(job).await {
            PurgeState::Erased
        } else {
            PurgeState::Erasing
        };
        Ok(report)
    }

    /// Gives their bytes back to the quota.
    pub(super) async fn unindex(&self, write: &Write, digests: &[Digest]) -> Result<()> {
        let freed = self.blobs.unindex(write, digests).await?;
        let mut quota = quota::row_of(write.connection(), write.tenant()).await?;
        quota.used_bytes = Ord::max(quota.used_bytes - freed as i64, 0);
        Ok(upsert(write.connection(), [quota]).await?)
    }
}

/// Leaves only the manifest, from which the version's id follows. A scanner's verdict may quote a file.
async fn blank_contents(write: &Write, ids: &[VersionId]) -> Result<()> {
    let scans = scan::Entity::of(write.tenant());
    for row in find_in(write.connection(), scans, scan::Column::VersionId, ids).await? {
        row.delete(write.connection()).await?;
    }
    let versions = version::Entity::of(write.tenant());
    let mut versions = find_in(
        write.connection(),
        versions,
        version::Column::VersionId,
        ids,
    )
    .await?;
    for mirrored in versions.iter_mut().filter_map(|row| row.mirrored.as_mut()) {
        mirrored.0.licence = None;
    }
    upsert(write.connection(), versions).await?;
    let (db, all) = (write.connection(), content::Entity::of(write.tenant()));
    let rows = find_in(db, all, content::Column::Id, ids).await?;
    let blank = |row| content::Model {
        description: String::new(),
        gate_error: None,
        traits: Json(Traits::default()),
        ..row
    };
    Ok(upsert(db, rows.into_iter().map(blank)).await?)
}

/// A ClawHub client sends a rendition, whose `SKILL.md` has another hash than the stored one, so
/// every upload that was spent goes too.
async fn drop_staged(write: &Write, erased: &[FileEntry]) -> Result<()> {
    let sizes: HashSet<_> = erased.iter().map(|file| file.size as i64).collect();
    let may_be_a_copy = Condition::any()
        .add(staged::Column::Spent.eq(true))
        .add(staged::Column::ExpiresAt.lte(write.at()))
        .add(staged::Column::Size.is_in(sizes));
    staged::Entity::delete_in(write.tenant())
        .filter(may_be_a_copy)
        .exec(write.connection())
        .await?;
    Ok(())
}

/// The auth service's rows are sealed, so any may quote the secret. One that is being carried out
/// stays, since it may be this very request.
async fn drop_confirmations(write: &Write) -> Result<()> {
    let is_idle = Condition::any()
        .add(Expr::col("confirmed").is_null())
        .add(Expr::col("confirmed").eq(false))
        .add(Expr::col("sealed_answer").is_not_null())
        .add(Expr::col("expires_at").lte(write.at()));
    let statement = Query::delete()
        .from_table("confirmations")
        .and_where(Expr::col("tenant").eq(write.tenant().as_str()))
        .cond_where(is_idle)
        .to_owned();
    write.connection().execute(&statement).await?;
    Ok(())
}
