//! Holds each log against its witnesses, asks them to cosign, and keeps what they answer.

use std::{
    sync::Arc,
    time::{Duration, Instant, UNIX_EPOCH},
};

use anyhow::{Result, ensure};
use futures_util::{StreamExt, future::join_all, stream};
use govledger_ledger::Ledger;
use govledger_log::{CLOCK_SKEW_SECONDS, SignedCheckpoint};
use govledger_model::{CompanyId, Seq};
use tokio::time::timeout;

use super::RemoteWitness;
use crate::{
    following::{Follower, Progress, follow},
    lag::Lag,
};

/// How long witnesses can hold up a start.
const START_WAIT: Duration = Duration::from_secs(5);
const COMPARED_AT_ONCE: usize = 8;

/// Holds every log against every witness that answers in time. The collectors make up for whatever fails here.
pub(crate) async fn compare_all(ledger: &Ledger, witnesses: &[RemoteWitness]) {
    let companies = ledger.company_ids().await.unwrap_or_default();
    let with = |witness| {
        let compare =
            move |company| async move { _ = RemoteWitness::shows_loss(witness, ledger, company).await };
        stream::iter(companies.clone()).for_each_concurrent(COMPARED_AT_ONCE, compare)
    };
    if timeout(START_WAIT, join_all(witnesses.iter().map(with))).await.is_err() {
        tracing::warn!("a witness is slow, so the server starts before it has compared every log with it");
    }
}

/// Collects cosignatures for every company, until it is dropped.
pub(crate) async fn collect(
    ledger: Ledger,
    witnesses: Arc<[RemoteWitness]>,
    lags: Arc<[Arc<Lag>]>,
    refresh: Duration,
) {
    let collector = |company| {
        let (ledger, witnesses, lags) = (ledger.clone(), Arc::clone(&witnesses), Arc::clone(&lags));
        let standings = vec![Standing::default(); witnesses.len()];
        Some(Collector { ledger, company, witnesses, lags, refresh, standings, latest: None })
    };
    follow(ledger.clone(), collector).await;
}

struct Collector {
    ledger: Ledger,
    company: CompanyId,
    witnesses: Arc<[RemoteWitness]>,
    lags: Arc<[Arc<Lag>]>,
    refresh: Duration,
    standings: Vec<Standing>,
    /// With the cosignatures that it has got so far. Offering it again does not load the company.
    latest: Option<SignedCheckpoint>,
}

/// Where one witness stands with the log.
#[derive(Clone, Default)]
struct Standing {
    /// What it is believed to have signed last. `None` until the log has been held against it.
    old_size: Option<Seq>,
    /// When its cosignature of the latest checkpoint was kept, by a clock that the witness cannot move.
    kept_at: Option<Instant>,
}

impl Collector {
    async fn checkpoint(&self) -> Result<SignedCheckpoint> {
        let reading = self.ledger.read(&self.ledger.root(self.company)).await?;
        Ok(SignedCheckpoint::parse(reading.checkpoint().await?.as_bytes())?)
    }

    /// Keeps new cosignatures, beside the earlier ones of witnesses that are behind. A damaged file is replaced, and
    /// so is what belongs to a history that was given up.
    async fn keep(&self, checkpoint: &SignedCheckpoint) -> Result<()> {
        let new = checkpoint.unverified();
        let mut kept = self.ledger.cosigned(self.company).await.unwrap_or_default().filter(|old| {
            let old = old.unverified();
            old == new || (old.origin == new.origin && old.size < new.size)
        });
        kept.add(checkpoint.clone());
        self.ledger.keep_cosigned(self.company, &kept).await?;
        self.lags.iter().for_each(|lag| lag.mark_changed(self.company));
        Ok(())
    }

    /// Holds the log against each witness once, and gives the failures. Offers alone would not do: a restored
    /// folder may have every cosignature already, and an unanchored log has no checkpoint to offer.
    async fn compare(&mut self) -> Vec<String> {
        let (ledger, company) = (&self.ledger, self.company);
        let uncompared =
            self.witnesses.iter().zip(&mut self.standings).filter(|(_, it)| it.old_size.is_none());
        let compared = uncompared.map(|(witness, standing)| async move {
            let outcome = witness.shows_loss(ledger, company).await;
            standing.old_size = outcome.is_ok().then_some(0);
            outcome.err().map(|error| failure(witness, &error))
        });
        join_all(compared.collect::<Vec<_>>()).await.into_iter().flatten().collect()
    }
}

fn failure(witness: &RemoteWitness, error: &anyhow::Error) -> String {
    format!("witness `{}` did not cosign: {error:#}", witness.key.name())
}

/// Adds a witness's answer. One that an audit would refuse must not replace its earlier cosignature.
fn add_cosignature(checkpoint: &mut SignedCheckpoint, answer: &[u8], witness: &RemoteWitness) -> Result<()> {
    let mut cosigned = checkpoint.clone();
    let ahead =
        cosigned.add_cosignature(answer, &witness.key)?.saturating_sub(UNIX_EPOCH.elapsed()?.as_secs());
    ensure!(
        ahead <= CLOCK_SKEW_SECONDS,
        "its answer is dated {ahead} seconds in the future: check its clock and this server's"
    );
    *checkpoint = cosigned;
    Ok(())
}

impl Follower for Collector {
    const PERIOD: Duration = Duration::from_secs(1);
    const LONGEST_PAUSE: Duration = Duration::from_secs(30);

    async fn step(&mut self, size: Seq) -> Result<Progress> {
        let mut failures = self.compare().await;
        let mut checkpoint = match self.latest.take().filter(|latest| latest.unverified().size == size) {
            Some(latest) => latest,
            None => {
                self.standings.iter_mut().for_each(|standing| standing.kept_at = None);
                self.checkpoint().await?
            }
        };
        let (ledger, company, offered, refresh) = (&self.ledger, self.company, &checkpoint, self.refresh);
        let due = self.witnesses.iter().zip(&mut self.standings).enumerate();
        let due = due.filter(|(_, (_, standing))| standing.kept_at.is_none_or(|at| at.elapsed() >= refresh));
        let asked = due.map(|(index, (witness, standing))| async move {
            Some((index, witness.ask(ledger, company, offered, standing.old_size.as_mut()?).await))
        });

        let mut gained = Vec::new();
        for (index, answer) in join_all(asked.collect::<Vec<_>>()).await.into_iter().flatten() {
            let witness = &self.witnesses[index];
            match answer.and_then(|answer| add_cosignature(&mut checkpoint, &answer, witness)) {
                Ok(()) => gained.push(index),
                Err(error) => failures.push(failure(witness, &error)),
            }
        }
        self.latest = Some(checkpoint.clone());
        if !gained.is_empty() {
            self.keep(&checkpoint).await?;
        }
        let now = Instant::now();
        gained.into_iter().for_each(|index| self.standings[index].kept_at = Some(now));
        ensure!(failures.is_empty(), failures.join("; "));
        Ok(Progress::CaughtUp)
    }

    /// An auditor cannot tell an idle log from one that was cut, unless its cosignatures stay fresh.
    fn longest_rest(&self) -> Duration {
        let oldest = self.standings.iter().filter_map(|standing| standing.kept_at).min();
        self.refresh.saturating_sub(oldest.map_or(Duration::ZERO, |at| at.elapsed()))
    }
}
