//! A place in the registry for the metrics of webhooks and witnesses, which start after it is made.

use std::fmt;
use std::sync::{Arc, OnceLock};

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;

#[derive(Debug, Clone, Default)]
pub(crate) struct LateCollector(Arc<OnceLock<Box<dyn Collector>>>);

impl LateCollector {
    /// Only the first counts.
    pub(crate) fn set(&self, collector: impl Collector) {
        self.0.get_or_init(|| Box::new(collector));
    }
}

impl Collector for LateCollector {
    fn encode(&self, encoder: DescriptorEncoder<'_>) -> fmt::Result {
        self.0.get().map_or(Ok(()), |collector| collector.encode(encoder))
    }
}
