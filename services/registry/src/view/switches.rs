//! Enabling and disabling skills.

use actix_web::{
    put,
    web::{Data, Json},
};
use sea_orm::{ColumnTrait, EntityTrait, ModelTrait, QueryFilter};
use skillyard_api::{SetSwitch, Viewpoint};
use skillyard_catalog::Shelf;
use skillyard_db::{
    Db, DbErr, Text, Write,
    entities::{pointer, shipped_skill, switch},
    find_in, insert_new, upsert,
};
use skillyard_domain::{
    Event, ItemName, Level, Origin, Scope, ScopeId, Switch, TenantId, UserId, policy::Action,
};
use skillyard_platform::{
    ApiError, ApiResult, Authorized,
    rights::{Read, SignedIn, require},
};

use crate::{
    Registry,
    error::{Error, Result},
};

/// Enable, disable or block a skill or a collection for a tenant, a project or oneself.
#[utoipa::path(tag = "view", responses((status = 200, body = SetSwitch)))]
#[put("/api/v1/switches")]
pub(crate) async fn set_switch(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    body: Json<SetSwitch>,
) -> Result<Json<SetSwitch>> {
    let SetSwitch { name, level, state } = &*body;
    let scope = name
        .scope
        .as_ref()
        .ok_or_else(|| ApiError::bad_request("name the skill with its scope, as in `org/pdf`"))?;
    let shelf = proof.also_in::<Read>(scope)?;
    let authority = authority(&proof, shelf.scope(), level, *state)?;
    let action = match level {
        Level::Tenant => Action::AdministerTenant,
        Level::Project(_) => Action::Administer(&authority),
        Level::User(_) => Action::Personalize,
    };
    require(&proof.actor, action, &authority)?;

    // A switch outlives its skill, so it can be cleared with nothing live.
    if state.is_some() {
        let from = Viewpoint {
            scope: Some(scope.clone()),
            project: authority.project().cloned(),
            ..Viewpoint::default()
        };
        let (view, key) = (registry.view(&proof, &from).await?, name.name.key());
        let entry = view.shelved(scope, &key);
        let entry = entry.ok_or_else(|| Error::NotLive {
            name: name.name.clone(),
            scope: scope.clone(),
        })?;
        if let (Some(Switch::Enabled), Some((by, Switch::Blocked))) = (state, entry.switched_off())
            && by != level
            && *level != Level::Tenant
        {
            return Err(ApiError::forbidden(format_args!(
                "an administrator has blocked `{name}` for {by}"
            ))
            .into());
        }
    }

    let mut transaction = proof.write().await?;
    require(&transaction.actor, action, &authority)?;
    set(&mut transaction, level, scope, &name.name, *state).await?;
    transaction.commit().await?;
    Ok(body)
}

/// The scope whose rights decide a switch at `level`, if such a switch makes sense.
fn authority(
    proof: &Authorized<SignedIn>,
    of: &ScopeId,
    level: &Level,
    state: Option<Switch>,
) -> ApiResult<ScopeId> {
    let refuse = |cause: &str| Err(ApiError::bad_request(cause));
    match level {
        Level::User(user) if user != proof.user() => {
            Err(ApiError::forbidden("a user's switches are their own"))
        }
        Level::User(_) if state == Some(Switch::Blocked) => {
            refuse("only a tenant or a project blocks; disable it instead")
        }
        Level::User(_) => Ok(ScopeId::Org),
        _ if of.name() == Scope::Personal => {
            refuse("a personal skill is switched by its owner, for themselves")
        }
        Level::Tenant => Ok(ScopeId::Org),
        Level::Project(project) if of.project().is_some_and(|owner| owner != project) => {
            refuse("that skill is in no view of that project")
        }
        Level::Project(project) => Ok(proof
            .also_in::<Read>(&Scope::Project(project.clone()))?
            .scope()
            .clone()),
    }
}

async fn set(
    write: &mut Write,
    level: &Level,
    scope: &Scope,
    name: &ItemName,
    state: Option<Switch>,
) -> Result<(), DbErr> {
    let row = switch::Model {
        tenant: Text(write.tenant().clone()),
        level: Text(level.clone()),
        scope: Text(scope.clone()),
        key: name.key(),
        state: Text(state.unwrap_or(Switch::Enabled)),
    };
    if state.is_some() {
        upsert(write.connection(), [row]).await?;
    } else {
        row.delete(write.connection()).await?;
    }
    write.append(Event::SwitchSet {
        level: level.clone(),
        scope: scope.clone(),
        name: name.clone(),
        state,
    });
    Ok(())
}

/// A built-in skill or collection that an upgrade adds would shadow its namesakes, so it starts
/// disabled in each tenant that has one.
pub(crate) async fn make_way_for_tenants(db: &Db, builtin: &Shelf) -> Result<(), DbErr> {
    let shipped = shipped_skill::Entity::find().all(db.reader()).await?;
    for (key, live) in builtin
        .iter()
        .filter(|(key, _)| shipped.iter().all(|row| row.key != *key))
    {
        let in_use = pointer::Entity::find().filter(pointer::Column::VersionId.is_not_null());
        let rows = find_in(db.reader(), in_use, pointer::Column::Key, [key]).await?;
        let tenants: std::collections::BTreeSet<_> =
            rows.into_iter().map(|row| row.tenant.0).collect();
        for tenant in tenants {
            let origin = Origin::of_operator(UserId::first_admin());
            let mut write = db.write(&tenant, origin).await?;
            set(
                &mut write,
                &Level::Tenant,
                &Scope::Builtin,
                &live.name,
                Some(Switch::Disabled),
            )
            .await?;
            write.commit().await?;
        }
        let row = shipped_skill::Model {
            tenant: Text(TenantId::default()),
            key: key.to_owned(),
        };
        insert_new(db.writer(), [row]).await?;
    }
    Ok(())
}
