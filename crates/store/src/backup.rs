//! Copies a whole database into files, and those of PostgreSQL back.
//!
//! SQLite copies itself into one file. PostgreSQL gets a file for each table, and its schema comes back from the
//! migrations. Unlike `pg_dump`, that needs no other program of the right version, names no role, and runs no SQL that
//! came from a backup.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use crate::store::OPERATOR_TIMEOUT;
use crate::{Access, Dialect, Error, Query, Reader, Result, Statement, Store, Transaction};

/// The one file of a copy of SQLite. Under the database's own name, a server could be started on a backup.
pub const SQLITE_COPY: &str = "database.sqlite";

/// A session that has been closed is listed for a moment longer.
const LOOKS_FOR_SESSIONS: u32 = 10;
const PAUSE_BETWEEN_LOOKS: Duration = Duration::from_millis(100);

/// The tables that PostgreSQL's migrations up to this version have made, with the name and type of each column in
/// order. None has dropped a column, or a table for good.
fn tables(version: u64) -> BTreeMap<&'static str, Vec<(&'static str, &'static str)>> {
    let (mut tables, mut open) = (BTreeMap::<_, Vec<_>>::new(), None);
    for line in Dialect::Postgres.migrations().iter().take(version as usize).flat_map(|sql| sql.lines()) {
        let words = Vec::from_iter(line.split([' ', ',', ';']).filter(|word| !word.is_empty()));
        match (open, &words[..]) {
            (None, &["CREATE", "TABLE", table, ..]) => {
                tables.insert(table, Vec::new());
                open = Some(table);
            }
            (Some(_), &[")", ..]) => open = None,
            (Some(table), &[name, kind, ..])
            | (None, &["ALTER", "TABLE", table, "ADD", "COLUMN", name, kind, ..])
                if name.starts_with(|first: char| first.is_ascii_lowercase()) =>
            {
                tables.entry(table).or_default().push((name, kind));
            }
            _ => {}
        }
    }
    tables
}

fn file_of(table: &str) -> String {
    format!("{table}.pgcopy")
}

impl Dialect {
    /// The names of the files in a copy of this version of the schema.
    pub fn files_of_copy(self, version: u64) -> Vec<String> {
        self.either(vec![SQLITE_COPY.to_owned()], tables(version).into_keys().map(file_of).collect())
    }
}

impl Store {
    /// Copies one moment of the database, and holds up no writer. The caller has made the
    /// [files](Dialect::files_of_copy), empty and with the mode that it wants. Returns a reader of that same moment.
    pub async fn copy_to(&self, folder: &Path, version: u64) -> Result<Transaction> {
        let moment = match self.dialect {
            Dialect::Sqlite => self.copy_file(&folder.join(SQLITE_COPY)).await?,
            Dialect::Postgres => self.copy_tables(folder, version).await?,
        };
        if moment.schema_version().await? != version {
            return Err(Error::Contended("it was migrated meanwhile; try again".into()));
        }
        Ok(moment)
    }

    async fn copy_file(&self, file: &Path) -> Result<Transaction> {
        // SQLite would take a relative name that begins with `file:` for a URI.
        let absolute =
            std::path::absolute(file).ok().and_then(|path| path.into_os_string().into_string().ok());
        let name = absolute.ok_or_else(|| Error::Failed(format!("`{}` is not UTF-8", file.display())))?;
        // The copy counts as a write. This connection never goes back to the pool.
        let (mut lease, _) =
            self.readers.start(Statement::Script("PRAGMA query_only = OFF"), OPERATOR_TIMEOUT).await?;
        lease.run(Statement::Query(Query::new("VACUUM INTO $1").bind(name)), OPERATOR_TIMEOUT).await?;
        Self::sqlite_read_only(file)?.begin(Access::Inspect).await
    }

    async fn copy_tables(&self, folder: &Path, version: u64) -> Result<Transaction> {
        let moment = self.begin(Access::Inspect).await?;
        // A table that a migration replaces after the first read would seem empty. A policy that hides rows is an error.
        moment.script("LOCK TABLE events IN ACCESS SHARE MODE; SET LOCAL row_security = off").await?;
        for (table, columns) in tables(version) {
            // As the migrations will make them again, whatever an administrator has added or changed.
            let columns =
                Vec::from_iter(columns.iter().map(|(name, kind)| format!("{name}::{kind}"))).join(", ");
            let copied =
                moment.run(Statement::CopyOut { table, columns, file: folder.join(file_of(table)) }).await;
            copied.map_err(|error| match error {
                Error::Failed(cause) => Error::Failed(format!(
                    "cannot copy `{table}` as version {version} of the schema has it: {cause}. Mend that, and back \
                     up again"
                )),
                error => error,
            })?;
        }
        Ok(moment)
    }

    /// Makes the schema of `version` in an empty PostgreSQL database, and fills it from a copy. Nothing of that is there
    /// until the caller commits.
    pub async fn copy_from(&self, folder: &Path, version: u64) -> Result<Transaction> {
        let transaction = self.begin(Access::Maintain).await?;
        let may_create = Query::new("SELECT 1 WHERE has_schema_privilege(current_schema(), 'CREATE')");
        if transaction.one(may_create, |_| Ok(())).await?.is_none() {
            return Err(Error::Failed(
                "this role may not create tables; restore as the database's owner".into(),
            ));
        }
        let (applied_count, _) = transaction.migrate_through(version, &mut |_, _| {}).await?;
        if applied_count != version {
            return Err(Error::NotEmpty);
        }
        // The migrations have left their checksums, and the copy has its own.
        transaction.script("DELETE FROM properties").await?;
        for table in tables(version).into_keys() {
            transaction.run(Statement::CopyIn { table, file: folder.join(file_of(table)) }).await?;
        }
        transaction.grant_runtime_role().await?;
        Ok(transaction)
    }
}

impl Reader {
    /// Fails if another session of PostgreSQL has the same `application_name` and database, as a server's does. This
    /// store must have a single connection.
    pub async fn require_no_server(&self) -> Result<()> {
        let sql = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() \
                   AND application_name IN ('govledger', current_setting('application_name'))";
        for _ in 0..LOOKS_FOR_SESSIONS {
            if self.one(Query::new(sql), |_| Ok(())).await?.is_none() {
                return Ok(());
            }
            tokio::time::sleep(PAUSE_BETWEEN_LOOKS).await;
        }
        Err(Error::Serving)
    }
}
