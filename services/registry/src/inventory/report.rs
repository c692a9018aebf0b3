//! A machine says what it holds, and hears what of it is recalled.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use actix_web::{
    put,
    web::{Data, Json, Path},
};
use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_api::{MachineReport, Recalled, ReportAnswer, ReportedSkill};
use skillyard_db::{TenantTable, Text, entities::version, find_in, now};
use skillyard_domain::{Channel, Scope, policy::Action};
use skillyard_platform::{ApiError, ApiResult, Authorized, rights::SignedIn};
use skillyard_skill::VersionId;

use super::{
    shelves::Shelves,
    table::{self, Column, Folder, Holding, Model},
};
use crate::{Registry, error::Result};

const MAX_FOLDERS: usize = 500;
const MAX_SKILLS: usize = 10_000;
const MACHINE_ID_DIGITS: usize = 32;

/// By the scope and version that a report names.
type Known = HashMap<(Scope, VersionId), Holding>;

/// Say what one of your machines holds. A version that you may not see is passed over, unless
/// the machine reported it while you could.
#[utoipa::path(tag = "inventory", responses((status = 200, body = ReportAnswer)))]
#[put("/{machine}")]
pub(super) async fn report_holdings(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    machine: Path<String>,
    report: Json<MachineReport>,
) -> Result<Json<ReportAnswer>> {
    let (machine, report, seen_at) = (machine.into_inner(), report.into_inner(), now());
    check(&proof, &machine, &report)?;
    let claims = report.folders.iter().flat_map(|folder| &folder.skills);
    let known = confirm(&registry, &proof, &machine, claims).await?;

    let recalls = proof.recalls().await?;
    let recalled = known.values().filter_map(|held| {
        Some(Recalled {
            scope: held.scope.name(),
            version_id: held.version_id,
            reason: recalls.get(&held.scope, held.version_id)?.reason.clone(),
        })
    });
    let recalled = recalled.collect();
    let folders = report.folders.into_iter().map(|folder| Folder {
        skills: (folder.skills.iter())
            .filter_map(|claim| known.get(&identity(claim)).cloned())
            .collect(),
        label: Some(folder.folder),
    });
    let is_queued = registry.inventory.add(Model {
        tenant: Text(report.tenant),
        owner: Text(proof.user().clone()),
        channel: Text(Channel::Cli),
        id: machine,
        subject: String::new(),
        host: Some(report.host),
        folders: skillyard_db::Json(folders.collect()),
        seen_at,
    });
    if !is_queued {
        let wait = Duration::from_secs(1);
        return Err(ApiError::rate_limited("too many reports are waiting", wait).into());
    }
    Ok(Json(ReportAnswer { recalled }))
}

fn identity(claim: &ReportedSkill) -> (Scope, VersionId) {
    (claim.scope.clone(), claim.version_id)
}

fn check(proof: &Authorized<SignedIn>, machine: &str, report: &MachineReport) -> ApiResult<()> {
    if machine.len() != MACHINE_ID_DIGITS || !machine.bytes().all(|it| it.is_ascii_hexdigit()) {
        let message = format_args!("a machine's id is {MACHINE_ID_DIGITS} hex digits");
        return Err(ApiError::bad_request(message));
    }
    let skills: usize = report.folders.iter().map(|it| it.skills.len()).sum();
    if report.folders.len() > MAX_FOLDERS || skills > MAX_SKILLS {
        return Err(ApiError::too_large(format_args!(
            "a report holds at most {MAX_FOLDERS} folders and {MAX_SKILLS} skills"
        )));
    }
    let limit = MachineReport::MAX_LABEL_CHARS;
    let mut labels = (report.folders.iter().map(|it| &it.folder)).chain([&report.host]);
    if labels.any(|label| label.chars().count() > limit || label.contains(char::is_control)) {
        return Err(ApiError::bad_request(format_args!(
            "a host or folder has at most {limit} characters, and no control character"
        )));
    }
    if report.tenant != *proof.tenant() {
        let message = "this report is of another tenant than the token";
        return Err(ApiError::bad_request(message));
    }
    Ok(())
}

/// Believes only what the caller could have installed, so that a guess learns nothing. What is
/// live needs no query.
async fn confirm(
    registry: &Registry,
    proof: &Authorized<SignedIn>,
    machine: &str,
    claims: impl Iterator<Item = &ReportedSkill>,
) -> Result<Known> {
    let (mut known, mut open) = (Known::new(), HashSet::new());
    let mut shelves = Shelves::new(registry, proof);
    let resolve = |name: &Scope| proof.access().scope(name, proof.user());
    for claim in claims {
        let Some(scope) = resolve(&claim.scope) else {
            continue;
        };
        let shelf = shelves.get(&scope).await?;
        match shelf.and_then(|shelf| shelf.get(&claim.name.key())) {
            Some((_, live)) if live.content.id == claim.version_id => {
                known.insert(identity(claim), Holding::of(scope, live));
            }
            _ => _ = open.insert((scope, claim.version_id)),
        }
    }
    if open.is_empty() {
        return Ok(known);
    }
    let mut candidates = visible_versions(proof, open.iter().map(|(_, id)| *id)).await?;
    let before = table::current(proof.tenant())
        .filter(Column::Owner.eq(proof.user().as_str()))
        .filter(Column::Channel.eq(Channel::Cli.as_str()))
        .filter(Column::Id.eq(machine));
    let before = before.one(proof.reader()).await?;
    candidates.extend(before.iter().flat_map(Model::holdings).cloned());
    for held in candidates {
        if open.remove(&(held.scope.clone(), held.version_id)) {
            known.insert((held.scope.name(), held.version_id), held);
        }
    }
    Ok(known)
}

/// In any scope and under any name, since a skill may have been renamed.
async fn visible_versions(
    proof: &Authorized<SignedIn>,
    ids: impl Iterator<Item = VersionId>,
) -> Result<Vec<Holding>> {
    let ids: Vec<_> = ids.collect();
    let all = version::Entity::of(proof.tenant());
    let rows = find_in(proof.reader(), all, version::Column::VersionId, ids).await?;
    let is_visible = |row: &version::Model| {
        proof.may(Action::Read(&row.scope))
            && proof.actor.bounds.admits_skill(&row.key)
            && !row.is_hidden_from(&proof.actor)
    };
    let held = rows.into_iter().filter(is_visible).map(|row| Holding {
        scope: row.scope.0,
        key: row.key,
        number: row.number as u32,
        version_id: row.version_id.0,
    });
    Ok(held.collect())
}
