//! Reading runs. What their JSON means is the workflow engine's business.
//!
//! Everything within a run has a path: the run's id, then more parts, each after a `/`. A run's approval request has
//! the run's id as `agent_id` and `root_id`, and the path of the attempt that asks as `turn_id`.

use std::collections::HashSet;

use jiff::Timestamp;
use sqlx::AssertSqlSafe;

use crate::{
    Error, Result, Store, StoredRequest,
    sql::{self, Connection, Row},
    timestamp,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoredRun {
    pub id: String,
    pub name: String,
    /// The digest of the definition that the run is pinned to.
    pub definition: String,
    pub created_at: Timestamp,
    pub finished: bool,
    /// Whether retention has left only its summary.
    pub expired: bool,
    pub last_cancel: Option<String>,
    pub last_retry: Option<String>,
    /// Absent while the run is at work.
    pub summary: Option<String>,
    pub request: String,
}

/// What an expired run has lost.
pub(crate) const STEPS: &str = "the run's steps";
/// Goes before the id that a step has on record, once that turn is deleted.
const ERASED: &str = "erased/";

impl StoredRun {
    /// Without its journal, a run would look as if it had not begun.
    pub fn check_has_journal(&self) -> Result<()> {
        if self.expired { Err(Error::Expired(STEPS)) } else { Ok(()) }
    }

    fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            name: row.try_get("name")?,
            definition: row.try_get("definition")?,
            created_at: timestamp(row.try_get("created_at")?),
            finished: row.try_get("finished")?,
            expired: row.try_get("expired")?,
            last_cancel: row.try_get("last_cancel")?,
            last_retry: row.try_get("last_retry")?,
            summary: row.try_get("summary")?,
            request: row.try_get("request")?,
        })
    }
}

/// The name of the lease under which a run is written.
pub fn run_lease(id: &str) -> String {
    format!("run/{id}")
}

/// The range of the paths below `path`. `0` is the character after `/`.
pub(crate) fn below(path: &str) -> (String, String) {
    (format!("{path}/"), format!("{path}0"))
}

/// For before the turns that meet `condition` are deleted, with `key` as its `$1`. A step would take a missing turn for
/// one that has yet to begin, and wait for it or ask again. Returns the runs to wake.
pub(crate) async fn mark_turns_erased(db: &mut Connection, condition: &'static str, key: &str) -> Result<Vec<String>> {
    let mark = format!(
        "UPDATE run_turns SET turn_id = '{ERASED}' || turn_id WHERE turn_id IN (SELECT id FROM turns WHERE {condition}) \
         AND EXISTS (SELECT 1 FROM runs WHERE runs.id = run_turns.run_id AND NOT finished) RETURNING run_id"
    );
    sql::query_scalar(AssertSqlSafe(mark)).bind(key).fetch_all(db).await
}

impl Store {
    pub async fn run(&self, id: &str) -> Result<Option<StoredRun>> {
        let row = sql::query("SELECT * FROM runs WHERE id = $1").bind(id).fetch_optional(&self.readers).await?;
        row.as_ref().map(StoredRun::read).transpose()
    }

    /// The id of the newest run of that name.
    pub async fn run_named(&self, name: &str) -> Result<Option<String>> {
        let query = sql::query_scalar("SELECT id FROM runs WHERE name = $1 ORDER BY created_at DESC LIMIT 1");
        query.bind(name).fetch_optional(&self.readers).await
    }

    /// The newest runs: those of one Workflow, or of all.
    pub async fn runs(&self, workflow: Option<&str>, limit: u32) -> Result<Vec<StoredRun>> {
        let query = match workflow {
            Some(workflow) => sql::query("SELECT * FROM runs WHERE workflow = $2 ORDER BY created_at DESC LIMIT $1")
                .bind(i64::from(limit))
                .bind(workflow),
            None if self.is_shared() => {
                sql::query("SELECT * FROM runs ORDER BY created_at DESC LIMIT $1").bind(i64::from(limit))
            }
            // On SQLite this order needs no index, which each new run would have to write.
            None => sql::query("SELECT * FROM runs ORDER BY rowid DESC LIMIT $1").bind(i64::from(limit)),
        };
        query.fetch_all(&self.readers).await?.iter().map(StoredRun::read).collect()
    }

    /// The id and the name of every run.
    pub async fn run_ids(&self) -> Result<Vec<(String, String)>> {
        sql::query_as("SELECT id, name FROM runs").fetch_all(&self.readers).await
    }

    /// Their ids, oldest first.
    pub async fn unfinished_runs(&self) -> Result<Vec<String>> {
        let query = sql::query_scalar("SELECT id FROM runs WHERE NOT finished ORDER BY created_at");
        query.fetch_all(&self.readers).await
    }

    /// Those of [`Self::unfinished_runs`] that no replica has the lease of.
    pub async fn unheld_runs(&self) -> Result<Vec<String>> {
        if !self.is_shared() {
            return self.unfinished_runs().await;
        }
        let query = sql::query_scalar(
            "SELECT id FROM runs WHERE NOT finished \
             AND NOT EXISTS (SELECT 1 FROM leases WHERE leases.name = 'run/' || runs.id) ORDER BY created_at",
        );
        query.fetch_all(&self.readers).await
    }

    pub async fn run_definition(&self, digest: &str) -> Result<String> {
        let query = sql::query_scalar("SELECT body FROM run_definitions WHERE digest = $1");
        query.bind(digest).fetch_one(&self.readers).await
    }

    /// Up to `limit` entries of a journal, each with its position, from the position `from` on.
    pub async fn run_journal(&self, path: &str, from: u64, limit: u32) -> Result<Vec<(u64, String)>> {
        let query = sql::query_as(
            "SELECT position, events FROM run_journal WHERE path = $1 AND position >= $2 ORDER BY position LIMIT $3",
        );
        let from = i64::try_from(from).unwrap_or(i64::MAX);
        let rows: Vec<(i64, String)> =
            query.bind(path).bind(from).bind(i64::from(limit)).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(position, events)| (position as u64, events)).collect())
    }

    /// The approval request of the attempt at `path`.
    pub async fn run_request(&self, run_id: &str, path: &str) -> Result<Option<StoredRequest>> {
        let query = sql::query("SELECT * FROM approvals WHERE root_id = $1 AND turn_id = $2");
        query.bind(run_id).bind(path).fetch_optional(&self.readers).await?.as_ref().map(StoredRequest::read).transpose()
    }

    /// The id of the turn that the attempt at `path` asked for. Fails with [`Error::TurnErased`] if that is gone.
    pub async fn run_turn(&self, path: &str) -> Result<Option<String>> {
        let query = sql::query_scalar::<String>("SELECT turn_id FROM run_turns WHERE path = $1");
        match query.bind(path).fetch_optional(&self.readers).await? {
            Some(id) if id.starts_with(ERASED) => Err(Error::TurnErased),
            id => Ok(id),
        }
    }

    pub async fn run_of_turn(&self, turn_id: &str) -> Result<Option<String>> {
        let query = sql::query_scalar("SELECT run_id FROM run_turns WHERE turn_id = $1");
        query.bind(turn_id).fetch_optional(&self.readers).await
    }

    /// The turns that were asked for below `path` and have not ended, whether or not they have begun.
    pub async fn open_run_turns(&self, path: &str) -> Result<Vec<String>> {
        let query = sql::query_scalar(
            "SELECT turn_id FROM run_turns LEFT JOIN turns ON turns.id = turn_id \
             WHERE path >= $1 AND path < $2 AND (turns.id IS NULL OR checkpoint IS NOT NULL)",
        );
        let (from, to) = below(path);
        query.bind(from).bind(to).fetch_all(&self.readers).await
    }

    /// What a run's steps may still wait for: the paths of its pending requests, and its open turns and tasks.
    pub async fn run_blockers(&self, run_id: &str) -> Result<HashSet<String>> {
        let query = sql::query_scalar("SELECT turn_id FROM approvals WHERE agent_id = $1 AND settled_at IS NULL");
        let requests: Vec<String> = query.bind(run_id).fetch_all(&self.readers).await?;
        let (turns, tasks) = (self.open_run_turns(run_id).await?, self.open_run_tasks(run_id).await?);
        Ok(requests.into_iter().chain(turns).chain(tasks).collect())
    }
}
