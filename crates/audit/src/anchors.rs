//! Holds the log against what others saw of it earlier: the auditor's own anchor, and witnesses.

use govledger_log::{Error, Hash, SignedCheckpoint, WitnessKey};
use govledger_model::{Event, Seq, Timestamp};

use crate::{Anchor, Check, Coverage, Finding, Freshness, chain::Chain, freshness::Uncovered, keys::Keys};

/// A checkpoint, with what the log looked like at its size.
pub(crate) struct Mark {
    anchor: Anchor,
    reached: Option<(Hash, Timestamp)>,
    /// The events after it.
    uncovered: Option<Uncovered>,
    /// For a proof: the log has another event in the place of its own.
    replaced: Option<Seq>,
}

impl Mark {
    pub(crate) fn new(anchor: Anchor) -> Self {
        Self { anchor, reached: None, uncovered: None, replaced: None }
    }

    pub(crate) fn checkpoint(&self) -> &SignedCheckpoint {
        self.anchor.checkpoint()
    }

    /// The chain has just taken `event`.
    pub(crate) fn observe(&mut self, chain: &Chain, event: &Event, hash: Hash) {
        if event.seq == self.checkpoint().unverified().size {
            self.reached = Some((chain.root(), event.at));
        } else if event.seq > self.checkpoint().unverified().size {
            self.uncovered = Some(Uncovered::with(self.uncovered, event));
        }
        if let Anchor::Proof(proof) = &self.anchor
            && proof.index == event.seq - 1
            && Hash::leaf(&proof.entry) != hash
        {
            self.replaced = Some(event.seq);
        }
    }

    /// Checks that the log signed the mark and still contains it. Returns the time of its last event.
    pub(crate) fn confirm(&self, check: Check, keys: &Keys, log_size: u64) -> Result<Timestamp, Finding> {
        let claim = self.checkpoint().unverified();
        let size = claim.size;
        if !keys.all().any(|key| self.anchor.is_signed_by(key)) {
            return Err(check.cannot_verify(format_args!(
                "no key of this log vouches for the anchor of `{}`, which is of another log or newer than this export",
                claim.origin
            )));
        }
        match (self.replaced, self.reached) {
            (Some(seq), _) => Err(check.broken_at(seq, "the proof shows another event in this place")),
            (None, Some((root, at))) if root == claim.root => Ok(at),
            (None, Some(_)) => Err(check
                .broken_at(size, "the log once signed another history: it differs at or before this event")),
            (None, None) => Err(check.broken_at(
                log_size + 1,
                format_args!("the log once signed {size} events, and now has {log_size}"),
            )),
        }
    }
}

/// How far `witness` vouches for the log: up to the largest mark that it cosigned.
pub(crate) fn coverage<'a>(
    witness: &WitnessKey,
    marks: impl Iterator<Item = &'a Mark>,
    keys: &Keys,
    log_size: u64,
    freshness: Option<Freshness>,
) -> Result<Coverage, Finding> {
    let mut found = Vec::new();
    for mark in marks {
        match mark.checkpoint().cosigned_at(witness) {
            Ok(seconds) => found.push((
                Coverage {
                    witness: witness.name().to_owned(),
                    up_to_sequence: mark.checkpoint().unverified().size,
                    up_to_time: mark.confirm(Check::Witness, keys, log_size)?,
                    cosigned_at: Timestamp::default().plus_seconds(seconds),
                },
                mark.uncovered,
            )),
            Err(Error::NotSigned(_)) => {}
            Err(error) => return Err(Check::Witness.broken(error)),
        }
    }
    let best = found.into_iter().max_by_key(|(coverage, _)| (coverage.up_to_sequence, coverage.cosigned_at));
    let (coverage, uncovered) = best.ok_or_else(|| {
        Check::Witness.cannot_verify(format_args!("no checkpoint here is cosigned by `{}`", witness.name()))
    })?;
    freshness.map_or(Ok(()), |freshness| freshness.check(&coverage, uncovered))?;
    Ok(coverage)
}
