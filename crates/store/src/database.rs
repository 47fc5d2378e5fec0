//! The trait between the store and a database.

use std::borrow::Cow;
use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::{Stream, TryStreamExt};
use uuid::Uuid;

use crate::{Kind, Result, Value};

pub(crate) const STATEMENT_TIMEOUT: Duration = Duration::from_secs(10);
/// For a statement that takes no time. Every request begins with one, so silence is soon noticed.
pub(crate) const BRIEF_TIMEOUT: Duration = Duration::from_secs(4);

/// Which SQL a database speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// SQLite.
    Sqlite,
    /// PostgreSQL.
    Postgres,
}

impl Dialect {
    /// The first on SQLite, and the second on PostgreSQL.
    pub(crate) fn either<T>(self, sqlite: T, postgres: T) -> T {
        match self {
            Self::Sqlite => sqlite,
            Self::Postgres => postgres,
        }
    }

    /// An id in 16 bytes, for a column that no user reads.
    pub(crate) fn packed_id(self, id: Uuid) -> Value {
        match self {
            Self::Sqlite => id.as_bytes().to_vec().into(),
            Self::Postgres => id.into(),
        }
    }

    /// The test that follows a column to say that it is in the [`Value::List`] of this parameter.
    pub(crate) fn among(self, parameter: usize) -> String {
        match self {
            Self::Sqlite => format!("IN (SELECT value FROM json_each(${parameter}))"),
            Self::Postgres => format!("= ANY(${parameter})"),
        }
    }
}

/// Something that can be connected to.
#[async_trait]
pub trait Database: Send + Sync {
    /// Which SQL it speaks.
    fn dialect(&self) -> Dialect;

    /// Opens a connection.
    async fn connect(&self) -> Result<Box<dyn Connection>>;
}

/// An open connection. Dropping it abandons its transaction.
#[async_trait]
pub trait Connection: Send {
    /// Runs a statement and returns its rows.
    async fn run(&mut self, statement: Statement) -> Result<Vec<Vec<Value>>>;

    /// Closes the connection and waits until it is closed.
    async fn close(self: Box<Self>);
}

/// What a connection can run.
#[derive(Clone, Debug)]
pub enum Statement {
    /// SQL without parameters or rows: `BEGIN`, `COMMIT`, a migration.
    Script(&'static str),
    /// One statement with parameters.
    Query(Query),
    /// Many rows for each of some distinct tables, in whichever way is fastest on this database.
    Insert(Vec<Insert>),
    /// A whole transaction, sent at once. It gives one row if it has committed, and else none or [`Error::Rejected`].
    ///
    /// Each wait for the database queues behind every other busy thread, which costs more than the work itself.
    ///
    /// [`Error::Rejected`]: crate::Error::Rejected
    Commit(Commit),
    /// Writes a table of PostgreSQL into a file.
    CopyOut {
        /// The table.
        table: &'static str,
        /// What to select of each row.
        columns: String,
        /// An empty file.
        file: PathBuf,
    },
    /// Adds the rows of such a file to a table.
    CopyIn {
        /// The table.
        table: &'static str,
        /// The file.
        file: PathBuf,
    },
}

/// One statement, with parameters `$1`, `$2` and so on. Its SQL never holds anything from a user.
#[derive(Clone, Debug)]
pub struct Query {
    /// The statement.
    pub sql: Cow<'static, str>,
    /// Its parameters.
    pub values: Vec<Value>,
    /// Reading stops after the row that takes the result's bytes and text past this size.
    pub max_bytes: usize,
    /// The columns that can be large, by which PostgreSQL ends the result itself. It would send all the rest too.
    pub sized_columns: Vec<String>,
    /// How long it may take outside a transaction.
    pub timeout: Duration,
}

impl Query {
    pub(crate) fn new(sql: impl Into<Cow<'static, str>>) -> Self {
        Self {
            sql: sql.into(),
            values: Vec::new(),
            max_bytes: usize::MAX,
            sized_columns: Vec::new(),
            timeout: STATEMENT_TIMEOUT,
        }
    }

    /// Ends its result at about this size, which is mostly that of these columns.
    pub(crate) fn within_bytes(
        self,
        max_bytes: usize,
        columns: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        Self { max_bytes, sized_columns: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Marks it as a look-up by key.
    pub(crate) fn brief(self) -> Self {
        Self { timeout: BRIEF_TIMEOUT, ..self }
    }

    pub(crate) fn bind(mut self, value: impl Into<Value>) -> Self {
        self.values.push(value.into());
        self
    }

    /// Appends `AND <test> $n`.
    pub(crate) fn and(mut self, test: &str, value: impl Into<Value>) -> Self {
        self.values.push(value.into());
        let clause = format!(" AND {test} ${}", self.values.len());
        self.then(&clause)
    }

    /// Appends `AND <test> $n` if there is a value.
    pub(crate) fn and_some(self, test: &str, value: Option<impl Into<Value>>) -> Self {
        match value {
            Some(value) => self.and(test, value),
            None => self,
        }
    }

    /// Appends a test that the column is in the list.
    pub(crate) fn and_among(mut self, dialect: Dialect, column: &str, list: impl Into<Value>) -> Self {
        self.values.push(list.into());
        let clause = format!(" AND {column} {}", dialect.among(self.values.len()));
        self.then(&clause)
    }

    pub(crate) fn then(mut self, sql: &str) -> Self {
        self.sql.to_mut().push_str(sql);
        self
    }

    pub(crate) fn limit(mut self, rows: usize) -> Self {
        self.values.push((rows as u64).into());
        let clause = format!(" LIMIT ${}", self.values.len());
        self.then(&clause)
    }
}

/// Inserts that are made only if a guard holds.
#[derive(Clone, Debug)]
pub struct Commit {
    /// An `UPDATE` without `RETURNING`.
    pub guard: Query,
    /// How many rows it must change.
    pub guarded_rows: usize,
    /// Rows for distinct tables.
    pub inserts: Vec<Insert>,
}

/// Rows for one table.
#[derive(Clone, Debug)]
pub struct Insert {
    /// The table and its columns: `name (a, b)`.
    pub into: Cow<'static, str>,
    /// The type of each column.
    pub kinds: Cow<'static, [Kind]>,
    /// An `ON CONFLICT` clause, or nothing.
    pub on_conflict: Cow<'static, str>,
    /// The values, row after row.
    pub values: Vec<Value>,
}

/// Gathers a driver's rows, up to [`Query::max_bytes`].
pub(crate) async fn gather<R>(
    mut source: impl Stream<Item = sqlx::Result<R>> + Unpin,
    max_bytes: usize,
    decode: fn(&R) -> sqlx::Result<Vec<Value>>,
) -> sqlx::Result<Vec<Vec<Value>>> {
    let (mut rows, mut size_bytes) = (Vec::new(), 0);
    while size_bytes <= max_bytes
        && let Some(row) = source.try_next().await?
    {
        let row = decode(&row)?;
        size_bytes += row.iter().map(Value::size_bytes).sum::<usize>();
        rows.push(row);
    }
    Ok(rows)
}
