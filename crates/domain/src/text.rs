//! What the types that travel as plain strings have in common.

/// Text that is not a valid id, scope, name or version.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not a valid {what}: {rule}")]
pub struct ParseError {
    text: String,
    what: &'static str,
    rule: String,
}

impl ParseError {
    pub(crate) fn new(text: &str, what: &'static str, rule: impl ToString) -> Self {
        Self {
            text: text.escape_debug().take(80).collect(),
            what,
            rule: rule.to_string(),
        }
    }
}

/// Gives a type with `Display` and `FromStr` that same form in JSON and in the API description.
macro_rules! text_form {
    ($type:ty) => {
        skillyard_skill::serde_as_string!($type);

        impl utoipa::PartialSchema for $type {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                String::schema()
            }
        }

        impl utoipa::ToSchema for $type {}
    };
}

/// An enum whose variants are single words.
macro_rules! words {
    ($(#[$meta:meta])* $type:ident, $what:literal { $($(#[$doc:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $type {
            $($(#[$doc])* #[serde(rename = $word)] $variant),+
        }

        impl $type {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        // The derived schema would not see a `rename` that a macro has filled in.
        impl utoipa::PartialSchema for $type {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                utoipa::openapi::ObjectBuilder::new()
                    .schema_type(utoipa::openapi::Type::String)
                    .enum_values(Some([$($word),+]))
                    .into()
            }
        }

        impl utoipa::ToSchema for $type {}

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::ParseError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match text {
                    $($word => Ok(Self::$variant),)+
                    _ => {
                        let rule = format!("use one of {}", [$($word),+].join(", "));
                        Err($crate::ParseError::new(text, $what, rule))
                    }
                }
            }
        }
    };
}

pub(crate) use {text_form, words};
