//! Accounts with passwords: registering, signing in and out, and changing a password.

use bridle_crds::sha256_hex;
use bridle_protocol::{
    User,
    identity::{Account, PasswordChange, Role, Session, SignIn, Source},
};
use bridle_store::{NewAccount, NewSignIn};
use jiff::{SignedDuration, Timestamp};

use crate::{
    Error, Principal, Realm, Result,
    token::{Kind, new_id},
};

const MAX_EMAIL_BYTES: usize = 254;
const SIGN_IN_LIFE: SignedDuration = SignedDuration::from_hours(30 * 24);

/// Only ASCII, so that no address can be made to look like another.
pub(crate) fn normal_email(email: &str) -> Result<String> {
    let email = email.trim().to_ascii_lowercase();
    let is_plain = |part: &str, marks: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    let is_address = email.split_once('@').is_some_and(|(local, domain)| {
        is_plain(local, ".!#$%&'*+/=?^_{|}~-") && domain.contains('.') && domain.split('.').all(|it| is_plain(it, "-"))
    });
    if is_address && email.len() <= MAX_EMAIL_BYTES {
        Ok(email)
    } else {
        Err(Error::Invalid("email must be an address such as ada@example.com, in ASCII".into()))
    }
}

/// How a sign-in was earned.
pub(crate) enum Proof<'a> {
    /// The hash that the password matched.
    Password(&'a str),
    /// The provider's claims, and how long they count.
    Claims(&'a str, SignedDuration),
}

impl Realm {
    pub async fn register(&self, SignIn { email, password }: &SignIn) -> Result<Session> {
        let closed = || Error::Refused("this Agent takes new users by invitation only".into());
        let (registrations, email) = (self.registrations.as_ref().ok_or_else(closed)?, normal_email(email)?);
        registrations.check().map_err(|_| Error::Busy)?;
        let rate = crate::realm::REGISTRATIONS_PER_MINUTE.get();
        if self.store.is_shared()
            && !self.store.pace(&self.agent_id, "registrations", rate, jiff::Timestamp::now()).await?
        {
            return Err(Error::Busy);
        }
        let hash = self.hashes.enter()?.hash(password).await?;
        let (agent_id, password_hash, role) = (&self.agent_id, Some(hash.as_str()), Role::Member);
        let new = NewAccount { agent_id, email: &email, password_hash, role, verified: false, invited: false };
        let account = self.store.add_account(&new_id(), new).await?.ok_or(Error::Taken)?;
        self.start_session(&account, Vec::new(), Proof::Password(&hash)).await
    }

    pub async fn sign_in(&self, SignIn { email, password }: &SignIn) -> Result<Session> {
        let (account, hash) = self.check_password(&normal_email(email)?, password).await?;
        self.start_session(&account, Vec::new(), Proof::Password(&hash)).await
    }

    pub async fn sign_out(&self, token: &str) -> Result<()> {
        Ok(self.store.sign_out(&self.agent_id, &sha256_hex(token)).await?)
    }

    /// Ends the account's sign-ins, and gives a new one.
    pub async fn change_password(&self, user: &User, change: &PasswordChange) -> Result<Session> {
        let account = match User::parse_name(&user.name) {
            (Source::Account, id) => self.store.account(&self.agent_id, id).await?,
            _ => None,
        };
        let account = account.ok_or_else(|| Error::Refused("the caller has no password here".into()))?;
        // First, so that a new password that is too short costs no try.
        let hash = self.hashes.enter()?.hash(&change.new).await?;
        self.check_password(&account.email, &change.current).await.map_err(|error| match error {
            Error::WrongPassword => Error::Refused("the current password is wrong, or the account is locked".into()),
            error => error,
        })?;
        self.store.set_password(&account.id, &hash).await?;
        self.start_session(&account, Vec::new(), Proof::Password(&hash)).await
    }

    pub(crate) async fn check_password(&self, email: &str, password: &str) -> Result<(Account, String)> {
        let place = self.hashes.enter()?;
        let found = self.store.try_password(&self.agent_id, email, Timestamp::now()).await?;
        let is_right = place.verify(password, found.as_ref().map(|(_, hash)| hash.clone())).await?;
        found.filter(|_| is_right).ok_or(Error::WrongPassword)
    }

    pub(crate) async fn start_session(
        &self,
        account: &Account,
        groups: Vec<String>,
        proof: Proof<'_>,
    ) -> Result<Session> {
        let (checked_hash, claims, life) = match proof {
            Proof::Password(hash) => (Some(hash), None, SIGN_IN_LIFE),
            Proof::Claims(claims, life) => (None, Some(claims), life),
        };
        let (token, expires_at) = (Kind::SignIn.issue(), Timestamp::now() + life);
        let token_hash = &sha256_hex(&token);
        let new = NewSignIn { token_hash, agent_id: &self.agent_id, account_id: &account.id, claims, expires_at };
        if !self.store.add_sign_in(new, checked_hash).await? {
            return Err(Error::Refused("the account is disabled, or has just changed".into()));
        }
        Ok(Session { token, expires_at: Some(expires_at), me: self.describe(&Principal::of(account, groups)).await? })
    }
}
