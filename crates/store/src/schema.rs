//! Migrations, and the properties of the database as a whole.

mod citus;
mod packing_events;
mod runtime_role;

use std::time::Duration;

use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::{Access, Dialect, Error, Query, Reader, Result, Store, Transaction};

const MIGRATION_ATTEMPTS: u32 = 4;

/// What [`Store::migrate`] has left.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Migrated {
    /// The schema's version.
    pub version: u64,
    /// The companies whose events were found not to lead to their head. They were carried over as they were.
    pub broken_companies: Vec<Uuid>,
}

impl Dialect {
    /// The version of the schema that this release uses.
    pub fn schema_version(self) -> u64 {
        self.migrations().len() as u64
    }

    pub(crate) fn migrations(self) -> &'static [&'static str] {
        match self {
            Self::Sqlite => govledger_migrations::SQLITE,
            Self::Postgres => govledger_migrations::POSTGRES,
        }
    }
}

/// The name of the property that holds the checksum of an applied migration.
fn checksum_property(version: u64) -> String {
    format!("migration_{version}_sha256")
}

fn checksum(sql: &str) -> String {
    hex::encode(Sha256::digest(sql))
}

fn checksum_record(version: u64, sql: &str) -> Query {
    let record = Query::new("INSERT INTO properties VALUES ($1, $2) ON CONFLICT DO NOTHING");
    record.bind(checksum_property(version)).bind(checksum(sql))
}

fn property_change(name: &str, value: &str) -> Query {
    let sql =
        "INSERT INTO properties VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value";
    Query::new(sql).bind(name).bind(value)
}

impl Reader {
    /// Checks that the schema is the one that this release uses, and returns its version.
    pub async fn check_schema(&self) -> Result<u64> {
        let exists = Query::new(match self.dialect {
            Dialect::Sqlite => "SELECT 1 FROM sqlite_schema WHERE name = 'schema_versions'",
            Dialect::Postgres => "SELECT 1 WHERE to_regclass('schema_versions') IS NOT NULL",
        });
        let mut found = 0;
        if self.one(exists, |_| Ok(())).await?.is_some() {
            let latest = Query::new("SELECT coalesce(max(version), 0) FROM schema_versions");
            found = self.one(latest, |row| row.count()).await?.unwrap_or_default();
        }
        let known = self.dialect.schema_version();
        if found <= known {
            self.check_migrations(found).await?;
        }
        match found.cmp(&known) {
            std::cmp::Ordering::Less => Err(Error::OlderSchema { found, known }),
            std::cmp::Ordering::Equal => Ok(found),
            std::cmp::Ordering::Greater => Err(Error::NewerSchema { found, known }),
        }
    }

    /// The schema's version, which may be that of an earlier release, or 0 for an empty database.
    pub async fn schema_version(&self) -> Result<u64> {
        match self.check_schema().await {
            Err(Error::OlderSchema { found, .. }) => Ok(found),
            outcome => outcome,
        }
    }

    /// Checks that the migrations up to `latest` ran as this release has them. Those that govledger 0.1.0 applied
    /// may lack a checksum, and cannot have differed: a test holds their text to that release's.
    async fn check_migrations(&self, latest: u64) -> Result<()> {
        for (version, sql) in (1..=latest).zip(self.dialect.migrations()) {
            if self
                .property(&checksum_property(version))
                .await?
                .is_some_and(|applied| applied != checksum(sql))
            {
                return Err(Error::ChangedMigration { version });
            }
        }
        Ok(())
    }

    /// The fingerprint of the master key that this database was made under.
    pub async fn key_fingerprint(&self) -> Result<Option<String>> {
        self.property("key_fingerprint").await
    }

    /// A fact about the database as a whole.
    pub async fn property(&self, name: &str) -> Result<Option<String>> {
        let query = Query::new("SELECT value FROM properties WHERE name = $1").bind(name);
        self.one(query.brief(), |row| Ok(row.text())).await
    }
}

impl Transaction {
    /// The master key's fingerprint. A server that starts meanwhile waits for this transaction, since it claims that row.
    pub async fn lock_key_fingerprint(&self) -> Result<Option<String>> {
        let lock = "UPDATE properties SET value = value WHERE name = 'key_fingerprint' RETURNING value";
        Ok(self.change_returning(Query::new(lock), |row| Ok(row.text())).await?.pop())
    }

    /// Records the fingerprint of a new master key.
    pub async fn set_key_fingerprint(&self, fingerprint: &str) -> Result<()> {
        self.set_property("key_fingerprint", fingerprint).await
    }

    /// Sets every property whose name matches a `LIKE` pattern.
    pub async fn set_properties_like(&self, pattern: &str, value: &str) -> Result<()> {
        let sql = "UPDATE properties SET value = $1 WHERE name LIKE $2";
        self.change(Query::new(sql).bind(value).bind(pattern)).await.map(drop)
    }

    /// Sets a property.
    pub async fn set_property(&self, name: &str, value: &str) -> Result<()> {
        self.change(property_change(name, value)).await.map(drop)
    }

    /// Applies the missing migrations up to `latest`. Returns how many those were, and the companies found broken.
    pub(crate) async fn migrate_through(
        &self,
        latest: u64,
        progress: &mut (dyn FnMut(u64, u64) + Send),
    ) -> Result<(u64, Vec<Uuid>)> {
        let (mut applied_count, mut broken_companies) = (0, Vec::new());
        self.script("CREATE TABLE IF NOT EXISTS schema_versions (version BIGINT PRIMARY KEY)").await?;
        for (version, sql) in (1..=latest).zip(self.dialect.migrations()) {
            // The unique key makes a second migrator wait here, and then find the work done.
            let claim = "INSERT INTO schema_versions VALUES ($1) ON CONFLICT DO NOTHING RETURNING version";
            if self.change(Query::new(claim).bind(version)).await? == 1 {
                if version == packing_events::VERSION {
                    self.require_nothing_foreign().await?;
                }
                self.script(sql).await?;
                if version == packing_events::VERSION {
                    broken_companies = self.pack_events(progress).await?;
                }
                self.change(checksum_record(version, sql)).await?;
                applied_count += 1;
            }
        }
        Ok((applied_count, broken_companies))
    }
}

impl Store {
    /// Brings the schema up to date, in one transaction. Safe to kill, and to run from several processes at once.
    /// When there is nothing to do, it needs no more privileges than serving does.
    ///
    /// Where it rewrites events, `progress` is told how much of how much is done.
    pub async fn migrate(&self, mut progress: impl FnMut(u64, u64) + Send) -> Result<Migrated> {
        let mut attempt = 1;
        let broken_companies = loop {
            let (found, outcome) = match self.check_schema().await {
                Err(Error::OlderSchema { found, .. }) => {
                    (found, self.apply_migrations(found, &mut progress).await)
                }
                outcome => (0, outcome.map(|_| Vec::new())),
            };
            match outcome {
                // Of two processes that create the first table at once, one fails.
                Err(Error::Failed(_) | Error::Rejected(_) | Error::Contended(_))
                    if found == 0 && attempt < MIGRATION_ATTEMPTS =>
                {
                    attempt += 1
                }
                outcome => {
                    if outcome.is_ok()
                        && found > 0
                        && let Err(error) = self.shrink().await
                    {
                        tracing::warn!(%error, "the file keeps its size, and new events reuse its free space");
                    }
                    break outcome?;
                }
            }
            tokio::time::sleep(Duration::from_millis(50) * attempt).await;
        };
        self.record_checksums().await?;
        Ok(Migrated { version: self.check_schema().await?, broken_companies })
    }

    async fn apply_migrations(
        &self,
        found: u64,
        progress: &mut (dyn FnMut(u64, u64) + Send),
    ) -> Result<Vec<Uuid>> {
        if found > 0 {
            self.spill_to_disk().await?;
        }
        let transaction = self.begin(Access::Maintain).await?;
        let (_, broken_companies) = transaction.migrate_through(u64::MAX, progress).await?;
        transaction.commit().await?;
        Ok(broken_companies)
    }

    /// Adds the checksums of the migrations that govledger 0.1.0 applied, which recorded none.
    async fn record_checksums(&self) -> Result<()> {
        for (version, sql) in (1..).zip(self.dialect.migrations()) {
            if self.property(&checksum_property(version)).await?.is_none() {
                self.write(checksum_record(version, sql)).await?;
            }
        }
        Ok(())
    }

    /// Records the master key's fingerprint unless one is recorded, and returns the one that is.
    pub async fn claim_key_fingerprint(&self, fingerprint: &str) -> Result<Option<String>> {
        self.claim_property("key_fingerprint", fingerprint).await
    }

    /// Sets a property unless it has a value, and returns the value that it has.
    pub async fn claim_property(&self, name: &str, value: &str) -> Result<Option<String>> {
        let claim = "INSERT INTO properties VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.write(Query::new(claim).bind(name).bind(value)).await?;
        self.property(name).await
    }

    /// Sets a property.
    pub async fn set_property(&self, name: &str, value: &str) -> Result<()> {
        self.write(property_change(name, value)).await.map(drop)
    }

    /// Sets every property whose name matches a `LIKE` pattern.
    pub async fn set_properties_like(&self, pattern: &str, value: &str) -> Result<()> {
        let transaction = self.begin(Access::Write).await?;
        transaction.set_properties_like(pattern, value).await?;
        transaction.commit().await
    }

    /// Checks that the database answers and, if the latest write failed, that it takes writes again.
    pub async fn check(&self) -> Result<()> {
        if !self.is_failing() {
            return self.key_fingerprint().await.map(drop);
        }
        // Larger than the pages that an append touches, so that a disk with no room for one is not called healthy.
        // PostgreSQL would compress a repeated text to nearly nothing.
        let probe = String::from_iter((0..8192).map(|_| Uuid::now_v7().to_string()));
        let write = "INSERT INTO properties VALUES ('write_probe', $1) \
                     ON CONFLICT (name) DO UPDATE SET value = excluded.value RETURNING 1";
        self.write(Query::new(write).bind(probe)).await.map(drop)
    }
}
