//! Whether a publisher has seen the version that they would replace.
//!
//! The client keeps the version that it installed to itself, and numbers a publish from what is live
//! at that moment. So this goes by what the registry has served to that token, and taken from it.

use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_db::{TenantTable, entities::version, log};
use skillyard_domain::Channel;
use skillyard_platform::{Authorized, rights::Contribute};

use super::releases::moves_of;
use crate::{error::Result, inventory::last_fetched, lookup::Located};

pub(super) async fn has_seen(proof: &Authorized<Contribute>, live: &Located) -> Result<bool> {
    let (name, id) = (&live.live.name, live.content().id);
    let fetched = last_fetched(proof, &live.scope, name).await?;
    if fetched.is_some_and(|(held, _)| held == id) {
        return Ok(true);
    }
    let version = version::Entity::of(proof.tenant())
        .filter(version::Column::Scope.eq(proof.scope().to_string()))
        .filter(version::Column::Key.eq(name.key()))
        .filter(version::Column::VersionId.eq(id.to_string()));
    let version = version.one(proof.reader()).await?;
    let Some(own) = version.filter(|it| it.senders.contains(proof.user())) else {
        return Ok(false);
    };
    // With no download, it is the author's own folder.
    let Some((_, fetched_at)) = fetched else {
        return Ok(true);
    };
    // A download of another version has become this one only by a publish from here, which went
    // live at once or by someone's approval.
    let Some(moved) = moves_of(proof, name).one(proof.reader()).await? else {
        return Ok(false);
    };
    let by = log::parse(&moved)?.origin;
    Ok(
        own.created_at >= fetched_at
            && (by.channel == Channel::ClawHub || by.user != *proof.user()),
    )
}
