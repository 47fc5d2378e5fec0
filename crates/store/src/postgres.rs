//! PostgreSQL.

mod authorities;
mod copy;
mod options;
mod parameters;
mod tunnel;

use async_trait::async_trait;
use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::types::Oid;
use sqlx::postgres::{PgArgumentBuffer, PgArguments, PgRow, PgTypeInfo};
use sqlx::{Arguments, AssertSqlSafe, PgConnection, Row, TypeInfo, ValueRef};

use self::options::Options;
use crate::database::gather;
use crate::{
    Access, Commit, Connection, Database, Dialect, Error, Insert, Kind, Query, Result, Statement, Value,
};

pub(crate) struct Postgres(Options);

impl Postgres {
    pub(crate) fn new(url: &str) -> Result<Self> {
        Options::new(url).map(Self)
    }
}

#[async_trait]
impl Database for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    async fn connect(&self) -> Result<Box<dyn Connection>> {
        let mut connection = self.0.connect().await?;
        // A standby may not have heard of a revocation yet, so not even reads go there.
        // A statement that is given up must not wait on in the server. One outside a transaction takes its locks on
        // tables before it can set anything itself.
        let sql = "SET lock_timeout = '8s'; SET statement_timeout = '9s'; \
                   SELECT pg_is_in_recovery(), to_regclass('pg_dist_partition') IS NOT NULL";
        let facts = sqlx::raw_sql(sql).fetch_all(&mut connection).await.map_err(classify)?;
        let facts = facts.first().ok_or(Error::Malformed("a row"))?;
        if facts.try_get(0).map_err(classify)? {
            return Err(Error::Disconnected("it is a standby; connect to the primary".into()));
        }
        Ok(Box::new(Session { connection, has_citus: facts.try_get(1).map_err(classify)? }))
    }
}

struct Session {
    connection: PgConnection,
    has_citus: bool,
}

impl Session {
    async fn query(&mut self, query: Query) -> Result<Vec<Vec<Value>>> {
        let (sql, is_sized) = (sized(&query), !query.sized_columns.is_empty());
        let arguments = encode(query.values).map_err(|error| Error::Failed(error.to_string()))?;
        let rows = sqlx::query_with(AssertSqlSafe(sql.map_or(query.sql, Into::into)), arguments);
        let mut rows =
            gather(rows.fetch(&mut self.connection), query.max_bytes, decode).await.map_err(classify)?;
        rows.iter_mut().filter(|_| is_sized).for_each(|row| drop(row.pop()));
        Ok(rows)
    }
}

#[async_trait]
impl Connection for Session {
    async fn run(&mut self, statement: Statement) -> Result<Vec<Vec<Value>>> {
        match statement {
            Statement::Script(sql) => {
                sqlx::raw_sql(sql).execute(&mut self.connection).await.map(|_| Vec::new()).map_err(classify)
            }
            Statement::Query(query) => self.query(query).await,
            // Citus plans writes inside `WITH` in only some cases, so it gets plain statements.
            Statement::Insert(tables) if self.has_citus => {
                for rows in tables {
                    self.query(insert(vec![rows])).await?;
                }
                Ok(Vec::new())
            }
            Statement::Insert(tables) => self.query(insert(tables)).await,
            Statement::Commit(Commit { guard, guarded_rows, inserts }) if self.has_citus => {
                self.run(Statement::Script(Access::Write.begin(Dialect::Postgres))).await?;
                if self.query(guard.then(" RETURNING 1")).await?.len() != guarded_rows {
                    return self.run(Statement::Script("ROLLBACK")).await;
                }
                self.run(Statement::Insert(inserts)).await?;
                self.run(Statement::Script("COMMIT")).await.map(|_| vec![Vec::new()])
            }
            Statement::Commit(commit) => self.query(in_one_statement(commit)).await,
            Statement::CopyOut { table, columns, file } => {
                copy::to_file(&mut self.connection, table, &columns, &file).await.map(|()| Vec::new())
            }
            Statement::CopyIn { table, file } => {
                copy::from_file(&mut self.connection, table, &file).await.map(|()| Vec::new())
            }
        }
    }

    async fn close(self: Box<Self>) {
        if let Err(error) = sqlx::Connection::close(self.connection).await {
            tracing::debug!(%error, "a connection did not close cleanly");
        }
    }
}

/// The query, cut after the row that passes its size, with one more column. `octet_length` does not read a large value.
fn sized(query: &Query) -> Option<String> {
    let lengths =
        query.sized_columns.iter().map(|column| format!("coalesce(octet_length(page.{column}), 0)"));
    let size = lengths.reduce(|sum, length| format!("{sum} + {length}"))?;
    Some(format!(
        "SELECT * FROM (SELECT *, sum({size}) OVER (ROWS UNBOUNDED PRECEDING) - ({size}) AS bytes_before \
         FROM ({}) page) sized WHERE bytes_before <= {}",
        query.sql, query.max_bytes
    ))
}

/// An insert for each table, whose parameters follow those in `values`. Each column is one array, so that any number
/// of rows is the same prepared statement.
fn inserts(tables: Vec<Insert>, condition: &str, values: &mut Vec<Value>) -> Vec<String> {
    let insert = |rows: Insert| {
        let width = rows.kinds.len();
        let mut columns = Vec::from_iter((0..width).map(|_| Vec::with_capacity(rows.values.len() / width)));
        for (index, value) in rows.values.into_iter().enumerate() {
            columns[index % width].push(value);
        }
        let arrays =
            Vec::from_iter((1..=width).map(|column| format!("${}", values.len() + column))).join(", ");
        values.extend(rows.kinds.iter().zip(columns).map(|(&kind, column)| Value::List(kind, column)));
        format!("INSERT INTO {} SELECT * FROM UNNEST({arrays}) {condition} {}", rows.into, rows.on_conflict)
    };
    tables.into_iter().map(insert).collect()
}

/// `WITH` for these statements, which are named `step_0` and so on, or nothing.
fn with(statements: &[String]) -> String {
    let named = statements.iter().enumerate().map(|(place, sql)| format!("step_{place} AS ({sql})"));
    if statements.is_empty() { String::new() } else { format!("WITH {} ", Vec::from_iter(named).join(", ")) }
}

/// One statement, and so one round trip, for all tables.
fn insert(tables: Vec<Insert>) -> Query {
    let mut values = Vec::new();
    let mut inserts = inserts(tables, "", &mut values);
    let last = inserts.pop().unwrap_or_default();
    Query { values, ..Query::new(with(&inserts) + &last) }
}

/// Outside a transaction, a statement is one. Its settings are made before the guard looks at any row, and end with it.
fn in_one_statement(Commit { guard, guarded_rows, inserts: tables }: Commit) -> Query {
    let settings = "set_config('synchronous_commit', 'on', true) || set_config('lock_timeout', '3s', true)";
    let (mut values, holds) = (guard.values, format!("WHERE (SELECT count(*) FROM step_0) = {guarded_rows}"));
    let mut steps = vec![format!("{} AND (SELECT {settings}) IS NOT NULL RETURNING 1", guard.sql)];
    steps.extend(inserts(tables, &holds, &mut values));
    Query { values, ..Query::new(format!("{}SELECT 1 {holds}", with(&steps))) }
}

fn encode(values: Vec<Value>) -> Result<PgArguments, BoxDynError> {
    macro_rules! array {
        ($members:expr, $variant:path) => {
            $members
                .into_iter()
                .map(|member| if let $variant(inner) = member { Some(inner) } else { None })
                .collect::<Vec<_>>()
        };
    }
    let mut arguments = PgArguments::default();
    for value in values {
        match value {
            Value::Null => arguments.add(UntypedNull),
            Value::Id(id) => arguments.add(id),
            Value::Integer(integer) => arguments.add(integer),
            Value::Flag(flag) => arguments.add(flag),
            Value::Text(text) => arguments.add(text),
            Value::Bytes(bytes) => arguments.add(bytes),
            Value::List(Kind::Id, members) => arguments.add(array!(members, Value::Id)),
            Value::List(Kind::Integer, members) => arguments.add(array!(members, Value::Integer)),
            Value::List(Kind::Flag, members) => arguments.add(array!(members, Value::Flag)),
            Value::List(Kind::Text, members) => arguments.add(array!(members, Value::Text)),
            Value::List(Kind::Bytes, members) => arguments.add(array!(members, Value::Bytes)),
        }?;
    }
    Ok(arguments)
}

/// A NULL whose type the server infers from the column that it goes to.
struct UntypedNull;

impl sqlx::Type<sqlx::Postgres> for UntypedNull {
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_oid(Oid(0))
    }
}

impl sqlx::Encode<'_, sqlx::Postgres> for UntypedNull {
    fn encode_by_ref(&self, _: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        Ok(IsNull::Yes)
    }
}

fn decode(row: &PgRow) -> sqlx::Result<Vec<Value>> {
    let column = |index| {
        let raw = row.try_get_raw(index)?;
        if raw.is_null() {
            return Ok(Value::Null);
        }
        Ok(match raw.type_info().name() {
            "UUID" => Value::Id(row.try_get_unchecked(index)?),
            "INT8" | "INT4" => Value::Integer(row.try_get_unchecked(index)?),
            "BOOL" => Value::Flag(row.try_get_unchecked(index)?),
            "TEXT" => Value::Text(row.try_get_unchecked(index)?),
            _ => Value::Bytes(row.try_get_unchecked(index)?),
        })
    };
    (0..row.len()).map(column).collect()
}

fn classify(error: sqlx::Error) -> Error {
    let Some(cause) = error.as_database_error() else { return Error::Disconnected(error.to_string()) };
    let message = cause.message().to_owned();
    match cause.code().as_deref().unwrap_or_default() {
        // A serialization failure, a deadlock, a lock that was not granted in time.
        "40001" | "40P01" | "55P03" => Error::Contended(message),
        "57014" => Error::TimedOut,
        "42501" => Error::Failed(format!(
            "{message}; as the schema's owner, run `govledger migrate`: see \"PostgreSQL\" in the operator's guide"
        )),
        // A constraint was violated.
        code if code.starts_with("23") => Error::Rejected(message),
        // The connection failed, or the server is shutting down or starting up.
        code if code.starts_with("08") || code.starts_with("57P") => Error::Disconnected(message),
        _ => Error::Failed(message),
    }
}
