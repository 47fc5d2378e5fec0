//! Holds each log against its witnesses, asks them to cosign, and keeps what they answer.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use futures_util::{StreamExt, future::join_all, stream};
use govledger_ledger::Ledger;
use govledger_log::SignedCheckpoint;
use govledger_model::{CompanyId, Seq};
use tokio::time::timeout;

use super::RemoteWitness;
use crate::following::{Follower, Progress, follow};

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
pub(crate) async fn collect(ledger: Ledger, witnesses: Arc<[RemoteWitness]>) {
    let collector = |company| {
        let (ledger, witnesses) = (ledger.clone(), Arc::clone(&witnesses));
        Some(Collector { ledger, company, old_sizes: vec![None; witnesses.len()], witnesses, latest: None })
    };
    follow(ledger.clone(), collector).await;
}

struct Collector {
    ledger: Ledger,
    company: CompanyId,
    witnesses: Arc<[RemoteWitness]>,
    /// What each witness is believed to have signed last. `None` until the log has been held against it.
    old_sizes: Vec<Option<Seq>>,
    /// With the cosignatures that it has got so far.
    latest: Option<SignedCheckpoint>,
}

impl Collector {
    /// The log's checkpoint, with any cosignatures that it has already. A damaged file of them is replaced.
    async fn checkpoint(&self) -> Result<SignedCheckpoint> {
        let reading = self.ledger.read(&self.ledger.root(self.company)).await?;
        let fresh = SignedCheckpoint::parse(reading.checkpoint().await?.as_bytes())?;
        let kept = reading.witnessed().await.unwrap_or_default();
        Ok(kept.filter(|kept| kept.unverified() == fresh.unverified()).unwrap_or(fresh))
    }

    /// Holds the log against each witness once, and gives the failures. Offers alone would not do: a restored
    /// folder may have every cosignature already, and an unanchored log has no checkpoint to offer.
    async fn compare(&mut self) -> Vec<String> {
        let (ledger, company) = (&self.ledger, self.company);
        let uncompared = self.witnesses.iter().zip(&mut self.old_sizes).filter(|(_, size)| size.is_none());
        let compared = uncompared.map(|(witness, old_size)| async move {
            let outcome = witness.shows_loss(ledger, company).await;
            *old_size = outcome.is_ok().then_some(0);
            outcome.err().map(|error| failure(witness, &error))
        });
        join_all(compared.collect::<Vec<_>>()).await.into_iter().flatten().collect()
    }
}

fn failure(witness: &RemoteWitness, error: &anyhow::Error) -> String {
    format!("witness `{}` did not cosign: {error:#}", witness.key.name())
}

impl Follower for Collector {
    const PERIOD: Duration = Duration::from_secs(1);
    const LONGEST_PAUSE: Duration = Duration::from_secs(30);

    async fn step(&mut self, size: Seq) -> Result<Progress> {
        let mut failures = self.compare().await;
        let mut checkpoint = match self.latest.take().filter(|latest| latest.unverified().size == size) {
            Some(latest) => latest,
            None => self.checkpoint().await?,
        };
        let (ledger, company, offered) = (&self.ledger, self.company, &checkpoint);
        let lacking = self.witnesses.iter().zip(&mut self.old_sizes);
        let lacking = lacking.filter(|(witness, _)| offered.cosigned_at(&witness.key).is_err());
        let asked = lacking.map(|(witness, old_size)| async move {
            Some((witness, witness.ask(ledger, company, offered, old_size.as_mut()?).await))
        });

        let mut has_gained = false;
        for (witness, answer) in join_all(asked.collect::<Vec<_>>()).await.into_iter().flatten() {
            match answer.and_then(|answer| Ok(checkpoint.add_cosignature(&answer, &witness.key)?)) {
                Ok(_) => has_gained = true,
                Err(error) => failures.push(failure(witness, &error)),
            }
        }
        if has_gained {
            ledger.keep_witnessed(company, &checkpoint).await?;
        }
        self.latest = Some(checkpoint);
        ensure!(failures.is_empty(), failures.join("; "));
        Ok(Progress::CaughtUp)
    }
}
