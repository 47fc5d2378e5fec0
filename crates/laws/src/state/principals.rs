//! Principals: their rank, status, flags, billing and custody.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use govledger_model::{
    AgentCreated, AgentFlagged, AgentUpdated, Cause, Event, FlagId, Kind, PrincipalId, Rank, Seq, Settings,
    Status, Timestamp, TransferId, TransferRequested,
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
    /// Whether emergency stops are the only reasons of that flag.
    is_flag_of_stop: bool,
    /// The departure of its custodian whose lapse has been recorded.
    pub(crate) noted_lapse: Option<Seq>,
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

    pub(crate) fn is_present_model(&self) -> bool {
        self.kind == Kind::Model && self.status != Status::Deleted
    }

    /// Whether the end of an emergency stop lifts its flag.
    pub(crate) fn has_flag_of_stop(&self) -> bool {
        self.is_present_model() && self.flag.is_some() && self.is_flag_of_stop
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
    pub(crate) request_seq: Seq,
    pub(crate) initiator: Option<PrincipalId>,
    pub(crate) is_accepted: bool,
}

/// The event by which a person stopped being active.
#[derive(Clone, Copy)]
struct Departure {
    seq: Seq,
    /// The end of the transfer window that began with it.
    custody_lapses_at: Timestamp,
}

#[derive(Default)]
pub(crate) struct Principals {
    all: HashMap<PrincipalId, Principal>,
    /// The active human owners.
    pub(crate) owners: BTreeSet<PrincipalId>,
    personal: BTreeSet<PrincipalId>,
    owned_agents: Relation<PrincipalId, PrincipalId>,
    pub(crate) transfers: BTreeMap<TransferId, OpenTransfer>,
    /// Of each principal that is not active.
    departures: BTreeMap<PrincipalId, Departure>,
    /// Whether an emergency stop is open.
    pub(crate) is_stopped: bool,
    /// When the latest stop began.
    pub(crate) stopped_at: Option<Timestamp>,
    pub(crate) owed: Owed,
}

/// The models for which a large emergency stop, or its end, has left an event to the system.
#[derive(Default)]
pub(crate) struct Owed {
    pub(crate) flags: BTreeSet<PrincipalId>,
    pub(crate) lifts: BTreeSet<PrincipalId>,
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

    /// The event by which an agent's custodian left, if the transfer window has passed since.
    pub(crate) fn lapsed_custody(&self, agent: &Principal, now: Timestamp) -> Option<Seq> {
        self.departures.get(&agent.custodian?).filter(|it| it.custody_lapses_at <= now).map(|it| it.seq)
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
            flag: new.flag_id,
            is_flag_of_stop: new.flag_id.is_some(),
            noted_lapse: None,
            holder: None,
        });
    }

    pub(super) fn stop(&mut self, flags_follow: bool, now: Timestamp) {
        self.stopped_at = self.stopped_at.filter(|_| self.is_stopped).or(Some(now));
        self.is_stopped = true;
        if flags_follow {
            self.owed.flags = self.all().filter(|it| it.is_present_model()).map(|it| it.id).collect();
        }
    }

    pub(super) fn end_stop(&mut self, lifts_follow: bool) {
        self.is_stopped = false;
        if lifts_follow {
            self.owed.lifts = self.all().filter(|it| it.has_flag_of_stop()).map(|it| it.id).collect();
        }
    }

    pub(super) fn flag(&mut self, id: PrincipalId, flagged: &AgentFlagged) {
        // Either it was owed, or a resumption has flagged the model anew.
        self.owed.flags.remove(&id);
        self.owed.lifts.remove(&id);
        self.change(id, |it| {
            let was_of_stop = it.flag.is_none() || it.is_flag_of_stop;
            it.is_flag_of_stop = was_of_stop && flagged.cause == Some(Cause::EmergencyStop);
            it.flag = Some(flagged.flag_id);
        });
    }

    pub(super) fn note_lapse(&mut self, event: &Event) {
        let lapse = self.get(event.subject_as()).and_then(|agent| self.lapsed_custody(agent, event.at));
        self.change(event.subject_as(), |agent| agent.noted_lapse = lapse);
    }

    /// Edits the event's subject in a way that may change whether it is active.
    pub(super) fn change_standing(
        &mut self,
        event: &Event,
        settings: &Settings,
        edit: impl FnOnce(&mut Principal),
    ) {
        let id = event.subject_as();
        self.change(id, edit);
        if self.get(id).is_none_or(Principal::is_active) {
            self.departures.remove(&id);
        } else {
            let custody_lapses_at = event.at.plus_seconds(settings.transfer_window_seconds);
            self.departures.entry(id).or_insert(Departure { seq: event.seq, custody_lapses_at });
        }
    }

    pub(super) fn open_transfer(&mut self, event: &Event, terms: &TransferRequested) {
        let (id, request_seq, initiator) = (event.subject_as(), event.seq, event.actor.id);
        self.transfers
            .insert(id, OpenTransfer { terms: terms.clone(), request_seq, initiator, is_accepted: false });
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
