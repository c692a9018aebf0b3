//! From a name to its version, to its manifest, to its blobs.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, QueryFilter, QueryOrder, QuerySelect,
    sea_query::{Expr, ExprTrait, Query},
};
use skillyard_db::{
    TenantTable,
    entities::{blob, content, recall},
    find_in,
};
use skillyard_domain::TenantId;
use skillyard_skill::Manifest;

use super::Findings;

const AT_ONCE: u64 = 200;

/// A table whose `version_id` must be in another, with the columns that must be equal.
type Reference = (
    &'static str,
    &'static str,
    &'static [(&'static str, &'static str)],
);

const SAME_VERSION: &[(&str, &str)] = &[
    ("scope", "scope"),
    ("version_id", "version_id"),
    ("key", "key"),
];
const REFERENCES: [Reference; 3] = [
    ("pointers", "versions", SAME_VERSION),
    ("tags", "versions", SAME_VERSION),
    ("versions", "contents", &[("version_id", "id")]),
];

pub(super) async fn check(
    db: &DatabaseTransaction,
    tenant: &TenantId,
    findings: &mut Findings,
) -> Result<()> {
    for reference in REFERENCES {
        check_reference(db, tenant, reference, findings).await?;
    }
    let purged = recall::Entity::of(tenant).filter(recall::Column::Purged.eq(true));
    let purged = purged.all(db).await?.into_iter();
    let purged: HashSet<_> = purged.map(|row| row.version_id.to_string()).collect();
    let mut after = String::new();
    loop {
        // As text, so that a damaged row is a finding and not the end of the search.
        let page: Vec<(String, String)> = content::Entity::of(tenant)
            .filter(content::Column::Id.gt(&after))
            .select_only()
            .columns([content::Column::Id, content::Column::Files])
            .order_by_asc(content::Column::Id)
            .limit(AT_ONCE)
            .into_tuple()
            .all(db)
            .await?;
        let Some((last, _)) = page.last() else {
            return Ok(());
        };
        after.clone_from(last);
        let mut retained = Vec::new();
        for (id, files) in page {
            findings.manifests += 1;
            match serde_json::from_str::<Manifest>(&files) {
                Ok(manifest) if manifest.id().to_string() == id => {
                    retained.extend((!purged.contains(&id)).then_some((id, manifest)));
                }
                _ => findings.add(format_args!(
                    "the manifest {id} of {tenant} does not give its id"
                )),
            }
        }
        check_files(db, tenant, &retained, findings).await?;
    }
}

async fn check_files(
    db: &DatabaseTransaction,
    tenant: &TenantId,
    manifests: &[(String, Manifest)],
    findings: &mut Findings,
) -> Result<()> {
    let files = manifests.iter().flat_map(|(_, manifest)| manifest.files());
    let digests = files.map(|file| file.sha256);
    let rows = find_in(db, blob::Entity::of(tenant), blob::Column::Digest, digests).await?;
    let sizes: HashMap<_, _> = rows.iter().map(|it| (*it.digest, it.size as u64)).collect();
    for (id, manifest) in manifests {
        let files = manifest.files().iter();
        for file in files.filter(|file| sizes.get(&file.sha256) != Some(&file.size)) {
            let path = file.path.as_str();
            findings.add(format_args!(
                "{path:?} of {id} of {tenant} is not in the index of blobs"
            ));
        }
    }
    Ok(())
}

async fn check_reference(
    db: &DatabaseTransaction,
    tenant: &TenantId,
    (from, to, columns): Reference,
    findings: &mut Findings,
) -> Result<()> {
    let mut target = Query::select();
    target.column((to, "tenant")).from(to);
    for &(ours, theirs) in [("tenant", "tenant")].iter().chain(columns) {
        target.and_where(Expr::col((from, ours)).equals((to, theirs)));
    }
    let dangling = Query::select()
        .columns(["scope", "key", "version_id"])
        .from(from)
        .and_where(Expr::col("tenant").eq(tenant.as_str()))
        .and_where(Expr::col("version_id").is_not_null())
        .and_where(Expr::exists(target).not())
        .to_owned();
    for row in db.query_all(&dangling).await? {
        let (scope, key, id): (String, String, String) = row.try_get_many_by_index()?;
        findings.add(format_args!(
            "{scope}/{key} of {tenant} has {id} in {from}, which is missing from {to}"
        ));
    }
    Ok(())
}
