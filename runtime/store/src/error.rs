use std::path::PathBuf;

use sqlx::{migrate::MigrateError, sqlite::SqliteError};

/// What `hold_leases` raises.
const LEASE_LOST: &str = "BL001";
/// PostgreSQL's classes of a deadlock, and of a lack of disk, memory or connections.
const POSTGRES_OUTAGES: [&str; 2] = ["40", "53"];
/// `SQLITE_BUSY`, `SQLITE_IOERR` and `SQLITE_FULL`, which are the low byte of an extended code.
const SQLITE_OUTAGES: [u32; 3] = [5, 10, 13];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("can't use the data folder {}: {source}", path.display())]
    Folder { path: PathBuf, source: std::io::Error },
    #[error("the data folder {} is in use by another Bridle process", .0.display())]
    InUse(PathBuf),
    #[error("can't migrate the database: {0}")]
    Migrate(#[source] MigrateError),
    #[error("the database was migrated by a later release of Bridle (migration {0}); run that, or restore a backup")]
    LaterSchema(i64),
    #[error("the database failed: {0}")]
    Database(sqlx::Error),
    #[error("the connection to the database was lost during a commit, which may have taken effect")]
    InDoubt,
    #[error("the database's URL can't be used: {0}")]
    Url(String),
    #[error("can't connect to PostgreSQL at {address}: {source}")]
    Connect { address: String, source: sqlx::Error },
    #[error("another replica has taken this work over")]
    LeaseLost,
    #[error("this replica was silent for too long, and the others have taken over its work")]
    Expelled,
    #[error("a stored record can't be read: {0}")]
    Record(#[from] serde_json::Error),
    #[error("the backup can't be used: {0}")]
    BadBackup(String),
    #[error("can't read or write the backup: {0}")]
    Transfer(std::io::Error),
    #[error("there is no Bridle data in {0}")]
    NoData(String),
    #[error("the database has data already")]
    HasData,
    #[error("{0} were deleted, as their retention had passed")]
    Expired(&'static str),
    #[error("there is no such thread")]
    NoSuchThread,
    #[error("there is no such fact")]
    NoSuchFact,
    #[error("there may be at most {limit} {what}")]
    Full { what: &'static str, limit: usize },
    #[error("a run has this id already")]
    RunExists,
    #[error("the artifact {0} does not have the digest that is on record for it")]
    Tampered(String),
    #[error("the turn has already ended")]
    TurnEnded,
    #[error("the step's turn was deleted with its thread")]
    TurnErased,
    #[error("there is no such request for approval")]
    NoSuchRequest,
    #[error("the ruling is for another action than the request's")]
    WrongDigest,
    #[error("the action is not approved, or has already run")]
    NotApproved,
    #[error("{limit} requests of this {whose} already wait for approval")]
    TooManyPending { whose: &'static str, limit: i64 },
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let code = error.as_database_error().and_then(|error| error.code());
        if code.is_some_and(|code| code == LEASE_LOST) { Self::LeaseLost } else { Self::Database(error) }
    }
}

impl From<MigrateError> for Error {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::VersionMissing(number) => Self::LaterSchema(number),
            error => Self::Migrate(error),
        }
    }
}

impl Error {
    /// Whether the store has been closed, as it is when the process stops.
    pub fn is_closed(&self) -> bool {
        matches!(self, Self::Database(sqlx::Error::PoolClosed))
    }

    /// Whether the database is out of reach or out of room, so that the same work can go on later.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::InDoubt | Self::Database(sqlx::Error::PoolTimedOut) => true,
            Self::Database(sqlx::Error::Database(error)) if !self.is_connection_fault() => {
                let code = error.code().unwrap_or_default();
                if error.try_downcast_ref::<SqliteError>().is_some() {
                    code.parse::<u32>().is_ok_and(|code| SQLITE_OUTAGES.contains(&(code & 0xff)))
                } else {
                    POSTGRES_OUTAGES.iter().any(|class| code.starts_with(class))
                }
            }
            _ => self.is_connection_fault(),
        }
    }

    pub(crate) fn is_connection_fault(&self) -> bool {
        matches!(self, Self::Database(error) if crate::sql::is_connection_fault(error))
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
