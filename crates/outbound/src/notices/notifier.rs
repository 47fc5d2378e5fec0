//! Tells one receiver the news of one company.
//!
//! Nothing is queued. Each message is made from all that has happened after the cursors and is still so, which
//! merges bursts, and leaves out what was settled while the receiver was away.

use std::{
    sync::{Arc, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use govledger_ledger::FeedScan;
use govledger_model::{CompanyId, Seq, Timestamp};

use super::{
    Endpoint,
    formats::{Line, Message},
    lease::Lease,
    sentences::Sentences,
};
use crate::following::{Follower, Progress, RetryAfter};

const TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than a message takes, and short enough that another server can step in while an agent still waits.
const LEASE: Duration = Duration::from_secs(15);
/// What happens so soon after a message is merged into the next.
const GAP: Duration = Duration::from_secs(2);
/// How often to look at the clock, and at a lease that another server has.
const REST: Duration = Duration::from_secs(1);
/// Tokens are looked through so long after the log has moved, and not at each event.
const SWEEP_SECONDS: u64 = 60;
/// A cursor that is further in the future comes from a clock that has been set back since.
const SKEW_SECONDS: u64 = 3_600;

/// How far the receiver has been told.
#[derive(Clone, Copy, PartialEq)]
struct Told {
    seq: Seq,
    /// No event says that a token has come near its expiry, so their cursor is a time.
    tokens_until: Timestamp,
}

pub(super) struct Notifier {
    endpoint: Arc<Endpoint>,
    company: CompanyId,
    token_cursor: String,
    /// The size of the log when there was last nothing more to tell.
    settled_size: Seq,
    /// When to look through the tokens. Until then, an idle company can leave memory.
    sweep_at: Option<Timestamp>,
    /// Kept until the cursors have it, so that a database which takes no writes causes no repeats.
    unstored: Option<Told>,
    pause_end: Instant,
    scan: FeedScan,
}

impl Notifier {
    pub(super) fn new(endpoint: &Arc<Endpoint>, company: CompanyId) -> Self {
        Self {
            endpoint: Arc::clone(endpoint),
            company,
            token_cursor: endpoint.cursor.clone() + govledger_ledger::Cursors::OF_TIME,
            settled_size: 0,
            sweep_at: Some(Timestamp::MIN),
            unstored: None,
            pause_end: Instant::now(),
            scan: FeedScan::default(),
        }
    }

    async fn told(&self) -> Result<Told> {
        let Endpoint { ledger, cursor, .. } = &*self.endpoint;
        let (seq, tokens) =
            (ledger.cursors(cursor).get(self.company).await?, ledger.cursors(&self.token_cursor));
        let tokens_until = Timestamp::from_micros(tokens.get(self.company).await?.try_into()?);
        if tokens_until > ledger.now().plus_seconds(SKEW_SECONDS) {
            tokens.reset(self.company).await?;
            return Ok(Told { seq, tokens_until: Timestamp::from_micros(0) });
        }
        Ok(Told { seq, tokens_until })
    }

    async fn store(&mut self) -> Result<()> {
        let (Endpoint { ledger, cursor, .. }, Some(told)) = (&*self.endpoint, self.unstored) else {
            return Ok(());
        };
        ledger
            .cursors(&self.token_cursor)
            .advance(self.company, told.tokens_until.micros().try_into()?)
            .await?;
        ledger.cursors(cursor).advance(self.company, told.seq).await?;
        self.unstored = None;
        Ok(())
    }

    /// Tells all that there is, unless another server is at it.
    async fn tell(&mut self, sweeps: bool) -> Result<()> {
        let (endpoint, company) = (Arc::clone(&self.endpoint), self.company);
        let Endpoint { ledger, cursor, format, console, .. } = &*endpoint;
        let before = self.told().await?;
        let reading = ledger.read(&ledger.root(company)).await?;
        let mut news = reading.news(before.seq, before.tokens_until, &mut self.scan).await?;
        let mut after = Told { seq: reading.sequence(), ..before };
        let mut sweep_at = self.sweep_at.into_iter().chain([ledger.now().plus_seconds(SWEEP_SECONDS)]).min();
        if sweeps {
            let expiring = reading.expiring_tokens(before.tokens_until)?;
            news.tokens.extend(expiring.tokens);
            (after.tokens_until, sweep_at) = (expiring.latest.unwrap_or(before.tokens_until), expiring.next);
        }
        let lines =
            Sentences { reading: &reading, format: *format, console: console.as_deref() }.of(&news).await?;
        drop(reading);

        // So the lag counts from the oldest event that is still to be told, and no retry reads what came before it.
        let untold = news.first.map_or(after.seq, |first| first - 1);
        if untold > before.seq {
            ledger.cursors(cursor).advance(company, untold).await?;
        }
        if lines.is_empty()
            || self.send_in_turn(&lines, Told { seq: untold.max(before.seq), ..before }, after).await?
        {
            (self.settled_size, self.sweep_at) = (after.seq, sweep_at);
        }
        Ok(())
    }

    /// Sends the lines that lead from one place to another. False if another server has the turn, or has just had it.
    async fn send_in_turn(&mut self, lines: &[Line], from: Told, to: Told) -> Result<bool> {
        let endpoint = Arc::clone(&self.endpoint);
        let Some(lease) = Lease::take(endpoint.ledger.store(), self.company, &endpoint.cursor, LEASE).await?
        else {
            self.pause_end = Instant::now() + REST;
            return Ok(false);
        };
        if self.told().await? != from {
            return lease.end_after(Duration::ZERO).await.map(|()| false);
        }
        if let Err(error) = endpoint.send(lines).await {
            // Another server may have better luck. If the lease cannot be ended, it runs out.
            let _ = lease.end_after(RetryAfter::of(&error)).await;
            return Err(error);
        }
        self.unstored = Some(to);
        self.store().await?;
        let ended = lease.end_after(GAP).await;
        self.pause_end = Instant::now() + GAP;
        ended.map(|()| true)
    }

    fn pause_left(&self) -> Duration {
        self.pause_end.max(*self.endpoint.asked_pause_end()).saturating_duration_since(Instant::now())
    }
}

impl Endpoint {
    async fn send(&self, lines: &[Line]) -> Result<()> {
        let Message { headers, body } = self.format.message(lines);
        let response = self.peer.post(&headers, body, TIMEOUT).await?;
        if response.status().is_success() {
            return Ok(());
        }
        // Its body is never read: it may be of any size, and may repeat the URL.
        let failure = RetryAfter::attach(anyhow!("{} answered {}", self.peer, response.status()), &response);
        let mut end = self.asked_pause_end();
        *end = (Instant::now() + RetryAfter::of(&failure)).max(*end);
        Err(failure)
    }

    fn asked_pause_end(&self) -> MutexGuard<'_, Instant> {
        self.asked_pause_end.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Follower for Notifier {
    const PERIOD: Duration = Duration::from_millis(500);
    const LONGEST_PAUSE: Duration = Duration::from_secs(30);

    async fn step(&mut self, size: Seq) -> Result<Progress> {
        self.store().await?;
        let sweeps = self.sweep_at.is_some_and(|at| at <= self.endpoint.ledger.now());
        if (size > self.settled_size || sweeps) && self.pause_left().is_zero() {
            self.tell(sweeps).await?;
        }
        Ok(Progress::CaughtUp)
    }

    /// It pauses here and not in a step, which would keep other companies from their turns.
    fn longest_rest(&self) -> Duration {
        Some(self.pause_left()).filter(|left| !left.is_zero()).unwrap_or(REST)
    }
}
