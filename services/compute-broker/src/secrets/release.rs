//! Which job gets which secret: decided when it is submitted, and again when it starts.

use std::collections::BTreeSet;

use actix_web::http::StatusCode;
use sea_orm::ConnectionTrait;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use skillyard_api::{Bundled, SecretGrant, SubmitJob};
use skillyard_db::{DbErr, find_user};
use skillyard_domain::{
    ProjectId, Role, Scope, TenantId, UserId,
    policy::{Action, Denial, Verdict, decide},
};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Platform,
    rights::{Contribute, Read, denied},
};

use super::{
    script::{self, NotAScript},
    table::{self, Model},
};
use crate::jobs::project_of;

/// What a job asked for, and on what grounds. It holds no value: store it with the job.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Claim {
    names: BTreeSet<String>,
    /// Who submitted it, if that was an administrator in person.
    admin: Option<UserId>,
    /// If it runs an approved script: the skills, by scope and key, that each need a grant.
    skills: Vec<(Scope, String)>,
}

#[derive(Debug, thiserror::Error)]
enum Withheld {
    #[error("it is not granted to that skill, or to a dependency from outside the project")]
    NotGranted,
    #[error("this job names no skill")]
    NoSkill,
    #[error("that version of `{0}` is not the live one")]
    NotLive(String),
    #[error(transparent)]
    NotAScript(#[from] NotAScript),
}

/// At submission. `skills` is the bundle that the job is given: its skill, and the dependencies.
pub(crate) async fn authorize(
    proof: &Authorized<Contribute>,
    job: &SubmitJob,
    skills: &[Bundled],
) -> ApiResult<Claim> {
    if job.secrets.is_empty() {
        return Ok(Claim::default());
    }
    let project = project_of(proof)?;
    let as_admin = decide(&proof.actor, Action::Administer(proof.scope()));
    let script = approved_script(proof, project, job, skills).await?;
    let claim = Claim {
        names: job.secrets.iter().cloned().collect(),
        admin: (as_admin == Verdict::Allow).then(|| proof.user().clone()),
        skills: script.as_ref().cloned().unwrap_or_default(),
    };
    let secrets = claim.find(proof.reader(), proof.tenant(), project).await?;
    match secrets.iter().find(|secret| !claim.reaches(secret)) {
        None => Ok(claim),
        Some(_) if as_admin == Verdict::Deny(Denial::NeedsConfirmation) => {
            Err(denied(Denial::NeedsConfirmation, proof.scope()))
        }
        Some(secret) => Err(withheld(format_args!(
            "the secret `{}` goes only to an administrator's job, or to a script of a skill that \
             it was granted to: {}",
            secret.name,
            script.err().unwrap_or(Withheld::NotGranted)
        ))),
    }
}

/// At the start: the job's environment variables. A 4xx is final, and its code and message are
/// the job's; a 5xx is worth another try. To mask the log of a job that has started, keep these
/// values, sealed: a later call gives what was set since, or fails.
pub(crate) async fn reveal(
    platform: &Platform,
    tenant: &TenantId,
    project: &ProjectId,
    claim: &Claim,
) -> ApiResult<Vec<(String, SecretString)>> {
    if claim.names.is_empty() {
        return Ok(Vec::new());
    }
    let (db, mut claim) = (platform.db.reader(), claim.clone());
    if let Some(user) = &claim.admin
        && !administers(db, tenant, project, user).await?
    {
        claim.admin = None;
    }
    let open = |secret: Model| {
        if !claim.reaches(&secret) {
            return Err(withheld(format_args!(
                "the right to the secret `{}` was withdrawn after this job was submitted",
                secret.name
            )));
        }
        let purpose = table::purpose(project, &secret.name);
        let value = (platform.keys.broker).open_stored(tenant, &purpose, &secret.sealed_value)?;
        Ok((secret.name, String::from_utf8_lossy(&value).as_ref().into()))
    };
    let secrets = claim.find(db, tenant, project).await?;
    secrets.into_iter().map(open).collect()
}

impl Claim {
    async fn find(
        &self,
        db: &impl ConnectionTrait,
        tenant: &TenantId,
        project: &ProjectId,
    ) -> ApiResult<Vec<Model>> {
        let mut secrets = table::of_project(tenant, project).all(db).await?;
        secrets.retain(|secret| self.names.contains(&secret.name));
        let is_missing = |name: &&String| secrets.iter().all(|secret| secret.name != **name);
        match self.names.iter().find(is_missing) {
            // Not repeated, since it may be a value that was given in place of a name.
            Some(name) if super::name::check(name).is_err() => Err(ApiError::bad_request(
                "`secrets` takes the names of the project's secrets",
            )),
            Some(name) => Err(ApiError::no_such("secret", name)),
            None => Ok(secrets),
        }
    }

    fn reaches(&self, secret: &Model) -> bool {
        let is_granted = |(scope, key): &(Scope, String)| {
            let is_it =
                |grant: &SecretGrant| grant.scope == *scope && grant.skill.portable() == *key;
            secret.skills.iter().any(is_it)
        };
        self.admin.is_some()
            || secret.all_members
            || (!self.skills.is_empty() && self.skills.iter().all(is_granted))
    }
}

/// The skills that need a grant for this job to count as a script of its own skill.
///
/// A script is code, and only an administrator makes a version with code live, so a live version
/// is an approved one. Dependencies are on the import path. Those that the project's or the
/// tenant's administrators decide on, or whoever decides on the skill itself, need no grant.
async fn approved_script(
    proof: &Authorized<Contribute>,
    project: &ProjectId,
    job: &SubmitJob,
    skills: &[Bundled],
) -> ApiResult<Result<Vec<(Scope, String)>, Withheld>> {
    let key = job.skill.as_ref().map(|spec| spec.name.key());
    let Some(main) = skills.iter().find(|it| Some(it.name.key()) == key) else {
        return Ok(Err(Withheld::NoSkill));
    };
    if let Err(cause) = script::check(job, &main.files) {
        return Ok(Err(cause.into()));
    }
    let own = Scope::Project(project.clone());
    let trusted = [&Scope::Builtin, &Scope::Org, &own, &main.scope];
    let mut needing = Vec::new();
    for skill in skills {
        let is_main = std::ptr::eq(skill, main);
        // Only a pin in the approved version counts: a dependency's own may be anyone's choice.
        let is_pinned = skill.pin.is_some() && main.depends.contains(&skill.name.key());
        if (is_main || !is_pinned) && !is_live(proof, skill).await? {
            return Ok(Err(Withheld::NotLive(skill.name.to_string())));
        }
        if is_main || !trusted.contains(&&skill.scope) {
            needing.push((skill.scope.clone(), skill.name.key()));
        }
    }
    Ok(Ok(needing))
}

async fn is_live(proof: &Authorized<Contribute>, skill: &Bundled) -> ApiResult<bool> {
    // These change only with the program, and are in no table.
    if skill.scope == Scope::Builtin {
        return Ok(true);
    }
    let (there, skills) = (proof.also_in::<Read>(&skill.scope)?, proof.skills().await?);
    let live = (skills.shelf(there.scope())).and_then(|shelf| shelf.get(&skill.name.key()));
    Ok(live.is_some_and(|(_, live)| live.content.id == skill.version_id))
}

async fn administers(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    project: &ProjectId,
    user: &UserId,
) -> Result<bool, DbErr> {
    let found = find_user(db, tenant, user).await?;
    let enabled = found.filter(|user| !user.disabled);
    Ok(enabled.is_some_and(|user| user.admin || user.roles.get(project) == Some(&Role::Admin)))
}

fn withheld(message: impl std::fmt::Display) -> ApiError {
    ApiError::new(StatusCode::FORBIDDEN, "secret_withheld", message)
}
