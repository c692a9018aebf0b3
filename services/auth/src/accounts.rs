//! Creating users and tokens and ending tokens, inside a write. Every way in goes through these.

use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter, Select};
use secrecy::SecretString;
use skillyard_db::{
    Json, TenantTable, Text, Write,
    entities::{token, user},
    find_in, find_user, insert_new, new_id, upsert,
};
use skillyard_domain::{Bounds, Event, TenantId, Timestamp, TokenForm, TokenKind, User, UserId};
use skillyard_platform::{ApiError, ApiResult, token::hash};

#[derive(Clone, PartialEq)]
pub(crate) enum Standing {
    Ordinary,
    Admin,
    Operator,
    Service { owner: UserId },
}

pub(crate) async fn existing_user(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    id: &UserId,
) -> ApiResult<User> {
    let found = find_user(db, tenant, id).await?;
    found.ok_or_else(|| ApiError::no_such("user", id))
}

pub(crate) async fn add_user(write: &mut Write, id: &UserId, standing: Standing) -> ApiResult<()> {
    let operator = standing == Standing::Operator;
    let admin = operator || standing == Standing::Admin;
    let owner = match standing {
        Standing::Service { owner } => Some(Text(owner)),
        _ => None,
    };
    let service = owner.is_some();
    let row = user::Model {
        tenant: Text(write.tenant().clone()),
        id: Text(id.clone()),
        admin,
        operator,
        service,
        disabled: false,
        owner,
        created_at: write.at(),
    };
    if *id == UserId::mirror() || insert_new(write.connection(), [row]).await? == 0 {
        return Err(ApiError::already_exists("user", id));
    }
    write.append(Event::UserCreated {
        user: id.clone(),
        admin,
        operator,
        service,
    });
    Ok(())
}

pub(crate) struct NewCredential<'a> {
    pub user: &'a UserId,
    pub name: &'a str,
    pub kind: TokenKind,
    pub form: TokenForm,
    /// Only an API token has one.
    pub secret: Option<&'a SecretString>,
    pub bounds: Bounds,
    pub expires_at: Option<Timestamp>,
    /// The token with which it ends.
    pub parent: Option<String>,
}

impl<'a> NewCredential<'a> {
    /// With no secret, limits or end.
    pub fn new(user: &'a UserId, name: &'a str, kind: TokenKind, form: TokenForm) -> Self {
        Self {
            user,
            name,
            kind,
            form,
            secret: None,
            bounds: Bounds::default(),
            expires_at: None,
            parent: None,
        }
    }

    pub fn first_token(user: &'a UserId, secret: &'a SecretString) -> Self {
        Self {
            secret: Some(secret),
            ..Self::new(user, "first token", TokenKind::Human, TokenForm::Api)
        }
    }
}

/// Returns the token's id.
pub(crate) async fn add_token(write: &mut Write, new: NewCredential<'_>) -> ApiResult<String> {
    let NewCredential {
        user,
        name,
        kind,
        form,
        secret,
        bounds,
        expires_at,
        parent,
    } = new;
    let id = new_id();
    let row = token::Model {
        tenant: Text(write.tenant().clone()),
        id: id.clone(),
        user: Text(user.clone()),
        name: name.to_owned(),
        kind: Text(kind),
        form: Text(form),
        secret_hash: secret.map(hash).map(Text),
        bounds: Json(bounds.clone()),
        parent,
        created_at: write.at(),
        expires_at,
        last_used_at: None,
        revoked_at: None,
    };
    insert_new(write.connection(), [row]).await?;
    write.append(Event::TokenCreated {
        token_id: id.clone(),
        user: user.clone(),
        kind,
        form,
        bounds,
        expires_at,
    });
    Ok(id)
}

pub(crate) fn unrevoked(tenant: &TenantId) -> Select<token::Entity> {
    token::Entity::of(tenant).filter(token::Column::RevokedAt.is_null())
}

/// Ends these tokens, and all that were delegated from them.
pub(crate) async fn revoke(write: &mut Write, mut rows: Vec<token::Model>) -> ApiResult<()> {
    while !rows.is_empty() {
        for row in &mut rows {
            row.revoked_at = Some(write.at());
            write.append(Event::TokenRevoked {
                token_id: row.id.clone(),
            });
        }
        let ids: Vec<_> = rows.iter().map(|row| row.id.clone()).collect();
        upsert(write.connection(), rows).await?;
        rows = find_in(
            write.connection(),
            unrevoked(write.tenant()),
            token::Column::Parent,
            ids,
        )
        .await?;
    }
    Ok(())
}
