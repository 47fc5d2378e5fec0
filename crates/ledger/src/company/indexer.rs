//! When a company's index of events is sorted and merged.

use std::time::Duration;

use govledger_model::Seq;
use govledger_store::{Access, MergeStep, Store};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use uuid::Uuid;

use crate::Result;
use crate::read::loaded::LoadedCompany;

/// Once the tail is so many times its usual length, each batch waits for a step. That bounds what a lookup reads.
const MOST_TAILS: u64 = 16;
const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// Takes the steps that are due, beside the company's writer. No answer depends on them.
#[derive(Default)]
pub(crate) struct Indexer {
    task: Option<JoinHandle<()>>,
    /// The index's watermark after each step. None before the first, and after one has failed.
    sorted_through: watch::Sender<Option<Seq>>,
}

impl Indexer {
    pub(crate) async fn keep_up(&mut self, company: &LoadedCompany) {
        let (Some(tip), shared) = (company.latest(), &company.shared) else { return };
        let (tail_events, mut steps) = (shared.config.index_every, self.sorted_through.subscribe());
        let lag = steps.borrow().map(|sorted| tip.head.size.saturating_sub(sorted));
        if let Some(task) = self.task.as_mut().filter(|task| !task.is_finished()) {
            if lag > Some(tail_events.saturating_mul(MOST_TAILS)) {
                tokio::select! { _ = steps.changed() => {} _ = task => self.task = None }
            }
        } else if lag.unwrap_or(tip.head.size) >= tail_events {
            let (store, company, steps) = (shared.store.clone(), company.id(), self.sorted_through.clone());
            let work = shared.metrics.deferred(async move {
                work_off(&store, company.0, tail_events, &steps)
                    .await
                    .inspect_err(|_| _ = steps.send_replace(None))
            });
            let closing = shared.closing.clone();
            self.task = Some(shared.tasks.spawn(async move {
                if let Some(Err(error)) = closing.run_until_cancelled(work).await {
                    tracing::warn!(%company, %error, "the index of events was not merged, so lookups read more");
                    closing.run_until_cancelled(tokio::time::sleep(RETRY_PAUSE)).await;
                }
            }));
        }
    }
}

async fn work_off(
    store: &Store,
    company: Uuid,
    tail_events: u64,
    steps: &watch::Sender<Option<Seq>>,
) -> Result<()> {
    loop {
        let MergeStep { sorted_through, is_due } = store.next_merge_step(company, tail_events).await?;
        steps.send_replace(Some(sorted_through));
        if !is_due {
            return Ok(());
        }
        let transaction = store.begin(Access::Write).await?;
        transaction.merge_index(company, tail_events).await?;
        transaction.commit().await?;
    }
}
