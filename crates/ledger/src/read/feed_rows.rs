//! Reads the rows of `view_feed`, and only if they are the ledger's own and none is missing.

use std::time::Duration;

use govledger_model::view::{FEED, Row};
use govledger_store::{Access, ViewQuery};
use tokio::time::Instant;
use uuid::Uuid;

use super::current::Current;
use super::views::drifted;
use crate::integrity::feed_seals::FeedSealer;
use crate::{Error, Result};

/// The feed is sealed again no sooner than this, or than ten times as long as that took.
const LEAST_PAUSE: Duration = Duration::from_secs(1);
/// Few enough that commands do not wait long for the transaction.
const SEALS_PER_WRITE: usize = 2_000;

impl Current {
    /// The next rows after an id, as of this commit. There are fewer than `limit` only at the end.
    pub(super) async fn feed_rows(&self, after: Uuid, limit: usize) -> Result<Vec<Row>> {
        let query = ViewQuery { after: Some(after), ..ViewQuery::new(&FEED, limit) };
        let mut rows = self.reader().view_rows(self.id().0, &query).await?;
        // Who may see a later item is for a later state to say.
        rows.retain(|row| row.id.as_u64_pair().0 <= self.head().size);
        let previous_ids = match self.feed_sealer().unseal(self.reader(), &rows).await? {
            Some(ids) => ids,
            None => {
                self.reseal_feed().await?;
                self.feed_sealer().unseal(self.reader(), &rows).await?.ok_or_else(|| drifted(&FEED))?
            }
        };
        let last_needed = (rows.len() < limit).then_some(self.tip.chain.last_feed_id);
        let reached = std::iter::once(after).chain(rows.iter().map(|row| row.id));
        if previous_ids.into_iter().chain(last_needed).zip(reached).any(|(needed, reached)| needed > reached)
        {
            return Err(drifted(&FEED));
        }
        Ok(rows)
    }

    fn feed_sealer(&self) -> FeedSealer<'_> {
        FeedSealer::new(self.keys(), &self.tip.chain)
    }

    /// Makes the seals again from the log, as the rows of govledger 0.1.0 need once. A forged row gets none.
    async fn reseal_feed(&self) -> Result<()> {
        let (current, shared) = (self.clone(), &self.company.shared);
        let reseal = async move {
            let mut next = current.company.next_resealing.lock().await;
            let began = Instant::now();
            if next.is_some_and(|next| began < next) {
                return Ok(());
            }
            let outcome = current.write_feed_seals().await;
            *next = Some(Instant::now() + LEAST_PAUSE.max(began.elapsed() * 10))
                .filter(|_| !matches!(outcome, Err(Error::Store(_))));
            outcome
        };
        // A task of its own, since a long log can take longer than any one caller waits.
        shared
            .tasks
            .spawn(shared.closing.clone().run_until_cancelled_owned(reseal))
            .await?
            .ok_or(Error::Closing)?
    }

    async fn write_feed_seals(&self) -> Result<()> {
        for seals in self.feed_sealer().derive(self.tree()).await?.chunks(SEALS_PER_WRITE) {
            let transaction = self.company.shared.store.begin(Access::Write).await?;
            transaction.put_feed_seals(self.id().0, seals).await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}
