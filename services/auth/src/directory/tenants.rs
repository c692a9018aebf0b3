//! Tenants.

use actix_web::{
    HttpResponse,
    http::StatusCode,
    post,
    web::{Data, Json},
};
use skillyard_api::{Issued, NewTenant, code};
use skillyard_db::entities::erased_tenant;
use skillyard_platform::{ApiError, ApiResult, Authorized, Platform, rights::Operate};

use super::minting::{issued, new_secret};
use crate::{
    accounts::{NewCredential, Standing, add_token, add_user},
    keys,
};

/// Create a tenant with its first administrator.
#[utoipa::path(tag = "identity", responses((status = 201, body = Issued)))]
#[post("/api/v1/tenants")]
pub(crate) async fn create_tenant(
    proof: Authorized<Operate>,
    platform: Data<Platform>,
    body: Json<NewTenant>,
) -> ApiResult<HttpResponse> {
    let origin = proof.origin_as_operator();
    let write = proof.db().create_tenant(&body.id, origin).await?;
    let Some(mut write) = write else {
        let id = &body.id;
        return Err(match erased_tenant::exists(proof.reader(), id).await? {
            true => ApiError::new(
                StatusCode::CONFLICT,
                code::ALREADY_EXISTS,
                format_args!("tenant `{id}` was erased, and its id is never used again"),
            ),
            false => ApiError::already_exists("tenant", id),
        });
    };
    let secret = new_secret(&body.id)?;
    keys::rotate(&platform, &mut write).await?;
    add_user(&mut write, &body.admin, Standing::Admin).await?;
    add_token(&mut write, NewCredential::first_token(&body.admin, &secret)).await?;
    write.commit().await?;
    Ok(issued(&body.id, &secret))
}
