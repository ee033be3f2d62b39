//! Signing in to an Agent, and what its owner manages: users, invitations and keys.

use bridle_crds::agent::chat::ChatAccess;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a page needs before anyone has signed in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Branding {
    pub agent: String,
    /// The path of the Agent's routes, on the page's own origin.
    pub api: String,
    pub title: String,
    pub logo: Option<String>,
    pub color: Option<String>,
    pub greeting: Option<String>,
    pub access: ChatAccess,
    pub registration: bool,
    /// Whether there is an OpenID Connect provider to sign in with.
    pub oidc: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Role {
    /// Holds `invoke`.
    #[default]
    Member,
    /// Holds `invoke`, `get` and `update`.
    Owner,
}

impl Role {
    pub fn verbs(self) -> &'static [&'static str] {
        match self {
            Self::Member => &["invoke"],
            Self::Owner => &["invoke", "get", "update"],
        }
    }
}

/// Where a user's name comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Source {
    /// The cluster, or in local mode the holder of `BRIDLE_TOKEN`.
    Kubernetes,
    Account,
    Oidc,
    Key,
    Visitor,
}

/// Who the caller is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Me {
    /// What threads and traces are filed under.
    pub user: String,
    /// What to call them: an address, or a key's name.
    pub label: String,
    pub source: Source,
    /// Those of `invoke`, `get` and `update` that they hold on the Agent.
    pub verbs: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    /// The bearer token. It is shown only now.
    pub token: String,
    /// A visitor's token has none.
    pub expires_at: Option<Timestamp>,
    pub me: Me,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    pub email: String,
    pub password: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    pub current: String,
    pub new: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InvitationToken {
    pub token: String,
}

/// What an invitation's link shows before it is accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Invited {
    pub email: String,
    pub role: Role,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    pub token: String,
    pub password: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct OidcStart {
    /// The page's own address, with no query or fragment.
    pub redirect_uri: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct OidcStarted {
    /// Where to send the browser.
    pub url: String,
    /// A secret that stays in this browser until the provider sends it back.
    pub flow: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct OidcFinish {
    pub redirect_uri: String,
    pub flow: String,
    /// From the query that the provider sent the browser back with.
    pub code: String,
    pub state: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AccountList {
    pub users: Vec<Account>,
}

/// Someone who has a password, or has signed in with the provider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    pub id: String,
    /// What their threads and traces are filed under.
    pub user: String,
    pub source: Source,
    pub email: String,
    /// Whether tools get the address as `${user.email}`.
    pub verified: bool,
    /// False for those who registered themselves.
    pub invited: bool,
    pub role: Role,
    pub disabled: bool,
    pub locked_until: Option<Timestamp>,
    pub created_at: Timestamp,
}

/// Any change also ends a lock-out.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AccountChange {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disabled: Option<bool>,
}

/// Accepting resets an invited user's password. Someone who registered keeps their account only by giving its password.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewInvitation {
    pub email: String,
    /// The default is the account's present role, or `Member`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Invitation {
    pub id: String,
    pub email: String,
    pub role: Role,
    pub created_by: String,
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InvitationList {
    pub invitations: Vec<Invitation>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct IssuedInvitation {
    #[serde(flatten)]
    pub invitation: Invitation,
    /// It is shown only now.
    pub token: String,
    /// What to send them. For an Agent with no host it is a path on the runtime.
    pub link: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewKey {
    pub name: String,
    #[serde(default)]
    pub role: Role,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 3650))]
    pub expires_in_days: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Key {
    pub id: String,
    pub name: String,
    pub role: Role,
    pub created_by: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeyList {
    pub keys: Vec<Key>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct IssuedKey {
    #[serde(flatten)]
    pub key: Key,
    /// The bearer token. It is shown only now.
    pub token: String,
}
