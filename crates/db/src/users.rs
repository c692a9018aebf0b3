//! What policy decides from: read alike for a snapshot and inside a write.

use std::collections::{BTreeMap, HashMap};

use sea_orm::{ConnectionTrait, DbErr};
use skillyard_domain::{Rules, TenantId, User, UserId};

use crate::{
    TenantTable,
    entities::{member, rules, user},
    find_all,
};

/// The users named in `only`, or else all of them.
pub async fn find_users(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    only: Option<&[UserId]>,
) -> Result<Vec<User>, DbErr> {
    let mut roles: HashMap<UserId, BTreeMap<_, _>> = HashMap::new();
    for row in find_all(db, member::Entity::of(tenant), member::Column::User, only).await? {
        roles
            .entry(row.user.0)
            .or_default()
            .insert(row.project.0, row.role.0);
    }
    let rows = find_all(db, user::Entity::of(tenant), user::Column::Id, only).await?;
    let users = rows.into_iter().map(|row| User {
        roles: roles.remove(&row.id).unwrap_or_default(),
        id: row.id.0,
        admin: row.admin,
        operator: row.operator,
        service: row.service,
        disabled: row.disabled,
    });
    Ok(users.collect())
}

pub async fn find_user(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    id: &UserId,
) -> Result<Option<User>, DbErr> {
    let only = std::slice::from_ref(id);
    Ok(find_users(db, tenant, Some(only)).await?.pop())
}

pub async fn find_rules(db: &impl ConnectionTrait, tenant: &TenantId) -> Result<Rules, DbErr> {
    Ok(rules::Entity::of(tenant)
        .one(db)
        .await?
        .map(|row| *row.rules)
        .unwrap_or_default())
}
