//! The feed, as a long poll.

use std::collections::BTreeMap;
use std::time::Duration;

use govledger_model::{FeedItem, FeedQuery, Page, Seq, Timestamp, limits};
use govledger_store::Parts;
use tokio::time::Instant;

use crate::integrity::hash_chain::parse_event;
use crate::read::views::{CHUNK_ROWS, HIDDEN_ROWS, resource};
use crate::read::{Reading, paging};
use crate::{Damage, Result};

/// Whose view of the feed to take.
#[derive(Clone, Copy)]
enum Audience {
    Caller,
    Operator,
}

impl Reading {
    /// The next page of the whole feed, whoever reads: each item with the time of its event.
    pub(crate) async fn whole_feed(&self, after: Seq) -> Result<Vec<(FeedItem, Timestamp)>> {
        let items = self.feed_page(Audience::Operator, after, limits::PAGE_DEFAULT_ITEMS).await?.items;
        let (mut sequences, mut lines) = (Vec::from_iter(items.iter().map(|item| item.sequence)), Vec::new());
        sequences.dedup();
        self.reader().visit(self.company_id().0, &sequences, Parts::Body, |line| lines.push(line)).await?;
        // The time is signed with the item, so it must be the log's too.
        self.current()?.tree().prove(&lines).await?;
        let times = lines.iter().map(|line| Ok((line.seq, parse_event(line.seq, &line.body)?.at)));
        let times: BTreeMap<_, _> = times.collect::<Result<_>>()?;
        let timed = |item: FeedItem| match times.get(&item.sequence) {
            Some(at) => Ok((item, *at)),
            None => Err(Damage::Broken { seq: item.sequence, check: "is missing" }.into()),
        };
        items.into_iter().map(timed).collect()
    }

    /// The changes that the caller may see. A page ends only where a command does.
    pub async fn feed(&self, query: &FeedQuery) -> Result<Page<FeedItem>> {
        let after = paging::cursor(query.cursor.as_deref())?.or(query.after).unwrap_or_default();
        let wait = Duration::from_secs(query.wait.unwrap_or_default());
        self.poll(after, paging::limit(query.limit)?, wait).await
    }

    /// Returns once the feed has something for the caller after this event, or `wait` is over. With `any_event_within`,
    /// it also returns that long after any other event, such as a tool call.
    pub async fn await_change(
        &self,
        after: Seq,
        wait: Duration,
        any_event_within: Option<Duration>,
    ) -> Result<()> {
        let Some(within) = any_event_within else { return self.poll(after, 1, wait).await.map(drop) };
        let moved = if after < self.sequence() {
            Some(self.clone())
        } else {
            self.later(Instant::now() + wait).await?
        };
        match moved {
            Some(reading) => reading.poll(after, 1, within).await.map(drop),
            None => Ok(()),
        }
    }

    async fn poll(&self, mut after: Seq, limit: usize, wait: Duration) -> Result<Page<FeedItem>> {
        let (mut reading, deadline) = (self.clone(), Instant::now() + wait);
        loop {
            let page = reading.feed_page(Audience::Caller, after, limit).await?;
            if !page.items.is_empty() {
                return Ok(page);
            }
            after = after.max(reading.sequence());
            match reading.later(deadline).await? {
                Some(later) => reading = later,
                None => return Ok(page),
            }
        }
    }

    /// It is empty only if nothing is left, since a follower that passes `after` could not get past it.
    async fn feed_page(&self, audience: Audience, after: Seq, limit: usize) -> Result<Page<FeedItem>> {
        let (viewer, through) = (self.viewer()?, self.sequence());
        let (mut last_id, mut chunk_rows) = (FeedItem::id(after, u64::MAX), limit + 1);
        let (mut items, mut hidden, mut previous) = (Vec::new(), 0, None);
        let mut goes_on = after < through;
        while goes_on {
            let rows = self.current()?.feed_rows(last_id, chunk_rows).await?;
            goes_on = rows.len() == chunk_rows;
            (last_id, chunk_rows) = (rows.last().map_or(last_id, |row| row.id), CHUNK_ROWS);
            for row in rows {
                let item: FeedItem = resource(row)?;
                let is_full = items.len() >= limit || (hidden >= HIDDEN_ROWS && !items.is_empty());
                if let Some((command, seq)) = previous.replace((item.correlation_id, item.sequence))
                    && command != item.correlation_id
                    && is_full
                {
                    return Ok(Page { items, next_cursor: Some(seq.to_string()) });
                }
                match audience {
                    Audience::Caller if !viewer.sees_feed_item(&item) => hidden += 1,
                    Audience::Caller | Audience::Operator => items.push(item),
                }
            }
        }
        Ok(Page { items, next_cursor: None })
    }
}
