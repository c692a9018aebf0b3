//! Listing and revoking tokens.

use actix_web::{
    HttpResponse, delete, get,
    web::{Json, Path, Query},
};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect};
use serde::Deserialize;
use skillyard_api::{TokenInfo, TokenList};
use skillyard_db::entities::token;
use skillyard_domain::{
    RowId, TokenForm, UserId,
    policy::{Action, Denial, Verdict, decide},
};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Page,
    rights::{SignedIn, denied, require},
};
use utoipa::IntoParams;

use super::{
    lineage::{ancestry, family, in_force},
    lockout::{ensure_a_way_in, opens_the_tenant},
};
use crate::accounts::revoke;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Owner {
    /// Another user, for an administrator of the tenant.
    #[param(value_type = Option<String>)]
    user: Option<UserId>,
}

/// List the caller's tokens that are in force.
///
/// A delegated or limited token sees only itself and what was made from it.
#[utoipa::path(tag = "identity", params(Owner, Page), responses((status = 200, body = TokenList)))]
#[get("/api/v1/tokens")]
pub(crate) async fn list_tokens(
    proof: Authorized<SignedIn>,
    owner: Query<Owner>,
    page: Query<Page>,
) -> ApiResult<Json<TokenList>> {
    let owner = owner.user.as_ref().unwrap_or(proof.user());
    let sees_all = speaks_for_its_user(&proof);
    if owner != proof.user() {
        require(&proof.actor, Action::OverseeTenant, proof.scope())?;
        if !sees_all {
            return Err(denied(Denial::OutOfBounds, proof.scope()));
        }
        let known = proof.access().user(owner);
        known.ok_or_else(|| ApiError::no_such("user", owner))?;
    }
    let (rows, next_offset) = if sees_all {
        let rows = in_force(proof.tenant())
            .filter(token::Column::User.eq(owner.as_str()))
            .order_by_asc(token::Column::Id)
            .offset(page.offset())
            .limit(page.rows_to_fetch());
        page.of_fetched(rows.all(proof.reader()).await?)
    } else {
        page.of(family(proof.reader(), proof.tenant(), &proof.credential().id).await?)
    };
    Ok(Json(TokenList {
        tokens: rows.into_iter().map(describe).collect(),
        next_offset,
    }))
}

fn speaks_for_its_user(proof: &Authorized<SignedIn>) -> bool {
    if proof.actor.is_agent() || !proof.actor.bounds.is_unlimited() {
        return false;
    }
    let credential = proof.credential();
    match credential.form {
        TokenForm::SignIn | TokenForm::Browser => true,
        TokenForm::Trust | TokenForm::Link => false,
        TokenForm::Api => credential.parent.is_none(),
    }
}

fn describe(row: token::Model) -> TokenInfo {
    TokenInfo {
        id: row.id,
        user: row.user.0,
        name: row.name,
        kind: *row.kind,
        form: *row.form,
        bounds: row.bounds.0,
        parent: row.parent,
        created_at: row.created_at,
        expires_at: row.expires_at,
        last_used_at: row.last_used_at,
    }
}

/// Revoke a token and all that were made from it.
///
/// Any token may end itself and its descendants; a person any of their own; an administrator of
/// the tenant anyone's.
#[utoipa::path(tag = "identity", responses((status = 204, description = "It no longer works")))]
#[delete("/api/v1/tokens/{id}")]
pub(crate) async fn revoke_token(
    proof: Authorized<SignedIn>,
    id: Path<String>,
) -> ApiResult<HttpResponse> {
    // The caller may have given the secret itself, so it is not repeated.
    let absent = || ApiError::not_found("there is no token with that id");
    let id: RowId = id.parse().map_err(|_| absent())?;
    let mut write = proof.write().await?;
    let chain = ancestry(&write, id.as_str()).await?;
    // A trust stands for many workloads, so none of them can end it.
    let is_trust = chain
        .first()
        .is_some_and(|row| *row.form == TokenForm::Trust);
    let delegated = !is_trust && chain.iter().any(|row| row.id == *proof.token.id);
    let row = chain.into_iter().next();
    let row = row.filter(|row| row.revoked_at.is_none());
    let row = row.ok_or_else(absent)?;
    let owner = &row.user;
    match decide(&write.actor, Action::RevokeToken { owner, delegated }) {
        Verdict::Deny(Denial::Hidden) => return Err(absent()),
        Verdict::Deny(denial) => return Err(denied(denial, proof.scope())),
        _ => {}
    }
    if !delegated
        && proof
            .access()
            .user(owner)
            .is_some_and(|owner| owner.operator)
    {
        require(&write.actor, Action::Operate, proof.scope())?;
    }
    let was_a_way_in = opens_the_tenant(&write, &row).await?;
    revoke(&mut write, vec![row]).await?;
    if was_a_way_in {
        ensure_a_way_in(&write).await?;
    }
    write.commit().await?;
    Ok(HttpResponse::NoContent().finish())
}
