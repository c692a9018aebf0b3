//! Users as a provider sees them: every person of the tenant, however they came to be, so that it
//! can disable anyone.

use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, PaginatorTrait, QueryFilter, QueryOrder, QuerySelect,
    QueryTrait, Select, sea_query::SelectStatement,
};
use serde_json::json;
use skillyard_api::UserChange;
use skillyard_db::{TenantTable, Write, entities::user, find_in, upsert};
use skillyard_domain::{Event, TenantId, UserId};
use skillyard_platform::{ApiError, ApiResult, token::random_hex};

use super::{
    input::{Attributes, Filter},
    link,
};
use crate::{
    accounts::{Standing, add_user},
    directory::standing::change_user,
    sign_in::user_of,
};

pub(super) struct Person {
    pub user: user::Model,
    /// Made up from their id until the provider first changes them.
    pub link: link::Model,
}

/// The ids of the users whose link meets `condition`.
fn linked(tenant: &TenantId, condition: impl Into<Condition>) -> SelectStatement {
    let links = link::Entity::of(tenant).filter(condition.into());
    links.select_only().column(link::Column::User).into_query()
}

fn matching(tenant: &TenantId, filter: Option<&Filter>) -> Select<user::Entity> {
    let id = user::Column::Id;
    let condition = match filter {
        None => Condition::all(),
        Some(Filter::ExternalId(external)) => {
            let has_it = linked(tenant, link::Column::ExternalId.eq(external));
            id.in_subquery(has_it).into()
        }
        Some(Filter::UserName(name)) => {
            let key = name.to_lowercase();
            let has_it = linked(tenant, link::Column::NameKey.eq(&key));
            let has_no_link = id.not_in_subquery(linked(tenant, Condition::all()));
            Condition::any()
                .add(id.in_subquery(has_it))
                .add(Condition::all().add(id.eq(key)).add(has_no_link))
        }
    };
    user::Entity::of(tenant)
        .filter(user::Column::Service.eq(false))
        .filter(id.not_in_subquery(linked(tenant, link::Column::Deleted.eq(true))))
        .filter(condition)
}

async fn load(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    users: Select<user::Entity>,
) -> ApiResult<Vec<Person>> {
    let users = users.all(db).await?;
    let ids = users.iter().map(|user| &*user.id);
    let links = find_in(db, link::Entity::of(tenant), link::Column::User, ids).await?;
    let people = users.into_iter().map(|user| {
        let stored = links.iter().find(|link| link.user == user.id).cloned();
        Person {
            link: stored.unwrap_or_else(|| link::Model::implied(&user)),
            user,
        }
    });
    Ok(people.collect())
}

/// One page, and how many there are in all.
pub(super) async fn search(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    filter: Option<&Filter>,
    (offset, limit): (u64, u64),
) -> ApiResult<(Vec<Person>, u64)> {
    let all = matching(tenant, filter);
    let page = all.clone().order_by_asc(user::Column::Id);
    let page = load(db, tenant, page.offset(offset).limit(limit)).await?;
    Ok((page, all.count(db).await?))
}

pub(super) async fn find(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    id: &str,
) -> ApiResult<Person> {
    let absent = || ApiError::no_such("user", id);
    let id: UserId = id.parse().map_err(|_| absent())?;
    let user = matching(tenant, None).filter(user::Column::Id.eq(id.as_str()));
    load(db, tenant, user).await?.pop().ok_or_else(absent)
}

pub(super) async fn create(write: &mut Write, mut said: Attributes) -> ApiResult<Person> {
    let name = said.user_name.as_deref();
    let name = name.ok_or_else(|| ApiError::bad_request("`userName` is required"))?;
    let known = match &said.external_id {
        Some(Some(external_id)) => recognize(write, external_id).await?,
        _ => None,
    };
    let id = match known {
        Some(id) => id,
        None => {
            ensure_free(write, &Filter::UserName(name.to_owned()), None).await?;
            let id = free_id(write, name).await?;
            add_user(write, &id, Standing::Ordinary).await?;
            id
        }
    };
    said.active.get_or_insert(true);
    update(write, id.as_str(), said).await
}

/// The user of someone who was deleted, whom this restores, or who signed in before they were
/// provisioned. Never by name: an address that is used again may be another person's.
async fn recognize(write: &Write, external_id: &str) -> ApiResult<Option<UserId>> {
    let (db, links) = (write.connection(), link::Entity::of(write.tenant()));
    let deleted = links
        .clone()
        .filter(link::Column::ExternalId.eq(external_id))
        .filter(link::Column::Deleted.eq(true));
    if let Some(mut link) = deleted.one(db).await? {
        link.deleted = false;
        upsert(db, [link.clone()]).await?;
        return Ok(Some(link.user.0));
    }
    let Some(user) = user_of(write, external_id).await? else {
        return Ok(None);
    };
    let its_link = links.filter(link::Column::User.eq(user.as_str()));
    Ok(its_link.one(db).await?.is_none().then_some(user))
}

/// The name in lower case if that is a valid id and free; else what can be kept of it, made unique.
async fn free_id(write: &Write, name: &str) -> ApiResult<UserId> {
    const KEPT_CHARS: usize = 40;
    let name = name.to_lowercase();
    if let Ok(id) = name.parse() {
        let holders = user::Entity::of(write.tenant()).filter(user::Column::Id.eq(&name));
        if holders.count(write.connection()).await? == 0 {
            return Ok(id);
        }
    }
    let local_part = name.split('@').next().unwrap_or_default();
    let kept = local_part.chars().filter(char::is_ascii_alphanumeric);
    let kept: String = kept.take(KEPT_CHARS).collect();
    let id = format!("{kept}-{}", random_hex(6).map_err(ApiError::internal)?);
    let id = id.trim_start_matches('-').parse();
    id.map_err(ApiError::internal)
}

pub(super) async fn update(write: &mut Write, id: &str, said: Attributes) -> ApiResult<Person> {
    let Person { user, link: before } = find(write.connection(), write.tenant(), id).await?;
    let user_name = said.user_name.unwrap_or_else(|| before.user_name.clone());
    let link = link::Model {
        name_key: Some(user_name.to_lowercase()),
        user_name,
        external_id: said.external_id.unwrap_or(before.external_id.clone()),
        active: said.active.unwrap_or(before.active),
        ..before.clone()
    };
    // Providers repeat `active: true` with every update, which must not undo an administrator's
    // disabling. Only a change of their own mind enables.
    let disabled = match said.active {
        Some(false) => Some(true),
        Some(true) if !before.active => Some(false),
        _ => None,
    };
    let change = UserChange {
        disabled,
        ..UserChange::default()
    };
    let user = change_user(write, &user.id, change).await?;
    claim_names(write, &link).await?;
    save(write, link.clone()).await?;
    Ok(Person { user, link })
}

pub(super) async fn delete(write: &mut Write, id: &str) -> ApiResult<()> {
    let inactive = Attributes {
        active: Some(false),
        ..Attributes::default()
    };
    let mut link = update(write, id, inactive).await?.link;
    link.deleted = true;
    save(write, link).await
}

/// Refuses names that another user has, and takes over those that a deleted one had.
async fn claim_names(write: &Write, link: &link::Model) -> ApiResult<()> {
    let name = Filter::UserName(link.user_name.clone());
    let external = link.external_id.clone().map(Filter::ExternalId);
    for filter in [name].into_iter().chain(external) {
        ensure_free(write, &filter, Some(&link.user)).await?;
    }
    let keys = [
        (link::Column::NameKey, &link.name_key),
        (link::Column::ExternalId, &link.external_id),
    ];
    for (column, key) in keys {
        let Some(key) = key else { continue };
        link::Entity::update_in(write.tenant())
            .col_expr(column, None::<String>.into())
            .filter(link::Column::Deleted.eq(true))
            .filter(column.eq(key))
            .exec(write.connection())
            .await?;
    }
    Ok(())
}

async fn ensure_free(write: &Write, filter: &Filter, but: Option<&UserId>) -> ApiResult<()> {
    let holders = matching(write.tenant(), Some(filter));
    let holders = holders.all(write.connection()).await?;
    if holders.iter().all(|holder| Some(&*holder.id) == but) {
        return Ok(());
    }
    Err(match filter {
        Filter::UserName(name) => ApiError::already_exists("userName", name),
        Filter::ExternalId(id) => ApiError::already_exists("externalId", id),
    })
}

/// A link decides who signs in as the user, so a change of it is logged.
async fn save(write: &mut Write, link: link::Model) -> ApiResult<()> {
    let stored = link::Entity::of(write.tenant()).filter(link::Column::User.eq(link.user.as_str()));
    if stored.one(write.connection()).await?.as_ref() == Some(&link) {
        return Ok(());
    }
    let names = json!({ "userName": link.user_name, "externalId": link.external_id, "active": link.active });
    write.append(Event::SettingChanged {
        setting: "scim_user".into(),
        id: Some(link.user.to_string()),
        value: (!link.deleted).then(|| names.to_string()),
    });
    Ok(upsert(write.connection(), [link]).await?)
}
