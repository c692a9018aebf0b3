//! Ids. Each is safe in a URL, a blob key and a log line.

use std::{fmt, str::FromStr, sync::Arc};

use crate::text::{ParseError, text_form};

const MAX_LENGTH: usize = 64;

fn is_id(text: &str, punctuation: &str) -> bool {
    let plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    text.len() <= MAX_LENGTH
        && text.starts_with(plain)
        && text
            .chars()
            .all(|letter| plain(letter) || punctuation.contains(letter))
}

macro_rules! id {
    ($(#[$doc:meta])* $type:ident, $what:literal, $punctuation:literal $(, $also:expr, $also_rule:literal)?) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type(Arc<str>);

        impl $type {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $type {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                if !is_id(text, $punctuation) {
                    let rule = format!(
                        "use up to {MAX_LENGTH} lower-case letters, digits and `{}`, \
                         starting with a letter or a digit",
                        $punctuation
                    );
                    return Err(ParseError::new(text, $what, rule));
                }
                $(if !$also(text) {
                    return Err(ParseError::new(text, $what, $also_rule));
                })?
                Ok(Self(text.into()))
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        text_form!($type);
    };
}

id!(
    /// An organization, which owns everything else.
    TenantId, "tenant id", "-_"
);
id!(
    /// A person within a tenant; may be a mail address.
    UserId, "user id", "-_.@+"
);
id!(
    /// A team's space within a tenant.
    ProjectId, "project id", "-_."
);
id!(
    /// An agent with skills of its own, which a project owns.
    AgentId, "agent id", "-_."
);
id!(
    /// A scope that follows a source outside the registry.
    MirrorId, "mirror id", "-_."
);
id!(
    /// Somewhere that jobs run.
    ProviderId, "provider id", "-_."
);
id!(
    /// A movable label on a version, such as `stable` or `1.2.0`.
    Tag, "tag", "-_.", |text: &str| !is_number(text), "digits alone name a version number"
);

id!(
    /// The id of a token or a proposal as a caller gives it back. The server makes these.
    RowId, "id", "-_"
);

pub(crate) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl Default for TenantId {
    /// The tenant that the first start creates.
    fn default() -> Self {
        Self("default".into())
    }
}

impl TenantId {
    /// How an API token starts. The tenant follows, then `_` and this many random bytes, as hex.
    pub const TOKEN_PREFIX: &str = "sky_";
    pub const TOKEN_RANDOM_BYTES: usize = 20;
    /// How the issuer of a tenant's JWTs starts.
    pub const ISSUER_PREFIX: &str = "urn:skillyard:tenant:";

    pub fn named_in_token(token: &str) -> Option<Self> {
        let (tenant, random) = token.strip_prefix(Self::TOKEN_PREFIX)?.rsplit_once('_')?;
        let is_whole = random.len() == 2 * Self::TOKEN_RANDOM_BYTES;
        tenant.parse().ok().filter(|_| is_whole)
    }
}

impl UserId {
    /// Whom a mirror's sync is logged as. No account may take it.
    pub fn mirror() -> Self {
        Self("mirror@skillyard".into())
    }

    /// The user that the first start creates.
    pub fn first_admin() -> Self {
        Self("admin".into())
    }
}
