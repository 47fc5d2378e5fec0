//! Background work for all companies together: anchors, other servers, timers, a failed store, erased text, and idempotency records.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use uuid::Uuid;

use crate::company::peers::Peers;
use crate::company::registry::Registry;
use crate::shared::Shared;
use crate::{Error, Result};

const ANCHOR_PERIOD: Duration = Duration::from_millis(500);
const ANSWER_PERIOD: Duration = Duration::from_millis(500);
const FOLLOW_PERIOD: Duration = Duration::from_secs(1);
const TIMER_PERIOD: Duration = Duration::from_secs(1);
const PROBE_PERIOD: Duration = Duration::from_millis(250);
const SCRUB_PERIOD: Duration = Duration::from_secs(1);
const INDEX_PERIOD: Duration = Duration::from_millis(100);
const SURVEY_PERIOD: Duration = Duration::from_secs(60);
const PRUNE_PERIOD: Duration = Duration::from_secs(600);
/// A larger file would hold up commands for too long, and is compacted when the server stops.
const COMPACTED_BYTES: u64 = 64 << 20;
const COMPANIES_AT_ONCE: usize = 4;
/// Idempotency records wait in memory, so many more of them can wait for their index than events can.
const TAILS_OF_RECORDS: u64 = 16;

pub(crate) fn start(registry: &Arc<Registry>, peers: Peers) {
    repeat(registry, "write anchors", ANCHOR_PERIOD, |registry| async move {
        registry.shared.anchors.write().await
    });
    repeat(registry, "look for due timers", TIMER_PERIOD, wake_due_companies);
    repeat(registry, "write to the store", PROBE_PERIOD, probe_failing_store);
    repeat(registry, "remove erased text from the database's files", SCRUB_PERIOD, |registry| async move {
        let store = &registry.shared.store;
        if store.needs_scrub() { Ok(store.scrub().await?) } else { Ok(()) }
    });
    repeat(registry, "compact the database after an erasure", SCRUB_PERIOD, compact);
    repeat(registry, "index idempotency records", INDEX_PERIOD, index_idempotency_records);
    repeat(registry, "prune idempotency records", PRUNE_PERIOD, prune_idempotency_records);
    repeat(registry, "look for damaged companies", TIMER_PERIOD, |registry| async move {
        load_suspect_companies(&registry).await?;
        tokio::time::sleep(SURVEY_PERIOD).await;
        Ok(())
    });
    if !registry.shared.store.is_exclusive() {
        keep_in_step(registry, peers.into());
    }
}

fn keep_in_step(registry: &Arc<Registry>, peers: Arc<Peers>) {
    let answering = Arc::clone(&peers);
    repeat(registry, "exchange anchors with other servers", ANSWER_PERIOD, move |registry| {
        let peers = Arc::clone(&answering);
        async move {
            peers.answer(&registry.shared).await?;
            peers.ask(&registry.shared).await.map(drop)
        }
    });
    repeat(registry, "anchor what other servers append", FOLLOW_PERIOD, move |registry| {
        let peers = Arc::clone(&peers);
        async move { peers.follow(&registry).await }
    });
    repeat(registry, "prune requests for anchors", PRUNE_PERIOD, |registry| async move {
        Ok(registry.shared.store.clear_anchor_requests().await?)
    });
}

fn repeat<F>(
    registry: &Arc<Registry>,
    what: &'static str,
    period: Duration,
    task: impl Fn(Arc<Registry>) -> F + Send + 'static,
) where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let (owned, closing) = (Arc::clone(registry), registry.shared.closing.clone());
    registry.shared.tasks.spawn(closing.run_until_cancelled_owned(async move {
        let mut was_failing = false;
        loop {
            tokio::time::sleep(period).await;
            let outcome = task(Arc::clone(&owned)).await;
            if let (Err(error), false) = (&outcome, was_failing) {
                tracing::error!(%error, "cannot {what}; will retry");
            }
            was_failing = outcome.is_err();
        }
    }));
}

/// A writer records what is due before it confirms its head, so asking for that is enough.
async fn wake_due_companies(registry: Arc<Registry>) -> Result<()> {
    let due = registry.shared.store.companies_due(registry.shared.now().micros()).await?;
    let wake = |company: Uuid| {
        let registry = Arc::clone(&registry);
        async move {
            if let Err(error) = async { registry.load(company.into()).await?.company.current().await }.await {
                tracing::debug!(%company, %error, "timers stay due");
            }
        }
    };
    stream::iter(due).for_each_concurrent(COMPANIES_AT_ONCE, wake).await;
    Ok(())
}

/// Only a loaded company counts as damaged, and a quiet one must raise the alert too. So this loads, and keeps loaded,
/// each that lacks its anchor, is shorter than that, or was found damaged.
async fn load_suspect_companies(registry: &Arc<Registry>) -> Result<()> {
    let Shared { store, anchors, master, .. } = &*registry.shared;
    let mut sizes = BTreeMap::from_iter(anchors.companies()?.into_iter().map(|id| (id, 0)));
    sizes.extend(store.companies().await?.into_iter().map(|(id, size)| (id.into(), size)));
    for (id, size) in sizes {
        let is_suspect = match registry.loaded(id) {
            Some(company) => company.latest().is_none(),
            None => match anchors.require(store, &master.for_company(id)).await {
                Ok(anchor) => anchor.is_some_and(|anchor| anchor.size > size),
                Err(error) => matches!(error, Error::Damaged(_)),
            },
        };
        if is_suspect && let Err(error) = async { registry.load(id).await?.company.current().await }.await {
            tracing::debug!(company = %id, %error, "it is not served");
        }
    }
    Ok(())
}

/// AuthZEN questions are refused after a failed write, and that must end even if no command comes.
async fn probe_failing_store(registry: Arc<Registry>) -> Result<()> {
    if registry.shared.store.is_failing() {
        registry.shared.store.check().await?;
    }
    Ok(())
}

/// A try holds up every commit, so after one that fails, as for want of room, it waits long.
async fn compact(registry: Arc<Registry>) -> Result<()> {
    if let Some(due) = registry.shared.store.due_compaction().await?
        && let Err(error) = due.run(COMPACTED_BYTES).await
    {
        tracing::error!(%error, "erased text may still be in the database's file; will retry in ten minutes");
        tokio::time::sleep(PRUNE_PERIOD).await;
    }
    Ok(())
}

async fn index_idempotency_records(registry: Arc<Registry>) -> Result<()> {
    let Shared { store, config, metrics, .. } = &*registry.shared;
    let least_records = config.index_every.saturating_mul(TAILS_OF_RECORDS);
    Ok(metrics.deferred(store.index_idempotency_records(least_records as usize)).await?)
}

async fn prune_idempotency_records(registry: Arc<Registry>) -> Result<()> {
    Ok(registry.shared.store.prune_idempotency_records(registry.shared.now().micros()).await?)
}
