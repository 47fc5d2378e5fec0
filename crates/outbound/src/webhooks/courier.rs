//! Delivers one company's feed to one webhook, an item at a time.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use anyhow::{Result, anyhow};
use govledger_client::reqwest::{StatusCode, header::RETRY_AFTER};
use govledger_model::{CompanyId, FeedItem, Seq, Timestamp};
use serde_json::json;

use super::Endpoint;
use crate::following::{Follower, Progress, RetryAfter};

const TIMEOUT: Duration = Duration::from_secs(20);

pub(super) struct Courier {
    endpoint: Arc<Endpoint>,
    company: CompanyId,
    /// The rest of a page. The cursor moves once a page, since that write competes with commands.
    undelivered: VecDeque<(FeedItem, Timestamp)>,
}

impl Courier {
    pub(super) fn new(endpoint: &Arc<Endpoint>, company: CompanyId) -> Self {
        Self { endpoint: Arc::clone(endpoint), company, undelivered: VecDeque::new() }
    }

    async fn next_page(&self, size: Seq) -> Result<Vec<(FeedItem, Timestamp)>> {
        let Endpoint { ledger, cursor, .. } = &*self.endpoint;
        match ledger.cursors(cursor).get(self.company).await? {
            after if after < size => Ok(ledger.whole_feed(self.company, after).await?),
            _ => Ok(Vec::new()),
        }
    }

    async fn deliver(&self, item: &FeedItem, at: Timestamp) -> Result<()> {
        let Endpoint { receiver, secrets, gone, .. } = &*self.endpoint;
        let body = json!({ "type": item.r#type, "timestamp": at, "company_id": self.company, "data": item })
            .to_string();
        // A sequence alone could come twice: in another company, or after a log is resumed from a backup.
        let id = format!("msg_{}_{}", item.correlation_id.0.simple(), item.id.as_u64_pair().1);
        let timestamp = UNIX_EPOCH.elapsed()?.as_secs().to_string();
        let headers = [
            ("content-type", "application/json"),
            ("webhook-id", &id),
            ("webhook-timestamp", &timestamp),
            ("webhook-signature", &secrets.sign(&id, &timestamp, &body)?),
        ];
        let response = receiver.post(&headers, body, TIMEOUT).await?;
        match response.status() {
            status if status.is_success() => return Ok(()),
            StatusCode::GONE => gone.cancel(),
            _ => {}
        }
        let failure = anyhow!("{receiver} answered {} to event {}", response.status(), item.sequence);
        Err(match response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok()) {
            Some(seconds) => failure.context(RetryAfter(Duration::from_secs(seconds))),
            None => failure,
        })
    }
}

impl Follower for Courier {
    const PERIOD: Duration = Duration::from_millis(500);
    const LONGEST_PAUSE: Duration = Duration::from_secs(300);

    async fn step(&mut self, size: Seq) -> Result<Progress> {
        if self.undelivered.is_empty() {
            self.undelivered = self.next_page(size).await?.into();
        }
        let Some((item, at)) = self.undelivered.front() else { return Ok(Progress::CaughtUp) };
        self.deliver(item, *at).await?;
        if self.undelivered.len() == 1 {
            let Endpoint { ledger, cursor, .. } = &*self.endpoint;
            ledger.cursors(cursor).advance(self.company, item.sequence).await?;
        }
        self.undelivered.pop_front();
        Ok(Progress::Behind)
    }
}
