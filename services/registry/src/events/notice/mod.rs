//! What an entry of the log tells whom.

#[cfg(test)]
mod tests;

use skillyard_api::{Notice, NoticeDetail, NoticeKind};
use skillyard_domain::{
    Actor, Event, ItemName, Level, Move, ProposalState, RecallState, Record, Scope, ScopeId,
    UserId,
    policy::{Action, allows},
};

#[derive(Clone, Copy)]
pub(super) enum Audience<'a> {
    Caller(&'a Actor),
    /// Sees every shared scope as an administrator does and, of personal ones, what needs review.
    Webhook,
}

/// What `audience` may know of `record`, if anything.
pub(super) fn notice(record: &Record, audience: Audience<'_>) -> Option<Notice> {
    let (kind, scope, name, is_visible, detail) = match &record.event {
        Event::PointerMoved(moved) => (
            NoticeKind::PointerMoved,
            &moved.scope,
            &moved.name,
            audience.follows(&moved.scope),
            audience.detail_of(moved),
        ),
        Event::TagMoved {
            scope,
            name,
            tag,
            version_id,
        } => (
            NoticeKind::TagMoved,
            scope,
            name,
            audience.follows(scope),
            NoticeDetail {
                tag: Some(tag.clone()),
                version_id: *version_id,
                ..NoticeDetail::default()
            },
        ),
        Event::DraftStored {
            scope,
            name,
            version_id,
        } => (
            NoticeKind::DraftStored,
            scope,
            name,
            match audience {
                Audience::Caller(_) => audience.reviews(scope, Some(&record.origin.user)),
                Audience::Webhook => audience.follows(scope),
            },
            NoticeDetail {
                version_id: Some(*version_id),
                ..NoticeDetail::default()
            },
        ),
        Event::ProposalChanged {
            scope,
            name,
            proposal_id,
            push_id,
            author,
            state,
        } => (
            kind_of(*state),
            scope,
            name,
            audience.reviews(scope, Some(author)),
            NoticeDetail {
                push_id: Some(push_id.clone()),
                ..about_proposal(proposal_id, author)
            },
        ),
        Event::ProposalCommented {
            scope,
            name,
            proposal_id,
            author,
        } => (
            NoticeKind::ProposalCommented,
            scope,
            name,
            audience.reviews(scope, Some(author)),
            about_proposal(proposal_id, author),
        ),
        Event::VersionRecallChanged {
            scope,
            name,
            version_id,
            state,
            reason,
            draft_of,
        } => (
            match state {
                RecallState::Recalled => NoticeKind::VersionRecalled,
                RecallState::Purged => NoticeKind::VersionPurged,
                RecallState::Lifted => NoticeKind::RecallLifted,
            },
            scope,
            name,
            match (audience, draft_of) {
                (Audience::Caller(actor), Some(senders)) => {
                    audience.reviews(scope, senders.get(&actor.user.id))
                }
                _ => audience.follows(scope),
            },
            NoticeDetail {
                version_id: Some(*version_id),
                reason: Some(reason.clone()),
                ..NoticeDetail::default()
            },
        ),
        _ => return None,
    };
    (is_visible && audience.admits(name)).then(|| Notice {
        kind,
        at: record.at,
        tenant: record.tenant.clone(),
        scope: scope.name(),
        owner: owner_of(scope).cloned(),
        name: name.clone(),
        actor: record.origin.user.clone(),
        actor_kind: record.origin.kind,
        detail,
    })
}

/// Whether `event` may have changed which skills `actor` sees, with no pointer moving.
pub(super) fn changes_view(
    event: &Event,
    actor: &Actor,
    stored: impl Fn(&Scope) -> Option<ScopeId>,
) -> bool {
    let audience = Audience::Caller(actor);
    match event {
        Event::MemberChanged { user, .. } | Event::UserChanged { user, .. } => {
            *user == actor.user.id
        }
        Event::NameCleared { scope, name } => audience.follows(scope) && audience.admits(name),
        Event::SwitchSet {
            level, scope, name, ..
        } => {
            let applies = match level {
                Level::Tenant => true,
                Level::Project(project) => audience.follows(&ScopeId::Project(project.clone())),
                Level::User(user) => *user == actor.user.id,
            };
            let is_visible = stored(scope).is_some_and(|scope| audience.follows(&scope));
            applies && is_visible && audience.admits(name)
        }
        _ => false,
    }
}

impl Audience<'_> {
    /// Whether it hears what goes live in `scope`. Nobody follows another's personal scope.
    fn follows(self, scope: &ScopeId) -> bool {
        match self {
            Self::Caller(actor) => {
                allows(actor, Action::Read(scope))
                    && owner_of(scope).is_none_or(|owner| *owner == actor.user.id)
            }
            Self::Webhook => owner_of(scope).is_none(),
        }
    }

    /// Whether it hears of work in `scope` that is not live.
    fn reviews(self, scope: &ScopeId, author: Option<&UserId>) -> bool {
        match self {
            Self::Caller(actor) if author == Some(&actor.user.id) => {
                allows(actor, Action::Read(scope))
            }
            Self::Caller(actor) => allows(actor, Action::Oversee(scope)),
            Self::Webhook => true,
        }
    }

    fn admits(self, name: &ItemName) -> bool {
        match self {
            Self::Caller(actor) => actor.bounds.admits_skill(&name.key()),
            Self::Webhook => true,
        }
    }

    /// A move can name another skill, another scope and a proposal; each has its own audience.
    fn detail_of(self, moved: &Move) -> NoticeDetail {
        let promoted_from = moved.promoted_from.as_ref();
        NoticeDetail {
            cause: Some(moved.cause),
            version_id: moved.to,
            previous_version_id: moved.from,
            generation: Some(moved.generation),
            other_name: moved.other_name.clone().filter(|name| self.admits(name)),
            promoted_from: promoted_from
                .filter(|scope| self.follows(scope))
                .map(ScopeId::name),
            proposal_id: (moved.proposal_id.clone()).filter(|_| self.reviews(&moved.scope, None)),
            ..NoticeDetail::default()
        }
    }
}

fn about_proposal(id: &str, author: &UserId) -> NoticeDetail {
    NoticeDetail {
        proposal_id: Some(id.to_owned()),
        author: Some(author.clone()),
        ..NoticeDetail::default()
    }
}

fn kind_of(state: ProposalState) -> NoticeKind {
    match state {
        ProposalState::Open => NoticeKind::ProposalOpened,
        ProposalState::Approved => NoticeKind::ProposalApproved,
        ProposalState::Rejected => NoticeKind::ProposalRejected,
        ProposalState::Withdrawn => NoticeKind::ProposalWithdrawn,
        ProposalState::Superseded => NoticeKind::ProposalSuperseded,
    }
}

fn owner_of(scope: &ScopeId) -> Option<&UserId> {
    match scope {
        ScopeId::Personal(owner) => Some(owner),
        _ => None,
    }
}
