//! What all companies of one ledger share.

use std::sync::Arc;

use govledger_model::Timestamp;
use govledger_store::Store;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::Config;
use crate::auth::keys::MasterKey;
use crate::auth::seeds::Seeds;
use crate::clock::SteadyClock;
use crate::integrity::anchors::Anchors;
use crate::integrity::witnessed::Witnessed;
use crate::metrics::Metrics;
use crate::quotas::Quotas;

pub(crate) struct Shared {
    pub(crate) config: Config,
    pub(crate) clock: Arc<SteadyClock>,
    pub(crate) quotas: Quotas,
    pub(crate) store: Store,
    pub(crate) master: MasterKey,
    pub(crate) anchors: Anchors,
    pub(crate) witnessed: Witnessed,
    pub(crate) metrics: Metrics,
    /// Every writer and background task, so that closing can wait for them.
    pub(crate) tasks: TaskTracker,
    pub(crate) closing: CancellationToken,
    /// Cancelled when long polls must answer at once.
    pub(crate) waits_ended: CancellationToken,
}

impl Shared {
    pub(crate) fn seeds(&self) -> Seeds<'_> {
        Seeds { store: &self.store, folder: &self.anchors.state }
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.clock.now()
    }
}
