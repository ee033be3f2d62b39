//! Writing a turn: its start, each checkpoint, and its end.

use bridle_protocol::{agent::Answer, audit::Execution, trace::Step};
use jiff::Timestamp;

use crate::{
    Error, Result, Store, StoredRequest, approval,
    sql::{self, Connection, Executor, Json, Row},
    timestamp,
};

const MAX_TITLE_BYTES: usize = 120;

#[derive(Clone, Copy, Debug)]
pub struct NewTurn<'a> {
    pub id: &'a str,
    pub agent_id: &'a str,
    pub thread_id: &'a str,
    /// Whether to create the thread. Otherwise it must be `owner`'s.
    pub opens_thread: bool,
    /// The turn that the user started: this one, unless another Agent called.
    pub root_id: &'a str,
    pub owner: &'a str,
    pub revision: &'a str,
    pub message: &'a str,
    pub checkpoint: &'a str,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredTurn {
    pub id: String,
    pub agent_id: String,
    pub thread_id: String,
    pub root_id: String,
    pub owner: String,
    pub revision: String,
    pub message: String,
    pub started_at: Timestamp,
    pub reply: Option<Answer>,
    pub steps: Vec<Step>,
    /// Absent once the turn has finished.
    pub checkpoint: Option<String>,
}

impl StoredTurn {
    pub(crate) fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            agent_id: row.try_get("agent_id")?,
            thread_id: row.try_get("thread_id")?,
            root_id: row.try_get("root_id")?,
            owner: row.try_get("owner")?,
            revision: row.try_get("revision")?,
            message: row.try_get("message")?,
            started_at: timestamp(row.try_get("started_at")?),
            reply: row.try_get::<Option<Json<_>>>("reply")?.map(|json| json.0),
            steps: row.try_get::<Json<_>>("steps")?.0,
            checkpoint: row.try_get("checkpoint")?,
        })
    }
}

/// Where an unfinished turn has got to.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    pub turn_id: &'a str,
    pub checkpoint: &'a str,
    pub steps: &'a [Step],
    /// What to tell the user while the turn waits. Without one, the last stays.
    pub reply: Option<&'a Answer>,
}

/// A change to an approval request that commits with a checkpoint, or not at all.
#[derive(Clone, Debug)]
pub enum Effect {
    Request(Box<StoredRequest>),
    Execution { occasion: String, execution: Execution, reason: Option<String> },
}

impl Effect {
    /// Returns the id of whoever asks, if this is a new request.
    pub(crate) async fn apply(&self, db: &mut Connection) -> Result<Option<&str>> {
        match self {
            Self::Request(new) => {
                approval::check_room(db, new).await?;
                new.insert(db).await.map(|()| Some(new.agent_id.as_str()))
            }
            Self::Execution { occasion, execution, reason } => {
                let mut stored = StoredRequest::load(&mut *db, occasion).await?;
                stored.execute(db, *execution, reason.as_deref()).await.map(|()| None)
            }
        }
    }
}

impl Store {
    /// For a turn that a user starts, this also puts the handle's lease on record.
    pub async fn begin_turn(&self, turn: NewTurn<'_>) -> Result<()> {
        let now = Timestamp::now().as_microsecond();
        let (is_root, writer) = (turn.id == turn.root_id, self.writer.concurrent());
        let mut transaction = match self.claim.as_ref().filter(|_| is_root) {
            // The lease must be as durable as what is done under it.
            Some(claim) => {
                let mut transaction = writer.fenced_by([]).begin().await?;
                claim.record(&mut transaction).await?.then_some(transaction).ok_or(Error::LeaseLost)?
            }
            // A crash of PostgreSQL would take an unsynced turn from under the replica that goes on with it.
            None if self.is_shared() => writer.begin().await?,
            None => writer.unsynced().begin().await?,
        };
        if is_root {
            enter_thread(&mut transaction, &turn, now).await?;
        }
        sql::query(
            "INSERT INTO turns (id, agent_id, thread_id, root_id, owner, revision, message, started_at, checkpoint, \
             steps) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, '[]')",
        )
        .bind(turn.id)
        .bind(turn.agent_id)
        .bind(turn.thread_id)
        .bind(turn.root_id)
        .bind(turn.owner)
        .bind(turn.revision)
        .bind(turn.message)
        .bind(now)
        .bind(turn.checkpoint)
        .execute(&mut transaction)
        .await?;
        transaction.commit().await
    }

    /// For a checkpoint whose work could safely be done again: it doesn't wait for the disk.
    pub async fn note_progress(&self, progress: Progress<'_>) -> Result<()> {
        write_progress(&self.writer.concurrent().unsynced(), progress).await
    }

    pub async fn save_turn(&self, progress: Progress<'_>, effects: &[Effect]) -> Result<()> {
        if effects.is_empty() {
            return write_progress(&self.writer.concurrent(), progress).await;
        }
        let mut transaction = self.writer.begin().await?;
        write_progress(&mut transaction, progress).await?;
        let mut asking = None;
        for effect in effects {
            asking = effect.apply(&mut transaction).await?.or(asking);
        }
        transaction.commit().await?;
        asking.inspect(|agent_id| self.announce(agent_id));
        Ok(())
    }

    /// Stores a turn's last reply. With `tidy`, it also closes what the turn leaves open: its approval requests, and
    /// the turns of the Agents that it called, which get the same reply.
    pub async fn finish_turn(
        &self,
        question: Option<&str>,
        steps: &[Step],
        reply: &Answer,
        measures: crate::Measures,
        tidy: bool,
    ) -> Result<()> {
        let finish = sql::query(
            "UPDATE turns SET checkpoint = NULL, question = $2, steps = $3, outcome = $4, reply = $5, is_trial = $6, \
             abstention = $7, confidence = $8, drift = $9, drift_limit = $10 WHERE id = $1 AND checkpoint IS NOT NULL",
        )
        .bind(&reply.trace_id)
        .bind(question)
        .bind(Json(steps))
        .bind(reply.outcome.as_str())
        .bind(Json(reply))
        .bind(measures.is_trial)
        .bind(measures.abstention)
        .bind(reply.confidence)
        .bind(measures.drift.map(|(distance, _)| distance))
        .bind(measures.drift.map(|(_, limit)| limit));
        if !tidy {
            return unfinished(finish.execute(&self.writer.concurrent()).await?.rows_affected());
        }

        let mut transaction = self.writer.begin().await?;
        unfinished(finish.execute(&mut transaction).await?.rows_affected())?;
        let called: Vec<String> =
            sql::query_scalar("SELECT id FROM turns WHERE thread_id = $1 AND root_id = $2 AND checkpoint IS NOT NULL")
                .bind(&reply.thread_id)
                .bind(&reply.trace_id)
                .fetch_all(&mut transaction)
                .await?;
        for id in called {
            sql::query("UPDATE turns SET checkpoint = NULL, outcome = $2, reply = $3 WHERE id = $1")
                .bind(&id)
                .bind(reply.outcome.as_str())
                .bind(Json(Answer { trace_id: id.clone(), ..reply.clone() }))
                .execute(&mut transaction)
                .await?;
        }
        let requests = sql::query(
            "SELECT * FROM approvals WHERE root_id = (SELECT root_id FROM turns WHERE id = $1) \
             AND (root_id = $1 OR turn_id = $1)",
        );
        let mut changed = Vec::new();
        for row in requests.bind(&reply.trace_id).fetch_all(&mut transaction).await? {
            let mut stored = StoredRequest::read(&row)?;
            if stored.abandon(&mut transaction, reply.reason.as_deref()).await? {
                changed.push(stored.agent_id);
            }
        }
        transaction.commit().await?;
        changed.iter().for_each(|agent_id| self.announce(agent_id));
        Ok(())
    }

    pub async fn turn(&self, id: &str) -> Result<Option<StoredTurn>> {
        let row = sql::query("SELECT * FROM turns WHERE id = $1").bind(id).fetch_optional(&self.readers).await?;
        row.as_ref().map(StoredTurn::read).transpose()
    }

    /// The Agent's id and the turn's, for each unfinished turn that a user started and that no replica has the lease of.
    pub async fn unheld_turns(&self) -> Result<Vec<(String, String)>> {
        self.select_unheld_turns().query_as().fetch_all(&self.readers).await
    }

    /// Those of [`Self::unheld_turns`] that wait for no approval.
    pub async fn stranded_turns(&self) -> Result<Vec<(String, String)>> {
        let not_waiting =
            " AND NOT EXISTS (SELECT 1 FROM approvals WHERE approvals.root_id = turns.id AND settled_at IS NULL)";
        self.select_unheld_turns().push(not_waiting).query_as().fetch_all(&self.readers).await
    }

    fn select_unheld_turns(&self) -> sql::Builder {
        let unheld = " AND NOT EXISTS (SELECT 1 FROM leases WHERE leases.name = 'turn/' || turns.id)";
        let select = self.readers.build("SELECT agent_id, id FROM turns WHERE checkpoint IS NOT NULL AND id = root_id");
        select.push(if self.is_shared() { unheld } else { "" })
    }
}

/// The name of the lease under which a turn, and those of the Agents that it calls, are written.
pub fn turn_lease(id: &str) -> String {
    format!("turn/{id}")
}

async fn enter_thread(db: &mut Connection, turn: &NewTurn<'_>, now: i64) -> Result<()> {
    let sql = if turn.opens_thread {
        "INSERT INTO threads (id, agent_id, owner, created_at, updated_at, title) VALUES ($1, $2, $3, $4, $4, $5)"
    } else {
        "UPDATE threads SET updated_at = $4 WHERE id = $1 AND agent_id = $2 AND owner = $3"
    };
    let mut query = sql::query(sql).bind(turn.thread_id).bind(turn.agent_id).bind(turn.owner).bind(now);
    if turn.opens_thread {
        query = query.bind(bridle_crds::shorten(turn.message, MAX_TITLE_BYTES));
    }
    if query.execute(db).await?.rows_affected() == 0 { Err(Error::NoSuchThread) } else { Ok(()) }
}

async fn write_progress(db: impl Executor<'_>, progress: Progress<'_>) -> Result<()> {
    let written = sql::query(
        "UPDATE turns SET checkpoint = $2, steps = $3, outcome = COALESCE($4, outcome), reply = COALESCE($5, reply) \
         WHERE id = $1 AND checkpoint IS NOT NULL",
    )
    .bind(progress.turn_id)
    .bind(progress.checkpoint)
    .bind(Json(progress.steps))
    .bind(progress.reply.map(|reply| reply.outcome.as_str()))
    .bind(progress.reply.map(Json))
    .execute(db)
    .await?;
    unfinished(written.rows_affected())
}

fn unfinished(rows_changed: u64) -> Result<()> {
    if rows_changed == 0 { Err(Error::TurnEnded) } else { Ok(()) }
}
