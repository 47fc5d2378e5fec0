//! The rights of `govledger_runtime`, PostgreSQL's role for servers.

use govledger_migrations::POSTGRES_RUNTIME_ROLE;

use crate::{Access, Dialect, Query, Result, Store, Transaction};

/// A role belongs to the whole cluster, where it may be meant for another ledger. So it gets rights only in a database
/// that has named it: by a grant of `CONNECT`, or on its tables. And only their owner can give them.
const IS_WANTED: &str = "SELECT 1 FROM pg_class, pg_database \
    WHERE pg_class.oid = 'heads'::regclass AND datname = current_database() AND pg_has_role(relowner, 'USAGE') \
    AND to_regrole('govledger_runtime')::oid IN \
        (SELECT grantee FROM aclexplode(datacl) UNION SELECT grantee FROM aclexplode(relacl))";

impl Store {
    /// Gives the runtime role its rights on every table, if the database uses that role. Returns whether it did.
    pub async fn grant_runtime_role(&self) -> Result<bool> {
        if self.dialect == Dialect::Sqlite {
            return Ok(false);
        }
        let transaction = self.begin(Access::Maintain).await?;
        let is_granted = transaction.grant_runtime_role().await?;
        transaction.commit().await?;
        Ok(is_granted)
    }
}

impl Transaction {
    pub(crate) async fn grant_runtime_role(&self) -> Result<bool> {
        let is_wanted = self.one(Query::new(IS_WANTED), |_| Ok(())).await?.is_some();
        if is_wanted {
            self.script(POSTGRES_RUNTIME_ROLE).await?;
        }
        Ok(is_wanted)
    }
}
