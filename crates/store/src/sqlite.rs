//! SQLite: WAL, synchronous commits, and deleted content overwritten.

use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use sqlx::sqlite::{SqliteArguments, SqliteConnectOptions, SqliteJournalMode, SqliteRow, SqliteSynchronous};
use sqlx::{Arguments, AssertSqlSafe, ConnectOptions, Row, SqliteConnection, TypeInfo, ValueRef};

use crate::database::gather;
use crate::{Commit, Connection, Database, Dialect, Error, Insert, Result, Statement, Value};

/// Each list of tables and numbers of rows is a prepared statement of its own. So rows are padded to a power of two, of
/// at most this.
const ROWS_PER_INSERT: usize = 64;
/// Fails unless the statement before it has changed so many rows.
const REQUIRE_CHANGES: &str = "INSERT OR ROLLBACK INTO logs SELECT NULL, NULL WHERE changes() <> ?";

/// The commit that fills the write-ahead log this far copies it back. More would save little, and stall longer.
const CHECKPOINT_PAGES: &str = "2000";

pub(crate) struct Sqlite(SqliteConnectOptions);

impl Sqlite {
    fn at(path: &Path) -> SqliteConnectOptions {
        SqliteConnectOptions::new()
            .filename(path)
            .busy_timeout(Duration::from_secs(3))
            .statement_cache_capacity(128)
            .row_buffer_size(1024)
            .pragma("temp_store", "MEMORY")
            .pragma("cache_size", "-8192")
            // On macOS a plain `fsync` leaves a commit in the drive's cache. Elsewhere these do nothing. A reader
            // needs them too, since the last connection to close copies the write-ahead log back.
            .pragma("fullfsync", "ON")
            .pragma("checkpoint_fullfsync", "ON")
            .disable_statement_logging()
    }

    pub(crate) fn durable(path: &Path) -> Self {
        Self(
            Self::at(path)
                .create_if_missing(true)
                .journal_mode(SqliteJournalMode::Wal)
                .synchronous(SqliteSynchronous::Full)
                .pragma("secure_delete", "ON")
                .pragma("wal_autocheckpoint", CHECKPOINT_PAGES),
        )
    }

    pub(crate) fn read_only(path: &Path) -> Self {
        Self(Self::at(path).pragma("query_only", "ON"))
    }
}

#[async_trait]
impl Database for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    async fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(Box::new(self.0.connect().await.map_err(classify)?))
    }
}

#[async_trait]
impl Connection for SqliteConnection {
    async fn run(&mut self, statement: Statement) -> Result<Vec<Vec<Value>>> {
        match statement {
            Statement::Script(sql) => sqlx::raw_sql(sql).execute(self).await.map(|_| Vec::new()),
            Statement::Query(query) => {
                let rows = sqlx::query_with(AssertSqlSafe(query.sql), encode(query.values)?).fetch(self);
                gather(rows, query.max_bytes, decode).await
            }
            Statement::Insert(tables) => {
                let mut script = Script::default();
                script.insert(self, tables).await?;
                return script.run(self).await.map(|()| Vec::new());
            }
            Statement::Commit(Commit { guard, guarded_rows, inserts }) => {
                let mut script = Script::default();
                script.add("BEGIN IMMEDIATE", []);
                script.add(&guard.sql, guard.values);
                script.add(REQUIRE_CHANGES, [(guarded_rows as u64).into()]);
                script.insert(self, inserts).await?;
                script.add("COMMIT", []);
                return script.run(self).await.map(|()| vec![Vec::new()]);
            }
            Statement::CopyOut { .. } | Statement::CopyIn { .. } => {
                return Err(Error::Failed("SQLite has no `COPY`".into()));
            }
        }
        .map_err(classify)
    }

    async fn close(self: Box<Self>) {
        if let Err(error) = sqlx::Connection::close(*self).await {
            tracing::debug!(%error, "a connection did not close cleanly");
        }
    }
}

/// Statements that go to SQLite's thread together. Their parameters are all `?`.
#[derive(Default)]
struct Script {
    sql: String,
    values: Vec<Value>,
}

impl Script {
    fn add(&mut self, sql: &str, values: impl IntoIterator<Item = Value>) {
        self.sql.extend([sql, ";"]);
        self.values.extend(values);
    }

    /// Adds inserts. A table with too many rows for one statement is begun at once, with all that stands before it.
    async fn insert(&mut self, connection: &mut SqliteConnection, tables: Vec<Insert>) -> Result<()> {
        for Insert { into, kinds, on_conflict, values } in tables {
            let (width, mut values) = (kinds.len(), values.into_iter());
            let tuple = format!("({})", vec!["?"; width].join(","));
            while values.len() >= width {
                let count = (values.len() / width).next_power_of_two().min(ROWS_PER_INSERT);
                let tuples = vec![tuple.as_str(); count].join(",");
                // A failure ends the transaction anyway. Told so, SQLite keeps no copy of each page to undo a statement.
                let sql = format!(
                    "INSERT OR ROLLBACK INTO {into} SELECT * FROM (VALUES {tuples}) WHERE column1 IS NOT NULL {on_conflict}"
                );
                self.add(&sql, values.by_ref().chain(std::iter::repeat(Value::Null)).take(count * width));
                if values.len() >= width {
                    self.run(connection).await?;
                }
            }
        }
        Ok(())
    }

    async fn run(&mut self, connection: &mut SqliteConnection) -> Result<()> {
        let Self { sql, values } = std::mem::take(self);
        sqlx::query_with(AssertSqlSafe(sql), encode(values)?)
            .execute(connection)
            .await
            .map(drop)
            .map_err(classify)
    }
}

fn encode(values: impl IntoIterator<Item = Value>) -> Result<SqliteArguments> {
    let values = values.into_iter();
    let mut arguments = SqliteArguments::default();
    arguments.reserve(values.size_hint().0, 0);
    for value in values {
        match value {
            Value::Null => arguments.add(None::<i64>),
            Value::Id(id) => arguments.add(String::from(id)),
            Value::Integer(integer) => arguments.add(integer),
            Value::Flag(flag) => arguments.add(flag),
            Value::Text(text) => arguments.add(text),
            Value::Bytes(bytes) => arguments.add(bytes),
            Value::List(_, members) => arguments.add(json_array(&members)),
        }
        .map_err(|error| Error::Failed(error.to_string()))?;
    }
    Ok(arguments)
}

fn json_array(members: &[Value]) -> String {
    let members = members.iter().map(|member| match member {
        Value::Integer(integer) => serde_json::Value::from(*integer),
        other => other.to_string().into(),
    });
    members.collect::<serde_json::Value>().to_string()
}

fn decode(row: &SqliteRow) -> sqlx::Result<Vec<Value>> {
    let column = |index| {
        let raw = row.try_get_raw(index)?;
        if raw.is_null() {
            return Ok(Value::Null);
        }
        Ok(match raw.type_info().name() {
            "INTEGER" => Value::Integer(row.try_get_unchecked(index)?),
            "BLOB" => Value::Bytes(row.try_get_unchecked(index)?),
            _ => String::from_utf8(row.try_get_unchecked(index)?)
                .map_or_else(|not_text| Value::Bytes(not_text.into_bytes()), Value::Text),
        })
    };
    (0..row.len()).map(column).collect()
}

fn classify(error: sqlx::Error) -> Error {
    const BUSY: u32 = 5;
    const CONSTRAINT: u32 = 19;
    let Some(cause) = error.as_database_error() else { return Error::Disconnected(error.to_string()) };
    match cause.code().and_then(|code| code.parse::<u32>().ok()) {
        Some(extended) if extended & 0xff == BUSY => Error::Contended(cause.message().to_owned()),
        Some(extended) if extended & 0xff == CONSTRAINT => Error::Rejected(cause.message().to_owned()),
        _ => Error::Failed(cause.message().to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Query;

    #[tokio::test]
    async fn every_connection_asks_macos_to_empty_the_drives_cache() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        for database in [Sqlite::durable(&path), Sqlite::read_only(&path)] {
            let mut connection = database.connect().await.unwrap();
            for pragma in ["PRAGMA fullfsync", "PRAGMA checkpoint_fullfsync"] {
                let rows = connection.run(Statement::Query(Query::new(pragma))).await.unwrap();
                assert_eq!(rows, [[Value::Integer(1)]], "{pragma}");
            }
        }
    }
}
