//! How many tool calls were allowed, paused and refused, over time.

use govledger_model::{Action, Decision, Event, EventOutcome, Seq, Timestamp};
use govledger_store::EventFilter;

use crate::Result;
use crate::read::Reading;
use crate::read::tallies::Tally;

/// Calls are counted in blocks of so many events, so that a page which is shown again counts only the newest.
const BLOCK_EVENTS: Seq = 8_192;

/// The calls of one stretch of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Volume {
    /// When the stretch begins.
    pub from: Timestamp,
    /// How they ended.
    pub calls: Tally,
}

impl Reading {
    /// The last `count` stretches of so many seconds, oldest first. The last is the one that has not ended.
    pub async fn volume(&self, stretch_seconds: u64, count: u64) -> Result<Vec<Volume>> {
        self.require_log_reader()?;
        let (present, _turn) = (self.now.seconds() / stretch_seconds.max(1), self.turn_to_read().await?);
        let timeline = self.reader().timeline(self.company_id().0, self.sequence()).await?;
        let mut stretches = Vec::new();
        for back in (0..count).rev() {
            let from = Timestamp::MIN.plus_seconds(present.saturating_sub(back) * stretch_seconds);
            let before = (back > 0).then(|| from.plus_seconds(stretch_seconds).micros());
            let mut calls = Tally::default();
            for (mut after, through) in timeline.between(Some(from.micros()), before).await? {
                while after < through {
                    let end = (after + 1).next_multiple_of(BLOCK_EVENTS).min(through);
                    calls += self.tally(after, end).await?;
                    after = end;
                }
            }
            stretches.push(Volume { from, calls });
        }
        Ok(stretches)
    }

    /// The index counts all calls. Only an event's body tells a pause from a refusal.
    async fn tally(&self, after: Seq, through: Seq) -> Result<Tally> {
        let (reader, company) = (self.reader(), self.company_id().0);
        let key = (self.current()?.head().origin.epoch, after, through);
        if let Some(known) = self.company.tallies.lock().get(key) {
            return Ok(known);
        }
        let all = reader.count_of_action(company, Action::ToolCall, after, through).await?;
        let mut tally = Tally { allowed: all, ..Tally::default() };
        for (action, decision) in [(Action::ToolCall, Some(Decision::Deny)), (Action::RefusalAggregate, None)]
        {
            let filter =
                EventFilter { action: Some(action), decision, after, through, ..EventFilter::default() };
            let lines = reader.find(company, &filter, BLOCK_EVENTS as usize).await?;
            if action == Action::ToolCall {
                tally.allowed = all.saturating_sub(lines.len() as u64);
            }
            for event in lines.iter().filter_map(|line| Event::parse(&line.body).ok()) {
                let counted = event.refusal_counts().iter().filter(|it| it.action == Action::ToolCall);
                let single = (event.action() == Action::ToolCall && event.decision() == Decision::Deny)
                    .then(|| (event.outcome(), 1));
                for (outcome, count) in counted.map(|it| (it.outcome(), it.count)).chain(single) {
                    *if outcome == EventOutcome::Paused { &mut tally.paused } else { &mut tally.refused } +=
                        count;
                }
            }
        }
        if through < self.sequence() {
            self.company.tallies.lock().keep(key, tally);
        }
        Ok(tally)
    }
}
