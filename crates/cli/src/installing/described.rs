//! An installed skill, as `--json` prints it.

use std::path::Path;

use serde::Serialize;
use skillyard_domain::{ItemName, Scope, Upstream, VersionRef};
use skillyard_installer::{Item, Origin, Outcome, Placed};
use skillyard_skill::{SkillName, VersionId};

#[derive(Serialize)]
pub(crate) struct Described<'a> {
    name: &'a ItemName,
    #[serde(skip_serializing_if = "Option::is_none")]
    alias: Option<&'a SkillName>,
    version_id: VersionId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pin: Option<&'a VersionRef>,
    #[serde(flatten)]
    from: From<'a>,
    path: &'a Path,
    #[serde(flatten)]
    change: Option<Change<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum From<'a> {
    Registry {
        source: &'a str,
        scope: &'a Scope,
        number: u32,
        generation: u64,
    },
    Source(&'a Upstream),
}

#[derive(Serialize)]
struct Change<'a> {
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_number: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_scope: Option<&'a Scope>,
    #[serde(skip_serializing_if = "Option::is_none")]
    backup: Option<&'a Path>,
}

impl<'a> Described<'a> {
    pub fn new(item: &'a Item, path: &'a Path) -> Self {
        Self {
            name: &item.name,
            alias: item.alias.as_ref(),
            version_id: item.files.id(),
            pin: item.pin.as_ref(),
            from: match &item.origin {
                Origin::Registry(listing) => From::Registry {
                    source: &listing.address,
                    scope: &listing.scope,
                    number: listing.number,
                    generation: listing.generation,
                },
                Origin::Source(upstream) => From::Source(upstream),
            },
            path,
            change: None,
        }
    }

    pub fn of(placed: &'a Placed) -> Self {
        let listing = other_version(placed).and_then(|item| item.origin.listing());
        let change = Change {
            outcome: placed.outcome,
            previous_number: listing.map(|listing| listing.number),
            previous_scope: other_scope(placed),
            backup: placed.backup.as_deref(),
        };
        Self {
            change: Some(change),
            ..Self::new(&placed.item, &placed.path)
        }
    }
}

/// What was there before, if it was another version.
pub(crate) fn other_version(placed: &Placed) -> Option<&Item> {
    let previous = placed.previous.as_ref();
    previous.filter(|item| item.files.id() != placed.item.files.id())
}

/// The scope that the folder came from before, if it was another.
pub(super) fn other_scope(placed: &Placed) -> Option<&Scope> {
    let was = &placed.previous.as_ref()?.origin.listing()?.scope;
    (*was != placed.item.origin.listing()?.scope).then_some(was)
}
