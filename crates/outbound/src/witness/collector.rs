//! The log's end of the protocol: asks witnesses to cosign, and keeps what they answer.

use std::{str::FromStr, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use futures_util::future::join_all;
use govledger_client::reqwest::StatusCode;
use govledger_ledger::Ledger;
use govledger_log::{AddCheckpoint, Hash, SignedCheckpoint, WitnessKey};
use govledger_model::{CompanyId, ConsistencyQuery, Seq};

use crate::{
    following::{Follower, Progress, follow},
    peer::Peer,
};

const TIMEOUT: Duration = Duration::from_secs(10);
const ANSWER_BYTES: usize = 64 << 10;
/// How often a witness is asked in one round. The first request may only learn its size, and another server may
/// move that meanwhile.
const TRIES: usize = 3;

/// A witness as a server knows it, written `KEY@URL`. The URL is its submission prefix.
#[derive(Clone)]
pub struct RemoteWitness {
    key: WitnessKey,
    peer: Peer,
}

impl FromStr for RemoteWitness {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        // A key's name may hold an `@`, but nothing after its first `+` does.
        let at = text.find('+').and_then(|plus| Some(plus + text[plus..].find('@')?));
        let (key, url) = text.split_at(at.context("expected KEY@URL, as `govledger witness` prints it")?);
        Ok(Self { key: key.parse()?, peer: url[1..].parse::<Peer>()?.below("add-checkpoint") })
    }
}

/// Collects cosignatures for every company, until it is dropped.
pub(crate) async fn collect(ledger: Ledger, witnesses: Arc<[RemoteWitness]>) {
    let collector = |company| {
        let (ledger, witnesses) = (ledger.clone(), Arc::clone(&witnesses));
        Some(Collector { ledger, company, old_sizes: vec![0; witnesses.len()], witnesses, latest: None })
    };
    follow(ledger.clone(), collector).await;
}

struct Collector {
    ledger: Ledger,
    company: CompanyId,
    witnesses: Arc<[RemoteWitness]>,
    /// What each witness is believed to have signed last.
    old_sizes: Vec<Seq>,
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
}

impl Follower for Collector {
    const PERIOD: Duration = Duration::from_secs(1);
    const LONGEST_PAUSE: Duration = Duration::from_secs(30);

    async fn step(&mut self, size: Seq) -> Result<Progress> {
        let mut checkpoint = match self.latest.take().filter(|latest| latest.unverified().size == size) {
            Some(latest) => latest,
            None => self.checkpoint().await?,
        };
        let lacking = self.witnesses.iter().zip(&mut self.old_sizes);
        let lacking = lacking.filter(|(witness, _)| checkpoint.cosigned_at(&witness.key).is_err());
        let (ledger, company, offered) = (&self.ledger, self.company, &checkpoint);
        let asked = lacking.map(|(witness, old_size)| async move {
            (&witness.key, witness.ask(ledger, company, offered, old_size).await)
        });

        let (mut has_gained, mut failures) = (false, Vec::new());
        for (key, answer) in join_all(asked.collect::<Vec<_>>()).await {
            match answer.and_then(|answer| Ok(checkpoint.add_cosignature(&answer, key)?)) {
                Ok(_) => has_gained = true,
                Err(error) => failures.push(format!("witness `{}` did not cosign: {error:#}", key.name())),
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

async fn consistency(ledger: &Ledger, company: CompanyId, from: Seq, to: Seq) -> Result<Vec<Hash>> {
    let reading = ledger.read(&ledger.root(company)).await?;
    let proof = reading.consistency(&ConsistencyQuery { from, to: Some(to) }).await?;
    Ok(proof.hashes.into_iter().map(|digest| Hash(digest.0)).collect())
}

impl RemoteWitness {
    /// Gives the witness's signature lines.
    async fn ask(
        &self,
        ledger: &Ledger,
        company: CompanyId,
        checkpoint: &SignedCheckpoint,
        old_size: &mut Seq,
    ) -> Result<Vec<u8>> {
        let size = checkpoint.unverified().size;
        for _ in 0..TRIES {
            // Taken, so that after any failure the witness is asked afresh where it stands.
            let from = std::mem::take(old_size);
            ensure!(from <= size, "it has signed {from} events, and this log has only {size}");
            let path = if from == 0 { Vec::new() } else { consistency(ledger, company, from, size).await? };
            let request = AddCheckpoint { old_size: from, path, checkpoint: checkpoint.clone() };
            match self.post(&request).await? {
                (StatusCode::OK, lines) => {
                    *old_size = size;
                    return Ok(lines);
                }
                (StatusCode::CONFLICT, body) => *old_size = AddCheckpoint::parse_conflict(&body)?,
                (StatusCode::UNPROCESSABLE_ENTITY, _) => bail!("it has signed another history"),
                (StatusCode::NOT_FOUND, _) => bail!("it does not know `{}`", checkpoint.unverified().origin),
                (status, _) => bail!("it answered {status}"),
            }
            ensure!((from, *old_size) != (size, size), "it has signed another history");
        }
        bail!("it keeps naming another size")
    }

    async fn post(&self, request: &AddCheckpoint) -> Result<(StatusCode, Vec<u8>)> {
        let (mut response, mut body) = (self.peer.post(&[], request.to_string(), TIMEOUT).await?, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(|error| error.without_url())? {
            body.extend_from_slice(&chunk);
            ensure!(body.len() <= ANSWER_BYTES, "its answer is longer than {} KiB", ANSWER_BYTES >> 10);
        }
        Ok((response.status(), body))
    }
}
