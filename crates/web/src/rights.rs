//! Which controls a page offers. Each answer is the policy's own; the API then decides again.

use skillyard_domain::{
    Change, Level, Scope, ScopeId,
    policy::{self, Action, Content, Denial, Verdict},
};
use skillyard_skill::{Digest, VersionId};

use crate::visit::Visit;

impl Visit {
    pub fn may(&self, action: Action<'_>) -> bool {
        self.session.proof.may(action)
    }

    pub fn stored(&self, scope: &Scope) -> Option<ScopeId> {
        self.session.proof.access().scope(scope, self.user())
    }

    pub fn may_in(&self, scope: &Scope, action: impl Fn(&ScopeId) -> Action<'_>) -> bool {
        self.stored(scope)
            .is_some_and(|scope| self.may(action(&scope)))
    }

    pub fn administers(&self, scope: &Scope) -> bool {
        self.may_in(scope, |scope| Action::Administer(scope))
    }

    pub fn administers_project(&self) -> bool {
        let scope = self.project.clone().map(Scope::Project);
        scope.is_some_and(|scope| self.administers(&scope))
    }

    pub fn administers_tenant(&self) -> bool {
        self.may(Action::AdministerTenant)
    }

    pub fn verdict(&self, scope: &Scope, change: &Change, content: Content) -> Verdict {
        let (Some(scope), proof) = (&self.stored(scope), &self.session.proof) else {
            return Verdict::Deny(Denial::Hidden);
        };
        let rules = proof.access().rules();
        policy::decide(
            &proof.actor,
            Action::Change {
                scope,
                change,
                content,
                rules,
            },
        )
    }

    /// What would become of a new version from this person.
    pub fn verdict_on_new(&self, scope: &Scope, has_code: bool) -> Verdict {
        let change = Change::Publish {
            // Policy looks at what a version holds, and not at which one it is.
            version_id: VersionId::from_digest(Digest::of(&[])),
            collection: None,
        };
        let content = Content {
            has_code,
            agent_wrote: false,
            has_been_live: false,
        };
        self.verdict(scope, &change, content)
    }

    pub fn may_write(&self, scope: &Scope) -> bool {
        !matches!(self.verdict_on_new(scope, false), Verdict::Deny(_))
    }

    pub fn writable_scopes(&self) -> Vec<Scope> {
        let mut scopes = self.scopes();
        scopes.retain(|scope| self.may_write(scope));
        scopes
    }

    pub fn may_switch(&self, level: &Level) -> bool {
        match level {
            Level::Tenant => self.administers_tenant(),
            Level::Project(project) => self.administers(&Scope::Project(project.clone())),
            Level::User(_) => self.may(Action::Personalize),
        }
    }
}
