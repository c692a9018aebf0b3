//! A project's members, and the tenant's users and projects.

use actix_web::web::{ServiceConfig, get, post};
use askama::Template;
use serde::Deserialize;
use skillyard_api::{Member, NewProject, NewUser, UserInfo};
use skillyard_domain::{ProjectId, Role, UserId, policy::Action};

use super::{Row, done, page};
use crate::{
    error::Result,
    fields::{Choice, choices},
    notice::Notice,
    visit::{Visit, Visitor},
};

const TITLE: &str = "Members";

pub(super) fn routes(config: &mut ServiceConfig) {
    config
        .route("/members", get().to(show))
        .route("/members/set", post().to(set))
        .route("/members/remove", post().to(remove))
        .route("/members/add-user", post().to(add_user))
        .route("/members/add-project", post().to(add_project));
}

#[derive(Template)]
#[template(path = "settings/members.html")]
struct Page<'a> {
    visit: &'a Visit,
    members: Vec<Member>,
    /// For those who oversee the tenant.
    users: Vec<UserInfo>,
}

fn roles(held: &Role) -> Vec<Choice> {
    choices(
        [Role::Viewer, Role::Member, Role::Admin].map(|role| (role, role)),
        Some(held),
    )
}

async fn show(visit: Visitor) -> Result {
    let mut content = Page {
        visit: &visit,
        members: Vec::new(),
        users: Vec::new(),
    };
    if let Some(project) = &visit.project {
        content.members = visit.api.members(project).await?.members;
    }
    if visit.may(Action::OverseeTenant) {
        content.users = visit.api.users().await?.users;
    }
    page(&visit, TITLE, content)
}

#[derive(Deserialize)]
struct Membership {
    project: ProjectId,
    user: UserId,
}

async fn set(visit: Visitor) -> Result {
    #[derive(Deserialize)]
    struct Given {
        role: Role,
    }
    let (Membership { project, user }, Given { role }) = (visit.form()?, visit.form()?);
    visit.api.set_member(&project, &user, role).await?;
    done(
        &visit,
        TITLE,
        format!("`{user}` has the role {role} in `{project}`."),
    )
}

async fn remove(visit: Visitor) -> Result {
    let Membership { project, user } = visit.form()?;
    visit.api.remove_member(&project, &user).await?;
    done(&visit, TITLE, format!("`{user}` has left `{project}`."))
}

async fn add_user(visit: Visitor) -> Result {
    let Row { id } = visit.form()?;
    let issued = visit
        .api
        .create_user(&NewUser {
            id,
            admin: false,
            service: false,
        })
        .await?;
    let text = format!(
        "This is the first token of `{}`. Hand it to them.",
        issued.id
    );
    done(&visit, TITLE, Notice::showing(issued.token, text))
}

async fn add_project(visit: Visitor) -> Result {
    let Row { id } = visit.form()?;
    let id = visit.api.create_project(&NewProject { id }).await?.id;
    visit.done(
        &format!("{}/projects/{id}", visit.root()),
        format!("The project `{id}` is ready."),
    )
}
