//! What the server counts, for Prometheus.

use std::time::Duration;

use axum::http::StatusCode;
use govledger_ledger::Ledger;
use prometheus_client::{
    encoding::{EncodeLabelSet, text},
    metrics::{
        counter::Counter,
        family::Family,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Registry, Unit},
};

/// Labels come from the table of operations and never from a request, so that there are few of them.
#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Answered {
    operation: &'static str,
    status: u16,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Timed {
    operation: &'static str,
}

/// The metrics of the server and of its ledger.
pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Answered, Counter>,
    durations: Family<Timed, Histogram>,
}

impl Metrics {
    pub(crate) fn new(ledger: &Ledger) -> Self {
        let requests = Family::default();
        let durations: Family<Timed, Histogram> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.000_25, 2.5, 12)));
        let mut registry = Registry::default();
        registry.register("govledger_http_requests", "Requests answered", requests.clone());
        let help = "Time from a request's head to its answer's head";
        registry.register_with_unit(
            "govledger_http_request_duration",
            help,
            Unit::Seconds,
            durations.clone(),
        );
        ledger.register_metrics(&mut registry);
        Self { registry, requests, durations }
    }

    pub(crate) fn record(&self, operation: &'static str, status: StatusCode, elapsed: Duration) {
        self.requests.get_or_create(&Answered { operation, status: status.as_u16() }).inc();
        self.durations.get_or_create(&Timed { operation }).observe(elapsed.as_secs_f64());
    }

    /// All metrics, as OpenMetrics text.
    pub(crate) fn encode(&self) -> Result<String, std::fmt::Error> {
        let mut encoded = String::new();
        text::encode(&mut encoded, &self.registry).map(|()| encoded)
    }
}
