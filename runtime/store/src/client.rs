//! All that is stored of one Agent, for when its client leaves. Tables are found by their `agent_id` column.

use base64::{Engine, engine::general_purpose::STANDARD};
use bridle_protocol::chat::Purged;
use futures::TryStreamExt;
use serde_json::{Map, Value, json};
use sqlx::AssertSqlSafe;
use tokio::sync::mpsc;

use crate::{
    Result, Store,
    run::mark_turns_erased,
    schema,
    sql::{self, Connection, Row},
};

/// A thread also holds the turns of the Agents that it called, and their requests for approval.
const CALLED: [(&str, &str); 2] = [
    ("approvals", "root_id IN (SELECT id FROM turns WHERE agent_id = $1 AND id = root_id)"),
    ("turns", "thread_id IN (SELECT id FROM threads WHERE agent_id = $1)"),
];

async fn agent_tables(db: &mut Connection) -> Result<Vec<String>> {
    schema::tables(db, Some("agent_id")).await
}

impl Store {
    /// Sends each of the Agent's rows as `{table, row}`, from one snapshot. It stops when nobody listens.
    pub async fn export_agent(&self, agent_id: &str, records: &mpsc::Sender<Value>) -> Result<()> {
        let mut db = self.readers.long_snapshot().await?;
        for table in agent_tables(&mut db).await? {
            let select = AssertSqlSafe(format!("SELECT * FROM \"{table}\" WHERE agent_id = $1"));
            let mut rows = sql::query(select).bind(agent_id).fetch(&mut db)?;
            while let Some(row) = rows.try_next().await? {
                if records.send(json!({"table": table, "row": fields(&row)?})).await.is_err() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// The threads that have a turn at work or waiting, each with its owner.
    pub async fn open_threads_of_agent(&self, agent_id: &str) -> Result<Vec<(String, String)>> {
        let query = sql::query_as(
            "SELECT DISTINCT thread_id, owner FROM turns WHERE agent_id = $1 AND id = root_id AND checkpoint IS NOT NULL",
        );
        query.bind(agent_id).fetch_all(&self.readers).await
    }

    /// Deletes the Agent's rows in one transaction. Its turns must have been ended first.
    pub async fn purge_agent(&self, agent_id: &str) -> Result<Purged> {
        let mut purged = Purged::default();
        let mut transaction = self.writer.begin().await?;
        schema::defer_foreign_keys(&mut transaction).await?;
        let mut changed: Vec<String> = sql::query_scalar(
            "SELECT DISTINCT agent_id FROM approvals WHERE agent_id = $1 \
             OR root_id IN (SELECT id FROM turns WHERE agent_id = $1 AND id = root_id)",
        )
        .bind(agent_id)
        .fetch_all(&mut transaction)
        .await?;
        changed.extend(mark_turns_erased(&mut transaction, "agent_id = $1", agent_id).await?);
        let own = agent_tables(&mut transaction).await?.into_iter().map(|table| (table, "agent_id = $1"));
        for (table, condition) in CALLED.map(|(table, condition)| (table.to_owned(), condition)).into_iter().chain(own)
        {
            let delete = sql::query(AssertSqlSafe(format!("DELETE FROM \"{table}\" WHERE {condition}")));
            let deleted = delete.bind(agent_id).execute(&mut transaction).await?.rows_affected();
            if deleted > 0 {
                *purged.rows.entry(table).or_default() += deleted;
            }
        }
        transaction.commit().await?;
        self.finish_erasure(&changed).await?;
        Ok(purged)
    }
}

/// Hashes of secrets are left out, and bytes become base64.
fn fields(row: &Row) -> Result<Map<String, Value>> {
    let field = |(name, value): (&str, sql::Value)| {
        let value = match value {
            sql::Value::Text(text) => text.into(),
            sql::Value::Integer(number) => number.into(),
            sql::Value::Real(number) => number.into(),
            sql::Value::Boolean(truth) => truth.map(i64::from).into(),
            sql::Value::Bytes(bytes) => bytes.map(|bytes| json!({"base64": STANDARD.encode(bytes)})).into(),
        };
        (name.to_owned(), value)
    };
    Ok(row.values()?.into_iter().filter(|(name, _)| !name.ends_with("_hash")).map(field).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What belongs to runs, tasks or the cluster.
    const NOT_OF_AGENTS: &[&str] = &[
        "feedback",
        "rollout_events",
        "rollout_samples",
        "run_definitions",
        "run_journal",
        "run_tasks",
        "run_turns",
        "runs",
        "task_artifacts",
        "task_events",
        "tasks",
        "usage",
    ];

    #[tokio::test]
    async fn every_table_is_purged_with_its_agent_or_known_to_hold_nothing_of_one() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(dir.path()).await.unwrap();
        let mut db = store.readers.begin().await.unwrap();
        let purged = agent_tables(&mut db).await.unwrap();
        let mut forgotten = schema::tables(&mut db, None).await.unwrap();
        forgotten.retain(|table| !purged.contains(table) && !NOT_OF_AGENTS.contains(&table.as_str()));
        assert!(forgotten.is_empty(), "give these an agent_id column, or list them here: {forgotten:?}");
    }
}
