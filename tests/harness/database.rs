//! A data folder with an empty database, and the access that its administrator has.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use govledger_ledger::{Config, ROOT_TOKEN_FILE};
use reqwest::Url;
use sqlx::{AssertSqlSafe, Connection, PgConnection, Row, SqliteConnection, sqlite::SqliteConnectOptions};
use tempfile::TempDir;
use uuid::Uuid;

use super::block_on;

const POSTGRES_URL: &str = "GOVLEDGER_TEST_POSTGRES_URL";

/// Folder and database are removed when this is dropped.
pub(crate) struct Database {
    folder: TempDir,
    /// Absent for SQLite.
    pub(crate) url: Option<String>,
}

impl Database {
    /// On the database that this run of the tests is for.
    pub(crate) fn new() -> Self {
        if env::var_os(POSTGRES_URL).is_some() { Self::postgres() } else { Self::sqlite() }
    }

    /// The name of that database.
    pub(crate) fn kind() -> &'static str {
        if env::var_os(POSTGRES_URL).is_some() { "postgres" } else { "sqlite" }
    }

    pub(crate) fn sqlite() -> Self {
        Self { folder: TempDir::new().unwrap(), url: None }
    }

    pub(crate) fn postgres() -> Self {
        let server = env::var(POSTGRES_URL).expect("GOVLEDGER_TEST_POSTGRES_URL is set, as by tests/run");
        let name = format!("test_{}", Uuid::now_v7().simple());
        on_postgres(&server, &format!("CREATE DATABASE {name}")).unwrap();
        let mut url = Url::parse(&server).unwrap();
        url.set_path(&name);
        Self { folder: TempDir::new().unwrap(), url: Some(url.into()) }
    }

    pub(crate) fn is_postgres(&self) -> bool {
        self.url.is_some()
    }

    pub(crate) fn data_dir(&self) -> PathBuf {
        self.scratch().join("data")
    }

    /// A folder for a test's own files.
    pub(crate) fn scratch(&self) -> &Path {
        self.folder.path()
    }

    /// With the system's clock.
    pub(crate) fn config(&self) -> Config {
        Config { database_url: self.url.clone(), ..Config::new(self.data_dir()) }
    }

    /// The options that point the binary here.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let mut arguments = vec![format!("--data-dir={}", self.data_dir().display())];
        arguments.extend(self.url.iter().map(|url| format!("--database-url={url}")));
        arguments
    }

    /// It exists once a server has started here.
    pub(crate) fn root_token(&self) -> String {
        fs::read_to_string(self.data_dir().join(ROOT_TOKEN_FILE)).unwrap().trim().to_owned()
    }

    /// Runs statements, and gives their rows as text, with `NULL` for null.
    #[track_caller]
    pub(crate) fn sql(&self, sql: &str) -> Vec<Vec<String>> {
        self.try_sql(sql).expect(sql)
    }

    pub(crate) fn try_sql(&self, sql: &str) -> sqlx::Result<Vec<Vec<String>>> {
        match &self.url {
            Some(url) => on_postgres(url, sql),
            None => on_sqlite(&self.data_dir().join("ledger.db"), sql),
        }
    }

    /// These bytes in SQL.
    pub(crate) fn literal(&self, bytes: &[u8]) -> String {
        let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        if self.is_postgres() { format!("'\\x{digits}'::bytea") } else { format!("x'{digits}'") }
    }

    /// The assignment that gives an event another sequence.
    pub(crate) fn seq_set_to(&self, seq: i64) -> String {
        if self.is_postgres() { format!("seq = {seq}") } else { format!("key = key - seq + {seq}") }
    }

    /// The columns of `events` that can be written.
    pub(crate) fn event_columns(&self) -> &'static str {
        if self.is_postgres() { "company_id, seq, at, hash, body, text" } else { "key, at, hash, body, text" }
    }

    /// Removes the triggers that keep events append-only, as an administrator could.
    pub(crate) fn drop_guards(&self) {
        let (guards, table) = match self.url {
            Some(_) => (&["update", "delete"][..], "ON events"),
            None => (&["update", "delete", "replace"][..], ""),
        };
        for guard in guards {
            self.sql(&format!("DROP TRIGGER events_refuse_{guard} {table}"));
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let (Some(url), Ok(server)) = (&self.url, env::var(POSTGRES_URL)) {
            let name = Url::parse(url).unwrap().path().replace('/', "");
            on_postgres(&server, &format!("DROP DATABASE {name} WITH (FORCE)")).ok();
        }
    }
}

fn on_postgres(url: &str, sql: &str) -> sqlx::Result<Vec<Vec<String>>> {
    block_on(async {
        let mut connection = PgConnection::connect(url).await?;
        let rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut connection).await?;
        connection.close().await?;
        let cells = |row: &sqlx::postgres::PgRow| {
            (0..row.len()).map(|index| cell(row.get_unchecked::<Option<String>, _>(index))).collect()
        };
        Ok(rows.iter().map(cells).collect())
    })
}

fn on_sqlite(path: &Path, sql: &str) -> sqlx::Result<Vec<Vec<String>>> {
    block_on(async {
        let mut connection =
            SqliteConnection::connect_with(&SqliteConnectOptions::new().filename(path)).await?;
        let rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut connection).await?;
        connection.close().await?;
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        let cells = |row: &sqlx::sqlite::SqliteRow| {
            (0..row.len())
                .map(|index| cell(row.get_unchecked::<Option<Vec<u8>>, _>(index).map(text)))
                .collect()
        };
        Ok(rows.iter().map(cells).collect())
    })
}

fn cell(text: Option<String>) -> String {
    text.unwrap_or_else(|| "NULL".to_owned())
}
