//! Who is in a project, and in what role.

use actix_web::{
    HttpResponse, delete, get, put,
    web::{Json, Path, Query},
};
use sea_orm::ModelTrait;
use skillyard_api::{Member, MemberList, SetMember};
use skillyard_db::{Text, Write, entities::member, upsert};
use skillyard_domain::{Event, ProjectId, Role, UserId};
use skillyard_platform::{
    ApiResult, Authorized, Page,
    rights::{Administer, Read},
};

use super::standing::no_service_admin;
use crate::accounts::existing_user;

/// List a project's members.
#[utoipa::path(tag = "identity", params(Page), responses((status = 200, body = MemberList)))]
#[get("/api/v1/projects/{project}/members")]
pub(crate) async fn list_members(
    proof: Authorized<Read>,
    project: Path<ProjectId>,
    page: Query<Page>,
) -> Json<MemberList> {
    let all = proof.access().users().filter_map(|user| {
        Some(Member {
            role: *user.roles.get(&project)?,
            user: user.id.clone(),
        })
    });
    let (members, next_offset) = page.of(all);
    Json(MemberList {
        members,
        next_offset,
    })
}

/// Add a member, or change their role.
#[utoipa::path(tag = "identity", responses((status = 200, body = Member)))]
#[put("/api/v1/projects/{project}/members/{user}")]
pub(crate) async fn set_member(
    proof: Authorized<Administer>,
    path: Path<(ProjectId, UserId)>,
    body: Json<SetMember>,
) -> ApiResult<Json<Member>> {
    let (project, user) = path.into_inner();
    change_role(&proof, &project, &user, Some(body.role)).await?;
    Ok(Json(Member {
        user,
        role: body.role,
    }))
}

/// Remove a member.
#[utoipa::path(tag = "identity", responses((status = 204, description = "They are no member")))]
#[delete("/api/v1/projects/{project}/members/{user}")]
pub(crate) async fn remove_member(
    proof: Authorized<Administer>,
    path: Path<(ProjectId, UserId)>,
) -> ApiResult<HttpResponse> {
    let (project, user) = path.into_inner();
    change_role(&proof, &project, &user, None).await?;
    Ok(HttpResponse::NoContent().finish())
}

async fn change_role(
    proof: &Authorized<Administer>,
    project: &ProjectId,
    user: &UserId,
    role: Option<Role>,
) -> ApiResult<()> {
    let mut write = proof.write().await?;
    set_role(&mut write, project, user, role).await?;
    write.commit().await
}

/// Gives `user` a role in a project that exists, or with none takes them out of it. Logs only a
/// change.
pub(crate) async fn set_role(
    write: &mut Write,
    project: &ProjectId,
    user: &UserId,
    role: Option<Role>,
) -> ApiResult<()> {
    let found = existing_user(write.connection(), write.tenant(), user).await?;
    if found.service && role == Some(Role::Admin) {
        return Err(no_service_admin());
    }
    let row = |role| member::Model {
        tenant: Text(write.tenant().clone()),
        project: Text(project.clone()),
        user: Text(user.clone()),
        role: Text(role),
    };
    match (found.roles.get(project).copied(), role) {
        (Some(held), None) => {
            row(held).delete(write.connection()).await?;
        }
        (held, Some(new)) if held != role => upsert(write.connection(), [row(new)]).await?,
        _ => return Ok(()),
    }
    write.append(Event::MemberChanged {
        project: project.clone(),
        user: user.clone(),
        role,
    });
    Ok(())
}
