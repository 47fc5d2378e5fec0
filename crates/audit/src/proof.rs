//! Verifies one receipt offline, from its proof or its page.

use govledger_log::{Error, Hash, Proof, VerifierKey, WitnessKey};
use govledger_model::{Activity, Event, EventError, EventOutcome, Seq, Timestamp};
use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::{Bundle, Check, Finding, Report, Verdict, keys, lines};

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
    /// How the event ended for whoever wanted it.
    pub outcome: Option<EventOutcome>,
    /// The event.
    pub event: Option<Value>,
    /// For a receipt's page, each of its events in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Activity>,
    /// Those of the witnesses that were required.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cosignatures: Vec<Cosignature>,
}

/// A witness's word that the event was in the one history that it was shown.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Cosignature {
    /// Its name.
    pub witness: String,
    /// When it signed, by its own clock.
    pub cosigned_at: Timestamp,
}

/// Checks that the event in a `tlog-proof`, or each event of a receipt's page, is in a log that `key` signed. Whether
/// it was lawful takes an audit of the whole log.
pub fn verify_proof(bytes: &[u8], key: Option<&VerifierKey>) -> ProofReport {
    verify_witnessed_proof(bytes, key, &[])
}

/// The same, and that each witness cosigned it. An event stays in its log, so a cosignature of any age counts.
pub fn verify_witnessed_proof(
    bytes: &[u8],
    key: Option<&VerifierKey>,
    witnesses: &[WitnessKey],
) -> ProofReport {
    let report = Report { key: key.map(ToString::to_string), ..Report::default() };
    let verified = verify_file(bytes, key, witnesses)
        .and_then(|(proof, event, events)| Ok((cosignatures(&proof, witnesses)?, proof, event, events)));
    match verified {
        Ok((cosignatures, proof, event, events)) => ProofReport {
            report: Report {
                verdict: Verdict::Verified,
                checked_count: events.len().max(1) as u64,
                checkpoint: Some(proof.checkpoint.unverified().clone()),
                checked: [Check::Signature, Check::Tree, Check::Format, Check::Sequence, Check::Company]
                    .into_iter()
                    .chain((!events.is_empty()).then_some(Check::Text))
                    .chain((!witnesses.is_empty()).then_some(Check::Witness))
                    .collect(),
                ..report
            },
            sequence: Some(event.seq),
            hash: Some(Hash::leaf(&proof.entry)),
            outcome: Some(event.outcome()),
            event: serde_json::from_slice(&proof.entry).ok(),
            events,
            cosignatures,
        },
        Err(finding) => ProofReport { report: report.with(finding), ..ProofReport::default() },
    }
}

pub(crate) fn cosignatures(proof: &Proof, witnesses: &[WitnessKey]) -> Result<Vec<Cosignature>, Finding> {
    let seq = proof.index.saturating_add(1);
    let of = |witness: &WitnessKey| {
        match proof.checkpoint.cosigned_at(witness) {
        Ok(seconds) => Ok(Cosignature {
            witness: witness.name().to_owned(),
            cosigned_at: Timestamp::default().plus_seconds(seconds),
        }),
        Err(Error::NotSigned(_)) => Err(Check::Witness.cannot_verify(format_args!(
            "the proof of event {seq} is not cosigned by `{}`: get a new proof once that witness has seen the event",
            witness.name()
        ))),
        Err(error) => Err(Check::Witness.broken_at(seq, error)),
    }
    };
    witnesses.iter().map(of).collect()
}

fn verify_file(
    bytes: &[u8],
    key: Option<&VerifierKey>,
    witnesses: &[WitnessKey],
) -> Result<(Proof, Event, Vec<Activity>), Finding> {
    if lines::is_utf16(bytes) {
        return Err(Check::Input.cannot_verify(format_args!("cannot read the proof: {}", lines::NOT_UTF8)));
    }
    let Some(bundle) = Bundle::in_page(bytes).transpose()? else {
        return verify(bytes, key).map(|(proof, event)| (proof, event, Vec::new()));
    };
    let events = bundle.verify(key, witnesses)?;
    let main = events.iter().position(|event| event.sequence == bundle.sequence);
    let main = main.ok_or_else(|| Check::Format.broken("the page lacks the event that it is about"))?;
    verify(bundle.entries[main].proof.as_bytes(), key).map(|(proof, event)| (proof, event, events))
}

pub(crate) fn verify(bytes: &[u8], key: Option<&VerifierKey>) -> Result<(Proof, Event), Finding> {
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
    Ok((proof, event))
}
