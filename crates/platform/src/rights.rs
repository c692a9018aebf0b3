//! The rights that a handler can ask proof of, and how a refusal reads.

use actix_web::http::StatusCode;
use skillyard_api::code;
use skillyard_domain::{
    Actor, Scope, ScopeId,
    policy::{Action, Denial, Verdict, decide},
};

use crate::{ApiError, ApiResult};

/// One of policy's actions, as a type.
pub trait Right: 'static {
    fn action(scope: &ScopeId) -> Action<'_>;
}

macro_rules! right {
    ($(#[$doc:meta])* $type:ident, $action:expr) => {
        $(#[$doc])*
        pub enum $type {}

        impl Right for $type {
            fn action(scope: &ScopeId) -> Action<'_> {
                $action(scope)
            }
        }
    };
}

right!(
    /// Holds any token of the tenant.
    SignedIn, |_| Action::Read(&ScopeId::Org)
);
right!(
    /// Lists, reads and installs.
    Read, Action::Read
);
right!(
    /// Stores drafts and asks for changes. Each change is then judged by its content.
    Contribute, Action::Contribute
);
right!(
    /// Decides proposals and manages members.
    Administer, Action::Administer
);
right!(
    /// Lets an agent's job run.
    ApproveJob, Action::ApproveJob
);
right!(
    /// Creates users and projects.
    AdministerTenant, |_| Action::AdministerTenant
);
right!(
    /// Reads the tenant's users, settings and log.
    OverseeTenant, |_| Action::OverseeTenant
);
right!(
    /// Creates and disables users for an identity provider.
    Provision, |_| Action::Provision
);
right!(
    /// Creates tenants.
    Operate, |_| Action::Operate
);

/// For an action that is done at once or not at all.
pub fn require(actor: &Actor, action: Action<'_>, scope: &ScopeId) -> ApiResult<()> {
    match decide(actor, action) {
        Verdict::Allow => Ok(()),
        Verdict::Propose => Err(denied(Denial::NeedsApproval, scope)),
        Verdict::Deny(denial) => Err(denied(denial, scope)),
    }
}

/// The one place that chooses between 403 and 404.
pub fn denied(denial: Denial, scope: &ScopeId) -> ApiError {
    let forbidden = |code, message: &str| ApiError::new(StatusCode::FORBIDDEN, code, message);
    match denial {
        Denial::Hidden => absent(&scope.name()),
        Denial::ReadOnly => forbidden(code::READ_ONLY, "built-in skills are read-only"),
        Denial::Mirrored => forbidden(
            code::READ_ONLY,
            "a mirror's skills and their names come only from its source",
        ),
        Denial::Needs(role) => ApiError::forbidden(format_args!(
            "this needs the {role} role in {}",
            scope.name()
        )),
        Denial::NeedsTenantAdmin => {
            ApiError::forbidden("this needs an administrator of the tenant")
        }
        Denial::NeedsOperator => ApiError::forbidden("this needs the server's operator"),
        Denial::NeedsHuman => ApiError::forbidden("this needs a person, with a human token"),
        Denial::NeedsConfirmation => forbidden(
            code::CONFIRMATION_REQUIRED,
            "a saved login only reads and proposes; confirm this in a browser",
        ),
        Denial::NeedsSecondReviewer => forbidden(
            code::SECOND_REVIEWER,
            "this tenant requires that the approver is not the author",
        ),
        Denial::NeedsAgentBinding => {
            let project = match scope {
                ScopeId::Agent { project, .. } => format!(" or `project:{project}`"),
                _ => String::new(),
            };
            ApiError::forbidden(format_args!(
                "only a token that is bound to that agent saves skills in {}; with this one, propose the skill in `personal`{project}",
                scope.name()
            ))
        }
        Denial::OutOfBounds => ApiError::forbidden("this token is limited, and may not do that"),
        Denial::Stronger => ApiError::forbidden(
            "a token can make only one that is no stronger, of a kind that suits its owner",
        ),
        Denial::NeedsApproval => forbidden(
            code::ADMIN_REQUIRED,
            "this needs an administrator, since that version has code or an agent wrote it",
        ),
    }
}

/// For a scope that does not exist and, in the same words, for one that is hidden.
pub(crate) fn absent(scope: &Scope) -> ApiError {
    match scope {
        Scope::Project(project) => ApiError::no_such("project", project),
        Scope::Agent(agent) => ApiError::no_such("agent", agent),
        Scope::Mirror(mirror) => ApiError::no_such("mirror", mirror),
        other => ApiError::no_such("scope", other),
    }
}
