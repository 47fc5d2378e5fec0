//! Delegations, and what is left of their budgets.

use std::collections::{BTreeMap, HashMap};

use govledger_model::{DelegationCreated, DelegationId, PrincipalId};

use super::relation::Relation;
use crate::v1;

/// A delegation, as one link of a chain.
pub(crate) struct Link {
    pub(crate) terms: DelegationCreated,
    /// The delegations from the root down to this one.
    pub(crate) chain: Vec<DelegationId>,
    /// The holder of each delegation in `chain`. Those above may have ended, so they cannot be looked up.
    pub(crate) holders: Vec<PrincipalId>,
    pub(crate) budget: Budget,
}

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    total: u64,
    used: u64,
}

impl Budget {
    /// A settlement can use more than the whole. Zero is then left, so calls that cost nothing are still allowed.
    pub(crate) fn left(self) -> u64 {
        self.total.saturating_sub(self.used)
    }
}

#[derive(Default)]
pub(crate) struct Delegations {
    /// Those that no event has ended.
    pub(crate) links: HashMap<DelegationId, Link>,
    held: Relation<PrincipalId, DelegationId>,
    /// A call can be settled after its delegation has ended, and is still charged to it.
    ended: BTreeMap<DelegationId, Budget>,
}

impl Delegations {
    pub(crate) fn held_by(&self, holder: PrincipalId) -> impl Iterator<Item = &Link> {
        self.held.of(holder).filter_map(|id| self.links.get(&id))
    }

    /// What is left of the budget of a delegation, ended or not.
    pub(crate) fn left_of(&self, id: DelegationId) -> u64 {
        self.links.get(&id).map(|link| &link.budget).or_else(|| self.ended.get(&id)).map_or(0, |it| it.left())
    }

    pub(super) fn end(&mut self, id: DelegationId) {
        if let Some(link) = self.links.remove(&id) {
            self.held.remove(link.terms.principal_id, id);
            self.ended.insert(id, link.budget);
        }
    }

    pub(super) fn create(&mut self, id: DelegationId, terms: &DelegationCreated) {
        let parent = terms.parent_id.and_then(|parent| self.links.get(&parent));
        let (mut chain, mut holders) =
            parent.map(|it| (it.chain.clone(), it.holders.clone())).unwrap_or_default();
        chain.push(id);
        holders.push(terms.principal_id);
        self.held.add(terms.principal_id, id);
        let budget = Budget { total: terms.budget.unwrap_or(v1::AMOUNT), used: 0 };
        self.links.insert(id, Link { terms: terms.clone(), chain, holders, budget });
    }

    pub(super) fn charge(&mut self, chain: &[DelegationId], refund: Option<u64>, cost: Option<u64>) {
        for id in chain.iter().filter(|_| refund != cost) {
            let live = self.links.get_mut(id).map(|link| &mut link.budget);
            if let Some(Budget { used, .. }) = live.or_else(|| self.ended.get_mut(id)) {
                *used = used.saturating_sub(refund.unwrap_or(0)).saturating_add(cost.unwrap_or(0));
            }
        }
    }
}
