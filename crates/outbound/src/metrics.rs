//! What the followers tell Prometheus: a series for each receiver and witness, and none for a company.

use std::{fmt, sync::Arc};

use govledger_ledger::SteadyClock;
use govledger_model::Timestamp;
use prometheus_client::{collector::Collector, encoding::DescriptorEncoder, metrics::MetricType};

use crate::lag::{Lag, Totals};

#[derive(Debug)]
pub(crate) struct Metrics {
    pub(crate) clock: Arc<SteadyClock>,
    pub(crate) webhooks: Vec<Arc<Lag>>,
    pub(crate) notices: Vec<Arc<Lag>>,
    pub(crate) witnesses: Vec<Arc<Lag>>,
}

impl Collector for Metrics {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let now = self.clock.now().seconds();
        let age = |time: Timestamp| now.saturating_sub(time.seconds());
        let mut gauge = |label, lags: &[Arc<Lag>], name, help, value: &dyn Fn(Totals) -> Option<u64>| {
            let name = format!("{label}_{name}");
            let mut family = encoder.encode_descriptor(&name, help, None, MetricType::Gauge)?;
            for (lag, value) in lags.iter().filter_map(|lag| Some((lag, value(lag.totals()?)?))) {
                let value = i64::try_from(value).unwrap_or(i64::MAX);
                family.encode_family(&[(label, lag.label.as_str())])?.encode_gauge(&value)?;
            }
            fmt::Result::Ok(())
        };
        for (label, lags) in
            [("webhook", &self.webhooks), ("notice", &self.notices), ("witness", &self.witnesses)]
        {
            gauge(label, lags, "lag_events", "Events that it has yet to take.", &|it| Some(it.events))?;
            let help = "The age of the oldest event that it has yet to take.";
            gauge(label, lags, "lag_seconds", help, &|it| Some(it.waiting_since.map_or(0, age)))?;
        }
        let help = "The age of its latest cosignature, for the company where that is oldest.";
        gauge("witness", &self.witnesses, "cosignature_age_seconds", help, &|it| {
            it.oldest_cosignature.map(age)
        })
    }
}
