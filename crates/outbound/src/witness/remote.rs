//! The log's end of the protocol: what a server asks of one witness.

use std::{str::FromStr, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use govledger_client::reqwest::{Response, StatusCode};
use govledger_ledger::Ledger;
use govledger_log::{AddCheckpoint, Hash, Origin, SignedCheckpoint, WitnessKey};
use govledger_model::{CompanyId, ConsistencyQuery, Seq};

use super::{origin_hash, silence::Silence};
use crate::peer::Peer;

const TIMEOUT: Duration = Duration::from_secs(10);
const ANSWER_BYTES: usize = 64 << 10;
/// How often a witness is asked in one round. The first request may only learn its size, and another server may
/// move that meanwhile.
const TRIES: usize = 3;

/// A witness as a server knows it, written `KEY@URL`. The URL is its submission and monitoring prefix.
#[derive(Clone)]
pub struct RemoteWitness {
    pub(super) key: WitnessKey,
    peer: Peer,
    silence: Silence,
}

impl FromStr for RemoteWitness {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        // A key's name may hold an `@`, but nothing after its first `+` does.
        let at = text.find('+').and_then(|plus| Some(plus + text[plus..].find('@')?));
        let (key, url) = text.split_at(at.context("expected KEY@URL, as `govledger witness` prints it")?);
        Ok(Self { key: key.parse()?, peer: url[1..].parse()?, silence: Silence::default() })
    }
}

impl RemoteWitness {
    /// The start of its key. Witnesses can share a name, as all do that were given none.
    pub(crate) fn label(&self) -> String {
        format!("{}+{:08x}", self.key.name(), self.key.id())
    }

    /// Holds the log against the witness's latest checkpoints of it, and returns whether they prove a loss. A backup can be
    /// from before a resumption, so the later epochs are asked for too.
    pub(super) async fn shows_loss(&self, ledger: &Ledger, company: CompanyId) -> Result<bool> {
        let Some(head) = ledger.store().head(company.0).await? else { return Ok(false) };
        let mut origin: Origin = head.origin.parse()?;
        let mut is_lost = self.shows_loss_of(&origin, ledger, company).await?;
        loop {
            origin.epoch += 1;
            if !self.shows_loss_of(&origin, ledger, company).await? {
                return Ok(is_lost);
            }
            is_lost = true;
        }
    }

    async fn shows_loss_of(&self, origin: &Origin, ledger: &Ledger, company: CompanyId) -> Result<bool> {
        let origin = origin.to_string();
        let peer = self.peer.clone().below(&origin_hash(&origin)).below("checkpoint");
        let (status, body) = self.answer(peer.get(TIMEOUT)).await?;
        ensure!(!(502..=504).contains(&status.as_u16()), "it answered {status}");
        // It has signed nothing yet, or does not offer this part of the protocol.
        let Ok(witnessed) = SignedCheckpoint::parse(&body) else { return Ok(false) };
        let is_lost =
            witnessed.unverified().origin == origin && ledger.proves_loss(company, &witnessed).await?;
        if is_lost {
            let (name, size) = (self.key.name(), witnessed.unverified().size);
            tracing::error!(%company, "witness `{name}` holds a checkpoint of {size} events that this log lacks");
        }
        Ok(is_lost)
    }

    /// Gives the witness's signature lines.
    pub(super) async fn ask(
        &self,
        ledger: &Ledger,
        company: CompanyId,
        checkpoint: &SignedCheckpoint,
        old_size: &mut Seq,
    ) -> Result<Vec<u8>> {
        let size = checkpoint.unverified().size;
        // Taken, so that after any failure the witness is asked afresh where it stands.
        let mut from = Some(std::mem::take(old_size)).filter(|from| *from <= size).unwrap_or_default();
        for _ in 0..TRIES {
            // A proof loads the company, which a log that has not grown must be spared.
            let path = if from == 0 || from == size {
                Vec::new()
            } else {
                consistency(ledger, company, from, size).await?
            };
            let request = AddCheckpoint { old_size: from, path, checkpoint: checkpoint.clone() };
            let peer = self.peer.clone().below("add-checkpoint");
            let signed = match self.answer(peer.post(&[], request.to_string(), TIMEOUT)).await? {
                (StatusCode::OK, lines) => {
                    *old_size = size;
                    return Ok(lines);
                }
                (StatusCode::CONFLICT, body) => Some(AddCheckpoint::parse_conflict(&body)?),
                (StatusCode::UNPROCESSABLE_ENTITY, _) => None,
                (StatusCode::NOT_FOUND, _) => bail!("it does not know `{}`", checkpoint.unverified().origin),
                (status, _) => bail!("it answered {status}"),
            };
            let claim = match signed.filter(|signed| (from, *signed) != (size, size)) {
                Some(signed) if signed <= size => {
                    from = signed;
                    continue;
                }
                Some(signed) => {
                    let stored = ledger.store().head(company.0).await?.map_or(0, |head| head.size);
                    ensure!(signed > stored, "another server has offered it a later checkpoint");
                    format!("it has signed {signed} events, and this log has only {stored}")
                }
                None => "it has signed another history".to_owned(),
            };
            return Err(self.look_into(claim, ledger, company).await);
        }
        bail!("it keeps naming another size")
    }

    async fn answer(&self, request: impl Future<Output = Result<Response>>) -> Result<(StatusCode, Vec<u8>)> {
        self.silence.guard(TIMEOUT, async { read(request.await?).await }).await
    }

    /// A refusal is only the witness's word. The checkpoint behind it would bear the log's own signature.
    async fn look_into(&self, claim: String, ledger: &Ledger, company: CompanyId) -> anyhow::Error {
        let shown = self.shows_loss(ledger, company).await;
        if let Ok(true) = shown {
            return anyhow::Error::msg(claim);
        }
        ledger.count_unproven_witness_claim();
        let claim = format!("it says that {claim}, but shows no such checkpoint of this server");
        match shown {
            Ok(_) => anyhow::Error::msg(claim),
            Err(error) => error.context(claim),
        }
    }
}

async fn consistency(ledger: &Ledger, company: CompanyId, from: Seq, to: Seq) -> Result<Vec<Hash>> {
    let reading = ledger.read(&ledger.root(company)).await?;
    let proof = reading.consistency(&ConsistencyQuery { from, to: Some(to) }).await?;
    Ok(proof.hashes.into_iter().map(|digest| Hash(digest.0)).collect())
}

async fn read(mut response: Response) -> Result<(StatusCode, Vec<u8>)> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| error.without_url())? {
        body.extend_from_slice(&chunk);
        ensure!(body.len() <= ANSWER_BYTES, "its answer is longer than {} KiB", ANSWER_BYTES >> 10);
    }
    Ok((response.status(), body))
}
