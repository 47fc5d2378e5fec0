//! Follows every company's log from the side, so that no command ever waits for a follower.

use std::{collections::HashMap, fmt, sync::Arc, time::Duration};

use anyhow::Result;
use govledger_client::reqwest::{Response, header::RETRY_AFTER};
use govledger_ledger::Ledger;
use govledger_model::{CompanyId, Seq};
use tokio::{
    sync::{Semaphore, watch},
    task::JoinSet,
    time::{sleep, timeout},
};
use tracing::Instrument;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
pub(crate) const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(3_600);
const COMPANIES_AT_ONCE: usize = 8;

/// Work that keeps up with one company's log, such as delivering webhooks.
pub(crate) trait Follower: Send + 'static {
    /// How often to look whether the log has moved.
    const PERIOD: Duration;
    /// Where the pause after a failure stops doubling.
    const LONGEST_PAUSE: Duration;

    /// Takes one step after a log of this size. A step that fails is taken again.
    fn step(&mut self, size: Seq) -> impl Future<Output = Result<Progress>> + Send;

    /// How long it rests once it has caught up, if the log does not move.
    fn longest_rest(&self) -> Duration {
        Duration::MAX
    }
}

#[derive(PartialEq)]
pub(crate) enum Progress {
    Behind,
    CaughtUp,
}

/// Attached to the error of a step, when the other side has sent `Retry-After`.
#[derive(Debug)]
pub(crate) struct RetryAfter(pub(crate) Duration);

impl RetryAfter {
    /// The failure, with the seconds that its response asks for.
    pub(crate) fn attach(failure: anyhow::Error, response: &Response) -> anyhow::Error {
        match response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok()) {
            Some(seconds) => failure.context(Self(Duration::from_secs(seconds))),
            None => failure,
        }
    }

    /// How long a failure asks to wait, within the limit.
    pub(crate) fn of(failure: &anyhow::Error) -> Duration {
        failure.downcast_ref().map_or(Duration::ZERO, |Self(asked)| LONGEST_ASKED_PAUSE.min(*asked))
    }
}

impl fmt::Display for RetryAfter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "asked to wait {} seconds", self.0.as_secs())
    }
}

/// Runs a follower for each company that has one, until it is dropped.
///
/// It looks only at the sizes in the store, which also shows what other servers append, and which lets an idle
/// company leave memory.
pub(crate) async fn follow<F: Follower>(ledger: Ledger, follower_of: impl Fn(CompanyId) -> Option<F>) {
    let (mut followers, mut sizes) = (JoinSet::new(), HashMap::new());
    let turns = Arc::new(Semaphore::new(COMPANIES_AT_ONCE));
    loop {
        // A store that cannot be read is the ledger's to report.
        for (company, size) in ledger.store().companies().await.unwrap_or_default() {
            let known = sizes.entry(company).or_insert_with(|| {
                let (sender, receiver) = watch::channel(0);
                if let Some(follower) = follower_of(company.into()) {
                    let span = tracing::warn_span!("log", %company);
                    followers.spawn(keep_up(follower, receiver, Arc::clone(&turns)).instrument(span));
                }
                sender
            });
            known.send_if_modified(|known| std::mem::replace(known, size) != size);
        }
        sleep(F::PERIOD).await;
    }
}

async fn keep_up<F: Follower>(mut follower: F, mut sizes: watch::Receiver<Seq>, turns: Arc<Semaphore>) {
    let mut rest = Duration::MAX;
    while !matches!(timeout(rest, sizes.changed()).await, Ok(Err(_))) {
        let mut pause = FIRST_PAUSE;
        loop {
            let turn = turns.acquire().await;
            let size = *sizes.borrow_and_update();
            let outcome = follower.step(size).await;
            drop(turn);
            match outcome {
                Ok(Progress::CaughtUp) => break,
                Ok(Progress::Behind) => pause = FIRST_PAUSE,
                Err(error) => {
                    let wait = jittered(pause).max(RetryAfter::of(&error));
                    tracing::warn!("{error:#}; trying again in {wait:.1?}");
                    sleep(wait).await;
                    pause = F::LONGEST_PAUSE.min(pause * 2);
                }
            }
        }
        rest = follower.longest_rest();
    }
}

/// Between half of the pause and all of it, so that followers that failed together do not return together.
fn jittered(pause: Duration) -> Duration {
    pause - pause * (getrandom::u32().unwrap_or_default() % 500) / 1_000
}
