//! What a user is to their tenant: read and changed under its lock, by hand or over SCIM.

use actix_web::http::StatusCode;
use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_api::UserChange;
use skillyard_db::{
    TenantTable, Write,
    entities::{token, user},
    upsert,
};
use skillyard_domain::{Event, User, UserId};
use skillyard_platform::{ApiError, ApiResult};

use super::lockout::ensure_a_successor;
use crate::accounts::{existing_user, revoke, unrevoked};

pub(super) async fn find_enabled(write: &Write, id: &UserId) -> ApiResult<User> {
    let user = existing_user(write.connection(), write.tenant(), id).await?;
    if user.disabled {
        let message = format_args!("`{id}` is disabled; enable them first");
        return Err(ApiError::new(
            StatusCode::CONFLICT,
            "user_disabled",
            message,
        ));
    }
    Ok(user)
}

/// Returns the user as they are afterwards. Logs only a change.
pub(super) async fn change_user(
    write: &mut Write,
    id: &UserId,
    change: UserChange,
) -> ApiResult<user::Model> {
    let before = user::Entity::of(write.tenant())
        .filter(user::Column::Id.eq(id.as_str()))
        .one(write.connection())
        .await?
        .ok_or_else(|| ApiError::no_such("user", id))?;
    let after = user::Model {
        admin: change.admin.unwrap_or(before.admin),
        disabled: change.disabled.unwrap_or(before.disabled),
        ..before.clone()
    };
    if after == before {
        return Ok(after);
    }
    if after.service && after.admin {
        return Err(no_service_admin());
    }
    ensure_a_successor(write, &before, &after).await?;
    upsert(write.connection(), [after.clone()]).await?;
    write.append(Event::UserChanged {
        user: id.clone(),
        admin: after.admin,
        disabled: after.disabled,
    });
    if after.disabled {
        // So that enabling them revives none.
        revoke_all(write, id).await?;
    }
    Ok(after)
}

/// Ends the user's tokens of every form.
pub(super) async fn revoke_all(write: &mut Write, id: &UserId) -> ApiResult<()> {
    let held = unrevoked(write.tenant()).filter(token::Column::User.eq(id.as_str()));
    let held = held.all(write.connection()).await?;
    revoke(write, held).await
}

pub(super) fn no_service_admin() -> ApiError {
    ApiError::bad_request(
        "a service account is at most a member, since only a person lets code go live",
    )
}
