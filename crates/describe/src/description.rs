//! One event with all that it takes to read it, and its receipt.

use govledger_model::{Currency, Fact, Family, PrincipalId, Receipt, ReceiptId, Ruling};
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::{Entry, Lookup, directory::label, quantities};

/// One event with all that it takes to read it.
#[derive(Clone, Copy)]
pub struct Description<'a> {
    pub entry: &'a Entry,
    /// What its [`reference`](Entry::reference) names, oldest first. Without them it says less.
    pub earlier: &'a [Entry],
    pub lookup: &'a dyn Lookup,
}

impl<'a> Description<'a> {
    /// Its receipt.
    pub fn receipt(&self) -> serde_json::Result<Receipt> {
        let (Entry { event, hash, record, said }, mut details) =
            (self.entry, serde_json::to_value(&self.entry.event.fact)?);
        let is_handover = matches!(event.fact, Fact::TransferAccept(_) | Fact::TransferComplete(_));
        let transfer_reason = self.origin().filter(|_| is_handover).and_then(|it| it.said.reason.as_ref());
        for (member, reason) in
            [("reason", said.reason.as_ref().or(transfer_reason)), ("transfer_reason", transfer_reason)]
        {
            if let (Value::Object(members), Some(reason)) = (&mut details, reason) {
                members.insert(member.to_owned(), reason.as_str().into());
            }
        }
        let mut text = record.as_deref().map(serde_json::from_slice::<Map<_, _>>).transpose()?;
        text.iter_mut().for_each(|members| members.retain(|name, _| name != "seq" && name != "salt"));
        let refused = if let Fact::Refused(_, refused) = &event.fact { Some(refused) } else { None };
        let task = if let Fact::TaskUpdate(task) = &event.fact { Some(task) } else { None };
        Ok(Receipt {
            id: ReceiptId::of(event),
            sequence: event.seq,
            at: event.at,
            sentence: self.sentence(),
            action: event.action(),
            decision: event.decision(),
            outcome: event.outcome(),
            refusal: refused.map(|refused| refused.refusal),
            deny_reason: refused.map(|refused| refused.code.clone()),
            actor_id: event.actor.id,
            token_minter_id: event.actor.token_id.and_then(|token| self.lookup.minter(token)),
            subject_id: event.subject,
            correlation_id: event.correlation_id,
            details,
            text: text.map(Value::Object),
            text_missing: self.entry.is_text_missing(),
            previous_hash: event.prev,
            receipt_hash: *hash,
            terminal_generation: (event.family() == Family::Terminal)
                .then(|| task.map_or(1, |task| task.terminal_generation)),
            verification_supported: true,
        })
    }

    /// The event that made what this one is about.
    pub(crate) fn origin(&self) -> Option<&'a Entry> {
        self.earlier.first()
    }

    /// The earlier events that gave this ruling.
    pub(crate) fn decisions(&self, ruling: Ruling) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let gave =
            move |it: &&Entry| matches!(&it.event.fact, Fact::ApprovalDecide(it) if it.decision == ruling);
        self.earlier.iter().filter(gave)
    }

    /// Those who gave it.
    pub(crate) fn deciders(&self, ruling: Ruling) -> impl Iterator<Item = PrincipalId> + use<'a> {
        self.decisions(ruling).filter_map(|it| it.event.actor.id)
    }

    pub(crate) fn name(&self, id: impl Into<Uuid>) -> String {
        label(self.lookup, id.into())
    }

    /// The currency of an amount of `entry`.
    pub(crate) fn currency(&self, entry: &'a Entry) -> Option<&'a Currency> {
        entry.said.call().currency.as_ref().or_else(|| self.lookup.currency(entry.event.seq))
    }

    pub(crate) fn money(&self, amount: u64, entry: &Entry) -> String {
        match self.currency(entry) {
            Some(currency) => quantities::money(amount, currency),
            None => format!("{} minor units", quantities::number(amount)),
        }
    }
}
