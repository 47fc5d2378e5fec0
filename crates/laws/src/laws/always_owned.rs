//! `always_owned`: custody is unbroken, and changes only by acceptance or force-assignment.

use std::collections::BTreeSet;

use govledger_model::{Cause, Fact, Kind, PrincipalId, Seq, Status, TransferRequested};

use crate::{Holds, actions::Custody, case::Case, require, state::OpenTransfer, version::Version};

pub(super) fn check(case: &Case<'_>) -> Holds {
    case.profile.custody.map_or(Ok(()), |step| check_step(case, step))?;
    case.departing().map_or(Ok(()), |leaving| check_handover(case, leaving))?;
    let is_main = case.event.seq == case.main_event.seq;
    case.returning().filter(|_| is_main).map_or(Ok(()), |person| check_return(case, person))
}

/// From version 2 on, a person who comes back keeps the agents that nobody has taken over yet.
fn check_return(case: &Case<'_>, person: PrincipalId) -> Holds {
    let principals = &case.state.principals;
    let mut offers = principals.owned_agents(person).filter_map(|it| principals.transfers.get(&it.transfer?));
    let must_end = case.state.version == Version::Two && !principals.is_active_person(person);
    require(
        !must_end || !offers.any(|offer| offer.terms.cause == Some(Cause::Departure)),
        "an offer that their leaving opened stays in flight",
    )
}

/// Version 1 states none of these.
fn check_restated(
    transfer: &OpenTransfer,
    from: Option<PrincipalId>,
    to: Option<PrincipalId>,
    request_seq: Option<Seq>,
) -> Holds {
    let is_true = from.is_none_or(|from| from == transfer.terms.from_owner_id)
        && to.is_none_or(|to| to == transfer.terms.to_owner_id)
        && request_seq.is_none_or(|seq| seq == transfer.request_seq);
    require(is_true, "it misstates the transfer's parties or its request")
}

fn check_step(case: &Case<'_>, step: Custody<'_>) -> Holds {
    let now = case.now;
    match step {
        Custody::Begin(new) => match (new.kind, new.owner_id) {
            (Kind::Human, owner) => require(owner.is_none(), "nobody answers for a person"),
            (_, owner) => {
                let is_owned = owner.is_some_and(|owner| case.state.principals.is_active_person(owner));
                require(is_owned, "no active person answers for the new agent")
            }
        },
        Custody::Request(terms) => {
            let window_ends_at = now.plus_seconds(case.state.settings.transfer_window_seconds);
            require(terms.expires_at == window_ends_at, "it does not expire when the company's window ends")?;
            check_parties(case, terms.agent_id, terms.from_owner_id, terms.to_owner_id)
        }
        Custody::ForceAssign(forced) => {
            check_parties(case, forced.agent_id, forced.from_owner_id, forced.to_owner_id)
        }
        Custody::Accept(accepted) => {
            let terms = pending(case, accepted.agent_id)?;
            require(
                case.caller.is(terms.to_owner_id) && case.caller.is(accepted.to_owner_id),
                "only the recipient accepts",
            )?;
            check_restated(
                in_flight(case, accepted.agent_id)?,
                accepted.from_owner_id,
                None,
                accepted.request_seq,
            )?;
            let is_due = terms.effective_at.is_none_or(|at| at <= now);
            require(accepted.effective == is_due, "it does not take effect at the time agreed")
        }
        Custody::Reject(agent) => pending(case, agent).map(drop),
        Custody::Complete(done) => {
            let transfer = in_flight(case, done.agent_id)?;
            check_restated(transfer, done.from_owner_id, done.to_owner_id, done.request_seq)?;
            require(
                transfer.is_accepted && transfer.terms.effective_at <= Some(now),
                "it was not accepted, or not due",
            )
        }
        Custody::Expire(agent) => {
            let transfer = in_flight(case, agent)?;
            require(!transfer.is_accepted && transfer.terms.expires_at <= now, "it was accepted, or not due")
        }
        Custody::Cancel(agent) | Custody::Supersede(agent) => in_flight(case, agent).map(drop),
    }
}

fn check_parties(case: &Case<'_>, agent: PrincipalId, from: PrincipalId, to: PrincipalId) -> Holds {
    let agent = case.principal(agent)?;
    require(agent.status != Status::Deleted, "the agent was deleted")?;
    require(agent.custodian == Some(from), "it is not from the person who answers for the agent")?;
    require(
        to != from && case.state.principals.is_active_person(to),
        "the recipient is not another active person",
    )?;
    require(agent.transfer.is_none(), "another transfer was in flight")
}

fn in_flight<'a>(case: &Case<'a>, agent: PrincipalId) -> Holds<&'a OpenTransfer> {
    let transfer = case.state.principals.transfers.get(&case.event.subject_as());
    transfer.filter(|transfer| transfer.terms.agent_id == agent).ok_or("the transfer was not in flight")
}

fn pending<'a>(case: &Case<'a>, agent: PrincipalId) -> Holds<&'a TransferRequested> {
    let OpenTransfer { terms, is_accepted, .. } = in_flight(case, agent)?;
    require(!is_accepted && case.now < terms.expires_at, "the transfer was no longer pending")?;
    Ok(terms)
}

/// No agent may be left with a custodian who has gone. So no transfer to the person who leaves stays open,
/// and each of their agents is being transferred or is escalated.
fn check_handover(case: &Case<'_>, leaving: PrincipalId) -> Holds {
    let principals = &case.state.principals;
    let is_recipient = principals.transfers.values().any(|transfer| transfer.terms.to_owner_id == leaving);
    require(!is_recipient, "a transfer to the person who leaves stays in flight")?;
    let escalations =
        case.earlier.iter().filter(|entry| matches!(entry.event.fact, Fact::TransferEscalate(_)));
    let escalated: BTreeSet<PrincipalId> = escalations.map(|entry| entry.event.subject_as()).collect();
    let is_handed_over =
        principals.owned_agents(leaving).all(|it| it.transfer.is_some() || escalated.contains(&it.id));
    require(is_handed_over, "an agent of the person who leaves is neither offered to another nor escalated")
}
