//! A connection that was taken from a pool, usually with a transaction open on it.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use sqlx::{
    Postgres, SqlSafeStr, SqlStr, Sqlite, pool::PoolConnection, postgres::PgArguments, query::Query,
    sqlite::SqliteArguments,
};

use super::{
    Pool, Row,
    value::{Value, escape},
};
use crate::Result;

/// A connection whose server has vanished would otherwise wait until TCP gives up.
const STATEMENT_PATIENCE: Duration = Duration::from_secs(60);
/// A prepared `SELECT *` gets this once a newer replica has added a column.
const STALE_STATEMENT: &str = "0A000";
/// The server has ended the session of a replica that was paused within a transaction.
const IDLE_TOO_LONG: &str = "25P03";
/// A failover has made the server a standby.
const READ_ONLY: &str = "25006";

#[derive(Clone)]
pub(crate) struct Statement {
    pub(super) sql: SqlStr,
    pub(super) values: Vec<Value>,
    pub(super) is_kept: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Want {
    Count,
    First,
    All,
}

#[derive(Default)]
pub(crate) struct Output {
    pub(super) rows: Vec<Row>,
    affected: u64,
}

impl Output {
    pub fn rows_affected(&self) -> u64 {
        self.affected
    }
}

pub(super) enum Link {
    Sqlite(PoolConnection<Sqlite>),
    Postgres(PoolConnection<Postgres>),
}

/// It goes back to its pool only once what was not committed is rolled back, and it syncs again.
pub(crate) struct Connection {
    link: Option<Link>,
    is_in_transaction: bool,
    is_unsynced: bool,
}

/// Where a statement runs: on a connection, or by itself on one of a pool.
pub(crate) trait Executor<'a>: Send {
    fn target(self) -> Target<'a>;
}

pub(crate) enum Target<'a> {
    Pool(&'a Pool),
    Connection(&'a mut Connection),
}

impl<'a> Executor<'a> for &'a Pool {
    fn target(self) -> Target<'a> {
        Target::Pool(self)
    }
}

impl<'a> Executor<'a> for &'a mut Connection {
    fn target(self) -> Target<'a> {
        Target::Connection(self)
    }
}

impl Target<'_> {
    pub(super) async fn run(self, statement: Statement, want: Want) -> Result<Output> {
        // Boxed, so that no caller's future carries the space for both drivers.
        match self {
            Self::Pool(pool) => Box::pin(pool.run(statement, want)).await,
            Self::Connection(connection) => Box::pin(connection.run(statement, want)).await,
        }
    }
}

macro_rules! prepare {
    ($statement:expr, $text:expr) => {{
        let query = sqlx::query($statement.sql).persistent($statement.is_kept);
        $statement.values.into_iter().fold(query, |query, value| match value {
            Value::Text(text) => query.bind(text.map($text)),
            Value::Integer(number) => query.bind(number),
            Value::Real(number) => query.bind(number),
            Value::Boolean(truth) => query.bind(truth),
            Value::Bytes(bytes) => query.bind(bytes),
        })
    }};
}

impl Statement {
    fn for_sqlite(self) -> Query<'static, Sqlite, SqliteArguments> {
        prepare!(self, std::convert::identity)
    }

    fn for_postgres(self) -> Query<'static, Postgres, PgArguments> {
        prepare!(self, escape)
    }
}

macro_rules! output {
    ($query:expr, $db:expr, $want:expr, $row:expr) => {
        async {
            let (rows, affected) = match $want {
                Want::Count => (Vec::new(), $query.execute($db).await?.rows_affected()),
                Want::First => (Vec::from_iter($query.fetch_optional($db).await?), 0),
                Want::All => ($query.fetch_all($db).await?, 0),
            };
            Ok::<_, sqlx::Error>(Output { rows: rows.into_iter().map($row).collect(), affected })
        }
    };
}

impl Connection {
    pub(super) fn new(link: Link) -> Self {
        Self { link: Some(link), is_in_transaction: false, is_unsynced: false }
    }

    pub fn is_postgres(&self) -> bool {
        matches!(self.link, Some(Link::Postgres(_)))
    }

    pub async fn commit(mut self) -> Result<()> {
        self.command("COMMIT").await?;
        self.is_in_transaction = false;
        Ok(())
    }

    pub(super) async fn begin(&mut self, sql: impl SqlSafeStr) -> Result<()> {
        self.is_in_transaction = true;
        self.command(sql).await
    }

    pub(super) async fn stop_syncing(&mut self) -> Result<()> {
        self.is_unsynced = true;
        self.command("PRAGMA synchronous = NORMAL").await
    }

    /// Runs statements that have no parameters, in one trip.
    pub async fn command(&mut self, sql: impl SqlSafeStr) -> Result<()> {
        let commands = sqlx::raw_sql(sql);
        match self.link() {
            Link::Sqlite(db) => commands.execute(&mut **db).await.map(drop)?,
            Link::Postgres(db) => {
                let outcome = in_time(commands.execute(&mut **db)).await;
                discard_if_unfit(db, outcome).map(drop)?;
            }
        }
        Ok(())
    }

    pub(super) async fn run(&mut self, statement: Statement, want: Want) -> Result<Output> {
        Ok(match self.link() {
            Link::Sqlite(db) => {
                let query = statement.for_sqlite();
                output!(query, &mut **db, want, Row::Sqlite).await?
            }
            Link::Postgres(db) => {
                let query = statement.for_postgres();
                let outcome = in_time(output!(query, &mut **db, want, Row::Postgres)).await;
                discard_if_unfit(db, outcome)?
            }
        })
    }

    pub(super) fn stream(&mut self, statement: Statement) -> BoxStream<'_, Result<Row>> {
        match self.link() {
            Link::Sqlite(db) => statement.for_sqlite().fetch(&mut **db).map_ok(Row::Sqlite).err_into().boxed(),
            Link::Postgres(db) => statement.for_postgres().fetch(&mut **db).map_ok(Row::Postgres).err_into().boxed(),
        }
    }

    fn link(&mut self) -> &mut Link {
        self.link.as_mut().expect("only drop takes it")
    }
}

async fn in_time<T>(work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    let late = |_| Err(std::io::Error::from(std::io::ErrorKind::TimedOut).into());
    tokio::time::timeout(STATEMENT_PATIENCE, work).await.unwrap_or_else(late)
}

fn discard_if_unfit<T>(db: &mut PoolConnection<Postgres>, outcome: sqlx::Result<T>) -> sqlx::Result<T> {
    if outcome.as_ref().is_err_and(is_connection_fault) {
        db.close_on_drop();
    }
    outcome
}

/// Whether the same statement could work on another connection.
pub(crate) fn is_connection_fault(error: &sqlx::Error) -> bool {
    // The classes are those of a broken connection and of a server that is shutting down.
    let is_passing = |code: &str| {
        code.starts_with("08") || code.starts_with("57P") || [STALE_STATEMENT, IDLE_TOO_LONG, READ_ONLY].contains(&code)
    };
    match error {
        sqlx::Error::Io(_) => true,
        sqlx::Error::Database(error) => error.code().is_some_and(|code| is_passing(&code)),
        _ => false,
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let (rolls_back, syncs) = (self.is_in_transaction, self.is_unsynced);
        let Some(link) = self.link.take().filter(|_| rolls_back || syncs) else { return };
        tokio::spawn(async move {
            match link {
                Link::Sqlite(mut db) => {
                    if rolls_back {
                        // It fails if the transaction never began, or a failure has ended it.
                        let _ = sqlx::raw_sql("ROLLBACK").execute(&mut *db).await;
                    }
                    if syncs && sqlx::raw_sql("PRAGMA synchronous = FULL").execute(&mut *db).await.is_err() {
                        db.close_on_drop();
                    }
                }
                Link::Postgres(mut db) => {
                    if in_time(sqlx::raw_sql("ROLLBACK").execute(&mut *db)).await.is_err() {
                        db.close_on_drop();
                    }
                }
            }
        });
    }
}
