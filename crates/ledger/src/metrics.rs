//! What the ledger tells Prometheus.

mod late;

use govledger_model::{Action, Decision};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use self::late::LateCollector;

pub(crate) struct Metrics {
    events: Family<[(&'static str, &'static str); 2], Counter>,
    batch_commands: Histogram,
    pub(crate) commit_seconds: Histogram,
    pub(crate) head_conflicts: Counter,
    pub(crate) overlapped_commands: Counter,
    pub(crate) failed_batches: Counter,
    pub(crate) shed_commands: Counter,
    pub(crate) witnessed_losses: Counter,
    pub(crate) unproven_witness_claims: Counter,
    pub(crate) loaded_companies: Gauge,
    pub(crate) damaged_companies: Gauge,
    deferred_jobs: Gauge,
    pub(crate) of_followers: LateCollector,
    pub(crate) pending_approvals: Gauge,
    pub(crate) oldest_pending_approval_seconds: Gauge,
    pub(crate) expiring_tokens: Gauge,
    pub(crate) held_timers: Gauge,
    pub(crate) clock_leap_seconds: Gauge,
    pub(crate) stored_bytes: Gauge,
    pub(crate) free_bytes: Gauge,
    pub(crate) unscrubbed_erasures: Gauge,
    pub(crate) stale_gauges: Gauge,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        Self {
            events: Family::default(),
            batch_commands: Histogram::new(exponential_buckets(1.0, 2.0, 9)),
            commit_seconds: Histogram::new(exponential_buckets(0.000_5, 2.0, 14)),
            head_conflicts: Counter::default(),
            overlapped_commands: Counter::default(),
            failed_batches: Counter::default(),
            shed_commands: Counter::default(),
            witnessed_losses: Counter::default(),
            unproven_witness_claims: Counter::default(),
            loaded_companies: Gauge::default(),
            damaged_companies: Gauge::default(),
            deferred_jobs: Gauge::default(),
            of_followers: LateCollector::default(),
            pending_approvals: Gauge::default(),
            oldest_pending_approval_seconds: Gauge::default(),
            expiring_tokens: Gauge::default(),
            held_timers: Gauge::default(),
            clock_leap_seconds: Gauge::default(),
            stored_bytes: Gauge::default(),
            free_bytes: Gauge::default(),
            unscrubbed_erasures: Gauge::default(),
            stale_gauges: Gauge::default(),
        }
    }

    pub(crate) fn count_batch(&self, commands: usize, events: &[(Action, Decision)]) {
        self.batch_commands.observe(commands as f64);
        for alike in events.chunk_by(PartialEq::eq) {
            let labels = [("action", alike[0].0.as_str()), ("decision", alike[0].1.as_str())];
            self.events.get_or_create(&labels).inc_by(alike.len() as u64);
        }
    }

    /// Counts a job that commits have put off, from now until it ends or is dropped.
    pub(crate) fn deferred<F: Future>(&self, job: F) -> impl Future<Output = F::Output> + use<F> {
        struct Counted(Gauge);
        impl Drop for Counted {
            fn drop(&mut self) {
                self.0.dec();
            }
        }
        self.deferred_jobs.inc();
        let counted = Counted(self.deferred_jobs.clone());
        async move {
            let _counted = counted;
            job.await
        }
    }

    pub(crate) fn register(&self, registry: &mut Registry) {
        let registry = registry.sub_registry_with_prefix("govledger");
        registry.register_collector(Box::new(self.of_followers.clone()));
        registry.register("events", "Events that this server appended", self.events.clone());
        registry.register("batch_commands", "Commands that shared one commit", self.batch_commands.clone());
        registry.register("commit_seconds", "Time to write and commit a batch", self.commit_seconds.clone());
        registry.register(
            "head_conflicts",
            "Batches decided again because another server had appended",
            self.head_conflicts.clone(),
        );
        registry.register(
            "overlapped_commands",
            "Commands decided during the commit before their own",
            self.overlapped_commands.clone(),
        );
        registry.register("failed_batches", "Batches that the store failed", self.failed_batches.clone());
        registry.register(
            "shed_commands",
            "Commands turned away by a full queue",
            self.shed_commands.clone(),
        );
        registry.register(
            "witnessed_losses",
            "Times that a witness showed a checkpoint of this server which its log lacks",
            self.witnessed_losses.clone(),
        );
        registry.register(
            "unproven_witness_claims",
            "Times that a witness claimed a longer or other history, and showed no such checkpoint",
            self.unproven_witness_claims.clone(),
        );
        registry.register(
            "deferred_jobs",
            "Indexes and snapshots that are being written behind their commits",
            self.deferred_jobs.clone(),
        );
        for (name, help, gauge) in [
            ("pending_approvals", "Approvals that wait for a decision", &self.pending_approvals),
            (
                "oldest_pending_approval_seconds",
                "How long the oldest of them has waited",
                &self.oldest_pending_approval_seconds,
            ),
            (
                "expiring_tokens",
                "Tokens without a successor, from 14 days before they expire until 14 days after",
                &self.expiring_tokens,
            ),
            (
                "held_timers",
                "Timers that are overdue by the system clock, and not recorded",
                &self.held_timers,
            ),
            (
                "clock_leap_seconds",
                "How far the clock has leapt, while that is in doubt",
                &self.clock_leap_seconds,
            ),
            ("stored_bytes", "The size of the database", &self.stored_bytes),
            ("free_bytes", "The room left for the data folder", &self.free_bytes),
            ("unscrubbed_erasures", "1 while SQLite's files may hold erased text", &self.unscrubbed_erasures),
            (
                "stale_gauges",
                "1 while the figures from the database are old, because it fails",
                &self.stale_gauges,
            ),
        ] {
            registry.register(name, help, gauge.clone());
        }
        registry.register("loaded_companies", "Companies in memory", self.loaded_companies.clone());
        registry.register(
            "damaged_companies",
            "Companies in memory whose log is broken, rolled back or unanchored",
            self.damaged_companies.clone(),
        );
    }
}
