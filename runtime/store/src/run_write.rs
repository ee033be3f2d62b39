//! Writing runs. Commits that arrive while the disk is busy share the next sync.

use std::{collections::BTreeSet, sync::Arc};

use jiff::Timestamp;
use tokio::sync::{mpsc, oneshot};

use crate::{
    APPROVALS, Effect, Error, Result, Store, StoredRequest,
    replica::{Claim, Hub},
    run::below,
    sql::{self, Connection, Pool},
};

const MAX_GROUP: usize = 256;
/// Each statement is a trip over the network, so one connection would spend its time waiting.
const POSTGRES_LANES: usize = 3;

/// One change to a run's rows.
#[derive(Clone, Debug)]
pub enum RunWrite {
    /// Fails with [`Error::RunExists`] if the id is taken. It puts the handle's lease on record.
    Open {
        name: String,
        workflow: String,
        digest: String,
        definition: Arc<str>,
        at: Timestamp,
        request: String,
    },
    /// Fails if the journal already has that position.
    Append {
        path: String,
        position: u64,
        events: String,
    },
    Stand {
        finished: bool,
        summary: Option<String>,
    },
    AcknowledgeCancel(String),
    AcknowledgeRetry(String),
    Approval(Effect),
    /// Closes whatever is open of the approval requests below a path.
    Abandon {
        path: String,
        reason: String,
    },
    Turn {
        path: String,
        turn_id: String,
    },
    /// Deletes all but the audit log.
    Forget,
}

#[derive(Debug)]
struct Commit {
    run_id: String,
    writes: Vec<RunWrite>,
    claim: Option<Arc<Claim>>,
    done: oneshot::Sender<Result<()>>,
}

/// The queues of commits. A run keeps to one, and each sender waits for its commit, which bounds them.
#[derive(Clone, Debug)]
pub(crate) struct Lanes(Arc<[mpsc::UnboundedSender<Commit>]>);

impl Store {
    /// Makes all of `writes` or none, and returns once they are on disk. A run's commits keep the order of their calls,
    /// and dropping the future doesn't take one back.
    pub async fn write_run(&self, run_id: &str, writes: Vec<RunWrite>) -> Result<()> {
        let (done, result) = oneshot::channel();
        let closed = || Error::Database(sqlx::Error::PoolClosed);
        let lanes = &self.run_commits.0;
        let lane = &lanes[run_id.bytes().map(usize::from).sum::<usize>() % lanes.len()];
        lane.send(Commit { run_id: run_id.to_owned(), writes, claim: self.claim.clone(), done })
            .map_err(|_| closed())?;
        result.await.map_err(|_| closed())?
    }
}

impl Lanes {
    pub fn start(pool: &Pool, news: &Arc<Hub>) -> Self {
        let lane = |_| {
            let (sender, queue) = mpsc::unbounded_channel();
            tokio::spawn(write_groups(queue, pool.clone(), news.clone()));
            sender
        };
        Self((0..if pool.is_postgres() { POSTGRES_LANES } else { 1 }).map(lane).collect())
    }
}

async fn write_groups(mut queue: mpsc::UnboundedReceiver<Commit>, pool: Pool, news: Arc<Hub>) {
    let mut group = Vec::new();
    while queue.recv_many(&mut group, MAX_GROUP).await > 0 {
        let together = if group.len() > 1 { Some(write(&pool, &group, &news).await) } else { None };
        for commit in group.drain(..) {
            let alone = || write(&pool, std::slice::from_ref(&commit), &news);
            let result = match &together {
                Some(Ok(())) => Ok(()),
                // Only the reply may have been lost, and then a commit fails on its own rows.
                Some(Err(error)) if error.is_connection_fault() => alone().await.map_err(|error| match error {
                    Error::LeaseLost | Error::RunExists => error,
                    _ => Error::InDoubt,
                }),
                // Alone, a commit's fault is its own.
                _ => alone().await,
            };
            let _ = commit.done.send(result);
        }
    }
}

async fn write(pool: &Pool, group: &[Commit], news: &Hub) -> Result<()> {
    // A run's lease makes it the only writer of its own rows, but not of approval requests.
    let pool = if group.iter().any(Commit::touches_approvals) { pool.clone() } else { pool.concurrent() };
    let claims = group.iter().filter(|commit| !commit.opens()).filter_map(|commit| commit.claim.as_ref());
    let pool = pool.fenced_by(claims.map(|claim| claim.token).collect::<BTreeSet<_>>());
    // A step's usual commit is one statement, for which SQLite needs no trips to begin and end a transaction.
    if let [Commit { writes, .. }] = group
        && let [RunWrite::Append { path, position, events }] = writes.as_slice()
    {
        return append(path, *position, events).execute(&pool).await.map(drop);
    }
    let (transaction, mut changed) = sql::persist(|| stage(&pool, group)).await?;
    transaction.commit().await?;
    changed.dedup();
    changed.into_iter().for_each(|run_id| news.tell_all(APPROVALS, run_id));
    Ok(())
}

/// All but the commit. It also returns the runs whose approval requests change.
async fn stage<'a>(pool: &Pool, group: &'a [Commit]) -> Result<(Connection, Vec<&'a str>)> {
    let (mut transaction, mut changed) = (pool.begin().await?, Vec::new());
    for commit in group {
        for write in &commit.writes {
            if write.apply(&mut transaction, &commit.run_id).await? {
                changed.push(commit.run_id.as_str());
            }
        }
        if let Some(claim) = commit.claim.as_ref().filter(|_| commit.opens())
            && !claim.record(&mut transaction).await?
        {
            return Err(Error::LeaseLost);
        }
    }
    Ok((transaction, changed))
}

impl Commit {
    fn opens(&self) -> bool {
        self.writes.iter().any(|write| matches!(write, RunWrite::Open { .. }))
    }

    fn touches_approvals(&self) -> bool {
        self.writes
            .iter()
            .any(|write| matches!(write, RunWrite::Approval(_) | RunWrite::Abandon { .. } | RunWrite::Forget))
    }
}

fn append(path: &str, position: u64, events: &str) -> sql::Query {
    let insert = sql::query("INSERT INTO run_journal (path, position, events) VALUES ($1, $2, $3)");
    insert.bind(path).bind(position as i64).bind(events)
}

impl RunWrite {
    /// Returns whether the run's queue of approval requests changed.
    async fn apply(&self, db: &mut Connection, run_id: &str) -> Result<bool> {
        let query = match self {
            Self::Open { name, workflow, digest, definition, at, request } => {
                let insert = sql::query(
                    "INSERT INTO runs (id, name, workflow, definition, created_at, request) \
                     VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
                );
                let insert = insert.bind(run_id).bind(name).bind(workflow).bind(digest).bind(at.as_microsecond());
                if insert.bind(request).execute(&mut *db).await?.rows_affected() == 0 {
                    return Err(Error::RunExists);
                }
                sql::query("INSERT INTO run_definitions (digest, body) VALUES ($1, $2) ON CONFLICT DO NOTHING")
                    .bind(digest)
                    .bind(&**definition)
            }
            Self::Append { path, position, events } => append(path, *position, events),
            Self::Stand { finished, summary } => {
                let update =
                    sql::query_scalar("UPDATE runs SET finished = $2, summary = $3 WHERE id = $1 RETURNING expired");
                // Retention may have come between a retry's reading of the journal and its commit.
                return match update.bind(run_id).bind(finished).bind(summary).fetch_optional(db).await? {
                    Some(true) => Err(Error::Expired(crate::run::STEPS)),
                    _ => Ok(false),
                };
            }
            Self::AcknowledgeCancel(token) => {
                sql::query("UPDATE runs SET last_cancel = $2 WHERE id = $1").bind(run_id).bind(token)
            }
            Self::AcknowledgeRetry(token) => {
                sql::query("UPDATE runs SET last_retry = $2 WHERE id = $1").bind(run_id).bind(token)
            }
            Self::Turn { path, turn_id } => {
                let insert = sql::query("INSERT INTO run_turns (path, run_id, turn_id) VALUES ($1, $2, $3)");
                insert.bind(path).bind(run_id).bind(turn_id)
            }
            Self::Approval(effect) => return effect.apply(db).await.map(|asking| asking.is_some()),
            Self::Abandon { path, reason } => return abandon(db, run_id, path, reason).await,
            Self::Forget => return forget(db, run_id).await.map(|()| false),
        };
        query.execute(db).await?;
        Ok(false)
    }
}

pub(crate) async fn abandon(db: &mut Connection, run_id: &str, path: &str, reason: &str) -> Result<bool> {
    let (from, to) = below(path);
    let query = sql::query("SELECT * FROM approvals WHERE root_id = $1 AND turn_id >= $2 AND turn_id < $3");
    let mut changed = false;
    for row in query.bind(run_id).bind(from).bind(to).fetch_all(&mut *db).await? {
        changed |= StoredRequest::read(&row)?.abandon(db, Some(reason)).await?;
    }
    Ok(changed)
}

pub(crate) async fn delete_steps(db: &mut Connection, run_id: &str) -> Result<()> {
    let (from, to) = below(run_id);
    for sql in [
        "DELETE FROM run_journal WHERE path = $1 OR (path >= $2 AND path < $3)",
        "DELETE FROM run_turns WHERE run_id = $1 AND path >= $2 AND path < $3",
        "DELETE FROM approvals WHERE root_id = $1 AND turn_id >= $2 AND turn_id < $3",
    ] {
        sql::query(sql).bind(run_id).bind(&from).bind(&to).execute(&mut *db).await?;
    }
    Ok(())
}

pub(crate) async fn forget(db: &mut Connection, run_id: &str) -> Result<()> {
    delete_steps(db, run_id).await?;
    let delete = sql::query_scalar("DELETE FROM runs WHERE id = $1 RETURNING definition");
    let digest: Option<String> = delete.bind(run_id).fetch_optional(&mut *db).await?;
    sql::query(
        "DELETE FROM run_definitions WHERE digest = $1 AND NOT EXISTS (SELECT 1 FROM runs WHERE definition = $1)",
    )
    .bind(digest)
    .execute(db)
    .await?;
    Ok(())
}
