//! Enabling and disabling, from the catalog.

use serde::Deserialize;
use skillyard_api::{SetSwitch, Summary};
use skillyard_domain::{Level, QualifiedName, Scope, Switch};

use crate::{
    error::{Result, found},
    fields::{Choice, choices},
    frame,
    visit::{Visit, Visitor},
    words::whom,
};

pub(crate) struct Toggle {
    pub is_on: bool,
    pub level: Level,
}

impl Toggle {
    /// The switch that this person can move, at the `chosen` level unless another one decides.
    pub fn of(visit: &Visit, skill: &Summary, chosen: Option<&Level>) -> Option<Self> {
        let (own, off) = (
            Level::User(visit.user().clone()),
            &skill.standing.switched_off,
        );
        let level = match (off, chosen) {
            _ if skill.scope == Scope::Personal => own,
            (Some(off), _) if off.state == Switch::Blocked => off.level.clone(),
            (Some(off), Some(chosen)) if *chosen != own && off.level != Level::Tenant => {
                off.level.clone()
            }
            (_, chosen) => chosen.cloned().unwrap_or(own),
        };
        visit.may_switch(&level).then_some(Self {
            is_on: off.is_none(),
            level,
        })
    }

    pub fn whom(&self) -> String {
        whom(&self.level)
    }
}

/// The levels beyond their own at which this person switches.
pub(crate) fn levels(visit: &Visit, chosen: Option<&Level>) -> Vec<Choice> {
    let levels = visit.project.clone().map(Level::Project).into_iter();
    let levels = levels
        .chain([Level::Tenant])
        .filter(|level| visit.may_switch(level));
    choices(
        levels.map(|level| (level.clone(), format!("Switch for {}", whom(&level)))),
        chosen,
    )
}

#[derive(Deserialize)]
struct Moved {
    name: QualifiedName,
    level: Level,
    on: bool,
}

pub(crate) async fn set(visit: Visitor) -> Result {
    let Moved { name, level, on } = visit.form()?;
    let set = async |state| {
        let switch = SetSwitch {
            name: name.clone(),
            level: level.clone(),
            state,
        };
        visit.api.set_switch(&switch).await
    };
    // Enabling leaves it to the levels above where that is enough, so that they keep their say.
    set((!on).then_some(Switch::Disabled)).await?;
    let from = visit.viewpoint(name.scope.as_ref());
    if on && found(visit.api.resolve(&from, &name).await)?.is_none() {
        set(Some(Switch::Enabled)).await?;
    }
    Ok(frame::redirect(&format!(
        "{}?{}",
        visit.catalog_url(),
        visit.raw_query
    )))
}
