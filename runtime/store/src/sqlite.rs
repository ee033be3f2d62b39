//! Opening a SQLite database, in WAL mode, for one process.

use std::{
    fs::{self, File, TryLockError},
    os::unix::fs::OpenOptionsExt,
    path::Path,
    time::Duration,
};

use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};

use crate::{Error, Result, Store, Tenure, schema::MIGRATIONS, sql::Pool};

const READERS: u32 = 4;
/// The log grows for as long as a backup reads, and is cut back to this afterwards.
const KEPT_LOG_BYTES: u32 = 64 << 20;

impl Store {
    /// Opens the database in `dir`, creating and migrating it as needed.
    pub async fn open(dir: impl AsRef<Path>) -> Result<Self> {
        let dir = dir.as_ref();
        let database = dir.join("bridle.db");
        let lock = lock_folder(dir)?;
        // SQLite gives its log the permissions of this file.
        create_private(&database)?;

        let options = SqliteConnectOptions::new().filename(database).busy_timeout(Duration::from_secs(5));
        let pool = |size| SqlitePoolOptions::new().max_connections(size).test_before_acquire(false).max_lifetime(None);
        let durable = options.clone().journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Full);
        // Without this, what a user erases would stay in the file's free pages.
        let durable = durable.pragma("secure_delete", "ON").pragma("journal_size_limit", KEPT_LOG_BYTES.to_string());
        // One connection, so that writers queue for it and never sleep on SQLite's lock.
        let writer = pool(1).idle_timeout(None).connect_with(durable).await?;
        MIGRATIONS.run(&writer).await?;
        let readers = Pool::sqlite(pool(READERS).connect_lazy_with(options.read_only(true)));
        Ok(Self::assemble(Pool::sqlite(writer), readers, Default::default(), Tenure::Folder(lock.into())))
    }
}

fn lock_folder(dir: &Path) -> Result<File> {
    fs::create_dir_all(dir).map_err(|source| Error::Folder { path: dir.to_owned(), source })?;
    let lock = create_private(&dir.join("bridle.lock"))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => Err(Error::InUse(dir.to_owned())),
        Err(TryLockError::Error(source)) => Err(Error::Folder { path: dir.to_owned(), source }),
    }
}

fn create_private(path: &Path) -> Result<File> {
    let file = File::options().create(true).append(true).mode(0o660).open(path);
    file.map_err(|source| Error::Folder { path: path.parent().unwrap_or(path).to_owned(), source })
}
