//! Deleting what a user said, from every table and from the database's files.

use bridle_protocol::{
    audit::AuditEntry,
    memory::{Erased, MemoryEvent},
};

use crate::{
    Error, Result, Store,
    memory::Person,
    run::mark_turns_erased,
    sql::{self, Connection, Json},
};

const ERASED: &str = "(erased)";

impl Store {
    /// Deletes a thread with its traces. Its turns must have been ended first.
    pub async fn delete_thread(&self, agent_id: &str, owner: &str, thread_id: &str) -> Result<()> {
        self.check_owner(agent_id, owner, thread_id).await?;
        let mut transaction = self.writer.begin().await?;
        let changed = erase_thread(&mut transaction, thread_id, owner).await?;
        transaction.commit().await?;
        self.finish_erasure(&changed).await
    }

    /// The user's threads that have a turn at work or waiting.
    pub async fn open_threads(&self, person: Person<'_>) -> Result<Vec<String>> {
        let query = sql::query_scalar(
            "SELECT DISTINCT thread_id FROM turns WHERE agent_id = $1 AND owner = $2 AND id = root_id \
             AND checkpoint IS NOT NULL",
        );
        query.bind(person.agent_id).bind(person.name).fetch_all(&self.readers).await
    }

    /// Deletes a user's memories, consent, threads and traces. All that stays is the record that it was done.
    pub async fn erase_user(&self, person: Person<'_>, actor: &str) -> Result<Erased> {
        if !self.knows(person).await? {
            return Ok(Erased { memories: 0, threads: 0 });
        }
        let mut transaction = self.writer.begin().await?;
        let threads: Vec<String> = sql::query_scalar("SELECT id FROM threads WHERE agent_id = $1 AND owner = $2")
            .bind(person.agent_id)
            .bind(person.name)
            .fetch_all(&mut transaction)
            .await?;
        let mut changed = Vec::new();
        for thread_id in &threads {
            changed.extend(erase_thread(&mut transaction, thread_id, person.name).await?);
        }
        let mut delete = async |sql: &'static str| {
            let deleted = sql::query(sql).bind(person.agent_id).bind(person.name).execute(&mut transaction).await;
            Ok::<_, Error>(deleted?.rows_affected())
        };
        let memories = delete("DELETE FROM memories WHERE agent_id = $1 AND owner = $2").await?;
        delete("DELETE FROM memory_consents WHERE agent_id = $1 AND owner = $2").await?;
        delete("DELETE FROM memory_audit WHERE agent_id = $1 AND owner = $2").await?;
        person.audit(&mut transaction, MemoryEvent::Erased, None, Some(actor)).await?;
        transaction.commit().await?;
        self.finish_erasure(&changed).await?;
        Ok(Erased { memories, threads: threads.len() as u64 })
    }

    /// SQLite's `secure_delete` has blanked the rows, but the write-ahead log still holds their earlier pages.
    pub(crate) async fn finish_erasure(&self, agents_with_requests: &[String]) -> Result<()> {
        agents_with_requests.iter().for_each(|agent_id| self.announce(agent_id));
        if !self.writer.is_postgres() {
            sql::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.writer).await?;
        }
        Ok(())
    }
}

/// Returns the Agents that had asked for approval in the thread, and any run that it is a step of. A thread holds the
/// turns of the Agents that it called.
pub(crate) async fn erase_thread(db: &mut Connection, thread_id: &str, owner: &str) -> Result<Vec<String>> {
    // This holds the row, so that no other replica starts a turn in the thread meanwhile.
    sql::query("UPDATE threads SET title = '' WHERE id = $1").bind(thread_id).execute(&mut *db).await?;
    let requests: Vec<(String, String)> = sql::query_as(
        "DELETE FROM approvals WHERE root_id IN (SELECT id FROM turns WHERE thread_id = $1) RETURNING agent_id, turn_id",
    )
    .bind(thread_id)
    .fetch_all(&mut *db)
    .await?;
    for (agent_id, turn_id) in &requests {
        blank_audit(db, agent_id, turn_id, owner).await?;
    }
    let runs = mark_turns_erased(db, "thread_id = $1", thread_id).await?;
    for sql in ["DELETE FROM turns WHERE thread_id = $1", "DELETE FROM threads WHERE id = $1"] {
        sql::query(sql).bind(thread_id).execute(&mut *db).await?;
    }
    Ok(requests.into_iter().map(|(agent_id, _)| agent_id).chain(runs).collect())
}

/// Who approved what digest, and when, stays on record. The words go.
async fn blank_audit(db: &mut Connection, agent_id: &str, turn_id: &str, owner: &str) -> Result<()> {
    let entries: Vec<Json<AuditEntry>> =
        sql::query_scalar("SELECT entry FROM audit WHERE agent_id = $1 AND entry LIKE $2")
            .bind(agent_id)
            .bind(format!("%{turn_id}%"))
            .fetch_all(&mut *db)
            .await?;
    for Json(entry) in entries.into_iter().filter(|Json(entry)| entry.trace_id == turn_id) {
        let user = entry.user.map(|user| if user == owner { ERASED.to_owned() } else { user });
        let entry = AuditEntry { user, reason: None, summary: ERASED.to_owned(), ..entry };
        sql::query("UPDATE audit SET entry = $2 WHERE id = $1")
            .bind(&entry.id)
            .bind(Json(&entry))
            .execute(&mut *db)
            .await?;
    }
    Ok(())
}
