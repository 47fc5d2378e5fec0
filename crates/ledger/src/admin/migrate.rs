//! Brings a database's schema up to date.

use std::time::{Duration, Instant};

use govledger_audit::Progress;
use govledger_model::CompanyId;
use govledger_store::Store;
use serde::Serialize;

use crate::{Config, Result};

const LOG_PERIOD: Duration = Duration::from_secs(5);

/// What [`migrate`] has left.
#[derive(Clone, Debug, Serialize)]
pub struct Migration {
    /// The schema's version.
    pub version: u64,
    /// The companies whose events did not lead to their head before the migration. They are carried over as they were.
    pub broken_companies: Vec<CompanyId>,
    /// How many tables are distributed, if the database has Citus.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distributed_tables: Option<u64>,
    /// Whether PostgreSQL's runtime role was given its rights.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub granted_runtime_role: bool,
}

/// Brings the schema up to date, with the runtime role's rights, and distributes its tables if the database has Citus.
/// It also compacts SQLite's file, if an erasure has left that to do.
/// Any number of these may run at once. Where events are rewritten, each counts for `progress` as it is moved, and again
/// as it is read back.
pub async fn migrate(config: &Config, mut progress: impl FnMut(Progress) + Send) -> Result<Migration> {
    let store = config.store()?;
    let migration = async {
        let done =
            store.migrate(|done_count, total_count| progress(Progress { done_count, total_count })).await?;
        store.compact().await?;
        let broken_companies = done.broken_companies.into_iter().map(CompanyId::from).collect();
        Ok(Migration {
            version: done.version,
            broken_companies,
            granted_runtime_role: store.grant_runtime_role().await?,
            distributed_tables: store.distribute().await?,
        })
    };
    let migration = migration.await;
    store.close().await;
    migration
}

/// The same on the way to other work, which tells only the log, and leaves Citus alone.
pub(crate) async fn migrate_and_log(store: &Store) -> Result<()> {
    let mut logged_at: Option<Instant> = None;
    let log = |done: u64, total: u64| {
        if logged_at.is_none_or(|at| at.elapsed() >= LOG_PERIOD) {
            tracing::info!(
                percent = done * 100 / total.max(1),
                "moving the events to the new layout of the database"
            );
            logged_at = Some(Instant::now());
        }
    };
    for company in store.migrate(log).await?.broken_companies {
        tracing::error!(%company, "the log did not verify before its migration; `govledger drift` names the event");
    }
    Ok(())
}
