//! Verifies one receipt offline, from its proof.

use govledger_log::{Error, Hash, Proof, VerifierKey};
use govledger_model::{Event, EventError, Seq};
use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::{Check, Finding, Report, Verdict, keys};

/// The result of verifying a proof. The members about the event are there only if it is verified.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct ProofReport {
    /// The verdict, and what it rests on.
    #[serde(flatten)]
    pub report: Report,
    /// The event's place in the log.
    pub sequence: Option<Seq>,
    /// The event's hash, as its receipt has it.
    pub hash: Option<Hash>,
    /// The event.
    pub event: Option<Value>,
}

/// Checks that the event in a `tlog-proof` is in a log that `key` signed. Whether the event was lawful
/// takes an audit of the whole log.
pub fn verify_proof(bytes: &[u8], key: Option<&VerifierKey>) -> ProofReport {
    let report = Report { key: key.map(ToString::to_string), ..Report::default() };
    match verify(bytes, key) {
        Ok(proof) => ProofReport {
            report: Report {
                verdict: Verdict::Verified,
                checked_count: 1,
                checkpoint: Some(proof.checkpoint.unverified().clone()),
                checked: vec![Check::Signature, Check::Tree, Check::Format, Check::Sequence, Check::Company],
                ..report
            },
            sequence: Some(proof.index + 1),
            hash: Some(Hash::leaf(&proof.entry)),
            event: serde_json::from_slice(&proof.entry).ok(),
        },
        Err(finding) => ProofReport { report: report.with(finding), ..ProofReport::default() },
    }
}

fn verify(bytes: &[u8], key: Option<&VerifierKey>) -> Result<Proof, Finding> {
    if bytes.trim_ascii().is_empty() {
        return Err(Check::Input.cannot_verify("the proof is empty"));
    }
    let key = keys::require_key(key)?;
    let proof = Proof::parse(bytes).map_err(|error| Check::Format.broken(error))?;
    let seq = proof.index.saturating_add(1);
    let checkpoint = proof.verify(key).map_err(|error| {
        if matches!(error, Error::BadProof | Error::OutOfRange) {
            Check::Tree.broken_at(seq, error)
        } else {
            keys::unsigned(&error, key, &proof.checkpoint)
        }
    })?;
    let event = Event::parse(&proof.entry).map_err(|error| match error {
        EventError::Malformed(_) => Check::Format.broken_at(seq, error),
        EventError::UnknownVersion(_) | EventError::UnknownAction(_) => Check::Version.cannot_verify(error),
    })?;
    if event.seq != seq {
        return Err(Check::Sequence.broken_at(seq, format_args!("event {} stands in this place", event.seq)));
    }
    if event.company != keys::company_of(&checkpoint.origin)? {
        return Err(
            Check::Company.broken_at(seq, format_args!("the event is from the company {}", event.company))
        );
    }
    Ok(proof)
}
