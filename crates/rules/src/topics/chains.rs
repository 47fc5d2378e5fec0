//! Delegations at use: every link of a chain must be live and allow the action.

use std::cell::LazyCell;

use govledger_model::{Delegation, DelegationId, Pattern, PrincipalId, Refusal, Scope, Timestamp, limits};
use govledger_policy::{Call, Permit, first_permitting};
use govledger_projections::{Principal, State};

use crate::Ruled;
use crate::engine::caller::is_live;

/// The authority for one tool call.
#[derive(PartialEq)]
pub(crate) struct Authority<'a> {
    /// The delegations that allow it, from the root one down.
    pub(crate) chain: Vec<DelegationId>,
    pub(crate) scope: &'a Pattern,
    pub(crate) resource_pattern: Option<&'a Pattern>,
}

/// The chain that gives a principal a built-in scope.
pub(crate) fn for_scope(
    state: &State,
    holder: &Principal,
    scope: Scope,
    now: Timestamp,
) -> Ruled<Vec<DelegationId>> {
    let last = state.delegations.held_by(holder.id).find(|last| state.gives_scope(last, scope, now));
    last.map(|last| ids(state, last)).ok_or(Refusal::DelegationRequired)
}

/// Whether a live chain has a scope for this action, whatever its resources, its budget and its holders' flags.
pub(crate) fn names_action(state: &State, holder: PrincipalId, action: &str, now: Timestamp) -> bool {
    let allows = |link: &Delegation| {
        is_live(link.status, link.expires_at, now) && first_permitting(&link.scopes, action).is_some()
    };
    state.delegations.held_by(holder).any(|last| state.delegations.links(last).all(allows))
}

/// Whether a chain in force has a scope for this action and the budget for this amount, whatever its resources.
pub(crate) fn could_allow(
    state: &State,
    holder: PrincipalId,
    action: &str,
    amount: u64,
    now: Timestamp,
) -> bool {
    let allows =
        |link: &Delegation| first_permitting(&link.scopes, action).is_some() && affords(link, amount);
    let mut chains = state.delegations.held_by(holder);
    chains.any(|last| state.delegations.links(last).all(allows) && state.is_in_force(last, now))
}

/// The oldest chain that allows a call and still has the budget for it.
pub(crate) fn for_call<'a>(
    state: &'a State,
    call: &Call<'_>,
    amount: Option<u64>,
    now: Timestamp,
) -> Ruled<Authority<'a>> {
    let mut refusal = Refusal::DelegationRequired;
    for last in state.delegations.held_by(call.agent) {
        let Some((scope, resource_pattern)) = matched(last, call) else { continue };
        let links = || state.delegations.links(last);
        if !links().skip(1).all(|link| matched(link, call).is_some()) || !state.is_in_force(last, now) {
            continue;
        }
        if links().all(|link| affords(link, amount.unwrap_or(0))) {
            return Ok(Authority { chain: ids(state, last), scope, resource_pattern });
        }
        refusal = Refusal::BudgetExceeded;
    }
    Err(refusal)
}

/// The scope of one delegation that a call matches, and the pattern of its first resource. Each resource and command
/// must match one, and a call that does not say what it acts on fails a delegation that lists resources.
fn matched<'a>(link: &'a Delegation, call: &Call<'_>) -> Option<(&'a Pattern, Option<&'a Pattern>)> {
    let scope = first_permitting(&link.scopes, &call.action)?;
    let Some(patterns) = &link.resources else { return Some((scope, None)) };
    let permits: Vec<_> =
        patterns.iter().map(|pattern| LazyCell::new(move || Permit::new(pattern))).collect();
    let places = call.names.iter().map(|name| permits.iter().position(|permit| permit.matches(name)));
    let places: Vec<_> = places.collect::<Option<_>>().filter(|_| !call.is_unnamed())?;
    Some((scope, places.first().map(|place| &patterns[*place])))
}

fn affords(link: &Delegation, amount: u64) -> bool {
    amount == 0 || link.budget_used.saturating_add(amount) <= link.budget.unwrap_or(limits::AMOUNT)
}

fn ids(state: &State, last: &Delegation) -> Vec<DelegationId> {
    let mut chain: Vec<_> = state.delegations.links(last).map(|link| link.id).collect();
    chain.reverse();
    chain
}
