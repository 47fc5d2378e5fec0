//! What an authorized call really cost.

use std::sync::Arc;

use govledger_model::{
    ActionId, ActionSettled, ActionStatus, CorrectSettlement, Fact, Forbidden, Kind, Outcome, Refusal,
    Settle, limits,
};
use govledger_projections::{ActionRecord, Record};

use crate::engine::{answers::Reply, draft::Draft};
use crate::{Caller, Ruled, require};

/// Records, once, how a call went and what it cost. A model cannot settle for less than was reserved. And no agent's own
/// word takes a budget of its chain past its end.
pub(crate) fn settle(by: &Caller<'_>, draft: &mut Draft<'_>, id: ActionId, body: &Settle) -> Ruled {
    let call = find(by, draft, id)?;
    let (action, is_own) = (&call.action, by.is(call.action.agent_id));
    require(is_own || by.is_owner_or_admin(), Forbidden::NotAParty)?;
    require(
        by.state.reservations.is_unsettled(&call) && by.now < call.settles_before(),
        Refusal::AlreadySettled,
    )?;
    let is_model = by.principal().is_some_and(|caller| caller.kind == Kind::Model);
    let cost = if is_model { body.amount.max(action.amount) } else { body.amount.or(action.amount) };
    let links = action.delegation_chain.iter().filter_map(|id| by.state.delegations.get(*id));
    let rooms = links.map(|link| link.budget.unwrap_or(limits::AMOUNT).saturating_sub(link.budget_used));
    let room = rooms.min().filter(|_| is_own);
    let overrun = room.map_or(0, |room| raise(&call, cost).saturating_sub(room));
    let amount = cost.map(|cost| cost - overrun);
    let settled = ActionSettled {
        reported_amount: body.amount.filter(|_| body.amount != amount),
        overrun: Some(overrun).filter(|overrun| *overrun > 0),
        ..restated(by, &call, body.outcome, amount)?
    };
    draft.record(id, Fact::ActionSettle(settled));
    Ok(Reply::work(id))
}

/// An owner says what a call cost that is settled, or that nobody settled in time.
pub(crate) fn correct(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    id: ActionId,
    body: &CorrectSettlement,
) -> Ruled {
    let stored = find(by, draft, id)?;
    let call = by.state.reservations.corrected(id).unwrap_or(&stored);
    by.require_owner()?;
    let outcome = match call.action.status {
        ActionStatus::Authorized => return Err(Refusal::Conflict("This call has no settlement to correct.")),
        ActionStatus::Succeeded | ActionStatus::Expired => Outcome::Succeeded,
        ActionStatus::Failed => Outcome::Failed,
    };
    require(
        by.now < call.corrects_before(),
        Refusal::Conflict("This call is more than 90 days old. Give the agent a new delegation instead."),
    )?;
    let corrected = restated(by, call, body.outcome.unwrap_or(outcome), Some(body.amount))?;
    draft.record_reasoned(
        id,
        Fact::ActionCorrect(ActionSettled { cleared_overrun: call.action.overrun, ..corrected }),
    );
    Ok(Reply::work(id))
}

fn find(by: &Caller<'_>, draft: &Draft<'_>, id: ActionId) -> Ruled<Arc<ActionRecord>> {
    match draft.work(id) {
        Some(Record::Action(call)) if by.sees_action(&call.action) => Ok(call),
        _ => Err(Refusal::NotFound),
    }
}

fn raise(call: &ActionRecord, amount: Option<u64>) -> u64 {
    amount.unwrap_or(0).saturating_sub(call.action.amount.unwrap_or(0))
}

/// The event that charges `amount` for a call, in place of what has counted so far.
fn restated(
    by: &Caller<'_>,
    call: &ActionRecord,
    outcome: Outcome,
    amount: Option<u64>,
) -> Ruled<ActionSettled> {
    let action = &call.action;
    let mut links = action.delegation_chain.iter().filter_map(|id| by.state.delegations.get(*id));
    let sums_fit = links.all(|link| link.budget_used.saturating_add(raise(call, amount)) <= limits::AMOUNT);
    require(
        sums_fit,
        Refusal::LimitReached("The delegation's total would pass 2^53 - 1. Check the amount."),
    )?;
    Ok(ActionSettled {
        outcome,
        amount,
        reserved: action.amount,
        reported_amount: None,
        overrun: None,
        cleared_overrun: None,
        agent_id: action.agent_id,
        run_id: action.run_id,
        action_type: action.action_type.clone(),
        class: action.class,
        delegation_chain: action.delegation_chain.clone(),
        policy_revision: action.policy_revision,
        rule_ids: action.rule_ids.clone(),
        counted_by: call.counted_by.clone(),
        would_deny: action.would_deny,
        approval_id: action.approval_id,
        standing_approval_id: action.standing_approval_id,
        authorized_seq: call.seq,
        authorized_at: action.authorized_at,
    })
}
