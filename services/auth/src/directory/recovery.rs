//! A way back in for whoever can reach the server's database.

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use sea_orm::{ColumnTrait, ExprTrait, QueryFilter, QueryOrder};
use secrecy::SecretString;
use skillyard_api::UserChange;
use skillyard_db::{TenantTable, entities::user};
use skillyard_domain::{Origin, TenantId, UserId};
use skillyard_platform::{Platform, keep_secret, token};

use super::{first_start::local_token_file, standing::change_user};
use crate::accounts::{NewCredential, add_token};

pub struct Recovered {
    pub user: UserId,
    pub secret: SecretString,
    /// Where the embedded default now keeps it, if it is the operator's.
    pub file: Option<PathBuf>,
}

/// Enables an administrator and gives them a new human token. Without `user`, that is the operator
/// or the tenant's only administrator.
pub async fn recover(
    platform: &Platform,
    tenant: &TenantId,
    user: Option<&UserId>,
) -> anyhow::Result<Recovered> {
    let user = choose(platform, tenant, user).await?;
    let secret = token::generate(tenant)?;
    let mut write = platform
        .db
        .write(tenant, Origin::of_operator(user.clone()))
        .await?;
    let enable = UserChange {
        disabled: Some(false),
        ..UserChange::default()
    };
    let is_operator = change_user(&mut write, &user, enable).await?.operator;
    let new = NewCredential {
        name: "recovered",
        ..NewCredential::first_token(&user, &secret)
    };
    add_token(&mut write, new).await?;
    write.commit().await?;

    let file = local_token_file(platform).filter(|_| is_operator);
    if let Some(file) = &file {
        keep_secret(&secret, file)?;
    }
    Ok(Recovered { user, secret, file })
}

async fn choose(
    platform: &Platform,
    tenant: &TenantId,
    named: Option<&UserId>,
) -> anyhow::Result<UserId> {
    let (admin, operator) = (user::Column::Admin, user::Column::Operator);
    let admins = user::Entity::of(tenant)
        .filter(admin.eq(true).or(operator.eq(true)))
        .order_by_asc(user::Column::Id)
        .all(platform.db.reader())
        .await?;
    ensure!(
        !admins.is_empty(),
        "this database has no tenant `{tenant}`; use the server's own SKILLYARD_DATA_DIR or SKILLYARD_DATABASE_URL"
    );
    let ids: Vec<_> = admins.iter().map(|row| row.id.as_str()).collect();
    let ids = ids.join(", ");
    let chosen = match (named, &admins[..]) {
        (Some(id), _) => admins
            .iter()
            .find(|row| *row.id == *id)
            .with_context(|| format!("`{id}` does not administer `{tenant}`; name one of {ids}"))?,
        (None, [only]) => only,
        (None, _) => match admins.iter().find(|row| row.operator) {
            Some(operator) => operator,
            None => bail!("`{tenant}` has several administrators; name one of {ids} with --user"),
        },
    };
    Ok(chosen.id.0.clone())
}
