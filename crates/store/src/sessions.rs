//! The `passes` table: the console's sign-in links and sessions.

use uuid::Uuid;

use crate::value::Columns;
use crate::{Access, Query, Reader, Result, Store};

/// A session as it is stored. It means nothing until its seal has been checked.
#[derive(Clone, Debug)]
pub struct SessionRow {
    /// A digest of its secret.
    pub id: Uuid,
    /// The token that it stands for.
    pub token_hash: Vec<u8>,
    /// When it stops counting, in microseconds.
    pub expires_at: i64,
    /// The keyed hash of the rest.
    pub seal: Vec<u8>,
}

impl Reader {
    /// The session with this id.
    pub async fn session(&self, company: Uuid, id: Uuid) -> Result<Option<SessionRow>> {
        let sql = "SELECT token_hash, expires_at, seal FROM passes WHERE company_id = $1 AND id = $2";
        let read = |row: &mut Columns| {
            Ok(SessionRow { id, token_hash: row.bytes(), expires_at: row.integer()?, seal: row.bytes() })
        };
        self.one(Query::new(sql).bind(company).bind(id), read).await
    }
}

impl Store {
    /// Stores a session. Those that have expired at `now` go, and all but the `kept` latest of its token.
    pub async fn add_session(&self, company: Uuid, session: SessionRow, now: i64, kept: u64) -> Result<()> {
        let prune = "DELETE FROM passes WHERE company_id = $1 AND (expires_at <= $2 OR token_hash = $3 AND id NOT IN \
                     (SELECT id FROM passes WHERE company_id = $1 AND token_hash = $3 ORDER BY expires_at DESC LIMIT $4))";
        let add =
            "INSERT INTO passes (company_id, id, token_hash, expires_at, seal) VALUES ($1, $2, $3, $4, $5)";
        let SessionRow { id, token_hash, expires_at, seal } = session;
        let transaction = self.begin(Access::Write).await?;
        transaction
            .change(Query::new(prune).bind(company).bind(now).bind(token_hash.clone()).bind(kept))
            .await?;
        transaction
            .change(Query::new(add).bind(company).bind(id).bind(token_hash).bind(expires_at).bind(seal))
            .await?;
        transaction.commit().await
    }

    /// Removes a session. Of several callers, on any servers, exactly one gets true.
    pub async fn remove_session(&self, company: Uuid, id: Uuid) -> Result<bool> {
        let sql = "DELETE FROM passes WHERE company_id = $1 AND id = $2 RETURNING 1";
        Ok(self.write(Query::new(sql).bind(company).bind(id)).await? == 1)
    }
}
