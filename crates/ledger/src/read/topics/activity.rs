//! How much was allowed and refused, over time.

use govledger_model::Timestamp;

use crate::Result;
use crate::read::Reading;

/// The events of one stretch of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activity {
    /// When the stretch begins.
    pub from: Timestamp,
    /// Events with the decision `allow`.
    pub allowed: u64,
    /// Events with the decision `deny`.
    pub refused: u64,
}

impl Reading {
    /// The last `count` stretches of so many seconds, oldest first. The last is the one that has not ended.
    ///
    /// Sequences have no gaps, so a stretch's total is the distance between two seeks in the index of times.
    /// Only its refusals are counted one by one.
    pub async fn activity(&self, stretch_seconds: u64, count: u64) -> Result<Vec<Activity>> {
        self.require_log_reader()?;
        let (reader, company) = (self.reader(), self.company_id().0);
        let present = self.now.seconds() / stretch_seconds.max(1);
        let (mut stretches, mut through) = (Vec::new(), self.sequence());
        for back in 0..count {
            let from = Timestamp::MIN.plus_seconds(present.saturating_sub(back) * stretch_seconds);
            let first = if through == 0 { None } else { reader.first_since(company, from.micros()).await? };
            // After a reset of the clock, times and sequences need not agree. No event is counted twice.
            let after = first.map_or(through, |first| first.saturating_sub(1).min(through));
            let refused =
                if after == through { 0 } else { reader.count_refusals(company, after, through).await? };
            stretches.push(Activity { from, allowed: (through - after).saturating_sub(refused), refused });
            through = after;
        }
        stretches.reverse();
        Ok(stretches)
    }
}
