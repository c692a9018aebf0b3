//! Handing on what a user who leaves was in charge of.

use actix_web::{
    post,
    web::{Json, Path},
};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder};
use skillyard_api::{Offboard, Offboarded, UserChange};
use skillyard_db::{TenantTable, Text, Write, entities::user, upsert};
use skillyard_domain::{Event, Role, UserId};
use skillyard_platform::{ApiError, ApiResult, Authorized, rights::AdministerTenant};

use super::{
    set_role,
    standing::{change_user, find_enabled},
};
use crate::accounts::existing_user;

/// Disable a user, take away their roles, and hand what they were in charge of to a successor.
///
/// Their personal skills are copied by `POST /api/v1/handovers`. A second call changes nothing.
#[utoipa::path(tag = "identity", responses((status = 200, body = Offboarded)))]
#[post("/api/v1/users/{id}/offboard")]
pub(crate) async fn offboard_user(
    proof: Authorized<AdministerTenant>,
    id: Path<UserId>,
    body: Json<Offboard>,
) -> ApiResult<Json<Offboarded>> {
    let (user, to) = (id.into_inner(), body.0.to);
    let mut write = proof.write().await?;
    let leaving = UserChange {
        admin: Some(false),
        disabled: Some(true),
    };
    change_user(&mut write, &user, leaving).await?;
    if user == *proof.user() {
        return Err(ApiError::bad_request(
            "another administrator must offboard you, since your token would end before your skills are handed on",
        ));
    }
    if to == user || find_enabled(&write, &to).await?.service {
        return Err(ApiError::bad_request(
            "the successor must be another person",
        ));
    }

    let (mut left, mut administers) = (Vec::new(), Vec::new());
    for (project, role) in existing_user(write.connection(), write.tenant(), &user)
        .await?
        .roles
    {
        set_role(&mut write, &project, &user, None).await?;
        if role == Role::Admin {
            set_role(&mut write, &project, &to, Some(role)).await?;
            administers.push(project.clone());
        }
        left.push(project);
    }
    let service_accounts = hand_on_accounts(&mut write, &user, &to).await?;
    write.commit().await?;
    Ok(Json(Offboarded {
        user,
        to,
        left,
        administers,
        service_accounts,
    }))
}

async fn hand_on_accounts(write: &mut Write, from: &UserId, to: &UserId) -> ApiResult<Vec<UserId>> {
    let mut rows = user::Entity::of(write.tenant())
        .filter(user::Column::Owner.eq(from.as_str()))
        .order_by_asc(user::Column::Id)
        .all(write.connection())
        .await?;
    for row in &mut rows {
        row.owner = Some(Text(to.clone()));
        write.append(Event::SettingChanged {
            setting: "owner".into(),
            id: Some(row.id.to_string()),
            value: Some(to.to_string()),
        });
    }
    let ids = rows.iter().map(|row| row.id.0.clone()).collect();
    upsert(write.connection(), rows).await?;
    Ok(ids)
}
