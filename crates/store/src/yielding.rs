//! How a long transaction on PostgreSQL lets go of a company's head: when it is asked to, and when it is frozen.

use uuid::Uuid;

use crate::value::Columns;
use crate::{Dialect, Query, Reader, Result, Store, Transaction};

/// The process of the database that runs a transaction. SQLite has none.
#[derive(Clone, Copy)]
pub struct Backend(Option<i64>);

fn property(company: Uuid) -> String {
    format!("head_wanted_{company}")
}

impl Store {
    /// Asks whoever holds a company's head for long, such as a rebuild, to let go of it.
    pub async fn ask_for_head(&self, company: Uuid) -> Result<()> {
        self.set_property(&property(company), &Uuid::now_v7().to_string()).await
    }

    /// Ends a transaction of this role's own, also in the middle of a statement. It must still be open.
    pub async fn end_backend(&self, Backend(pid): Backend) -> Result<()> {
        let Some(pid) = pid else { return Ok(()) };
        self.one(Query::new("SELECT pg_terminate_backend($1::int)").bind(pid), |_| Ok(())).await.map(drop)
    }
}

impl Reader {
    /// A value that changes with each [`Store::ask_for_head`].
    pub async fn latest_ask_for_head(&self, company: Uuid) -> Result<Option<String>> {
        self.property(&property(company)).await
    }
}

impl Transaction {
    /// Has the database abandon the transaction if this process is silent or deaf for five seconds.
    pub async fn end_if_frozen(&self) -> Result<Backend> {
        if self.dialect == Dialect::Sqlite {
            return Ok(Backend(None));
        }
        self.script(
            "SET LOCAL idle_in_transaction_session_timeout = '5s'; SET LOCAL tcp_user_timeout = '5s'",
        )
        .await?;
        Ok(Backend(self.one(Query::new("SELECT pg_backend_pid()::bigint"), Columns::integer).await?))
    }
}
