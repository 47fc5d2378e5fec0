//! A company in memory: what its writer publishes, and how a reader makes sure that this is not stale.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use govledger_model::{ChainEvidence, CompanyId, StateDigest};
use govledger_rules::Caller;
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
use crate::read::tallies::Tallies;
use crate::shared::Shared;
use crate::sync::{Guarded, SingleFlight};
use crate::{Bearer, Error, Result};

const INSISTS_AFTER: Duration = Duration::from_secs(1);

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
    pub(crate) tallies: Guarded<Tallies>,
    pub(crate) unstored_heartbeats: Guarded<HashMap<Uuid, i64>>,
    /// Checkpoints from witnesses that the log seems to lack, for the writer to look into.
    pub(crate) unreached_witnessed: Guarded<Vec<Anchor>>,
    /// Held while the feed's seals are made again, and says when that may next be done.
    pub(crate) next_resealing: tokio::sync::Mutex<Option<Instant>>,
    pub(crate) walks: SingleFlight<Result<ChainEvidence>>,
    pub(crate) digests: SingleFlight<Result<StateDigest>>,
    confirmations: SingleFlight<Result<Arc<Tip>>>,
    /// Held while a rebuild is being asked to give way.
    asking: Arc<tokio::sync::Mutex<()>>,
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
            tallies: Guarded::default(),
            unstored_heartbeats: Guarded::default(),
            unreached_witnessed: Guarded::default(),
            next_resealing: Default::default(),
            walks: SingleFlight::default(),
            digests: SingleFlight::default(),
            confirmations: SingleFlight::default(),
            asking: Arc::default(),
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

    /// Does some work. A rebuild holds the company's head for as long as it runs, so while the work has to wait, and
    /// its caller is one who counts, this asks any rebuild to give way.
    pub(crate) async fn insisting<T>(
        &self,
        bearer: &Bearer,
        counts: fn(&Caller<'_>) -> bool,
        work: impl Future<Output = T>,
    ) -> T {
        if self.shared.store.is_exclusive() {
            return work.await;
        }
        let mut work = std::pin::pin!(work);
        loop {
            if let Ok(done) = tokio::time::timeout(INSISTS_AFTER, &mut work).await {
                return done;
            }
            let is_entitled = |tip: Arc<Tip>| {
                Caller::new(&tip.chain.state, &bearer.credential, self.shared.now())
                    .is_ok_and(|by| counts(&by))
            };
            if self.latest().is_some_and(is_entitled)
                && let Ok(turn) = Arc::clone(&self.asking).try_lock_owned()
            {
                let (store, company) = (self.shared.store.clone(), self.id());
                tokio::spawn(async move {
                    if let Err(error) = store.ask_for_head(company.0).await {
                        tracing::debug!(%error, "no rebuild was asked to give way");
                    }
                    drop(turn);
                });
            }
        }
    }

    /// For verification and export, which must work where [`Self::current`] reports damage.
    pub(crate) async fn stored_ends(&self) -> Result<StoredEnds> {
        StoredEnds::read(&self.reader, &self.shared.anchors, &self.keys).await
    }
}
