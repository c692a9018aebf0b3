//! Which version is on which machine, and taking one back.

use actix_web::web::{ServiceConfig, get, post};
use askama::Template;
use serde::Deserialize;
use skillyard_api::{CopyState, InventoryFilter, InventoryHolder, NewRecall, RecallInfo};
use skillyard_domain::{ItemName, Scope, VersionRef};

use super::{done, links, page};
use crate::{
    error::Result,
    fields::{Choice, choices},
    paths::Pager,
    visit::{Visit, Visitor},
    words::{Amount, Moment, Prose},
};

const TITLE: &str = "Inventory";

pub(super) fn routes(config: &mut ServiceConfig) {
    config
        .route("/inventory", get().to(show))
        .route("/inventory/recall", post().to(recall));
}

#[derive(Template)]
#[template(path = "settings/inventory.html")]
struct Page<'a> {
    visit: &'a Visit,
    asked: &'a Asked,
    holders: Vec<InventoryHolder>,
    recalls: Vec<RecallInfo>,
    /// Those from which this person can recall.
    scopes: Vec<Choice>,
    pager: Pager,
}

const PAGE_SIZE: u64 = 25;
/// Of each machine's copies; a filter by name shows the others.
const LISTED: usize = 50;

/// With a version, it fills in the form that recalls.
#[derive(Deserialize)]
struct Asked {
    name: Option<ItemName>,
    scope: Option<Scope>,
    version: Option<VersionRef>,
    #[serde(default)]
    unreached: bool,
    #[serde(default)]
    offset: u64,
}

async fn show(visit: Visitor) -> Result {
    let asked: Asked = visit.query()?;
    let filter = InventoryFilter {
        name: asked.name.clone(),
        scope: asked.scope.clone(),
        version: asked.version.clone(),
        unreached: asked.unreached,
    };
    let (mut list, recalls) = tokio::try_join!(
        visit.api.inventory_page(&filter, asked.offset, PAGE_SIZE),
        visit.api.recalls()
    )?;
    for holder in &mut list.holders {
        holder.skills.sort_by_key(|copy| {
            (
                copy.state != CopyState::Recalled,
                copy.state == CopyState::Live,
            )
        });
    }
    let mut scopes = links::scopes(&visit);
    let named = asked
        .scope
        .iter()
        .filter(|it| !scopes.contains(it) && visit.administers(it));
    scopes.extend(named.cloned().collect::<Vec<_>>());
    let content = Page {
        visit: &visit,
        asked: &asked,
        holders: list.holders,
        recalls: recalls.recalls,
        scopes: choices(scopes.iter().map(|it| (it, it)), asked.scope.as_ref()),
        pager: visit.pager(asked.offset, PAGE_SIZE, list.next_offset),
    };
    page(&visit, TITLE, content)
}

async fn recall(visit: Visitor) -> Result {
    #[derive(Deserialize)]
    struct Wanted {
        scope: Scope,
        name: ItemName,
        version: VersionRef,
        reason: String,
    }
    let Wanted {
        scope,
        name,
        version,
        reason,
    } = visit.form()?;
    let text = format!("`{name}@{version}` is recalled. Machines give it up when they next ask.");
    visit
        .api
        .recall(
            &scope,
            &NewRecall {
                name,
                version,
                reason,
            },
        )
        .await?;
    done(&visit, TITLE, text)
}
