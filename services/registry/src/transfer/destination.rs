//! Where each scope of an archive goes.

use skillyard_api::ImportOptions;
use skillyard_archive::Section;
use skillyard_db::{
    Text,
    entities::{agent, project},
    insert_new,
};
use skillyard_domain::{Event, ScopeId, policy::Action};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, Transaction,
    rights::{Contribute, SignedIn, require},
};

/// The sections that the options ask for.
pub(super) fn choose(mut all: Vec<Section>, options: &ImportOptions) -> ApiResult<Vec<Section>> {
    let held: Vec<_> = all.iter().map(|it| it.scope.to_string()).collect();
    match (&options.from, &options.scope) {
        (Some(from), _) => {
            all.retain(|it| it.scope.to_string() == *from || it.scope.name().to_string() == *from);
        }
        (None, Some(scope)) if all.len() > 1 => all.retain(|it| it.scope.name() == *scope),
        _ => return Ok(all),
    }
    if all.len() != 1 {
        return Err(ApiError::bad_request(format_args!(
            "say with `from` which one scope of the archive to import; it holds: {}",
            held.join(", ")
        )));
    }
    Ok(all)
}

/// A project or an agent need not exist yet, if the caller may create it.
pub(super) fn resolve(
    proof: &Authorized<SignedIn>,
    theirs: &ScopeId,
    options: &ImportOptions,
) -> ApiResult<ScopeId> {
    let name = options.scope.clone().unwrap_or_else(|| theirs.name());
    let is_absent = proof.access().scope(&name, proof.user()).is_none();
    match theirs {
        ScopeId::Personal(owner) if options.scope.is_none() => {
            proof.also::<Contribute>(theirs.clone())?;
            let user = proof.access().user(owner);
            user.map(|_| theirs.clone())
                .ok_or_else(|| ApiError::no_such("user", owner))
        }
        ScopeId::Project(_) | ScopeId::Agent { .. }
            if is_absent && name == theirs.name() && proof.may(Action::AdministerTenant) =>
        {
            Ok(theirs.clone())
        }
        _ => Ok(proof.also_in::<Contribute>(&name)?.scope().clone()),
    }
}

/// Decides again under the tenant's lock, and gives what it had to create.
pub(super) async fn enter(write: &mut Transaction, scope: &ScopeId) -> ApiResult<Vec<String>> {
    require(&write.actor, Action::Contribute(scope), scope)?;
    let (mut created, tenant, created_at) = (Vec::new(), Text(write.tenant().clone()), write.at());
    if let Some(project) = scope.project().cloned() {
        let row = project::Model {
            tenant: tenant.clone(),
            id: Text(project.clone()),
            created_at,
        };
        if insert_new(write.connection(), [row]).await? == 1 {
            created.push(ScopeId::Project(project.clone()).to_string());
            write.append(Event::ProjectCreated { project });
        }
    }
    if let ScopeId::Agent { project, agent } = scope.clone() {
        let row = agent::Model {
            tenant,
            id: Text(agent.clone()),
            project: Text(project.clone()),
            created_at,
        };
        if insert_new(write.connection(), [row]).await? == 1 {
            created.push(scope.to_string());
            write.append(Event::AgentCreated { agent, project });
        }
    }
    if !created.is_empty() {
        require(&write.actor, Action::AdministerTenant, scope)?;
    }
    Ok(created)
}
