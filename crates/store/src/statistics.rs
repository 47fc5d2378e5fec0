//! Figures over all companies, for an operator's alerts. They come from the views, so no company need be in memory.

use govledger_model::Timestamp;

use crate::value::Columns;
use crate::{Query, Reader, Result};

// `CROSS JOIN` has SQLite go through the companies, and search each one's part of the index.
const APPROVALS: &str = "SELECT count(*), min(requested_at) FROM heads CROSS JOIN view_approvals \
                         WHERE view_approvals.company_id = heads.company_id AND status = 'pending'";
const TOKENS: &str = "SELECT count(*) FROM (SELECT 1 FROM heads CROSS JOIN view_tokens token CROSS JOIN view_agents holder \
                      WHERE token.company_id = heads.company_id AND token.status IN ('active', 'expired') \
                      AND expires_at > $1 AND holder.company_id = token.company_id AND holder.id = principal_id \
                      AND holder.status = 'active' AND token.invitation IS NULL \
                      GROUP BY token.company_id, principal_id, token.kind \
                      HAVING max(expires_at) <= $2 AND count(token.sign_in) = 0) expiring";

/// What the database holds now.
#[derive(Clone, Copy, Debug)]
pub struct Statistics {
    /// The approvals that wait for a decision.
    pub pending_approvals: u64,
    /// When the oldest of them was asked for.
    pub oldest_requested_at: Option<Timestamp>,
    /// The tokens that expire soon or have lately, and whose active holder has no later one of their kind, and has not
    /// lately signed in with a passkey.
    pub expiring_tokens: u64,
    /// The size of the database, less its write-ahead log.
    pub stored_bytes: u64,
}

impl Reader {
    /// The statistics, in which a token counts if it expires between these times.
    pub async fn statistics(&self, lately: Timestamp, soon: Timestamp) -> Result<Statistics> {
        let read = |row: &mut Columns| Ok((row.count()?, row.text().parse().ok()));
        let (pending_approvals, oldest_requested_at) =
            self.one(Query::new(APPROVALS), read).await?.unwrap_or_default();
        let expiring = self
            .one(Query::new(TOKENS).bind(lately.to_string()).bind(soon.to_string()), Columns::count)
            .await?;
        Ok(Statistics {
            pending_approvals,
            oldest_requested_at,
            expiring_tokens: expiring.unwrap_or_default(),
            stored_bytes: self.stored_bytes().await?,
        })
    }

    pub(crate) async fn stored_bytes(&self) -> Result<u64> {
        let size = self.dialect.either(
            "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()",
            "SELECT pg_database_size(current_database())",
        );
        Ok(self.one(Query::new(size), Columns::count).await?.unwrap_or_default())
    }
}
