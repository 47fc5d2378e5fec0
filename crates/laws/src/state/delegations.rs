//! Live delegations, and the reservations against them.

use std::collections::BTreeMap;

use govledger_model::{
    ActionId, ActionSettled, DelegationCreated, DelegationId, Event, PrincipalId, RuleId, RunId, Timestamp,
    ToolCalled,
};

use super::relation::Relation;

/// A delegation, as one link of a chain.
pub(crate) struct Link {
    pub(crate) terms: DelegationCreated,
    /// The delegations from the root down to this one.
    pub(crate) chain: Vec<DelegationId>,
    /// The holder of each delegation in `chain`. Those above may have ended, so they cannot be looked up.
    pub(crate) holders: Vec<PrincipalId>,
    pub(crate) used: u64,
}

/// An unsettled call with an amount. Calls without one are never remembered.
pub(crate) struct Reservation {
    pub(crate) agent: Option<PrincipalId>,
    pub(crate) run: RunId,
    pub(crate) chain: Vec<DelegationId>,
    pub(crate) amount: u64,
    pub(crate) at: Timestamp,
    pub(crate) rule_ids: Vec<RuleId>,
    pub(crate) counted_by: Vec<RuleId>,
}

#[derive(Default)]
pub(crate) struct Delegations {
    pub(crate) links: BTreeMap<DelegationId, Link>,
    held: Relation<PrincipalId, DelegationId>,
    pub(crate) reservations: BTreeMap<ActionId, Reservation>,
}

impl Delegations {
    pub(crate) fn held_by(&self, holder: PrincipalId) -> impl Iterator<Item = &Link> {
        self.held.of(holder).filter_map(|id| self.links.get(&id))
    }

    pub(super) fn end(&mut self, id: DelegationId) {
        if let Some(link) = self.links.remove(&id) {
            self.held.remove(link.terms.principal_id, id);
        }
    }

    pub(super) fn reserve(&mut self, event: &Event, call: &ToolCalled) {
        let Some(amount @ 1..) = call.amount else { return };
        self.charge(&call.delegation_chain, 0, amount);
        let reservation = Reservation {
            agent: event.actor.id,
            run: call.run_id,
            chain: call.delegation_chain.clone(),
            amount,
            at: event.at,
            rule_ids: call.rule_ids.clone(),
            counted_by: call.counted_by.clone(),
        };
        self.reservations.insert(event.subject_as(), reservation);
    }

    pub(super) fn settle(&mut self, id: ActionId, settled: &ActionSettled) {
        self.reservations.remove(&id);
        self.charge(&settled.delegation_chain, settled.reserved.unwrap_or(0), settled.amount.unwrap_or(0));
    }

    pub(super) fn create(&mut self, id: DelegationId, terms: &DelegationCreated) {
        let parent = terms.parent_id.and_then(|parent| self.links.get(&parent));
        let (mut chain, mut holders) =
            parent.map(|it| (it.chain.clone(), it.holders.clone())).unwrap_or_default();
        chain.push(id);
        holders.push(terms.principal_id);
        self.held.add(terms.principal_id, id);
        self.links.insert(id, Link { terms: terms.clone(), chain, holders, used: 0 });
    }

    fn charge(&mut self, chain: &[DelegationId], refund: u64, cost: u64) {
        for id in chain {
            if let Some(link) = self.links.get_mut(id) {
                link.used = link.used.saturating_sub(refund).saturating_add(cost);
            }
        }
    }
}
