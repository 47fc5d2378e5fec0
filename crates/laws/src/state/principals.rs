//! Principals: their rank, status, flags, billing and custody.

use std::collections::{BTreeMap, BTreeSet};

use govledger_model::{
    AgentCreated, AgentUpdated, Event, FlagId, Kind, PrincipalId, Rank, Status, TransferId, TransferRequested,
};

use super::relation::Relation;
use crate::v1::Ordered;

#[derive(Clone, Copy)]
pub(crate) struct Principal {
    pub(crate) id: PrincipalId,
    pub(crate) kind: Kind,
    pub(crate) rank: Rank,
    pub(crate) status: Status,
    pub(crate) creator: Option<PrincipalId>,
    /// The agent's accountable owner. The name keeps that apart from the rank `owner`.
    pub(crate) custodian: Option<PrincipalId>,
    pub(crate) transfer: Option<TransferId>,
    pub(crate) flag: Option<FlagId>,
    /// A personal agent's credential holder: the person on whose subscription it runs.
    pub(crate) holder: Option<PrincipalId>,
}

impl Principal {
    pub(crate) fn is_active(&self) -> bool {
        self.status == Status::Active
    }

    pub(crate) fn is_active_person(&self) -> bool {
        self.is_active() && self.kind == Kind::Human
    }

    /// The rank that counts for authority. A recorded rank empowers only an active human.
    pub(crate) fn effective_rank(&self) -> Rank {
        if self.is_active_person() { self.rank } else { Rank::Member }
    }

    pub(crate) fn is_owner_or_admin(&self) -> bool {
        self.effective_rank().order() >= Rank::Admin.order()
    }

    pub(crate) fn after(&self, change: &AgentUpdated) -> Self {
        Self { rank: change.rank.unwrap_or(self.rank), status: change.status.unwrap_or(self.status), ..*self }
    }
}

/// A transfer that is pending, or accepted and not yet in effect.
pub(crate) struct OpenTransfer {
    pub(crate) terms: TransferRequested,
    pub(crate) initiator: Option<PrincipalId>,
    pub(crate) is_accepted: bool,
}

#[derive(Default)]
pub(crate) struct Principals {
    all: BTreeMap<PrincipalId, Principal>,
    /// The active human owners.
    pub(crate) owners: BTreeSet<PrincipalId>,
    personal: BTreeSet<PrincipalId>,
    owned_agents: Relation<PrincipalId, PrincipalId>,
    pub(crate) transfers: BTreeMap<TransferId, OpenTransfer>,
}

impl Principals {
    pub(crate) fn get(&self, id: PrincipalId) -> Option<&Principal> {
        self.all.get(&id)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Principal> {
        self.all.values()
    }

    pub(crate) fn is_active_person(&self, id: PrincipalId) -> bool {
        self.get(id).is_some_and(Principal::is_active_person)
    }

    /// The personal agents that are not deleted.
    pub(crate) fn personal(&self) -> impl Iterator<Item = &Principal> {
        self.personal.iter().filter_map(|id| self.get(*id))
    }

    /// The agents, not deleted, that a person answers for.
    pub(crate) fn owned_agents(&self, person: PrincipalId) -> impl Iterator<Item = &Principal> {
        self.owned_agents.of(person).filter_map(|id| self.get(id))
    }

    pub(crate) fn is_suspended(&self, principal: &Principal) -> bool {
        principal.kind == Kind::Model && (principal.flag.is_some() || self.owners.is_empty())
    }

    pub(super) fn create(&mut self, event: &Event, new: &AgentCreated) {
        self.put(Principal {
            id: event.subject_as(),
            kind: new.kind,
            rank: new.rank,
            status: Status::Active,
            creator: event.actor.id,
            custodian: new.owner_id,
            transfer: None,
            flag: None,
            holder: None,
        });
    }

    pub(super) fn open_transfer(&mut self, event: &Event, terms: &TransferRequested) {
        let (id, initiator) = (event.subject_as(), event.actor.id);
        self.transfers.insert(id, OpenTransfer { terms: terms.clone(), initiator, is_accepted: false });
        self.change(terms.agent_id, |agent| agent.transfer = Some(id));
    }

    pub(super) fn accept_transfer(&mut self, id: TransferId) {
        self.transfers.entry(id).and_modify(|transfer| transfer.is_accepted = true);
    }

    pub(super) fn complete_transfer(&mut self, id: TransferId) {
        if let Some(OpenTransfer { terms, .. }) = self.transfers.remove(&id) {
            self.change(terms.agent_id, |it| (it.transfer, it.custodian) = (None, Some(terms.to_owner_id)));
        }
    }

    /// Ends a transfer, and leaves the agent with its custodian.
    pub(super) fn close_transfer(&mut self, id: TransferId) {
        if let Some(OpenTransfer { terms, .. }) = self.transfers.remove(&id) {
            self.change(terms.agent_id, |agent| agent.transfer = None);
        }
    }

    /// Edits a principal, if it exists, and keeps the indexes in step.
    pub(super) fn change(&mut self, id: PrincipalId, edit: impl FnOnce(&mut Principal)) {
        let Some(mut principal) = self.all.remove(&id) else { return };
        self.owners.remove(&id);
        self.personal.remove(&id);
        if let Some(custodian) = principal.custodian {
            self.owned_agents.remove(custodian, id);
        }
        edit(&mut principal);
        self.put(principal);
    }

    fn put(&mut self, principal: Principal) {
        let id = principal.id;
        self.owners.extend((principal.effective_rank() == Rank::Owner).then_some(id));
        if principal.status != Status::Deleted {
            self.personal.extend(principal.holder.map(|_| id));
            if let Some(custodian) = principal.custodian {
                self.owned_agents.add(custodian, id);
            }
        }
        self.all.insert(id, principal);
    }
}
