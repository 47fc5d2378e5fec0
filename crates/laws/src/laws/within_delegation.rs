//! `within_delegation`: every delegated action lay inside its live chain, budget included.

mod settlements;
mod targets;

use govledger_model::{
    ApprovalRequested, CapabilityIssued, DelegationCreated, DelegationId, Kind, Pattern, ToolCalled,
};

use self::targets::{Targets, may_contain};
use crate::{
    Holds,
    actions::Delegation,
    case::Case,
    require,
    state::Link,
    v1::{self, Scope, is_live},
    version::Version,
};

pub(super) fn check(case: &Case<'_>) -> Holds {
    match case.profile.delegation {
        Delegation::None | Delegation::Scope(_, []) => Ok(()),
        Delegation::Scope(scope, chain) => check_scope(case, scope, chain),
        Delegation::ToolCall(call) => check_call(case, call),
        Delegation::PausedToolCall(asked) => check_paused_call(case, asked),
        Delegation::Settlement(settled) => settlements::check_settlement(case, settled),
        Delegation::Correction(corrected) => settlements::check_correction(case, corrected),
        Delegation::Capability(issued) => check_capability(case, issued),
        Delegation::Carve(parent, child) => check_carving(case, parent, child),
    }
}

fn check_scope(case: &Case<'_>, scope: Scope, chain: &[DelegationId]) -> Holds {
    check_use(case, chain, scope.name(), |link| {
        let is_service = case.principal(link.terms.principal_id)?.kind == Kind::Service;
        require(is_service || !scope.is_for_services(), "only a service can hold that scope")
    })
    .map(drop)
}

/// Checks that a chain is whole and live, and that each link passes `check`. Returns the last link.
fn check_chain<'a>(
    case: &Case<'a>,
    chain: &[DelegationId],
    check: impl Fn(&Link) -> Holds,
) -> Holds<&'a Link> {
    let mut last = None;
    for (depth, id) in chain.iter().enumerate() {
        let link =
            case.state.delegations.links.get(id).filter(|link| is_live(case.now, link.terms.expires_at));
        let link = link.ok_or("a link of its chain was revoked, had expired, or never existed")?;
        require(link.chain == chain[..=depth], "its chain does not lead down from a root")?;
        let holder = case.principal(link.terms.principal_id)?;
        let can_act = holder.is_active() && !case.state.is_suspended(holder, case.now);
        require(can_act, "the holder of a link was not active, or was suspended")?;
        check(link)?;
        last = Some(link);
    }
    last.ok_or("it names no delegation")
}

fn check_use<'a>(
    case: &Case<'a>,
    chain: &[DelegationId],
    action: &str,
    check: impl Fn(&Link) -> Holds,
) -> Holds<&'a Link> {
    let last = check_chain(case, chain, |link| {
        require(
            case.state.version.any_gives(&link.terms.scopes, action),
            "a link of its chain lacks the scope",
        )?;
        check(link)
    })?;
    require(case.caller.is(last.terms.principal_id), "the delegation is another's")?;
    Ok(last)
}

fn check_call(case: &Case<'_>, call: &ToolCalled) -> Holds {
    require(call.action_type.starts_with(v1::TOOL_PREFIX), "it names no tool")?;
    let targets = Targets::of(case, call.resource_pattern.as_deref());
    let last = check_use(case, &call.delegation_chain, &call.action_type, |link| {
        targets.check_inside(link)?;
        check_budget(link, call.amount)
    })?;
    let has_scope =
        last.terms.scopes.contains(&call.scope) && case.state.version.gives(&call.scope, &call.action_type);
    let has_pattern = targets.matched_first(last, call.resource_pattern.as_ref());
    require(has_scope && has_pattern, "it misstates the patterns that it matched")
}

fn check_paused_call(case: &Case<'_>, asked: &ApprovalRequested) -> Holds {
    let targets = case.call.map(|_| Targets::of(case, None));
    check_use(case, &asked.delegation_chain, &asked.action_type, |link| {
        targets.iter().try_for_each(|targets| targets.check_inside(link))?;
        check_budget(link, asked.amount)
    })
    .map(drop)
}

/// Whether the event's text is hidden, and a link had patterns to hold it against.
pub(crate) fn misses_text(case: &Case<'_>) -> bool {
    let chain = match case.profile.delegation {
        Delegation::ToolCall(call) => &call.delegation_chain[..],
        Delegation::PausedToolCall(asked) if case.state.version == Version::Two => &asked.delegation_chain,
        Delegation::PausedToolCall(_)
        | Delegation::None
        | Delegation::Scope(..)
        | Delegation::Settlement(_)
        | Delegation::Correction(_)
        | Delegation::Capability(_)
        | Delegation::Carve(..) => &[],
    };
    let mut links = chain.iter().filter_map(|id| case.state.delegations.links.get(id));
    case.call.is_none() && links.any(|link| link.terms.resources.is_some())
}

fn check_budget(link: &Link, amount: Option<u64>) -> Holds {
    require(amount.unwrap_or(0) <= link.budget.left(), "its amount is more than was left of a budget")
}

fn check_carving(case: &Case<'_>, parent: DelegationId, child: &DelegationCreated) -> Holds {
    let parent = case.state.delegations.links.get(&parent).ok_or("its parent had ended, or never existed")?;
    require(case.caller.is(parent.terms.principal_id), "only its holder carves from a delegation")?;
    require(parent.chain.len() < v1::CHAIN_LINKS, "the chain is too deep")?;
    check_chain(case, &parent.chain, |_| Ok(()))?;
    let (version, wide) = (case.state.version, &parent.terms);
    let is_no_wider = child.scopes.iter().all(|scope| version.any_gives(&wide.scopes, scope))
        && is_within(&wide.resources, &child.resources, |wide, narrow| may_contain(version, wide, narrow))
        && is_within(&wide.budget, &child.budget, PartialOrd::ge)
        && is_within(&wide.expires_at, &child.expires_at, PartialOrd::ge);
    require(is_no_wider, "it is wider than its parent")
}

/// Whether the limit `narrow` allows no more than `wide`. An absent limit allows everything.
fn is_within<T>(wide: &Option<T>, narrow: &Option<T>, covers: impl Fn(&T, &T) -> bool) -> bool {
    wide.as_ref().is_none_or(|wide| narrow.as_ref().is_some_and(|narrow| covers(wide, narrow)))
}

fn check_capability(case: &Case<'_>, issued: &CapabilityIssued) -> Holds {
    let is_held = |scope: &Pattern| {
        let mut held = case.state.delegations.held_by(issued.agent_id);
        held.any(|link| {
            case.state.version.any_gives(&link.terms.scopes, scope)
                && check_chain(case, &link.chain, |_| Ok(())).is_ok()
        })
    };
    require(issued.scopes.iter().all(is_held), "it is wider than the agent's delegations")
}
