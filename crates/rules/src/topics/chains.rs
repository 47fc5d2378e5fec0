//! Delegations at use: every link of a chain must be live and allow the action.

use govledger_model::{
    CallTool, Delegation, DelegationId, Kind, Pattern, PrincipalId, Refusal, Scope, Timestamp, limits,
};
use govledger_projections::{Principal, State};

use crate::Ruled;
use crate::engine::caller::is_live;
use crate::topics::patterns;

/// The authority for one tool call.
pub(crate) struct Authority<'a> {
    /// The delegations that allow it, from the root one down.
    pub(crate) chain: Vec<DelegationId>,
    pub(crate) scope: &'a Pattern,
    pub(crate) resource_pattern: Option<&'a Pattern>,
}

/// Whether every link is live, and its holder active and not suspended.
pub(crate) fn is_in_force(state: &State, last: &Delegation, now: Timestamp) -> bool {
    state.delegations.links(last).all(|link| {
        let holder = state.agents.get(link.principal_id);
        is_live(link.status, link.expires_at, now)
            && holder.is_some_and(|it| it.is_active() && !state.is_suspended(it))
    })
}

/// The chain that gives a principal a built-in scope.
pub(crate) fn for_scope(
    state: &State,
    holder: &Principal,
    scope: Scope,
    now: Timestamp,
) -> Ruled<Vec<DelegationId>> {
    let allows = |link: &Delegation| {
        let is_service = || state.agents.get(link.principal_id).is_some_and(|it| it.kind == Kind::Service);
        patterns::first_match(&link.scopes, scope.as_str()).is_some()
            && (!scope.is_for_services() || is_service())
    };
    let mut held = state.delegations.held_by(holder.id);
    let last = held.find(|last| state.delegations.links(last).all(allows) && is_in_force(state, last, now));
    last.map(|last| ids(state, last)).ok_or(Refusal::DelegationRequired)
}

/// The oldest chain that allows a call and still has the budget for it.
pub(crate) fn for_call<'a>(
    state: &'a State,
    agent: PrincipalId,
    action: &str,
    call: &CallTool,
    now: Timestamp,
) -> Ruled<Authority<'a>> {
    let mut refusal = Refusal::DelegationRequired;
    for last in state.delegations.held_by(agent) {
        let Some((scope, resource_pattern)) = matched(last, action, call) else { continue };
        let links = || state.delegations.links(last);
        if !links().skip(1).all(|link| matched(link, action, call).is_some())
            || !is_in_force(state, last, now)
        {
            continue;
        }
        if links().all(|link| affords(link, call.amount.unwrap_or(0))) {
            return Ok(Authority { chain: ids(state, last), scope, resource_pattern });
        }
        refusal = Refusal::BudgetExceeded;
    }
    Err(refusal)
}

/// The patterns of one delegation that a call matches. A call without a resource fails a delegation that lists
/// resources.
fn matched<'a>(
    link: &'a Delegation,
    action: &str,
    call: &CallTool,
) -> Option<(&'a Pattern, Option<&'a Pattern>)> {
    let scope = patterns::first_match(&link.scopes, action)?;
    match &link.resources {
        Some(resources) => Some((scope, Some(patterns::first_match(resources, call.resource.as_ref()?)?))),
        None => Some((scope, None)),
    }
}

fn affords(link: &Delegation, amount: u64) -> bool {
    amount == 0 || link.budget_used.saturating_add(amount) <= link.budget.unwrap_or(limits::AMOUNT)
}

fn ids(state: &State, last: &Delegation) -> Vec<DelegationId> {
    let mut chain: Vec<_> = state.delegations.links(last).map(|link| link.id).collect();
    chain.reverse();
    chain
}
