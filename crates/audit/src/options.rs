//! What the auditor brings to an audit, from outside the export.

use std::path::Path;

use govledger_log::{Proof, SignedCheckpoint, VerifierKey, WitnessKey};
use govledger_model::Fingerprint;

use crate::{Check, Finding, Freshness, export::read_small};

/// What the auditor trusts, and asks for.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The company's key, of this epoch or an earlier one. Without it nothing can be verified.
    pub key: Option<VerifierKey>,
    /// Something that the log signed earlier, and must still contain.
    pub since: Option<Anchor>,
    /// Each of these must have cosigned the log.
    pub witnesses: Vec<WitnessKey>,
    /// How recent their cosignatures must be. Without it, one of any date counts.
    pub freshness: Option<Freshness>,
    /// Owners' own keys, which the auditor got from those people.
    pub trust: Vec<Fingerprint>,
    /// Accept an export that has no texts.
    pub redacted: bool,
}

impl Options {
    /// An audit against this key and nothing else.
    pub fn trusting(key: VerifierKey) -> Self {
        Self { key: Some(key), ..Self::default() }
    }
}

/// A signed statement of the log that the auditor kept from an earlier time.
#[derive(Debug, Clone)]
pub enum Anchor {
    /// A checkpoint.
    Checkpoint(SignedCheckpoint),
    /// The proof of a receipt.
    Proof(Proof),
}

impl Anchor {
    /// Reads a checkpoint file or a proof file.
    pub fn read(path: &Path) -> Result<Self, Finding> {
        Self::parse(&read_small(path)?)
    }

    /// Reads a checkpoint or a proof.
    pub fn parse(bytes: &[u8]) -> Result<Self, Finding> {
        let anchor = Proof::parse(bytes)
            .map(Self::Proof)
            .or_else(|_| SignedCheckpoint::parse(bytes).map(Self::Checkpoint));
        anchor.map_err(|_| Check::Since.cannot_verify("the anchor is neither a checkpoint nor a proof"))
    }

    pub(crate) fn checkpoint(&self) -> &SignedCheckpoint {
        match self {
            Self::Checkpoint(checkpoint) => checkpoint,
            Self::Proof(proof) => &proof.checkpoint,
        }
    }

    pub(crate) fn is_signed_by(&self, key: &VerifierKey) -> bool {
        match self {
            Self::Checkpoint(checkpoint) => checkpoint.verify(key).is_ok(),
            Self::Proof(proof) => proof.verify(key).is_ok(),
        }
    }
}
