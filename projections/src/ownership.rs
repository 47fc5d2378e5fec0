//! Transfers in flight, and the custody of each agent.

use std::sync::Arc;

use govledger_model::{
    Event, EventHash, FeedType, ForceAssigned, Holding, PrincipalId, ReceiptId, ResourceKind, Text, Transfer,
    TransferAccepted, TransferId, TransferRequested, TransferStatus, Via,
};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Record, State, Timer, custody, feed::Changes, index::Index};

/// Who answers for each agent, who did before, and who may next.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ownership {
    in_flight: OrdMap<TransferId, Arc<Transfer>>,
    by_agent: Index<PrincipalId, TransferId>,
    by_recipient: Index<PrincipalId, TransferId>,
    /// The transfers in flight that each person's leaving has opened.
    handovers: Index<PrincipalId, TransferId>,
    custody: OrdMap<PrincipalId, Arc<Vec<Holding>>>,
}

impl Ownership {
    /// The transfer in flight with this id.
    pub fn transfer(&self, id: TransferId) -> Option<&Arc<Transfer>> {
        self.in_flight.get(&id)
    }

    /// An agent's transfer in flight.
    pub fn transfer_of(&self, agent: PrincipalId) -> Option<&Arc<Transfer>> {
        self.by_agent.get(agent).find_map(|id| self.transfer(id))
    }

    /// The transfers in flight to a person.
    pub fn transfers_to(&self, person: PrincipalId) -> impl Iterator<Item = &Arc<Transfer>> {
        self.by_recipient.get(person).filter_map(|id| self.transfer(id))
    }

    /// The transfers in flight that were opened because this person left.
    pub fn handovers_from(&self, person: PrincipalId) -> impl Iterator<Item = &Arc<Transfer>> {
        self.handovers.get(person).filter_map(|id| self.transfer(id))
    }

    /// Everyone who has answered for an agent, oldest first.
    pub fn history(&self, agent: PrincipalId) -> &[Holding] {
        self.custody.get(&agent).map_or(&[], |holdings| holdings.as_slice())
    }
}

/// Pending, or accepted and waiting for its `effective_at`.
pub(crate) fn is_in_flight(transfer: &Transfer) -> bool {
    matches!(transfer.status, TransferStatus::Pending | TransferStatus::Accepted)
        && transfer.completed_at.is_none()
}

pub(crate) fn begin_custody(state: &mut State, event: &Event, owner_id: PrincipalId) {
    let first = Holding {
        owner_id,
        from: event.at,
        until: None,
        via: Via::Creation,
        reason: None,
        accepted_by: None,
        assigned_by: event.actor.id,
        receipt_id: ReceiptId::of(event).to_string(),
    };
    state.ownership.custody.insert(event.subject_as(), Arc::new(vec![first]));
}

pub(crate) fn request(
    state: &mut State,
    event: &Event,
    requested: &TransferRequested,
    out: &mut Changes<'_>,
) {
    let transfer = Transfer {
        expires_at: Some(requested.expires_at),
        effective_at: requested.effective_at,
        ..new_transfer(event, requested.agent_id, requested.from_owner_id, requested.to_owner_id)
    };
    state.ownership.handovers.set(transfer.from_owner_id, transfer.id, requested.cause.is_some());
    put(state, event, transfer, FeedType::TransferRequested, out);
}

pub(crate) fn accept(state: &mut State, event: &Event, accepted: &TransferAccepted, out: &mut Changes<'_>) {
    let Some(transfer) = take(state, event) else { return };
    let mut transfer = resolved(transfer, event, TransferStatus::Accepted);
    if accepted.effective {
        hand_over(state, event, &mut transfer, out);
    }
    put(state, event, transfer, FeedType::TransferResolved, out);
}

pub(crate) fn complete(state: &mut State, event: &Event, out: &mut Changes<'_>) {
    let Some(mut transfer) = take(state, event) else { return };
    hand_over(state, event, &mut transfer, out);
    put(state, event, transfer, FeedType::TransferResolved, out);
}

pub(crate) fn end(state: &mut State, event: &Event, status: TransferStatus, out: &mut Changes<'_>) {
    let Some(transfer) = take(state, event) else { return };
    let r#type = if status == TransferStatus::Expired {
        FeedType::TransferEscalated
    } else {
        FeedType::TransferResolved
    };
    put(state, event, resolved(transfer, event, status), r#type, out);
}

pub(crate) fn force_assign(
    state: &mut State,
    event: &Event,
    assigned: &ForceAssigned,
    out: &mut Changes<'_>,
) {
    let transfer = new_transfer(event, assigned.agent_id, assigned.from_owner_id, assigned.to_owner_id);
    let mut transfer = resolved(transfer, event, TransferStatus::ForceAssigned);
    hand_over(state, event, &mut transfer, out);
    put(state, event, transfer, FeedType::TransferResolved, out);
}

pub(crate) fn escalate(event: &Event, out: &mut Changes<'_>) {
    let agent: PrincipalId = event.subject_as();
    out.announce(FeedType::TransferEscalated, ResourceKind::Agent, agent, None, json!({ "agent_id": agent }));
}

fn new_transfer(
    event: &Event,
    agent_id: PrincipalId,
    from_owner_id: PrincipalId,
    to_owner_id: PrincipalId,
) -> Transfer {
    Transfer {
        id: event.subject_as(),
        agent_id,
        from_owner_id,
        to_owner_id,
        status: TransferStatus::Pending,
        reason: Some(Text::at(event.seq)),
        initiated_by: event.actor.id,
        initiated_at: event.at,
        expires_at: None,
        effective_at: None,
        resolved_at: None,
        resolved_by: None,
        completed_at: None,
        audit_hash: EventHash::Of { seq: event.seq },
    }
}

fn resolved(transfer: Transfer, event: &Event, status: TransferStatus) -> Transfer {
    Transfer { status, resolved_at: Some(event.at), resolved_by: event.actor.id, ..transfer }
}

/// The one place where an agent's owner changes, so custody has no gap.
fn hand_over(state: &mut State, event: &Event, transfer: &mut Transfer, out: &mut Changes<'_>) {
    transfer.completed_at = Some(event.at);
    let is_accepted = transfer.status == TransferStatus::Accepted;
    let holdings = Arc::make_mut(state.ownership.custody.entry(transfer.agent_id).or_default());
    if let Some(last) = holdings.last_mut() {
        last.until = Some(event.at);
    }
    holdings.push(Holding {
        owner_id: transfer.to_owner_id,
        from: event.at,
        until: None,
        via: if is_accepted { Via::Transfer } else { Via::ForceAssign },
        reason: transfer.reason.clone(),
        accepted_by: transfer.resolved_by.filter(|_| is_accepted),
        assigned_by: transfer.resolved_by.filter(|_| !is_accepted),
        receipt_id: ReceiptId::of(event).to_string(),
    });
    let changed = state.agents.change(transfer.agent_id, out, |agent| {
        agent.owner_id = Some(transfer.to_owner_id);
        agent.version += 1;
    });
    if let Some(agent) = changed {
        let previous = Some(transfer.from_owner_id).filter(|_| !state.company.is_of_version_1());
        out.announce_principal(
            &agent,
            json!({ "owner_id": transfer.to_owner_id, "previous_owner_id": previous }),
        );
    }
    custody::review(state, transfer.agent_id, event, out);
}

fn take(state: &mut State, event: &Event) -> Option<Transfer> {
    let transfer = state.ownership.in_flight.remove(&event.subject_as::<TransferId>())?;
    reindex(state, &transfer, false);
    state.ownership.handovers.set(transfer.from_owner_id, transfer.id, false);
    Some(Arc::unwrap_or_clone(transfer))
}

fn put(state: &mut State, event: &Event, transfer: Transfer, r#type: FeedType, out: &mut Changes<'_>) {
    let transfer = Arc::new(Transfer { audit_hash: EventHash::Of { seq: event.seq }, ..transfer });
    if is_in_flight(&transfer) {
        reindex(state, &transfer, true);
        state.ownership.in_flight.insert(transfer.id, transfer.clone());
    }
    let payload = json!({
        "agent_id": transfer.agent_id, "from_owner_id": transfer.from_owner_id, "to_owner_id": transfer.to_owner_id,
        "status": transfer.status, "completed_at": transfer.completed_at,
    });
    out.announce(r#type, ResourceKind::Transfer, transfer.id, None, payload);
    out.record(Record::Transfer(transfer));
}

fn reindex(state: &mut State, transfer: &Transfer, present: bool) {
    state.ownership.by_agent.set(transfer.agent_id, transfer.id, present);
    state.ownership.by_recipient.set(transfer.to_owner_id, transfer.id, present);
    let due =
        if transfer.status == TransferStatus::Pending { transfer.expires_at } else { transfer.effective_at };
    state.timers.set(due, Timer::Transfer(transfer.id), present);
}
