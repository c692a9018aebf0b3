//! Errors as the user meets them: what went wrong, and what to do next.

use serde::Serialize;
use skillyard_api::{Refused, code};
use skillyard_client::Error as ClientError;

use crate::{Exit, printer::Printer};

/// An error with its advice. Return one through `anyhow`; any other error becomes one when it is
/// reported. With `--json` it is the document, in the shape of the API's errors.
#[derive(Debug, Clone, Serialize, thiserror::Error)]
#[error("{error}")]
pub struct Failure {
    pub error: String,
    pub code: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    /// The page on which a person can confirm it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<Refused>,
    #[serde(skip)]
    pub(crate) exit: Exit,
}

impl Failure {
    /// Exits with 1. `code` is a stable `snake_case` word for scripts.
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self {
            error: message.into(),
            code: code.to_owned(),
            hint: None,
            status: None,
            request_id: None,
            url: None,
            refused: Vec::new(),
            exit: Exit::Failure,
        }
    }

    /// Wrong usage that the parser cannot see. Exits with 2.
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self {
            exit: Exit::Usage,
            ..Self::new("usage", message)
        }
    }

    #[must_use]
    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    /// Any error, with the code and advice of the first cause that has them.
    pub fn of(error: &anyhow::Error) -> Self {
        let known = error.chain().find_map(|cause| {
            let own = cause.downcast_ref::<Self>().cloned();
            own.or_else(|| cause.downcast_ref().map(Self::of_client))
                .or_else(|| match cause.downcast_ref()? {
                    skillyard_mcp::Error::Refused(why) => Some(Self::new("invalid", why)),
                    _ => None,
                })
        });
        // Some errors quote their cause and also return it as their source.
        let mut message = String::new();
        for cause in error.chain().map(|cause| cause.to_string()) {
            if message.is_empty() {
                message = cause;
            } else if !message.ends_with(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self {
            error: message,
            ..known.unwrap_or_else(|| Self::new("failed", ""))
        }
    }

    pub(crate) fn of_client(error: &ClientError) -> Self {
        let plain = |code| Self::new(code, error.to_string());
        match error {
            ClientError::Problem(problem) => Self {
                hint: advice(&problem.code, &problem.request_id),
                status: Some(problem.status),
                request_id: Some(problem.request_id.clone()),
                refused: problem.refused.clone(),
                ..plain(&problem.code)
            },
            ClientError::Unreachable { .. } => plain("unreachable")
                .hint("Start it with `skillyard serve`, or name another with `skillyard login URL`"),
            ClientError::Interrupted { .. } => plain("interrupted")
                .hint("A change may have been made all the same; look with `skillyard list`, then try again"),
            ClientError::NotSkillyard { .. } => plain("not_skillyard")
                .hint("Check the URL, and any proxy in front of the registry"),
            ClientError::MalformedToken => plain("malformed_token").hint("Copy the token again, on one line"),
            ClientError::TokenFile(_) => plain("token_file").hint("SKILLYARD_TOKEN_FILE must name a readable file"),
            ClientError::Untrusted { .. } => plain(code::UNAUTHORIZED)
                .hint("Check SKILLYARD_TENANT, and have an administrator compare the token's claims with `skillyard trust list`"),
            ClientError::SignIn { code, .. } => plain(code).hint("Start again with `skillyard login`"),
            ClientError::SignInEnded => plain(code::UNAUTHORIZED).hint("Sign in again with `skillyard login`"),
            ClientError::SignInStore(_) => plain("sign_in_not_renewed")
                .hint("A sign-in needs a settings folder that it can write to; without one, set SKILLYARD_TOKEN"),
            ClientError::Unconfirmed { url } => Self {
                url: Some(url.clone()),
                ..plain(code::CONFIRMATION_REQUIRED).hint("Confirming makes the change, so there is no need to run this again")
            },
            ClientError::Declined => plain("confirmation_declined"),
            ClientError::ConfirmationExpired => plain("confirmation_expired").hint("Run it again for a new link"),
            ClientError::Setup(_) => plain("failed"),
        }
    }

    /// As the refusal of one part of a command, whose other parts go on.
    pub(crate) fn about(self, name: &str) -> Refused {
        Refused {
            name: name.to_owned(),
            code: self.code,
            message: self.error,
        }
    }

    /// The human form, on stderr.
    pub(crate) fn print(&self, printer: &Printer) {
        for refused in &self.refused {
            printer.error(describe(refused));
        }
        printer.error(self.error.trim_end_matches('.'));
        if let Some(hint) = &self.hint {
            printer.remedy(hint);
        }
    }
}

/// A refusal on one line, naming its item once.
pub(crate) fn describe(refused: &Refused) -> String {
    let Refused { name, message, .. } = refused;
    let message = message.trim_end_matches('.');
    if message.contains(&format!("`{name}`")) {
        message.to_owned()
    } else {
        format!("`{name}`: {message}")
    }
}

/// What helps with one of the registry's refusals, whichever command met it.
fn advice(code: &str, request_id: &str) -> Option<String> {
    let hint = match code {
        code::UNAUTHORIZED => {
            "Sign in with `skillyard login`, or check SKILLYARD_TOKEN, which overrides it"
        }
        code::FORBIDDEN => {
            "See who you are with `skillyard whoami`, and your roles with `skillyard project list`"
        }
        code::ADMIN_REQUIRED => "Ask an administrator by running it again with `--propose`",
        code::READ_ONLY => "Write to another scope with `--scope`",
        code::CONFLICT => {
            "Someone changed it meanwhile; see `skillyard history NAME`, then try again"
        }
        code::UNAVAILABLE => "Try again in a moment",
        code::RATE_LIMITED => "Wait a little, then try again",
        code::QUOTA_EXCEEDED => {
            "See what the tenant uses with `skillyard quota`; the server's operator can raise it"
        }
        code::LAST_ADMIN => {
            "Make another person an administrator first; see `skillyard user --help`"
        }
        code::SECOND_REVIEWER => "Ask another administrator to approve it",
        code::BLOB_CORRUPT => {
            return Some(format!(
                "Push it again with `--force` to repair it; the registry's log has more under request {request_id}"
            ));
        }
        code::INTERNAL => {
            return Some(format!(
                "The registry's log has more under request {request_id}"
            ));
        }
        _ => return None,
    };
    Some(hint.to_owned())
}

/// Gives an error the advice that only its caller knows.
pub(crate) trait Advise<T> {
    /// Lets `advise` choose a hint; `None` keeps the general one.
    fn advise(self, advise: impl FnOnce(&Failure) -> Option<String>) -> anyhow::Result<T>;

    /// Sets the hint if the registry answered 404.
    fn if_missing(self, hint: impl Into<String>) -> anyhow::Result<T>
    where
        Self: Sized,
    {
        self.advise(|failure| (failure.status == Some(404)).then(|| hint.into()))
    }
}

impl<T, E: Into<anyhow::Error>> Advise<T> for Result<T, E> {
    fn advise(self, advise: impl FnOnce(&Failure) -> Option<String>) -> anyhow::Result<T> {
        self.map_err(|error| {
            let mut failure = Failure::of(&error.into());
            failure.hint = advise(&failure).or(failure.hint);
            failure.into()
        })
    }
}

/// Whether a long wait should go on through it. While a registry restarts, a proxy in front of it
/// may answer in its place.
pub(crate) fn may_pass(error: &anyhow::Error) -> bool {
    match error.downcast_ref() {
        Some(ClientError::Problem(problem)) => problem.status == 429 || problem.status >= 500,
        Some(
            ClientError::Unreachable { .. }
            | ClientError::Interrupted { .. }
            | ClientError::NotSkillyard { .. },
        ) => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn context_keeps_the_advice_and_the_exit_status() {
        let error = anyhow::Error::from(Failure::usage("inner").hint("do this")).context("outer");
        let failure = Failure::of(&error);
        assert_eq!(failure.error, "outer: inner");
        assert_eq!(
            (failure.hint.as_deref(), failure.exit),
            (Some("do this"), Exit::Usage)
        );
    }
}
