//! Tells text that is lost from text that was erased.

use govledger_model::Seq;

use crate::integrity::stored_events::StoredEvent;

/// The events that name a text which their row lacks, in order.
#[derive(Default)]
pub(super) struct AbsentTexts(Vec<Seq>);

impl AbsentTexts {
    /// Takes the next event, which must have been read with its text.
    pub(super) fn note(&mut self, StoredEvent { link, text, .. }: &StoredEvent) {
        self.0.extend((link.event.text.is_some() && text.is_none()).then_some(link.event.seq));
    }

    pub(super) fn contains(&self, seq: Seq) -> bool {
        self.0.binary_search(&seq).is_ok()
    }

    /// Those that no erasure accounts for.
    pub(super) fn lost(&self, is_erased: impl Fn(Seq) -> bool) -> impl Iterator<Item = Seq> {
        self.0.iter().copied().filter(move |seq| !is_erased(*seq))
    }
}
