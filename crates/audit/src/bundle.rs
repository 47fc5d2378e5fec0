//! The evidence inside a receipt's page: some events, each with its proof and its text.

use govledger_describe::{Directory, Entry};
use govledger_log::{Hash, VerifierKey, WitnessKey};
use govledger_model::{Activity, Digest, Seq};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{Check, Finding, proof};

/// The start of the element that holds a page's evidence.
const OPENING: &str = r#"<script type="application/json" id="govledger-evidence">"#;
const CLOSING: &str = "</script>";
/// Far more than a request with all its approvers and their names.
const MOST_ENTRIES: usize = 256;

/// One event and those that it takes to read it, oldest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bundle {
    /// The event that it is about.
    pub sequence: Seq,
    pub entries: Vec<Exhibit>,
}

/// One event of a bundle.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exhibit {
    /// A `tlog-proof`, which carries the event.
    pub proof: String,
    /// Its text record as it is stored, unless it has none or that is left out.
    pub text: Option<String>,
}

impl Bundle {
    /// The HTML element that holds it. No text in it can end the element.
    pub fn to_element(&self) -> serde_json::Result<String> {
        Ok(format!("{OPENING}{}{CLOSING}", serde_json::to_string(self)?.replace('<', "\\u003c")))
    }

    /// The bundle in a file, if that is a page.
    pub(crate) fn in_page(bytes: &[u8]) -> Option<Result<Self, Finding>> {
        let page = String::from_utf8_lossy(bytes);
        let (_, rest) = page.split_once(OPENING)?;
        if rest.contains(OPENING) {
            return Some(Err(Check::Format.broken("the page holds evidence twice")));
        }
        let json = rest.split(CLOSING).next().unwrap_or_default();
        Some(
            serde_json::from_str(json)
                .map_err(|error| Check::Format.broken(format_args!("the page's evidence: {error}"))),
        )
    }

    /// Checks each proof and text, and tells of each event from those bytes alone.
    pub(crate) fn verify(
        &self,
        key: Option<&VerifierKey>,
        witnesses: &[WitnessKey],
    ) -> Result<Vec<Activity>, Finding> {
        if self.entries.len() > MOST_ENTRIES {
            return Err(Check::Format.broken(format_args!("the page holds more than {MOST_ENTRIES} events")));
        }
        let (mut entries, mut proofs) = (Vec::<Entry>::new(), Vec::new());
        for Exhibit { proof, text } in &self.entries {
            let (proof, event) = proof::verify(proof.as_bytes(), key)?;
            let seq = event.seq;
            if entries.last().is_some_and(|last| last.event.seq >= seq) {
                return Err(Check::Sequence.broken_at(seq, "the page has this event twice, or out of order"));
            }
            if text.as_ref().is_some_and(|text| event.text != Some(Digest(Hash::of(text.as_bytes()).0))) {
                return Err(Check::Text.broken_at(seq, "its text record was changed"));
            }
            let entry =
                Entry::new(event, Digest(Hash::leaf(&proof.entry).0), text.clone().map(String::into_bytes));
            let entry = entry.map_err(|error| Check::Text.broken_at(seq, error))?;
            entries.push(entry);
            proofs.push(proof);
        }
        // Last, so that a missing cosignature does not hide a forgery.
        proofs.iter().try_for_each(|proof| proof::cosignatures(proof, witnesses).map(drop))?;
        Ok(Directory::describe_all(&entries, |it| it.activity()))
    }
}
