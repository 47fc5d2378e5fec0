//! Spreads the companies over the workers of a Citus cluster.

use govledger_model::view::TABLES;

use crate::value::Columns;
use crate::{Access, Dialect, Query, Result, Store};

/// The tables besides the views that have a `company_id`. The others are placed with the first.
const TABLES_OF_COMPANIES: [&str; 14] = [
    "heads",
    "events",
    "index_tail",
    "index_marks",
    "index_runs",
    "index_pages",
    "merkle_nodes",
    "snapshots",
    "idempotency_records",
    "heartbeats",
    "cursors",
    "passes",
    "feed_seals",
    "anchor_requests",
];

/// The guard against `TRUNCATE` would keep the coordinator's own copy of the events, with text that no erasure reaches.
const DROP_GUARD: &str = "DROP TRIGGER IF EXISTS events_refuse_delete ON events";
const CREATE_GUARD: &str = "CREATE TRIGGER events_refuse_delete BEFORE DELETE OR TRUNCATE ON events \
                            FOR EACH STATEMENT EXECUTE FUNCTION refuse_rewrite()";

impl Store {
    /// Distributes by company each table that is not yet, in a transaction of its own. Returns how many tables are
    /// distributed, or `None` if the database has no Citus.
    pub async fn distribute(&self) -> Result<Option<u64>> {
        let has_citus = Query::new("SELECT 1 WHERE to_regclass('pg_dist_partition') IS NOT NULL");
        if self.dialect == Dialect::Sqlite || self.one(has_citus, |_| Ok(())).await?.is_none() {
            return Ok(None);
        }
        let tables =
            Vec::from_iter(TABLES_OF_COMPANIES.into_iter().chain(TABLES.iter().map(|table| table.name)));
        for &table in &tables {
            self.distribute_table(table).await?;
        }
        Ok(Some(tables.len() as u64))
    }

    async fn distribute_table(&self, table: &str) -> Result<()> {
        // A table that was only added to Citus's metadata is listed too, with another method than `h`ash.
        let sql =
            "SELECT count(*) FROM pg_dist_partition WHERE logicalrelid = $1::regclass AND partmethod = 'h'";
        if self.one(Query::new(sql).bind(table), Columns::count).await? != Some(0) {
            return Ok(());
        }
        let transaction = self.begin(Access::Maintain).await?;
        // A trigger's function is sent to the workers, after which Citus allows only one connection to each.
        transaction.script("SET LOCAL citus.multi_shard_modify_mode = 'sequential'; SET LOCAL citus.enable_unsafe_triggers = on").await?;
        if table == "events" {
            transaction.script(DROP_GUARD).await?;
        }
        let beside = if table == TABLES_OF_COMPANIES[0] { "none" } else { TABLES_OF_COMPANIES[0] };
        let distribute = "SELECT create_distributed_table($1::regclass, 'company_id', colocate_with => $2)";
        transaction.change(Query::new(distribute).bind(table).bind(beside)).await?;
        transaction
            .change(
                Query::new("SELECT truncate_local_data_after_distributing_table($1::regclass)").bind(table),
            )
            .await?;
        if table == "events" {
            transaction.script(CREATE_GUARD).await?;
        }
        transaction.commit().await
    }
}
