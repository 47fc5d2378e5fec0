//! The feed, as a long poll.

use std::time::Duration;

use govledger_model::view::FEED;
use govledger_model::{FeedItem, FeedQuery, Page, Seq, Timestamp, limits};
use govledger_store::{Parts, ViewQuery};
use tokio::time::Instant;

use crate::Result;
use crate::integrity::hash_chain::parse_event;
use crate::read::views::{CHUNK_ROWS, HIDDEN_ROWS, resource};
use crate::read::{Reading, paging};

/// Whose view of the feed to take.
#[derive(Clone, Copy)]
enum Audience {
    Caller,
    Operator,
}

impl Reading {
    /// The next page of the whole feed, whoever reads: each item with the time of its event.
    pub(crate) async fn whole_feed(&self, after: Seq) -> Result<Vec<(FeedItem, Timestamp)>> {
        let (company, mut timed) = (self.company_id().0, Vec::new());
        for item in self.feed_page(Audience::Operator, after, limits::PAGE_DEFAULT_ITEMS).await?.items {
            let seq = item.sequence;
            let line = self.reader().chunk(company, seq.saturating_sub(1), seq, Parts::Body).await?.pop();
            timed.push((item, parse_event(seq, &line.map(|line| line.body).unwrap_or_default())?.at));
        }
        Ok(timed)
    }

    /// The changes that the caller may see. A page ends only where a command does.
    pub async fn feed(&self, query: &FeedQuery) -> Result<Page<FeedItem>> {
        let after = paging::cursor(query.cursor.as_deref())?.or(query.after).unwrap_or_default();
        let wait = Duration::from_secs(query.wait.unwrap_or_default());
        self.poll(after, paging::limit(query.limit)?, wait).await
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
        let mut query =
            ViewQuery { after: Some(FeedItem::id(after, u64::MAX)), ..ViewQuery::new(&FEED, limit + 1) };
        let (mut items, mut hidden, mut previous) = (Vec::new(), 0, None);
        let mut goes_on = after < through;
        while goes_on {
            let rows = self.reader().view_rows(self.company_id().0, &query).await?;
            goes_on = rows.len() == query.limit;
            (query.after, query.limit) = (rows.last().map(|row| row.id), CHUNK_ROWS);
            for row in rows {
                let item: FeedItem = resource(row)?;
                // Who may see a later item is for a later state to say.
                if item.sequence > through {
                    return Ok(Page { items, next_cursor: None });
                }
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
