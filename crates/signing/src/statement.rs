//! What a registry says when a version goes live.

use serde::{Deserialize, Serialize};
use skillyard_domain::{ItemName, Scope, ScopeId, TenantId, Timestamp, UserId};
use skillyard_skill::VersionId;

use crate::{Envelope, Error, Payload, PublicKey};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statement {
    pub tenant: TenantId,
    pub scope: ScopeId,
    pub name: ItemName,
    pub version_id: VersionId,
    /// Generations compare only within an epoch of the tenant's log. A later epoch is larger.
    pub epoch: i64,
    pub generation: u64,
    /// Who made it live. None for a built-in skill, which is part of the program.
    pub approver: Option<UserId>,
    pub at: Option<Timestamp>,
}

impl Payload for Statement {
    const TYPE: &'static str = "application/vnd.skillyard.activation.v1+json";
}

/// What a statement is expected to be about.
#[derive(Debug, Clone, Copy)]
pub struct Subject<'a> {
    pub tenant: &'a TenantId,
    pub scope: &'a Scope,
    /// Whose `personal` is meant, if that is known.
    pub user: Option<&'a UserId>,
    pub name: &'a ItemName,
    pub version_id: VersionId,
}

impl Subject<'_> {
    pub fn verify(&self, envelope: &Envelope, key: &PublicKey) -> Result<Statement, Error> {
        let statement = envelope.verify(key)?;
        (self.fits(&statement).then_some(statement)).ok_or(Error::OtherSubject)
    }

    pub fn fits(&self, statement: &Statement) -> bool {
        let is_theirs = match (&statement.scope, self.user) {
            (ScopeId::Personal(owner), Some(user)) => owner == user,
            _ => true,
        };
        is_theirs
            && statement.tenant == *self.tenant
            && statement.scope.name() == *self.scope
            && statement.name.key() == self.name.key()
            && statement.version_id == self.version_id
    }
}
