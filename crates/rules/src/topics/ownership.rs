//! Who answers for an agent changes only by acceptance or by force-assignment.

use std::sync::Arc;

use govledger_model::{
    Cause, Fact, Forbidden, ForceAssign, ForceAssigned, NoData, PrincipalId, Reason, Refusal,
    RequestTransfer, TextRecord, Transfer, TransferAccepted, TransferEnded, TransferId, TransferRequested,
    TransferStatus,
};
use govledger_projections::{Principal, Record};

use crate::engine::answers::Reply;
use crate::engine::draft::Draft;
use crate::topics::principals;
use crate::{Caller, Ruled, require};

/// The reason recorded with a handover. It is fixed, because the recipient must not read why the person left.
const HANDOVER: &str = "The person who answered for it has left.";

/// The person who answers for an agent offers it to another.
pub(crate) fn request(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    id: PrincipalId,
    body: &RequestTransfer,
) -> Ruled {
    let agent = by.agent(id)?;
    require(by.is(agent.owner_id), Forbidden::NotAParty)?;
    draft.match_version(agent.version)?;
    let from_owner_id = require_recipient(by, agent, body.to_owner_id)?;
    require(by.state.ownership.transfer_of(id).is_none(), Refusal::TransferInFlight)?;
    let offer = offer(by, id, from_owner_id, body.to_owner_id);
    let transfer: TransferId = draft.new_id();
    draft.record_reasoned(
        transfer,
        Fact::TransferRequest(TransferRequested { effective_at: body.effective_at, ..offer }),
    );
    Ok(Reply::work(transfer).created())
}

/// The recipient accepts. The owner changes now, or at `effective_at` if that is later.
pub(crate) fn accept(by: &Caller<'_>, draft: &mut Draft<'_>, agent_id: PrincipalId, id: TransferId) -> Ruled {
    let transfer = awaiting_answer(by, draft, agent_id, id)?;
    let effective = transfer.effective_at.is_none_or(|at| at <= by.now);
    let accepted = TransferAccepted {
        agent_id,
        to_owner_id: transfer.to_owner_id,
        effective,
        from_owner_id: Some(transfer.from_owner_id),
        request_seq: transfer.request_seq(),
    };
    draft.record_reasoned(id, Fact::TransferAccept(accepted));
    Ok(Reply::work(id))
}

/// The recipient declines.
pub(crate) fn reject(by: &Caller<'_>, draft: &mut Draft<'_>, agent_id: PrincipalId, id: TransferId) -> Ruled {
    let transfer = awaiting_answer(by, draft, agent_id, id)?;
    escalate_if_orphaned(by, draft, &transfer);
    draft.record_reasoned(id, Fact::TransferReject(TransferEnded { agent_id, cause: None }));
    Ok(Reply::work(id))
}

/// The initiator withdraws a transfer that is still in flight.
pub(crate) fn cancel(by: &Caller<'_>, draft: &mut Draft<'_>, agent_id: PrincipalId, id: TransferId) -> Ruled {
    let transfer = find(by, draft, agent_id, id)?;
    require(by.is(transfer.initiated_by), Forbidden::NotAParty)?;
    draft.match_version(by.state.agents.get(agent_id).ok_or(Refusal::NotFound)?.version)?;
    require(by.state.ownership.transfer(id).is_some(), Refusal::TransferNotPending)?;
    escalate_if_orphaned(by, draft, &transfer);
    draft.record_reasoned(id, Fact::TransferCancel(TransferEnded { agent_id, cause: None }));
    Ok(Reply::work(id))
}

/// An owner or admin gives an agent to another person, which closes a transfer in flight.
pub(crate) fn force_assign(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    agent_id: PrincipalId,
    body: &ForceAssign,
) -> Ruled {
    let agent = by.agent(agent_id)?;
    by.require_owner_or_admin()?;
    draft.match_version(agent.version)?;
    let from_owner_id = require_recipient(by, agent, body.to_owner_id)?;
    if let Some(open) = by.state.ownership.transfer_of(agent_id) {
        draft.record(open.id, Fact::TransferSupersede(TransferEnded { agent_id, cause: None }));
    }
    let (id, to_owner_id): (TransferId, _) = (draft.new_id(), body.to_owner_id);
    draft.record_reasoned(
        id,
        Fact::TransferForceAssign(ForceAssigned { agent_id, from_owner_id, to_owner_id }),
    );
    Ok(Reply::work(id).created())
}

/// When a person leaves, transfers to them are cancelled, and each of their agents is offered to the
/// successor, else to the longest-serving admin, else owner. With nobody left, it escalates.
pub(crate) fn hand_over(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    leaving: PrincipalId,
    successor: Option<&Principal>,
) {
    let (agents, cause) = (&by.state.agents, Some(Cause::Departure));
    for transfer in by.state.ownership.transfers_to(leaving) {
        draft.record(transfer.id, Fact::TransferCancel(TransferEnded { agent_id: transfer.agent_id, cause }));
        escalate_if_orphaned(by, draft, transfer);
    }
    let heir = successor
        .or_else(|| longest_serving(agents.admins(), leaving))
        .or_else(|| longest_serving(agents.owners(), leaving));
    for agent in agents.owned_by(leaving).filter(|agent| by.state.ownership.transfer_of(agent.id).is_none()) {
        match heir {
            Some(heir) => {
                let (id, offer): (TransferId, _) = (draft.new_id(), offer(by, agent.id, leaving, heir.id));
                let text = TextRecord::reason(HANDOVER.parse::<Reason>().ok().as_ref());
                draft.record_with(id, Fact::TransferRequest(TransferRequested { cause, ..offer }), text);
            }
            None => draft.record(agent.id, Fact::TransferEscalate(NoData {})),
        }
    }
}

/// When a person comes back, their agents are no longer on offer.
pub(crate) fn end_handovers(by: &Caller<'_>, draft: &mut Draft<'_>, returning: PrincipalId) {
    for transfer in by.state.ownership.handovers_from(returning) {
        draft.record(
            transfer.id,
            Fact::TransferCancel(TransferEnded { agent_id: transfer.agent_id, cause: Some(Cause::Return) }),
        );
    }
}

fn longest_serving<'a>(
    people: impl Iterator<Item = &'a Principal>,
    except: PrincipalId,
) -> Option<&'a Principal> {
    people.filter(|person| person.id != except).min_by_key(|person| person.rank_since)
}

/// A transfer that falls through must not quietly leave an agent with someone who has left.
fn escalate_if_orphaned(by: &Caller<'_>, draft: &mut Draft<'_>, transfer: &Transfer) {
    if !by.state.agents.get(transfer.from_owner_id).is_some_and(Principal::is_active) {
        draft.record(transfer.agent_id, Fact::TransferEscalate(NoData {}));
    }
}

fn offer(
    by: &Caller<'_>,
    agent_id: PrincipalId,
    from_owner_id: PrincipalId,
    to_owner_id: PrincipalId,
) -> TransferRequested {
    let expires_at = by.now.plus_seconds(by.state.settings().transfer_window_seconds);
    TransferRequested { agent_id, from_owner_id, to_owner_id, effective_at: None, expires_at, cause: None }
}

/// The recipient is another active person. Returns who answers for the agent now.
fn require_recipient(by: &Caller<'_>, agent: &Principal, recipient: PrincipalId) -> Ruled<PrincipalId> {
    principals::require_present(agent)?;
    let owner = agent
        .owner_id
        .ok_or(Refusal::Conflict("A person has no accountable owner. Name a model or service."))?;
    let is_fit =
        recipient != owner && by.state.agents.get(recipient).is_some_and(Principal::is_active_person);
    require(is_fit, Refusal::Conflict("The recipient must be another active person."))?;
    Ok(owner)
}

fn awaiting_answer(
    by: &Caller<'_>,
    draft: &Draft<'_>,
    agent: PrincipalId,
    id: TransferId,
) -> Ruled<Arc<Transfer>> {
    let transfer = find(by, draft, agent, id)?;
    require(by.is(transfer.to_owner_id), Forbidden::NotAParty)?;
    draft.match_version(by.state.agents.get(agent).ok_or(Refusal::NotFound)?.version)?;
    let is_pending = transfer.status == TransferStatus::Pending && by.now.is_before(transfer.expires_at);
    require(is_pending, Refusal::TransferNotPending)?;
    Ok(transfer)
}

fn find(by: &Caller<'_>, draft: &Draft<'_>, agent: PrincipalId, id: TransferId) -> Ruled<Arc<Transfer>> {
    match draft.work(id) {
        Some(Record::Transfer(transfer)) if transfer.agent_id == agent && by.sees_transfer(&transfer) => {
            Ok(transfer)
        }
        _ => Err(Refusal::NotFound),
    }
}
