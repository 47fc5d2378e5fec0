//! Whether a receipt is what the stored log holds.

use std::sync::Arc;

use govledger_log::Hash;
use govledger_model::{ChainEvidence, Event, ReceiptEvidence, ReceiptId, ReceiptVerification, Seq};
use govledger_store::{Line, Parts};

use crate::integrity::hash_chain::check_text;
use crate::integrity::verification::Walk;
use crate::read::Reading;
use crate::{Error, Result};

impl Reading {
    /// Checks a receipt's hash, link and text, and then the whole stored chain, or if `quick` only its Merkle proof.
    pub async fn verify_receipt(&self, id: ReceiptId, quick: bool) -> Result<ReceiptVerification> {
        let line = self.receipt_line(id).await?;
        let computed = Hash::leaf(&line.body);
        let previous = Event::parse(&line.body).ok().map(|event| Hash(event.prev.0));
        let expected_previous = self.hash_before(line.seq).await?;
        let (hash_matches, previous_link_matches) =
            (line.hash == computed.0, previous.is_some() && previous == expected_previous);
        let text_matches = self.text_matches(&line).await?;
        let (company_chain, inclusion_proof_valid) = match quick {
            true => (None, Some(self.is_under_the_root(&line).await?)),
            false => (Some(self.company.walks.join(Box::pin(self.walk_chain())).await?), None),
        };
        let is_in_the_log =
            company_chain.as_ref().map(|chain| chain.valid).or(inclusion_proof_valid) == Some(true);
        Ok(ReceiptVerification {
            schema: ReceiptVerification::SCHEMA.to_owned(),
            verified: hash_matches && previous_link_matches && is_in_the_log && text_matches != Some(false),
            quick,
            hash_matches,
            previous_link_matches,
            evidence: ReceiptEvidence {
                sequence: line.seq,
                stored_hash: hex::encode(&line.hash),
                computed_hash: computed.to_string(),
                previous_hash: previous.map(|hash| hash.to_string()),
                expected_previous_hash: expected_previous.map(|hash| hash.to_string()),
                company_chain,
                inclusion_proof_valid,
                text_matches,
            },
        })
    }

    /// A text that is gone without an erasure does not match. A damaged company cannot tell the two apart.
    async fn text_matches(&self, line: &Line) -> Result<Option<bool>> {
        let named = Event::parse(&line.body).ok().and_then(|event| event.text);
        let is_erased = self.state().ok().map(|state| state.is_erased(line.seq));
        if named.is_none() || is_erased == Some(true) {
            return Ok(None);
        }
        let mut stored = None;
        self.reader().visit(self.company_id().0, &[line.seq], Parts::Text, |line| stored = line.text).await?;
        Ok(match stored {
            Some(text) => Some(check_text(line.seq, named, Some(&text)).is_ok()),
            // An erasure may have been committed since this reading began.
            None if is_erased.is_some() => {
                (!Arc::clone(&self.company).current().await?.state().is_erased(line.seq)).then_some(false)
            }
            None => None,
        })
    }

    async fn walk_chain(&self) -> Result<ChainEvidence> {
        let known = self.company.latest().map(|tip| tip.head.clone());
        let (store, ends) = (&self.company.shared.store, self.company.stored_ends().await?);
        let walk = Walk::run(self.reader(), store, self.company_id(), known, ends).await?;
        match Arc::clone(&self.company).current().await {
            Err(Error::Damaged(damage)) => Ok(walk.evidence(Err(&damage))),
            current => Ok(walk.evidence(Ok(current?.state()))),
        }
    }

    async fn hash_before(&self, seq: Seq) -> Result<Option<Hash>> {
        let Some(after) = seq.checked_sub(2) else { return Ok(Some(Hash::ZERO)) };
        let before = self.reader().chunk(self.company_id().0, after, after + 1, Parts::Body).await?;
        Ok(before.first().map(|line| Hash::leaf(&line.body)))
    }

    async fn is_under_the_root(&self, line: &Line) -> Result<bool> {
        match async { self.tree(&self.sealed_head().await?).prove(std::slice::from_ref(line)).await }.await {
            Err(Error::Damaged(_)) => Ok(false),
            proved => proved.map(|_| true),
        }
    }
}
