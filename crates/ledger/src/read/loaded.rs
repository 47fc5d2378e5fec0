//! A company in memory: what its writer publishes, and how a reader makes sure that this is not stale.

use std::collections::HashMap;
use std::sync::Arc;

use govledger_model::{ChainEvidence, CompanyId, StateDigest};
use govledger_store::Reader;
use tokio::sync::{oneshot, watch};
use tokio::time::Instant;
use uuid::Uuid;

use crate::auth::keys::Keys;
use crate::integrity::anchors::Anchor;
use crate::integrity::chain::Tip;
use crate::integrity::verification::StoredEnds;
use crate::read::current::Current;
use crate::read::finished_work::RecentWork;
use crate::shared::Shared;
use crate::sync::{Guarded, SingleFlight};
use crate::{Error, Result};

/// All that a reader needs of the company's writer.
pub(crate) trait ConfirmTip: Send + Sync {
    /// Asks for the latest commit of any server, once every timer that is due has been recorded.
    fn confirm_tip(&self, reply: oneshot::Sender<Result<Arc<Tip>>>) -> Result<()>;
}

pub(crate) struct LoadedCompany {
    pub(crate) shared: Arc<Shared>,
    pub(crate) keys: Keys,
    /// The company's share of the pool.
    pub(crate) reader: Reader,
    writer: Arc<dyn ConfirmTip>,
    /// The latest commit that the writer knows. None while it is loading, stale or damaged.
    pub(crate) published: watch::Sender<Option<Arc<Tip>>>,
    pub(crate) recent: Guarded<RecentWork>,
    pub(crate) unstored_heartbeats: Guarded<HashMap<Uuid, i64>>,
    /// Checkpoints from witnesses that the log seems to lack, for the writer to look into.
    pub(crate) unreached_witnessed: Guarded<Vec<Anchor>>,
    /// Held while the feed's seals are made again, and says when that may next be done.
    pub(crate) next_resealing: tokio::sync::Mutex<Option<Instant>>,
    pub(crate) walks: SingleFlight<Result<ChainEvidence>>,
    pub(crate) digests: SingleFlight<Result<StateDigest>>,
    confirmations: SingleFlight<Result<Arc<Tip>>>,
}

impl LoadedCompany {
    pub(crate) fn new(shared: Arc<Shared>, keys: Keys, writer: Arc<dyn ConfirmTip>) -> Self {
        Self {
            reader: shared.store.share(),
            shared,
            keys,
            writer,
            published: watch::Sender::new(None),
            recent: Guarded::default(),
            unstored_heartbeats: Guarded::default(),
            unreached_witnessed: Guarded::default(),
            next_resealing: Default::default(),
            walks: SingleFlight::default(),
            digests: SingleFlight::default(),
            confirmations: SingleFlight::default(),
        }
    }

    pub(crate) fn id(&self) -> CompanyId {
        self.keys.company
    }

    /// The published commit, which another server may have passed.
    pub(crate) fn latest(&self) -> Option<Arc<Tip>> {
        self.published.borrow().clone()
    }

    /// The same, unless a timer waits to be recorded.
    fn settled(&self) -> Option<Arc<Tip>> {
        self.latest().filter(|tip| tip.head.next_due.is_none_or(|due| self.shared.now() < due))
    }

    /// The company, with every commit that any server had answered when this was called.
    pub(crate) async fn current(self: Arc<Self>) -> Result<Current> {
        let tip = match self.settled() {
            Some(tip) if self.shared.store.is_exclusive() => tip,
            _ => self.confirmed_tip().await?,
        };
        Ok(Current { company: self, tip })
    }

    /// A commit that reaches the stored head, even if the writer has yet to publish that.
    pub(super) async fn confirmed_tip(&self) -> Result<Arc<Tip>> {
        self.confirmations.join(Box::pin(self.confirm())).await
    }

    async fn confirm(&self) -> Result<Arc<Tip>> {
        // The writer may publish while the query is under way, which is no reason to ask it.
        if let Some(before) = self.settled()
            && let Some(row) = self.reader.head(self.id().0).await?
            && let Some(after) = self.settled()
            && (row == after.row || (before.row.size..after.row.size).contains(&row.size))
        {
            return Ok(after);
        }
        let (reply, confirmed) = oneshot::channel();
        self.writer.confirm_tip(reply)?;
        confirmed.await.map_err(|_| Error::Closing)?
    }

    /// For verification and export, which must work where [`Self::current`] reports damage.
    pub(crate) async fn stored_ends(&self) -> Result<StoredEnds> {
        StoredEnds::read(&self.reader, &self.shared.anchors, &self.keys).await
    }
}
