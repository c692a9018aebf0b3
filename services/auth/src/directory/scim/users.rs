//! The `Users` resource.

use actix_web::{
    HttpResponse, delete, get,
    http::header::LOCATION,
    patch, post, put,
    web::{Data, Json, Path, Query},
};
use serde::Deserialize;
use serde_json::{Value, json};
use skillyard_platform::{ApiResult, Authorized, Platform, rights::Provision};
use utoipa::IntoParams;

use super::{
    BASE, MAX_PAGE, USER_SCHEMA,
    input::{Attributes, Filter},
    output::list,
    people::{self, Person},
};

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub(super) struct Search {
    /// `userName eq "…"` or `externalId eq "…"`.
    filter: Option<String>,
    /// From 1.
    start_index: Option<i64>,
    count: Option<i64>,
}

/// List or look up people.
#[utoipa::path(tag = "scim", params(Search), responses((status = 200, description = "A ListResponse", body = Object)))]
#[get("/Users")]
pub(super) async fn scim_list_users(
    proof: Authorized<Provision>,
    platform: Data<Platform>,
    search: Query<Search>,
) -> ApiResult<Json<Value>> {
    let filter = search.filter.as_deref().map(Filter::parse).transpose()?;
    let start = search.start_index.unwrap_or(1).max(1).unsigned_abs();
    let count = search.count.unwrap_or(MAX_PAGE).clamp(0, MAX_PAGE);
    let (db, page) = (proof.reader(), (start - 1, count.unsigned_abs()));
    let (found, total) = people::search(db, proof.tenant(), filter.as_ref(), page).await?;
    let resources = found.iter().map(|person| resource(&platform, person));
    Ok(Json(list(resources.collect(), start, total)))
}

/// Create a person, who gets no token and signs in through the provider.
#[utoipa::path(tag = "scim", request_body = Object, responses((status = 201, description = "A User", body = Object)))]
#[post("/Users")]
pub(super) async fn scim_create_user(
    proof: Authorized<Provision>,
    platform: Data<Platform>,
    body: Json<Value>,
) -> ApiResult<HttpResponse> {
    let said = Attributes::of_resource(&body)?;
    let mut write = proof.write().await?;
    let person = people::create(&mut write, said).await?;
    write.commit().await?;
    Ok(HttpResponse::Created()
        .insert_header((LOCATION, location(&platform, &person)))
        .json(resource(&platform, &person)))
}

/// Show a person.
#[utoipa::path(tag = "scim", responses((status = 200, description = "A User", body = Object)))]
#[get("/Users/{id}")]
pub(super) async fn scim_show_user(
    proof: Authorized<Provision>,
    platform: Data<Platform>,
    id: Path<String>,
) -> ApiResult<Json<Value>> {
    let person = people::find(proof.reader(), proof.tenant(), &id).await?;
    Ok(Json(resource(&platform, &person)))
}

/// Set a person's attributes. Those that are left out stay.
#[utoipa::path(tag = "scim", request_body = Object, responses((status = 200, description = "A User", body = Object)))]
#[put("/Users/{id}")]
pub(super) async fn scim_replace_user(
    proof: Authorized<Provision>,
    platform: Data<Platform>,
    id: Path<String>,
    body: Json<Value>,
) -> ApiResult<Json<Value>> {
    update(&proof, &platform, &id, Attributes::of_resource(&body)?).await
}

/// Change a person by a PatchOp. Setting `active` to false ends all their access.
#[utoipa::path(tag = "scim", request_body = Object, responses((status = 200, description = "A User", body = Object)))]
#[patch("/Users/{id}")]
pub(super) async fn scim_patch_user(
    proof: Authorized<Provision>,
    platform: Data<Platform>,
    id: Path<String>,
    body: Json<Value>,
) -> ApiResult<Json<Value>> {
    update(&proof, &platform, &id, Attributes::of_patch(&body)?).await
}

/// Disable a person, and hide them from the provider. Their work and their history stay.
#[utoipa::path(tag = "scim", responses((status = 204, description = "They are disabled")))]
#[delete("/Users/{id}")]
pub(super) async fn scim_delete_user(
    proof: Authorized<Provision>,
    id: Path<String>,
) -> ApiResult<HttpResponse> {
    let mut write = proof.write().await?;
    people::delete(&mut write, &id).await?;
    write.commit().await?;
    Ok(HttpResponse::NoContent().finish())
}

async fn update(
    proof: &Authorized<Provision>,
    platform: &Platform,
    id: &str,
    said: Attributes,
) -> ApiResult<Json<Value>> {
    let mut write = proof.write().await?;
    let person = people::update(&mut write, id, said).await?;
    write.commit().await?;
    Ok(Json(resource(platform, &person)))
}

fn resource(platform: &Platform, person: &Person) -> Value {
    let mut resource = json!({
        "schemas": [USER_SCHEMA],
        "id": *person.user.id,
        "userName": person.link.user_name,
        "active": !person.user.disabled,
        "meta": { "resourceType": "User", "location": location(platform, person) },
    });
    if let Some(external_id) = &person.link.external_id {
        resource["externalId"] = external_id.as_str().into();
    }
    resource
}

fn location(platform: &Platform, person: &Person) -> String {
    let base = platform.public_base();
    format!("{base}{BASE}/Users/{}", *person.user.id)
}
