//! Signing in through an identity provider, and confirming a change in a browser.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillyard_domain::{ProjectId, Role, UserId};
use utoipa::ToSchema;

/// A tenant's OpenID Connect provider. It has no `Debug`, since it holds a secret.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetSignIn {
    pub issuer: String,
    pub client_id: String,
    /// Left out, the stored one stays, as long as the issuer and the client id do.
    pub client_secret: Option<String>,
    /// Asked for beside `openid`. The default is `email` and `profile`.
    pub scopes: Option<Vec<String>>,
    /// The claim that lists a person's groups. The default is `groups`.
    pub groups_claim: Option<String>,
    #[serde(default)]
    pub groups: Vec<GroupRole>,
    /// How long an access token lasts. The default is 900.
    pub access_token_seconds: Option<u32>,
}

/// The members of a group of the provider hold a role in a project.
#[derive(Debug, Clone, Serialize, Deserialize, PartialEq, Eq, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupRole {
    pub group: String,
    pub project: ProjectId,
    pub role: Role,
}

#[derive(Debug, Clone, Serialize, Deserialize, PartialEq, Eq, ToSchema)]
pub struct SignInSettings {
    pub issuer: String,
    pub client_id: String,
    pub scopes: Vec<String>,
    pub groups_claim: String,
    pub groups: Vec<GroupRole>,
    pub access_token_seconds: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SignInInfo {
    #[serde(flatten)]
    pub settings: SignInSettings,
    /// To be registered with the provider.
    pub redirect_uri: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkIdentity {
    /// The `sub` by which the tenant's provider knows the person.
    pub subject: String,
}

/// A person at the provider, who signs in as a user.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LinkedIdentity {
    pub user: UserId,
    pub issuer: String,
    pub subject: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RotatedKey {
    /// The `kid` of the key that signs from now on.
    pub id: String,
}

/// A request that a saved login may not make, for its person to confirm.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewConfirmation {
    pub method: String,
    /// From `/api/v1/` on, with its query.
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub body: Option<Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Confirmation {
    pub id: String,
    /// The page on which the person decides.
    pub url: String,
    /// In seconds.
    pub expires_in: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConfirmationState {
    Pending,
    /// The request was sent, and may have been refused.
    Done,
    Declined,
    Expired,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ConfirmationStatus {
    pub state: ConfirmationState,
    /// Of the answer, once it is done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The answer, if it had a body, with each `token` and `secret` emptied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub body: Option<Value>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewBrowserLink {
    /// The path of the page to open, such as `/projects/lab`.
    pub to: Option<String>,
}

/// It signs a browser in, once. It has no `Debug`, since it holds a secret.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct BrowserLink {
    pub url: String,
    /// In seconds.
    pub expires_in: u64,
}
