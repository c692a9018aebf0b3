//! The model of a registry: who is calling, where a skill lives, what may change, and what did.
//!
//! Nothing here does I/O, so every rule can be tested as a plain function.

mod actor;
mod change;
mod dependencies;
mod event;
mod id;
mod item;
mod job;
pub mod policy;
mod ratchet;
mod scope;
mod text;
mod upstream;
mod view;

pub use actor::{Actor, Bounds, Role, Rules, TokenForm, TokenKind, User};
pub use change::{Change, Pointer, ProposalState, Source};
pub use dependencies::{Closure, Dependencies, DependencyFault, Need, Unmet};
pub use event::{Cause, Channel, Event, Imported, Move, Origin, RecallState, Record};
pub use id::{AgentId, MirrorId, ProjectId, ProviderId, RowId, Tag, TenantId, UserId};
pub use item::{ItemName, SkillSpec, VersionRef};
pub use job::{BudgetHolder, JobState, ProviderKind};
pub use ratchet::{
    ContextTokens, EvaluationRun, Evidence, Measure, Shortfall, Trial, ratchet, score_in,
};
pub use scope::{Scope, ScopeId};
pub use text::ParseError;
pub use upstream::{Mirrored, Upstream};
pub use view::{Level, Names, QualifiedName, Switch};

/// Milliseconds since the Unix epoch.
pub type Timestamp = i64;
