//! One revision of an Agent's settings for signing in, and the check of a bearer token against them.

use std::num::NonZeroU32;

use bridle_crds::{
    FieldError, Inputs,
    agent::{ChatSpec, chat::ChatAccess},
    digest_of, sha256_hex,
};
use bridle_protocol::{
    User,
    identity::{Account, Me, Role, Session, Source},
};
use bridle_store::{Store, StoredInvitation};
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use crate::{Error, Result, invitations, oidc::Provider, password::Queue, token::Kind};

pub(crate) const REGISTRATIONS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(10).expect("it is not zero");
const CHECKS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(1200).expect("it is not zero");
const PUBLIC_REQUESTS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(6000).expect("it is not zero");
const VISITOR_ID_LENGTH: usize = 32;

pub struct Realm {
    pub(crate) agent_id: String,
    pub(crate) store: Store,
    pub(crate) is_public: bool,
    pub(crate) trusts_owners: bool,
    pub(crate) first_owner: Option<StoredInvitation>,
    pub(crate) provider: Option<Box<Provider>>,
    /// Absent while registration is off.
    pub(crate) registrations: Option<DefaultDirectRateLimiter>,
    pub(crate) hashes: Queue,
    outside_checks: DefaultDirectRateLimiter,
    public_requests: DefaultDirectRateLimiter,
}

/// Whom a token stands for.
#[derive(Clone, Debug, PartialEq)]
pub struct Principal {
    pub user: User,
    pub role: Role,
}

impl Principal {
    pub(crate) fn of(account: &Account, mut groups: Vec<String>) -> Self {
        groups.extend((!account.invited).then(|| User::PUBLIC.to_owned()));
        let email = account.verified.then(|| account.email.clone());
        Self { user: User { name: account.user.clone(), groups, email }, role: account.role }
    }

    pub fn holds(&self, verb: &str) -> bool {
        self.role.verbs().contains(&verb)
    }
}

impl Realm {
    pub fn new(agent_id: &str, chat: Option<&ChatSpec>, inputs: &Inputs, store: Store) -> Result<Self, FieldError> {
        let default = ChatSpec::default();
        let chat = chat.unwrap_or(&default);
        Ok(Self {
            agent_id: agent_id.to_owned(),
            is_public: chat.access == ChatAccess::Public,
            trusts_owners: chat.trust_owners,
            first_owner: chat.owner.as_ref().map(|owner| invitations::declared(owner, inputs)).transpose()?,
            provider: chat.oidc.as_ref().map(|oidc| Provider::new(oidc, inputs).map(Box::new)).transpose()?,
            registrations: chat.registration.then(|| limiter(REGISTRATIONS_PER_MINUTE)),
            ..Self::vacant(store)
        })
    }

    /// One that has no users, and belongs to no Agent.
    pub fn vacant(store: Store) -> Self {
        Self {
            agent_id: String::new(),
            store,
            is_public: false,
            trusts_owners: false,
            first_owner: None,
            provider: None,
            registrations: None,
            hashes: Queue::default(),
            outside_checks: limiter(CHECKS_PER_MINUTE),
            public_requests: limiter(PUBLIC_REQUESTS_PER_MINUTE),
        }
    }

    /// `None` if the token is not good for this Agent.
    pub async fn authenticate(&self, token: &str) -> Result<Option<Principal>> {
        match Kind::of(token) {
            Some(Kind::Visitor) => Ok(self.visitor(token)),
            Some(Kind::Key) => Ok(self.store.valid_key(&self.agent_id, &sha256_hex(token)).await?.map(|key| {
                let user = User { name: User::name_for(Source::Key, &key.id), ..User::default() };
                Principal { user, role: key.role }
            })),
            Some(Kind::SignIn) => Ok(match self.store.signed_in(&self.agent_id, &sha256_hex(token)).await? {
                Some((account, Some(claims))) => self.still_admitted(&account, &claims),
                Some((account, None)) => Some(Principal::of(&account, Vec::new())),
                None => None,
            }),
            None => self.authenticate_jwt(token).await,
        }
    }

    /// Nothing is stored for a visitor: their name is a hash of their token, which only they hold.
    pub async fn admit_visitor(&self) -> Result<Session> {
        let token = Kind::Visitor.issue();
        let visitor = self.visitor(&token).ok_or_else(|| Error::Refused("this Agent is not public: sign in".into()))?;
        Ok(Session { token, expires_at: None, me: self.describe(&visitor).await? })
    }

    /// Limits how often the internet can make the runtime ask another server about a credential.
    pub fn allow_outside_check(&self) -> Result<()> {
        self.outside_checks.check().map_err(|_| Error::Busy)
    }

    /// Counts a request of any kind. Anyone can be a visitor or register, so all of those share one rate.
    pub fn allows_request(&self, user: &User) -> bool {
        !user.is_public() || self.public_requests.check().is_ok()
    }

    pub(crate) async fn describe(&self, Principal { user, role }: &Principal) -> Result<Me> {
        Ok(Me {
            label: self.store.label(&self.agent_id, &user.name).await?,
            user: user.name.clone(),
            source: user.source(),
            verbs: role.verbs().iter().map(|verb| (*verb).to_owned()).collect(),
        })
    }

    fn visitor(&self, token: &str) -> Option<Principal> {
        (self.is_public && Kind::Visitor.is_well_formed(token)).then(|| {
            let name = User::name_for(Source::Visitor, &digest_of(&[&self.agent_id, token])[..VISITOR_ID_LENGTH]);
            Principal { user: User { name, groups: vec![User::PUBLIC.to_owned()], email: None }, role: Role::Member }
        })
    }
}

fn limiter(per_minute: NonZeroU32) -> DefaultDirectRateLimiter {
    RateLimiter::direct(Quota::per_minute(per_minute))
}
