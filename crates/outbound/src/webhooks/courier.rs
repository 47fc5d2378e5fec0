//! Delivers one company's feed or events to one webhook, an item at a time.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant, UNIX_EPOCH},
};

use anyhow::{Result, anyhow};
use govledger_client::reqwest::StatusCode;
use govledger_describe::Ocsf;
use govledger_model::{CompanyId, Seq, Timestamp};
use serde_json::{Value, json};

use super::{
    Endpoint,
    types::{Types, ocsf_type},
};
use crate::following::{Follower, Progress, RetryAfter};

const TIMEOUT: Duration = Duration::from_secs(20);
/// A page of OCSF holds text. An older one is made again, so that text which was erased meanwhile is not sent.
const TEXT_LIFE: Duration = Duration::from_secs(1);
/// Every company can hold a page while it waits for its turn, so a page ends with the event that passes this.
const PAGE_BYTES: usize = 256 << 10;

pub(super) struct Courier {
    endpoint: Arc<Endpoint>,
    company: CompanyId,
    /// The rest of a page. The cursor moves once a page, since that write competes with commands.
    undelivered: VecDeque<Delivery>,
    /// Where that page ends.
    through: Option<Seq>,
    /// When it was made, unless a delivery has failed since.
    fresh_since: Option<Instant>,
}

struct Delivery {
    /// A sequence alone could come twice: in another company, or after a log is resumed from a backup.
    id: String,
    sequence: Seq,
    body: String,
}

impl Courier {
    pub(super) fn new(endpoint: &Arc<Endpoint>, company: CompanyId) -> Self {
        Self {
            endpoint: Arc::clone(endpoint),
            company,
            undelivered: VecDeque::new(),
            through: None,
            fresh_since: None,
        }
    }

    /// The next deliveries, and the last event that was looked at for them, if any was.
    async fn next_page(&self, size: Seq) -> Result<(VecDeque<Delivery>, Option<Seq>)> {
        let (Endpoint { ledger, cursor, types, .. }, company) = (&*self.endpoint, self.company);
        let after = ledger.cursors(cursor).get(company).await?;
        let body = |r#type: Value, at: Timestamp, data: Value| {
            json!({ "type": r#type, "timestamp": at, "company_id": company, "data": data }).to_string()
        };
        Ok(match types {
            _ if after >= size => (VecDeque::new(), None),
            Types::Feed(wanted) => {
                // Events that give no item move the cursor too. The store's size has no seal, so it cannot say how far.
                let seen = ledger.read(&ledger.root(company)).await?.sequence();
                let items = ledger.whole_feed(company, after).await?;
                let deliveries =
                    items.iter().filter(|(item, _)| wanted.contains(&item.r#type)).map(|(item, at)| {
                        Delivery {
                            id: format!("msg_{}_{}", item.correlation_id.0.simple(), item.id.as_u64_pair().1),
                            sequence: item.sequence,
                            body: body(json!(item.r#type), *at, json!(item)),
                        }
                    });
                let through = items.last().map_or(seen, |(item, _)| item.sequence);
                page_of(deliveries, after, through)
            }
            Types::Ocsf(wanted) => {
                let page = ledger
                    .whole_activity(company, after, |it| wanted.contains(&(it.action(), it.decision())))
                    .await?;
                let deliveries = page.items.iter().map(|activity| Delivery {
                    id: format!("msg_{}", activity.receipt_id.1.0.simple()),
                    sequence: activity.sequence,
                    body: body(
                        ocsf_type(activity.action, activity.decision).into(),
                        activity.at,
                        json!(Ocsf { company, activity }),
                    ),
                });
                page_of(deliveries, after, page.through)
            }
        })
    }

    async fn deliver(&self, Delivery { id, sequence, body }: &Delivery) -> Result<()> {
        let Endpoint { receiver, secrets, gone, .. } = &*self.endpoint;
        let timestamp = UNIX_EPOCH.elapsed()?.as_secs().to_string();
        let headers = [
            ("content-type", "application/json"),
            ("webhook-id", id),
            ("webhook-timestamp", &timestamp),
            ("webhook-signature", &secrets.sign(id, &timestamp, body)?),
        ];
        let response = receiver.post(&headers, body.clone(), TIMEOUT).await?;
        // Its body is never read, so it may be of any size.
        match response.status() {
            status if status.is_success() => return Ok(()),
            StatusCode::GONE => gone.cancel(),
            _ => {}
        }
        let failure = anyhow!("{receiver} answered {} to event {sequence}", response.status());
        Err(RetryAfter::attach(failure, &response))
    }
}

/// The first of the deliveries that lie between two events, and where those end.
fn page_of(
    deliveries: impl Iterator<Item = Delivery>,
    after: Seq,
    through: Seq,
) -> (VecDeque<Delivery>, Option<Seq>) {
    let (mut page, mut bytes) = (VecDeque::<Delivery>::new(), 0);
    for delivery in deliveries {
        if bytes >= PAGE_BYTES && page.back().is_some_and(|last| last.sequence < delivery.sequence) {
            return (page, Some(delivery.sequence - 1));
        }
        bytes += delivery.body.len();
        page.push_back(delivery);
    }
    (page, Some(through).filter(|through| *through > after))
}

impl Follower for Courier {
    const PERIOD: Duration = Duration::from_millis(500);
    const LONGEST_PAUSE: Duration = Duration::from_secs(300);

    async fn step(&mut self, size: Seq) -> Result<Progress> {
        let Endpoint { ledger, cursor, types, .. } = &*self.endpoint;
        let is_stale =
            matches!(types, Types::Ocsf(_)) && self.fresh_since.is_none_or(|it| it.elapsed() > TEXT_LIFE);
        if let Some(next) = self.undelivered.front().filter(|_| is_stale) {
            ledger.cursors(cursor).advance(self.company, next.sequence - 1).await?;
            (self.undelivered, self.through) = (VecDeque::new(), None);
        }
        if self.through.is_none() {
            (self.undelivered, self.through) = self.next_page(size).await?;
            self.fresh_since = Some(Instant::now());
        }
        let Some(through) = self.through else { return Ok(Progress::CaughtUp) };
        if let Some(delivery) = self.undelivered.front() {
            if let Err(error) = self.deliver(delivery).await {
                self.fresh_since = None;
                // So the lag counts from this item, and not from the start of its page.
                let _ = ledger.cursors(cursor).advance(self.company, delivery.sequence - 1).await;
                return Err(error);
            }
            self.undelivered.pop_front();
        }
        if self.undelivered.is_empty() {
            ledger.cursors(cursor).advance(self.company, through).await?;
            self.through = None;
        }
        Ok(Progress::Behind)
    }
}
