//! Setting, listing and removing secrets.

use actix_web::{
    HttpResponse, delete, get, put,
    web::{Data, Json, Path},
};
use sea_orm::{ModelTrait, QueryOrder};
use serde_json::json;
use skillyard_api::{SecretGrant, SecretInfo, SecretList, SetSecret};
use skillyard_db::{Text, upsert};
use skillyard_domain::{Event, ProjectId, ScopeId};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Platform,
    rights::{Administer, Read},
};

use super::{
    name,
    table::{self, Column, Model},
};
use crate::jobs::project_of;

const MAX_SECRETS: usize = 100;
const MAX_GRANTS: usize = 50;
/// Masking a shorter one would garble the log, and give the value away by where it does.
const MIN_VALUE_BYTES: usize = 8;
const MAX_VALUE_BYTES: usize = 16 << 10;

/// Set a secret's value, or who gets it.
#[utoipa::path(tag = "compute", responses((status = 200, body = SecretInfo)))]
#[put("/api/v1/projects/{project}/secrets/{name}")]
pub(super) async fn set_secret(
    proof: Authorized<Administer>,
    platform: Data<Platform>,
    path: Path<(String, String)>,
    body: Json<SetSecret>,
) -> ApiResult<Json<SecretInfo>> {
    let (tenant, project, name) = (proof.tenant(), project_of(&proof)?, &path.1);
    name::check(name).map_err(ApiError::bad_request)?;
    let seal = |value: &str| {
        check_value(value)?;
        (platform.keys.broker).seal(tenant, &table::purpose(project, name), value.as_bytes())
    };
    let sealed_value = body.value.as_deref().map(seal).transpose()?;
    for grant in &body.grant {
        check_grant(&proof, project, grant)?;
    }

    let mut write = proof.write().await?;
    let all = table::of_project(tenant, project);
    let all = all.all(write.connection()).await?;
    let before = all.iter().find(|secret| secret.name == *name);
    if before.is_none() && all.len() >= MAX_SECRETS {
        return Err(ApiError::too_many(format_args!(
            "a project may have {MAX_SECRETS} secrets; remove one first"
        )));
    }
    let sealed_value = sealed_value
        .or_else(|| before.map(|secret| secret.sealed_value.clone()))
        .ok_or_else(|| ApiError::no_such("secret", name))?;
    let mut skills = before.map(|it| it.skills.0.clone()).unwrap_or_default();
    for gone in &body.revoke {
        let count = skills.len();
        skills.retain(|it| it.scope != gone.scope || it.skill.portable() != gone.skill.portable());
        if skills.len() == count {
            let skill = format_args!("{}/{}", gone.scope, gone.skill);
            return Err(ApiError::no_such("grant to", skill));
        }
    }
    skills.extend(body.grant.iter().cloned());
    if skills.len() > MAX_GRANTS {
        return Err(ApiError::bad_request(format_args!(
            "a secret may be granted to {MAX_GRANTS} skills"
        )));
    }
    let secret = Model {
        tenant: Text(tenant.clone()),
        project: Text(project.clone()),
        name: name.clone(),
        sealed_value,
        skills: skillyard_db::Json(skills),
        all_members: (body.all_members).unwrap_or(before.is_some_and(|it| it.all_members)),
        updated_by: Text(proof.user().clone()),
        updated_at: write.at(),
    };
    upsert(write.connection(), [secret.clone()]).await?;
    let change = json!({
        "new_value": body.value.is_some(),
        "skills": *secret.skills,
        "all_members": secret.all_members,
    });
    write.append(changed(&secret, Some(change.to_string())));
    write.commit().await?;
    Ok(Json(info(secret)))
}

/// List a project's secrets, without their values.
#[utoipa::path(tag = "compute", responses((status = 200, body = SecretList)))]
#[get("/api/v1/projects/{project}/secrets")]
pub(super) async fn list_secrets(proof: Authorized<Read>) -> ApiResult<Json<SecretList>> {
    let all = table::of_project(proof.tenant(), project_of(&proof)?).order_by_asc(Column::Name);
    let mut secrets: Vec<_> = (all.all(proof.reader()).await?.into_iter().map(info)).collect();
    for secret in &mut secrets {
        secret.skills.retain(|grant| {
            proof.actor.bounds.admits_skill(&grant.skill.portable())
                && proof.also_in::<Read>(&grant.scope).is_ok()
        });
    }
    Ok(Json(SecretList {
        secrets,
        next_offset: None,
    }))
}

/// Remove a secret. Jobs that wait for it fail; those that have started keep it.
#[utoipa::path(tag = "compute", responses((status = 204, description = "Removed")))]
#[delete("/api/v1/projects/{project}/secrets/{name}")]
pub(super) async fn delete_secret(
    proof: Authorized<Administer>,
    path: Path<(String, String)>,
) -> ApiResult<HttpResponse> {
    let mut write = proof.write().await?;
    let all = table::of_project(proof.tenant(), project_of(&proof)?);
    let mut all = all.all(write.connection()).await?.into_iter();
    let secret = all.find(|secret| secret.name == path.1);
    let secret = secret.ok_or_else(|| ApiError::no_such("secret", &path.1))?;
    write.append(changed(&secret, None));
    secret.delete(write.connection()).await?;
    write.commit().await?;
    Ok(HttpResponse::NoContent().finish())
}

fn check_value(value: &str) -> ApiResult<()> {
    if !(MIN_VALUE_BYTES..=MAX_VALUE_BYTES).contains(&value.len()) || value.contains('\0') {
        return Err(ApiError::bad_request(format_args!(
            "a secret's value has {MIN_VALUE_BYTES} to {MAX_VALUE_BYTES} bytes, and no NUL"
        )));
    }
    Ok(())
}

/// `personal` means another scope to each member, and another project has other administrators.
fn check_grant(
    proof: &Authorized<Administer>,
    project: &ProjectId,
    grant: &SecretGrant,
) -> ApiResult<()> {
    let there = proof.also_in::<Read>(&grant.scope)?;
    let scope = there.scope();
    if matches!(scope, ScopeId::Personal(_)) || scope.project().is_some_and(|it| it != project) {
        return Err(ApiError::bad_request(
            "a secret can be granted to a skill of its own project or that project's agents, or \
             of `org`, `builtin` or a mirror",
        ));
    }
    Ok(())
}

fn changed(secret: &Model, value: Option<String>) -> Event {
    Event::SettingChanged {
        setting: "secret".to_owned(),
        id: Some(format!("{}/{}", *secret.project, secret.name)),
        value,
    }
}

fn info(secret: Model) -> SecretInfo {
    SecretInfo {
        name: secret.name,
        skills: secret.skills.0,
        all_members: secret.all_members,
        updated_by: secret.updated_by.0,
        updated_at: secret.updated_at,
    }
}
