//! Turns times into sequences. Time follows the order of the log between two resets of the clock, so it needs no index.

use govledger_model::{Action, Decision};
use uuid::Uuid;

use crate::log_table::{LAST_SEQ, LogTable};
use crate::value::Columns;
use crate::{EventFilter, Query, Reader, Result};

/// A log, as the stretches in which its time does not go back.
pub struct Timeline<'a> {
    reader: &'a Reader,
    company: Uuid,
    /// Each stretch is `after < seq <= through` for two neighbours of this list.
    ends: Vec<u64>,
}

impl Reader {
    /// A company's log up to an event.
    pub async fn timeline(&self, company: Uuid, through: u64) -> Result<Timeline<'_>> {
        let (action, decision) = (Some(Action::LogClockReset), Some(Decision::Allow));
        let resets = EventFilter { action, decision, through, ..EventFilter::default() };
        let before_resets =
            self.find(company, &resets, usize::MAX).await?.into_iter().map(|reset| reset.seq - 1);
        let ends = [0].into_iter().chain(before_resets).chain([through.min(LAST_SEQ)]).collect();
        Ok(Timeline { reader: self, company, ends })
    }
}

impl Timeline<'_> {
    /// The events at or after one time and before another, in microseconds: ascending ranges `after < seq <= through`.
    pub async fn between(&self, since: Option<i64>, before: Option<i64>) -> Result<Vec<(u64, u64)>> {
        let mut ranges = Vec::new();
        for stretch in self.ends.windows(2) {
            let (mut after, mut through) = (stretch[0], stretch[1]);
            if let Some(since) = since {
                after = self.last_before(since, after, through).await?;
            }
            if let Some(before) = before {
                through = self.last_before(before, after, through).await?;
            }
            ranges.extend((after < through).then_some((after, through)));
        }
        Ok(ranges)
    }

    /// The last event of a stretch that is earlier than `at`, else `after`. It is a binary search in one statement.
    async fn last_before(&self, at: i64, after: u64, through: u64) -> Result<u64> {
        let Some(bits) = through.saturating_sub(after).checked_ilog2() else { return Ok(after) };
        let sql = format!(
            "WITH RECURSIVE search (place, step) AS (SELECT $2, $3 UNION ALL \
             SELECT CASE WHEN place + step <= $4 AND (SELECT at FROM events WHERE {}) < $5 \
             THEN place + step ELSE place END, step / 2 FROM search WHERE step > 0) SELECT max(place) FROM search",
            LogTable::events(self.reader.dialect).at("place + step")
        );
        let query = Query::new(sql).bind(self.company).bind(after).bind(1_u64 << bits).bind(through).bind(at);
        Ok(self.reader.one(query, Columns::count).await?.unwrap_or(after))
    }
}
