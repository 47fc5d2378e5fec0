//! Every tool call, as far as a settlement or a correction must restate it.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, RandomState},
};

use govledger_model::{ActionId, ActionSettled, Event, Seq, Timestamp, ToolCalled};

/// How far a call has come, and what counts for it.
#[derive(Clone, Copy, Hash)]
pub(crate) enum Stage {
    Open {
        reserved: u64,
    },
    /// It was settled, or nobody settled it in time.
    Closed {
        amount: u64,
        overrun: u64,
    },
}

/// An open call with an amount. Its expiry does not restate it.
struct Reservation {
    seq: Seq,
    terms: u64,
    amount: u64,
    at: Timestamp,
}

/// A call takes 16 bytes: its `seq`, and a fingerprint of its terms and its stage.
#[derive(Default)]
pub(crate) struct Calls {
    /// Keyed anew in each audit, so that a forger cannot look for two calls with one fingerprint.
    hasher: RandomState,
    fingerprints: Vec<(Seq, u64)>,
    reservations: BTreeMap<ActionId, Reservation>,
}

impl Calls {
    /// Whether there is a call exactly as `settled` restates it, and at this stage.
    pub(crate) fn is_at(&self, id: ActionId, settled: &ActionSettled, stage: Stage) -> bool {
        let stated = self.hasher.hash_one((self.restated_terms(id, settled), stage));
        self.index_of(settled.authorized_seq).is_some_and(|index| self.fingerprints[index].1 == stated)
    }

    /// When a call was authorized, if it is open and has an amount.
    pub(crate) fn reserved_at(&self, id: ActionId) -> Option<Timestamp> {
        self.reservations.get(&id).map(|reservation| reservation.at)
    }

    pub(super) fn open(&mut self, event: &Event, call: &ToolCalled) {
        let (id, amount): (ActionId, _) = (event.subject_as(), call.amount.unwrap_or(0));
        let terms = self.hasher.hash_one((
            (id, event.actor.id.unwrap_or_default(), event.at.micros(), call.run_id, &call.action_type),
            (&call.delegation_chain, call.policy_revision, &call.rule_ids, &call.counted_by),
            (call.class, call.would_deny, call.approval_id, call.standing_approval_id),
        ));
        self.fingerprints.push((event.seq, self.hasher.hash_one((terms, Stage::Open { reserved: amount }))));
        if amount > 0 {
            self.reservations.insert(id, Reservation { seq: event.seq, terms, amount, at: event.at });
        }
    }

    pub(super) fn settle(&mut self, id: ActionId, settled: &ActionSettled) {
        self.reservations.remove(&id);
        let (amount, overrun) = (settled.amount.unwrap_or(0), settled.overrun.unwrap_or(0));
        self.close(settled.authorized_seq, self.restated_terms(id, settled), amount, overrun);
    }

    pub(super) fn expire(&mut self, id: ActionId) {
        if let Some(Reservation { seq, terms, amount, .. }) = self.reservations.remove(&id) {
            self.close(seq, terms, amount, 0);
        }
    }

    fn close(&mut self, seq: Seq, terms: u64, amount: u64, overrun: u64) {
        if let Some(index) = self.index_of(seq) {
            self.fingerprints[index].1 = self.hasher.hash_one((terms, Stage::Closed { amount, overrun }));
        }
    }

    fn restated_terms(&self, id: ActionId, call: &ActionSettled) -> u64 {
        self.hasher.hash_one((
            (id, call.agent_id, call.authorized_at.micros(), call.run_id, &call.action_type),
            (&call.delegation_chain, call.policy_revision, &call.rule_ids, &call.counted_by),
            (call.class, call.would_deny, call.approval_id, call.standing_approval_id),
        ))
    }

    fn index_of(&self, seq: Seq) -> Option<usize> {
        self.fingerprints.binary_search_by_key(&seq, |(seq, _)| *seq).ok()
    }
}
