//! Invitations. Accepting one makes an account, or gives an existing one a new password.

use bridle_protocol::identity::{Account, Invitation};
use jiff::Timestamp;

use crate::{
    Error, Result, Store,
    account::{NewAccount, insert_account, read_account, sign_out_everywhere},
    sql::{self, Connection, Json, Row},
    timestamp,
};

const MAX_INVITATIONS: i64 = 1000;

#[derive(Clone, Debug)]
pub struct StoredInvitation {
    pub invitation: Invitation,
    pub token_hash: String,
    /// Whether the inviter's word makes the address verified.
    pub vouched: bool,
    pub accepted: bool,
}

impl StoredInvitation {
    fn read(row: &Row) -> Result<Self> {
        let invitation = Invitation {
            id: row.try_get("id")?,
            email: row.try_get("email")?,
            role: row.try_get::<Json<_>>("role")?.0,
            created_by: row.try_get("created_by")?,
            expires_at: timestamp(row.try_get("expires_at")?),
        };
        let (vouched, accepted) = (row.try_get("vouched")?, row.try_get("accepted")?);
        Ok(Self { invitation, token_hash: row.try_get("token_hash")?, vouched, accepted })
    }

    /// Returns false if its token is on record already.
    async fn insert(&self, db: &mut Connection, agent_id: &str) -> Result<bool> {
        let inserted = sql::query(
            "INSERT INTO invitations (id, agent_id, token_hash, email, role, vouched, created_by, expires_at) \
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING",
        )
        .bind(&self.invitation.id)
        .bind(agent_id)
        .bind(&self.token_hash)
        .bind(&self.invitation.email)
        .bind(Json(self.invitation.role))
        .bind(self.vouched)
        .bind(&self.invitation.created_by)
        .bind(self.invitation.expires_at.as_microsecond())
        .execute(db)
        .await?;
        Ok(inserted.rows_affected() > 0)
    }
}

impl Store {
    /// Takes the place of any open invitation to the same address.
    pub async fn add_invitation(&self, agent_id: &str, new: &StoredInvitation) -> Result<()> {
        let mut transaction = self.writer.begin().await?;
        sql::query("DELETE FROM invitations WHERE agent_id = $1 AND NOT accepted AND (email = $2 OR expires_at <= $3)")
            .bind(agent_id)
            .bind(&new.invitation.email)
            .bind(Timestamp::now().as_microsecond())
            .execute(&mut transaction)
            .await?;
        let open = sql::query_scalar("SELECT COUNT(*) FROM invitations WHERE agent_id = $1 AND NOT accepted");
        let open: i64 = open.bind(agent_id).fetch_one(&mut transaction).await?;
        if open >= MAX_INVITATIONS {
            return Err(Error::Full { what: "open invitations", limit: MAX_INVITATIONS as usize });
        }
        new.insert(&mut transaction, agent_id).await?;
        transaction.commit().await
    }

    pub async fn invitation(&self, agent_id: &str, token_hash: &str) -> Result<Option<StoredInvitation>> {
        let query = sql::query("SELECT * FROM invitations WHERE agent_id = $1 AND token_hash = $2");
        let row = query.bind(agent_id).bind(token_hash).fetch_optional(&self.readers).await?;
        row.as_ref().map(StoredInvitation::read).transpose()
    }

    /// The open ones, newest first.
    pub async fn invitations(&self, agent_id: &str) -> Result<Vec<Invitation>> {
        let query = sql::query(
            "SELECT * FROM invitations WHERE agent_id = $1 AND NOT accepted AND expires_at > $2 ORDER BY expires_at DESC",
        );
        let rows = query.bind(agent_id).bind(Timestamp::now().as_microsecond()).fetch_all(&self.readers).await?;
        rows.iter().map(|row| Ok(StoredInvitation::read(row)?.invitation)).collect()
    }

    pub async fn withdraw_invitation(&self, agent_id: &str, id: &str) -> Result<bool> {
        let delete = sql::query("DELETE FROM invitations WHERE agent_id = $1 AND id = $2 AND NOT accepted");
        Ok(delete.bind(agent_id).bind(id).execute(&self.writer).await?.rows_affected() > 0)
    }

    /// Gives `None` if the invitation has been used or withdrawn meanwhile. One that is `declared` in the Agent's spec
    /// goes on record only now. An uninvited account at its address is set aside, unless its id is `own_registration`.
    pub async fn accept_invitation(
        &self,
        agent_id: &str,
        stored: &StoredInvitation,
        declared: bool,
        password_hash: &str,
        own_registration: Option<&str>,
    ) -> Result<Option<Account>> {
        let StoredInvitation { invitation: Invitation { id, email, role, .. }, vouched, .. } = stored;
        let mut transaction = self.writer.begin().await?;
        if declared && !stored.insert(&mut transaction, agent_id).await? {
            return Ok(None);
        }
        // The row stays so that its token can't be used again, and needs no address for that.
        let spend = sql::query("UPDATE invitations SET accepted = TRUE, email = '' WHERE id = $1 AND NOT accepted");
        if spend.bind(id).execute(&mut transaction).await?.rows_affected() == 0 {
            return Ok(None);
        }
        let set_aside = sql::query_scalar(
            "UPDATE accounts SET email = email || ' (set aside: ' || id || ')', disabled = TRUE WHERE agent_id = $1 \
             AND email = $2 AND password_hash IS NOT NULL AND NOT invited AND id <> $3 RETURNING id",
        );
        let set_aside = set_aside.bind(agent_id).bind(email).bind(own_registration.unwrap_or_default());
        let set_aside: Vec<String> = set_aside.fetch_all(&mut transaction).await?;
        for id in &set_aside {
            sign_out_everywhere(&mut transaction, id).await?;
        }
        // Whoever resets a password could keep the link, so the address is only as good as their word.
        let reset = sql::query(
            "UPDATE accounts SET password_hash = $3, role = $4, verified = $5, invited = TRUE, disabled = FALSE, \
             tries = 0 WHERE agent_id = $1 AND email = $2 AND password_hash IS NOT NULL RETURNING *",
        );
        let reset = reset.bind(agent_id).bind(email).bind(password_hash).bind(Json(role)).bind(vouched);
        let account = match reset.fetch_all(&mut transaction).await?.first().map(read_account).transpose()? {
            Some(account) => sign_out_everywhere(&mut transaction, &account.id).await.map(|()| Some(account))?,
            None => {
                let (password_hash, role, verified) = (Some(password_hash), *role, *vouched);
                let new = NewAccount { agent_id, email, password_hash, role, verified, invited: true };
                insert_account(&mut transaction, id, new).await?
            }
        };
        transaction.commit().await?;
        Ok(account)
    }
}
