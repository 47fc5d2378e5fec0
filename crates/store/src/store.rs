//! Opening a store, reading from it, and its transactions.

use std::fs::{File, TryLockError};
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::{Mutex, Semaphore};
use tokio::time::timeout;

use crate::database::{BRIEF_TIMEOUT, STATEMENT_TIMEOUT};
use crate::group_commit::Waiting;
use crate::idempotency::RecordIndex;
use crate::log_table::LogBases;
use crate::pool::{Lease, Pool, QUEUE_TIMEOUT};
use crate::postgres::Postgres;
use crate::sqlite::Sqlite;
use crate::value::Columns;
use crate::{Database, Dialect, Error, Insert, Query, Result, Statement, Value};

const SQLITE_READERS: usize = 4;
pub(crate) const OPERATOR_TIMEOUT: Duration = Duration::from_secs(3600);

/// What a transaction is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// A short write, such as an append. Locks and statements time out in seconds.
    Write,
    /// An operator's write, which may take long: a migration, an import, a rebuild.
    Maintain,
    /// Reads that all see the same moment, and block no writer.
    Inspect,
}

impl Access {
    /// Settings are local to the transaction, so that they hold behind a connection pooler too.
    pub(crate) fn begin(self, dialect: Dialect) -> &'static str {
        match (dialect, self) {
            (Dialect::Sqlite, Self::Write | Self::Maintain) => "BEGIN IMMEDIATE",
            (Dialect::Sqlite, Self::Inspect) => "BEGIN",
            (Dialect::Postgres, Self::Write) => {
                "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = on; \
                 SET LOCAL lock_timeout = '3s'; SET LOCAL statement_timeout = '9s'; \
                 SET LOCAL idle_in_transaction_session_timeout = '10s'"
            }
            (Dialect::Postgres, Self::Maintain) => {
                "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = on; \
                 SET LOCAL lock_timeout = DEFAULT; SET LOCAL statement_timeout = DEFAULT"
            }
            (Dialect::Postgres, Self::Inspect) => {
                "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; \
                 SET LOCAL lock_timeout = DEFAULT; SET LOCAL statement_timeout = DEFAULT"
            }
        }
    }
}

/// The lock on a SQLite file.
pub(crate) struct FileLock(File);

impl Drop for FileLock {
    /// To close the file is not enough: a child process that is just starting holds a copy of it.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// A database and its pool. Cheap to clone.
#[derive(Clone)]
pub struct Store {
    reader: Reader,
    pub(crate) readers: Arc<Pool>,
    pub(crate) writers: Arc<Pool>,
    pub(crate) lock: Option<Arc<FileLock>>,
    pub(crate) waiting: Arc<Waiting>,
    pub(crate) log_bases: Arc<LogBases>,
    failing: Arc<AtomicBool>,
}

impl Store {
    /// Opens or creates a SQLite file as its only writer.
    pub fn sqlite(path: &Path) -> Result<Self> {
        let failed = |error| Error::Failed(format!("cannot lock `{}`: {error}", path.display()));
        let lock = File::create(path.with_extension("lock")).map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self::over(
                Arc::new(Sqlite::durable(path)),
                SQLITE_READERS,
                Some(Arc::new(FileLock(lock))),
            )),
            Err(TryLockError::WouldBlock) => Err(Error::InUse(path.to_owned())),
            Err(TryLockError::Error(error)) => Err(failed(error)),
        }
    }

    /// Opens a SQLite file for reading, whether or not a server has it open.
    pub fn sqlite_read_only(path: &Path) -> Result<Self> {
        if !path.is_file() {
            return Err(Error::Missing(path.to_owned()));
        }
        Ok(Self::over(Arc::new(Sqlite::read_only(path)), SQLITE_READERS, None))
    }

    /// Uses PostgreSQL, through at most `connections` connections, which are made when first needed.
    pub fn postgres(url: &str, connections: usize) -> Result<Self> {
        Ok(Self::over(Arc::new(Postgres::new(url)?), connections.max(1), None))
    }

    pub(crate) fn over(database: Arc<dyn Database>, connections: usize, lock: Option<Arc<FileLock>>) -> Self {
        let dialect = database.dialect();
        let readers = Pool::new(Arc::clone(&database), connections);
        let writers = match dialect {
            Dialect::Sqlite => Pool::new(database, 1),
            Dialect::Postgres => Arc::clone(&readers),
        };
        let reader = Reader {
            dialect,
            source: Source::Pool(Arc::clone(&readers), None),
            records: Arc::default(),
            is_scrubbed: Arc::default(),
        };
        Self {
            reader,
            readers,
            writers,
            lock,
            waiting: Arc::default(),
            log_bases: Arc::default(),
            failing: Arc::default(),
        }
    }

    /// Whether no other process can be appending to this database.
    pub fn is_exclusive(&self) -> bool {
        self.lock.is_some()
    }

    /// Whether the latest write failed.
    pub fn is_failing(&self) -> bool {
        self.failing.load(Ordering::Acquire)
    }

    /// A reader that never holds more than half of the pool, so that its user cannot starve the others.
    pub fn share(&self) -> Reader {
        let share = Arc::new(Semaphore::new((self.readers.size / 2).max(1)));
        self.reading_from(Source::Pool(Arc::clone(&self.readers), Some(share)))
    }

    fn reading_from(&self, source: Source) -> Reader {
        Reader {
            dialect: self.dialect,
            source,
            records: Arc::clone(&self.records),
            is_scrubbed: Arc::clone(&self.is_scrubbed),
        }
    }

    /// Begins a transaction.
    pub async fn begin(&self, access: Access) -> Result<Transaction> {
        let (pool, failing) = match access {
            Access::Inspect => (&self.readers, Arc::default()),
            Access::Write | Access::Maintain => (&self.writers, Arc::clone(&self.failing)),
        };
        let started = pool.start(Statement::Script(access.begin(self.dialect)), BRIEF_TIMEOUT).await;
        let (lease, _) = started.inspect_err(|_| failing.store(true, Ordering::Release))?;
        let deadline = if access == Access::Write { STATEMENT_TIMEOUT } else { OPERATOR_TIMEOUT };
        let open = Arc::new(Open { lease: Mutex::new(Some(lease)), deadline, failing, wrote: false.into() });
        Ok(Transaction { reader: self.reading_from(Source::Open(Arc::clone(&open))), open })
    }

    /// Takes note of how a write outside a [`Transaction`] has ended.
    pub(crate) fn note_write(&self, failure: Option<&Error>) {
        if !failure.is_some_and(Error::concerns_one_company) {
            self.failing.store(failure.is_some(), Ordering::Release);
        }
    }

    /// Runs one writing statement in a transaction of its own.
    pub(crate) async fn write(&self, query: Query) -> Result<usize> {
        let transaction = self.begin(Access::Write).await?;
        let returned = transaction.change(query).await?;
        transaction.commit().await?;
        Ok(returned)
    }

    /// Has SQLite's writer keep what it needs to undo or sort in files, since that is as large as a table that it drops.
    /// It lasts until [`Self::shrink`], or a failure.
    pub(crate) async fn spill_to_disk(&self) -> Result<()> {
        self.run_on_sqlite("PRAGMA temp_store = FILE").await
    }

    /// Gives SQLite's free pages back to the file system. PostgreSQL does so when it drops a table.
    pub(crate) async fn shrink(&self) -> Result<()> {
        self.scrub().await?;
        self.vacuum().await?;
        self.scrub().await
    }

    pub(crate) async fn vacuum(&self) -> Result<()> {
        self.run_on_sqlite("VACUUM; PRAGMA temp_store = MEMORY").await
    }

    async fn run_on_sqlite(&self, sql: &'static str) -> Result<()> {
        if self.dialect == Dialect::Sqlite {
            self.writers.start(Statement::Script(sql), OPERATOR_TIMEOUT).await?.0.release();
        }
        Ok(())
    }

    /// Closes every connection and lets another process have the file.
    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
        if let Some(Err(error)) = self.lock.as_ref().map(|lock| lock.0.unlock()) {
            tracing::warn!(%error, "the database file stays locked until this process ends");
        }
    }
}

impl Deref for Store {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.reader
    }
}

/// Reads, from the pool or inside a transaction. No connection is held between two reads from the pool.
#[derive(Clone)]
pub struct Reader {
    pub(crate) dialect: Dialect,
    source: Source,
    pub(crate) records: Arc<RecordIndex>,
    /// Whether SQLite's files are known to hold no erased text. At first they are not: a crash may have left some.
    pub(crate) is_scrubbed: Arc<AtomicBool>,
}

#[derive(Clone)]
enum Source {
    Pool(Arc<Pool>, Option<Arc<Semaphore>>),
    Open(Arc<Open>),
}

impl Reader {
    /// Which database this is.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub(crate) async fn all<T>(
        &self,
        query: Query,
        read: impl Fn(&mut Columns) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (deadline, statement) = (query.timeout, Statement::Query(query));
        let rows = match &self.source {
            Source::Open(open) => open.run(statement).await?,
            Source::Pool(pool, share) => {
                let _turn = match share {
                    Some(share) => {
                        Some(timeout(QUEUE_TIMEOUT, share.acquire()).await.map_err(|_| Error::TimedOut)?)
                    }
                    None => None,
                };
                let (lease, rows) = pool.start(statement, deadline).await?;
                lease.release();
                rows
            }
        };
        rows.into_iter().map(|row| read(&mut Columns(row.into_iter()))).collect()
    }

    pub(crate) async fn one<T>(
        &self,
        query: Query,
        read: impl Fn(&mut Columns) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(query, read).await?.pop())
    }
}

/// An open transaction. Dropping it, or any failure inside it, abandons it.
pub struct Transaction {
    reader: Reader,
    open: Arc<Open>,
}

struct Open {
    lease: Mutex<Option<Lease>>,
    deadline: Duration,
    failing: Arc<AtomicBool>,
    wrote: AtomicBool,
}

impl Open {
    async fn run(&self, statement: Statement) -> Result<Vec<Vec<Value>>> {
        let mut slot = self.lease.lock().await;
        // The lease goes back only after a success, so that nothing can commit half of a transaction.
        let mut lease = slot.take().ok_or_else(|| Error::Failed("the transaction was abandoned".into()))?;
        let rows = lease.run(statement, self.deadline).await;
        match rows {
            Ok(_) => *slot = Some(lease),
            Err(ref error) if error.concerns_one_company() => {}
            Err(_) => self.failing.store(true, Ordering::Release),
        }
        rows
    }
}

impl Transaction {
    /// Commits. After an error the outcome is unknown: the commit may have taken effect.
    pub async fn commit(self) -> Result<()> {
        self.open.run(Statement::Script("COMMIT")).await?;
        if self.open.wrote.load(Ordering::Relaxed) {
            self.open.failing.store(false, Ordering::Release);
        }
        if let Some(lease) = self.open.lease.lock().await.take() {
            lease.release();
        }
        Ok(())
    }

    pub(crate) async fn script(&self, sql: &'static str) -> Result<()> {
        self.run(Statement::Script(sql)).await
    }

    pub(crate) async fn run(&self, statement: Statement) -> Result<()> {
        self.open.run(statement).await.map(drop)
    }

    /// Runs a writing statement, and counts the rows of its `RETURNING` clause.
    pub(crate) async fn change(&self, query: Query) -> Result<usize> {
        Ok(self.change_returning(query, |_| Ok(())).await?.len())
    }

    /// The same, and reads those rows.
    pub(crate) async fn change_returning<T>(
        &self,
        query: Query,
        read: impl Fn(&mut Columns) -> Result<T>,
    ) -> Result<Vec<T>> {
        let returned = self.all(query, read).await?;
        self.open.wrote.fetch_or(!returned.is_empty(), Ordering::Relaxed);
        Ok(returned)
    }

    pub(crate) async fn insert(&self, rows: Insert) -> Result<()> {
        self.insert_all(vec![rows]).await
    }

    /// Inserts into distinct tables.
    pub(crate) async fn insert_all(&self, mut tables: Vec<Insert>) -> Result<()> {
        tables.retain(|rows| !rows.values.is_empty());
        if tables.is_empty() {
            return Ok(());
        }
        self.open.run(Statement::Insert(tables)).await.map(drop)
    }
}

impl Deref for Transaction {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.reader
    }
}
