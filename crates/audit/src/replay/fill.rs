//! Puts an export's text into the rows of a view.

use std::collections::HashMap;

use govledger_model::{EventHash, Filler, PresenceState, PrincipalId, Seq, Text};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The text records that a view has asked for. A record is `null` until it is read, and stays so if it is
/// erased or redacted.
#[derive(Default)]
pub(super) struct TextRecords(HashMap<Seq, Value>);

impl TextRecords {
    /// The place for an event's record, if the view has asked for it.
    pub(super) fn wanted(&mut self, seq: Seq) -> Option<&mut Value> {
        self.0.get_mut(&seq)
    }
}

impl Filler for TextRecords {
    fn text<T: DeserializeOwned>(&mut self, name: &str, text: &mut Option<Text<T>>) {
        let Some(seq) = text.as_ref().and_then(Text::seq) else { return };
        let member = self.0.entry(seq).or_default().get(name);
        *text = member.and_then(|member| T::deserialize(member).ok()).map(Text::Shown);
    }

    /// No view shows the hash of an event.
    fn hash(&mut self, _: &mut EventHash) {}

    /// Presence is not in the log, so no view shows it.
    fn presence(&mut self, _: PrincipalId, _: &mut PresenceState) {}
}
