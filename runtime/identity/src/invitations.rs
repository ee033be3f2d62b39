//! Inviting someone, and accepting. Bridle sends no mail: the inviter passes the link on.

use bridle_crds::{FieldError, Inputs, agent::chat::FirstOwner, sha256_hex};
use bridle_protocol::{
    User,
    identity::{Acceptance, Invitation, Invited, NewInvitation, Role, Session, Source},
};
use bridle_store::StoredInvitation;
use jiff::{SignedDuration, Timestamp};

use crate::{
    Error, Realm, Result,
    accounts::{Proof, normal_email},
    token::{new_id, secret},
};

const INVITATION_LIFE: SignedDuration = SignedDuration::from_hours(7 * 24);
const MIN_DECLARED_LENGTH: usize = 24;

/// The first owner's invitation. It is good until it is used, or leaves the spec.
pub(crate) fn declared(owner: &FirstOwner, inputs: &Inputs) -> Result<StoredInvitation, FieldError> {
    let fault = |message| FieldError::new("spec.chat.owner.invitationRef", message);
    let token = inputs.secret(&owner.invitation_ref).map_err(fault)?;
    if token.len() < MIN_DECLARED_LENGTH || !token.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return Err(fault(format!("the token must have at least {MIN_DECLARED_LENGTH} letters, digits, - or _")));
    }
    let email =
        normal_email(&owner.email).map_err(|error| FieldError::new("spec.chat.owner.email", error.to_string()))?;
    let created_by = "spec.chat.owner".to_owned();
    let invitation = Invitation { id: new_id(), email, role: Role::Owner, created_by, expires_at: Timestamp::MAX };
    Ok(StoredInvitation { invitation, token_hash: sha256_hex(token), vouched: true, accepted: false })
}

impl Realm {
    /// Returns the invitation and its token.
    pub async fn invite(&self, inviter: &User, new: &NewInvitation) -> Result<(Invitation, String)> {
        let email = normal_email(&new.email)?;
        let present = self.store.account_at(&self.agent_id, &email).await?;
        let role = new.role.or(present.map(|account| account.role)).unwrap_or_default();
        let (token, expires_at) = (secret(), Timestamp::now() + INVITATION_LIFE);
        let stored = StoredInvitation {
            invitation: Invitation { id: new_id(), email, role, created_by: inviter.name.clone(), expires_at },
            token_hash: sha256_hex(&token),
            // With `update` in Kubernetes, the inviter could put any address in a tool's spec anyway.
            vouched: self.trusts_owners || inviter.source() == Source::Kubernetes,
            accepted: false,
        };
        self.store.add_invitation(&self.agent_id, &stored).await?;
        Ok((stored.invitation, token))
    }

    pub async fn invited(&self, token: &str) -> Result<Invited> {
        let (StoredInvitation { invitation: Invitation { email, role, .. }, .. }, _) =
            self.open_invitation(token).await?;
        Ok(Invited { email, role })
    }

    pub async fn accept(&self, Acceptance { token, password }: &Acceptance) -> Result<Session> {
        let (invitation, is_declared) = self.open_invitation(token).await?;
        let hash = self.hashes.enter()?.hash(password).await?;
        let own = self.own_registration(&invitation.invitation.email, password).await?;
        let account =
            self.store.accept_invitation(&self.agent_id, &invitation, is_declared, &hash, own.as_deref()).await?;
        self.start_session(&account.ok_or(Error::NoSuchInvitation)?, Vec::new(), Proof::Password(&hash)).await
    }

    /// The id of the account that was registered at `email`, if `password` is its own. Anyone can register any address,
    /// so nothing else shows that it is the invited person's.
    async fn own_registration(&self, email: &str, password: &str) -> Result<Option<String>> {
        if self.store.account_at(&self.agent_id, email).await?.is_none_or(|account| account.invited) {
            return Ok(None);
        }
        match self.check_password(email, password).await {
            Err(Error::WrongPassword) => Ok(None),
            checked => Ok(Some(checked?.0.id)),
        }
    }

    /// Also says whether it comes from the spec.
    async fn open_invitation(&self, token: &str) -> Result<(StoredInvitation, bool)> {
        let token_hash = sha256_hex(token.trim());
        let declared = self.first_owner.as_ref().filter(|declared| declared.token_hash == token_hash);
        match (self.store.invitation(&self.agent_id, &token_hash).await?, declared) {
            (Some(stored), _) if !stored.accepted && Timestamp::now() < stored.invitation.expires_at => {
                Ok((stored, false))
            }
            (None, Some(declared)) => Ok((declared.clone(), true)),
            _ => Err(Error::NoSuchInvitation),
        }
    }
}
