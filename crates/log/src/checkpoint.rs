//! Checkpoints (C2SP `tlog-checkpoint`) and their signatures (`signed-note`).

use std::fmt;

use serde::{Deserialize, Serialize};
use signed_note::{Note, Signature};

use crate::{Error, Hash, VerifierKey, lines};

const MALFORMED: Error = Error::Malformed("checkpoint");

/// The statement that a log had a certain size and root.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Which log.
    pub origin: String,
    /// How many entries it had.
    pub size: u64,
    /// The Merkle tree hash of those entries.
    pub root: Hash,
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}\n{}\n{}", self.origin, self.size, self.root.to_base64())
    }
}

/// A checkpoint with signatures that have not been checked yet. It prints as the signed note.
#[derive(Debug, Clone, PartialEq)]
pub struct SignedCheckpoint {
    claim: Checkpoint,
    /// The signed bytes. Other logs may put extension lines after the root.
    body: String,
    signatures: Vec<Signature>,
}

impl SignedCheckpoint {
    /// Reads a signed note, also one that was saved with CRLF or without its last newline.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let text = lines::normalize(bytes).ok_or(MALFORMED)?;
        let note = Note::from_bytes(text.as_bytes()).map_err(|_| MALFORMED)?;
        let parsed = tlog_tiles::Checkpoint::from_bytes(note.text()).map_err(|_| MALFORMED)?;
        let (body, signature_lines) = text.split_at(note.text().len());

        let mut signatures = Vec::new();
        for line in signature_lines.lines().skip(1) {
            let signature = Signature::from_bytes(line.as_bytes()).map_err(|_| MALFORMED)?;
            if signatures.contains(&signature) {
                return Err(MALFORMED);
            }
            signatures.push(signature);
        }
        let claim = Checkpoint {
            origin: parsed.origin().to_owned(),
            size: parsed.size(),
            root: Hash(parsed.hash().0),
        };
        Ok(Self { claim, body: body.to_owned(), signatures })
    }

    /// What it says, whoever may have written it.
    pub fn unverified(&self) -> &Checkpoint {
        &self.claim
    }

    /// What it says, if `key` signed it and is the key of its origin. Other signatures are ignored.
    pub fn verify(&self, key: &VerifierKey) -> Result<&Checkpoint, Error> {
        if !key.verifies(self.body.as_bytes(), self.signature(key.name(), key.id())?.signature()) {
            return Err(Error::BadSignature(key.name().to_owned()));
        }
        if self.claim.origin != key.name() {
            return Err(Error::WrongOrigin(self.claim.origin.clone()));
        }
        Ok(&self.claim)
    }

    pub(crate) fn body(&self) -> &str {
        &self.body
    }

    pub(crate) fn signature(&self, name: &str, id: u32) -> Result<&Signature, Error> {
        let found = self.signatures.iter().find(|signature| signature.name() == name && signature.id() == id);
        found.ok_or_else(|| Error::NotSigned(name.to_owned()))
    }

    /// The signatures in another name than the log's.
    pub(crate) fn cosignatures(&self) -> impl Iterator<Item = &Signature> {
        self.signatures.iter().filter(|signature| signature.name() != self.claim.origin)
    }

    /// Adds a signature, in place of an earlier one by the same key.
    pub(crate) fn set_signature(&mut self, new: Signature) {
        self.signatures.retain(|old| (old.name(), old.id()) != (new.name(), new.id()));
        self.signatures.push(new);
    }
}

impl fmt::Display for SignedCheckpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}", self.body)?;
        self.signatures
            .iter()
            .try_for_each(|line| formatter.write_str(&String::from_utf8_lossy(&line.to_bytes())))
    }
}
