//! When a company's snapshots are written.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::task::JoinHandle;

use crate::Result;
use crate::integrity::snapshot::seal;
use crate::write::follower::Follower;

/// A company that leaves memory gets a snapshot if it would otherwise replay at least so many events.
const PARTING_EVENTS: u64 = 1_000;
/// Writing so much of a snapshot costs about as much as replaying one event.
const BYTES_PER_EVENT: u64 = 24;

/// Writes one company's snapshots, beside its writer and one at a time.
#[derive(Default)]
pub(crate) struct Snapshots {
    writing: Option<JoinHandle<()>>,
}

impl Snapshots {
    /// Starts one when it is time. A large state gets them less often, so that they cost less than they save.
    pub(crate) fn keep_up(&mut self, follower: &mut Follower) {
        if self.writing.as_ref().is_none_or(JoinHandle::is_finished) {
            let worthwhile = follower.snapshot.bytes.load(Ordering::Relaxed) / BYTES_PER_EVENT;
            self.start(follower, follower.company.shared.config.snapshot_every.max(worthwhile));
        }
    }

    /// Writes the last one, and waits for it.
    pub(crate) async fn flush(&mut self, follower: &mut Follower) {
        self.finish().await;
        self.start(follower, follower.company.shared.config.snapshot_every.min(PARTING_EVENTS));
        self.finish().await;
    }

    async fn finish(&mut self) {
        if let Some(writing) = self.writing.take() {
            writing.await.unwrap_or_default();
        }
    }

    fn start(&mut self, follower: &mut Follower, least_events: u64) {
        let Some(tip) = follower.company.latest() else { return };
        if tip.head.size < follower.snapshot.size.saturating_add(least_events.max(1)) {
            return;
        }
        follower.snapshot.size = tip.head.size;
        let (shared, keys, last_bytes) =
            (&follower.company.shared, follower.company.keys.clone(), Arc::clone(&follower.snapshot.bytes));
        let (store, company) = (shared.store.clone(), keys.company);
        let write = async move {
            let row = tokio::task::spawn_blocking(move || seal(&tip.chain, &keys)).await??;
            last_bytes.store(row.body.len() as u64, Ordering::Relaxed);
            Result::<()>::Ok(store.put_snapshot(company.0, row).await?)
        };
        let write = shared.metrics.deferred(write);
        self.writing = Some(shared.tasks.spawn(async move {
            if let Err(error) = write.await {
                tracing::warn!(%company, %error, "no snapshot was written, so the next start replays more");
            }
        }));
    }
}
