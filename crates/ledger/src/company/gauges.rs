//! Measures what an operator's alerts watch, over all companies, when the metrics are asked for.

use std::time::Duration;

use govledger_model::{Timestamp, limits};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::company::registry::Registry;
use crate::{Error, Result};

/// Anyone may ask for the metrics, so the database is asked no more often than this, nor for over a tenth of the time.
const LEAST_AGE: Duration = Duration::from_secs(1);
/// While the database does not answer, the metrics still must.
const PATIENCE: Duration = Duration::from_secs(2);
/// A timer is recorded within a second or two. One that is not after so long is held.
const HELD_AFTER_MICROS: i64 = 10_000_000;

/// When the gauges may next be measured.
#[derive(Default)]
pub(crate) struct Gauges(Mutex<Option<Instant>>);

impl Gauges {
    /// Where the database fails, its figures stay as they were.
    pub(crate) async fn refresh(&self, registry: &Registry) {
        let (shared, metrics) = (&registry.shared, &registry.shared.metrics);
        metrics.clock_leap_seconds.set(shared.clock.read().leap_seconds);
        if let Ok(bytes) = fs4::available_space(&shared.config.data_dir) {
            metrics.free_bytes.set(bytes as i64);
        }
        let mut next = self.0.lock().await;
        let began = Instant::now();
        if next.is_none_or(|next| next <= began) {
            let measured = tokio::time::timeout(PATIENCE, measure(registry)).await;
            let measured = measured.unwrap_or(Err(Error::Store(govledger_store::Error::TimedOut)));
            metrics.stale_gauges.set(measured.is_err().into());
            *next = Some(Instant::now() + LEAST_AGE.max(began.elapsed() * 10));
        }
    }
}

async fn measure(registry: &Registry) -> Result<()> {
    let (shared, metrics, now) = (&registry.shared, &registry.shared.metrics, registry.shared.now());
    let lately = Timestamp::from_micros(now.micros() - limits::TOKEN_WARNING_SECONDS as i64 * 1_000_000);
    let found = shared.store.statistics(lately, now.plus_seconds(limits::TOKEN_WARNING_SECONDS)).await?;
    let age = found.oldest_requested_at.map_or(0, |at| now.seconds().saturating_sub(at.seconds()));
    metrics.pending_approvals.set(found.pending_approvals as i64);
    metrics.oldest_pending_approval_seconds.set(age as i64);
    metrics.expiring_tokens.set(found.expiring_tokens as i64);
    metrics.stored_bytes.set(found.stored_bytes as i64);
    metrics
        .unscrubbed_erasures
        .set((shared.store.needs_scrub() || shared.store.due_compaction().await?.is_some()).into());

    let overdue = Timestamp::from_micros(shared.config.clock.now().micros() - HELD_AFTER_MICROS);
    let held = |company: uuid::Uuid| {
        let tip = registry.loaded(company.into()).and_then(|company| company.latest());
        tip.map_or(1, |tip| tip.chain.state.due(overdue).count())
    };
    let due = shared.store.companies_due(overdue.micros()).await?;
    metrics.held_timers.set(due.into_iter().map(held).sum::<usize>() as i64);
    Ok(())
}
