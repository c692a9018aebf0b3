//! Who may do what: the role table, as one pure function.

#[cfg(test)]
mod tests;

use crate::{Actor, Bounds, Change, Role, Rules, ScopeId, TokenKind, User, UserId};

/// Something that an actor asks to do.
#[derive(Debug, Clone, Copy)]
pub enum Action<'a> {
    /// List, read and install what is or was live.
    Read(&'a ScopeId),
    /// See the drafts and proposals of others.
    Oversee(&'a ScopeId),
    /// Store a draft, comment, or ask for any change at all.
    Contribute(&'a ScopeId),
    /// Carry out a change.
    Change {
        scope: &'a ScopeId,
        change: &'a Change,
        content: Content,
        rules: Rules,
    },
    /// Carry out a proposal, which may be the actor's `own` work.
    Approve {
        scope: &'a ScopeId,
        own: bool,
        rules: Rules,
    },
    /// Decide proposals, and manage a project's members.
    Administer(&'a ScopeId),
    /// Run a job in a project. One that is only proposed waits for a person, or spends a budget.
    RunJob(&'a ScopeId),
    /// Let a job run that waits for a person.
    ApproveJob(&'a ScopeId),
    /// Cancel a job that `owner` submitted, with a token of that `kind`.
    CancelJob {
        scope: &'a ScopeId,
        owner: &'a UserId,
        kind: TokenKind,
    },
    /// Vouch, as the person, for what their saved login proposed.
    Confirm,
    /// Enable and disable skills for oneself.
    Personalize,
    /// Read the tenant's users, settings and log.
    OverseeTenant,
    /// Change the tenant's users, projects and settings.
    AdministerTenant,
    /// Create and disable users for an identity provider.
    Provision,
    /// Create tenants and set their quotas.
    Operate,
    /// Create a token for `owner`, who may be the actor's own user.
    MintToken {
        owner: &'a User,
        kind: TokenKind,
        bounds: &'a Bounds,
    },
    /// `delegated`: it is the actor's token itself, or was made from it.
    RevokeToken { owner: &'a UserId, delegated: bool },
}

/// What policy needs to know about the version that a change puts in place or takes away.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Content {
    pub has_code: bool,
    pub agent_wrote: bool,
    pub has_been_live: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    /// It waits for an administrator or, from a saved login, for its person.
    Propose,
    Deny(Denial),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Denial {
    /// To this actor the thing does not exist.
    Hidden,
    /// Built-in skills change only with the program.
    ReadOnly,
    /// A mirror's bytes and names come from its source alone.
    Mirrored,
    /// The role is below the one named.
    Needs(Role),
    NeedsTenantAdmin,
    NeedsOperator,
    NeedsHuman,
    /// The user may, but must say so in a browser.
    NeedsConfirmation,
    /// An administrator must do it; the actor may ask by a proposal.
    NeedsApproval,
    NeedsSecondReviewer,
    /// An agent's scope takes proposals only from tokens bound to that agent.
    NeedsAgentBinding,
    /// The user may, but not through this token.
    OutOfBounds,
    /// A token can mint only one that is no stronger.
    Stronger,
}

pub fn decide(actor: &Actor, action: Action<'_>) -> Verdict {
    judge(actor, action).unwrap_or_else(Verdict::Deny)
}

pub fn allows(actor: &Actor, action: Action<'_>) -> bool {
    decide(actor, action) == Verdict::Allow
}

fn judge(actor: &Actor, action: Action<'_>) -> Result<Verdict, Denial> {
    match action {
        Action::Provision if actor.kind == TokenKind::Scim => tenant_admin(actor)?,
        _ if actor.kind == TokenKind::Scim => return Err(Denial::OutOfBounds),
        Action::Read(scope) => at_least(actor, scope, Role::Viewer)?,
        _ if actor.kind == TokenKind::Mirror => return judge_sync(action),
        Action::Oversee(scope) => at_least(actor, scope, Role::Admin)?,
        Action::Contribute(scope) => contribute(actor, scope)?,
        Action::Change {
            scope,
            change,
            content,
            rules,
        } => {
            contribute(actor, scope)?;
            return judge_change(actor, scope, change, content, rules);
        }
        Action::Approve { scope, own, rules } => {
            administer(actor, scope)?;
            require(!(own && rules.second_reviewer), Denial::NeedsSecondReviewer)?;
        }
        Action::Administer(scope) => administer(actor, scope)?,
        Action::RunJob(scope) => {
            contribute(actor, scope)?;
            if actor.kind.only_proposes() {
                return Ok(Verdict::Propose);
            }
        }
        Action::ApproveJob(scope) => {
            contribute(actor, scope)?;
            in_person(actor)?;
        }
        Action::CancelJob { scope, owner, kind } => {
            contribute(actor, scope)?;
            if *owner != actor.user.id {
                administer(actor, scope)?;
            } else if actor.kind.only_proposes() && !kind.only_proposes() {
                in_person(actor)?;
            }
        }
        Action::Confirm => in_person(actor)?,
        Action::Personalize => {
            unlimited(actor)?;
            if actor.kind != TokenKind::Service {
                in_person(actor)?;
            }
        }
        Action::OverseeTenant => {
            tenant_admin(actor)?;
            require(!actor.is_agent(), Denial::NeedsHuman)?;
            require(
                actor.bounds.projects.is_none() && actor.bounds.skills.is_none(),
                Denial::OutOfBounds,
            )?;
        }
        Action::AdministerTenant | Action::Provision => administer_tenant(actor)?,
        Action::Operate => {
            require(actor.user.operator, Denial::NeedsOperator)?;
            unlimited(actor)?;
            in_person(actor)?;
        }
        Action::MintToken {
            owner,
            kind,
            bounds,
        } => mint(actor, owner, kind, bounds)?,
        Action::RevokeToken {
            delegated: true, ..
        } => {}
        Action::RevokeToken { owner, .. } => {
            require(*owner == actor.user.id || actor.user.admin, Denial::Hidden)?;
            unlimited(actor)?;
            in_person(actor)?;
        }
    }
    Ok(Verdict::Allow)
}

/// A sync publishes in a mirror, and does nothing else.
fn judge_sync(action: Action<'_>) -> Result<Verdict, Denial> {
    match action {
        Action::Contribute(ScopeId::Mirror(_)) => Ok(Verdict::Allow),
        Action::Change {
            scope: ScopeId::Mirror(_),
            change: Change::Publish { .. },
            content,
            ..
        } if content.has_code || content.agent_wrote => Ok(Verdict::Propose),
        Action::Change {
            scope: ScopeId::Mirror(_),
            change: Change::Publish { .. },
            ..
        } => Ok(Verdict::Allow),
        _ => Err(Denial::OutOfBounds),
    }
}

fn judge_change(
    actor: &Actor,
    scope: &ScopeId,
    change: &Change,
    content: Content,
    rules: Rules,
) -> Result<Verdict, Denial> {
    if let (ScopeId::Mirror(_), Change::Publish { .. } | Change::Rename { .. }) = (scope, change) {
        return Err(Denial::Mirrored);
    }
    if actor.kind.only_proposes() {
        return Ok(Verdict::Propose);
    }
    let needs_review = content.has_code || content.agent_wrote;
    // Only a person's own hand makes code live, whatever roles a service account was given.
    if role_in(actor, scope) == Some(Role::Admin) && actor.kind == TokenKind::Human {
        let is_unreviewed = needs_review && !content.has_been_live && change.version_id().is_some();
        return Ok(if rules.second_reviewer && is_unreviewed {
            Verdict::Propose
        } else {
            Verdict::Allow
        });
    }
    match change {
        Change::Publish { .. } | Change::Activate { .. } if needs_review => Ok(Verdict::Propose),
        // Whoever installs by a tag gets its version, so moving one is as strong as a rollback.
        Change::Rollback { .. } | Change::Tag { .. } if needs_review => Err(Denial::NeedsApproval),
        Change::Delete | Change::Rename { .. } if content.has_code => Err(Denial::NeedsApproval),
        _ => Ok(Verdict::Allow),
    }
}

fn contribute(actor: &Actor, scope: &ScopeId) -> Result<(), Denial> {
    match scope {
        ScopeId::Builtin => return Err(Denial::ReadOnly),
        ScopeId::Org | ScopeId::Mirror(_) => {
            tenant_admin(actor)?;
            require(!actor.is_agent(), Denial::NeedsHuman)?;
            require(actor.bounds.projects.is_none(), Denial::OutOfBounds)?;
        }
        _ => at_least(actor, scope, Role::Member)?,
    }
    if let ScopeId::Agent { agent, .. } = scope {
        let is_bound = actor.bounds.agent.as_ref() == Some(agent);
        require(is_bound || !actor.is_agent(), Denial::NeedsAgentBinding)?;
    }
    require(!actor.bounds.read_only, Denial::OutOfBounds)
}

fn administer(actor: &Actor, scope: &ScopeId) -> Result<(), Denial> {
    at_least(actor, scope, Role::Admin)?;
    require(
        !actor.bounds.read_only && actor.bounds.skills.is_none(),
        Denial::OutOfBounds,
    )?;
    in_person(actor)
}

fn administer_tenant(actor: &Actor) -> Result<(), Denial> {
    tenant_admin(actor)?;
    unlimited(actor)?;
    in_person(actor)
}

fn mint(actor: &Actor, owner: &User, kind: TokenKind, bounds: &Bounds) -> Result<(), Denial> {
    let suits_owner = match kind {
        TokenKind::Agent => true,
        TokenKind::Service => owner.service,
        TokenKind::Human | TokenKind::Scim => !owner.service,
        TokenKind::Login | TokenKind::Mirror => false,
    };
    require(suits_owner, Denial::Stronger)?;
    if owner.id != actor.user.id || kind == TokenKind::Scim {
        // Nobody acts in another person's name.
        require(owner.service || owner.id == actor.user.id, Denial::Stronger)?;
        return administer_tenant(actor);
    }
    require(bounds.is_within(&actor.bounds), Denial::Stronger)?;
    // A binding opens a scope and a budget, so only a person gives one that their token lacks.
    let binds = bounds.agent != actor.bounds.agent;
    match (actor.kind, kind) {
        (TokenKind::Agent, _) if binds => Err(Denial::Stronger),
        (TokenKind::Login, _) if binds => Err(Denial::NeedsConfirmation),
        (_, TokenKind::Agent) => Ok(()),
        (TokenKind::Login, _) => Err(Denial::NeedsConfirmation),
        (held, wanted) => require(held == wanted, Denial::Stronger),
    }
}

/// The actor's standing in a scope; `None` if they may not know of it.
pub fn role_in(actor: &Actor, scope: &ScopeId) -> Option<Role> {
    let Actor { user, bounds, .. } = actor;
    let tenant_wide = bounds.projects.is_none();
    let role = match scope {
        ScopeId::Builtin => Role::Viewer,
        ScopeId::Org | ScopeId::Mirror(_) if user.admin && tenant_wide => Role::Admin,
        ScopeId::Org | ScopeId::Mirror(_) => Role::Viewer,
        ScopeId::Project(project) | ScopeId::Agent { project, .. } => {
            let held = if user.admin {
                Some(Role::Admin)
            } else {
                user.roles.get(project).copied()
            };
            held.filter(|_| bounds.admits_project(project))?
        }
        ScopeId::Personal(_) if user.admin && tenant_wide => Role::Admin,
        ScopeId::Personal(owner) => (*owner == user.id && tenant_wide).then_some(Role::Member)?,
    };
    Some(if user.service {
        role.min(Role::Member)
    } else {
        role
    })
}

fn at_least(actor: &Actor, scope: &ScopeId, needed: Role) -> Result<(), Denial> {
    let held = role_in(actor, scope).ok_or(Denial::Hidden)?;
    require(held >= needed, Denial::Needs(needed))
}

fn tenant_admin(actor: &Actor) -> Result<(), Denial> {
    require(
        actor.user.admin && !actor.user.service,
        Denial::NeedsTenantAdmin,
    )
}

fn unlimited(actor: &Actor) -> Result<(), Denial> {
    require(actor.bounds.is_unlimited(), Denial::OutOfBounds)
}

/// Checked last, so that nobody is sent to confirm what would then be refused.
fn in_person(actor: &Actor) -> Result<(), Denial> {
    match actor.kind {
        TokenKind::Human => Ok(()),
        TokenKind::Login => Err(Denial::NeedsConfirmation),
        _ => Err(Denial::NeedsHuman),
    }
}

fn require(holds: bool, otherwise: Denial) -> Result<(), Denial> {
    holds.then_some(()).ok_or(otherwise)
}
