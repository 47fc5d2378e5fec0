//! Calls under version 1, where the most specific rule wins.
//!
//! Where a resource is erased or redacted, the pattern of the rule that the call names stands in for it. The
//! rule must then still beat every rule that matches all that the pattern does.

use govledger_model::{ApprovalRequested, Class, Mode, PolicyRule, StandingApprovalCreated, ToolCalled};

use crate::{
    Holds,
    actions::Policy,
    case::Case,
    require,
    v1::{Ordered, is_blocked, matches, risk_of, specificity},
};

/// Whether the event's resource, if it were known, could decide between rules.
pub(super) fn needs_resource(case: &Case<'_>) -> bool {
    let Some(Policy::ToolCall(call)) = case.profile.policy else { return false };
    case.state
        .policy
        .rules
        .iter()
        .any(|rule| rule.resource.is_some() && matches(&rule.action, &call.action_type))
}

pub(super) fn check_call(case: &Case<'_>, call: &ToolCalled) -> Holds {
    let policy = &case.state.policy;
    let fallback = call.policy_rule.and_then(|index| policy.rules.get(index)?.resource.as_deref());
    let Some((index, rule)) = winning_rule(case, &call.action_type, case.resource_or(fallback), call.amount)
    else {
        let is_observed = policy.observe_agent_ids.iter().any(|agent| case.caller.is(*agent));
        return require(
            is_observed && call.would_deny,
            "no rule matches the call, and it was not merely observed",
        );
    };
    let mode = mode_of(rule, call.amount);
    require(mode != Mode::Deny, "the policy denies the call")?;
    if mode == Mode::Approval && call.approval_id.is_none() {
        let standing = call.standing_approval_id.ok_or("the policy required an approval")?;
        let covers = |terms: &StandingApprovalCreated| {
            risk_of(rule).order() <= terms.risk_level.order() && rule.required_authority.is_none()
        };
        let is_enough = case.state.approvals.standing.get(&standing).is_none_or(|it| covers(&it.terms));
        require(is_enough, "the policy required more than a standing approval")?;
    }
    let is_as_stated =
        (call.policy_rule, call.class, call.would_deny) == (Some(index), Some(rule.class), false);
    require(is_as_stated, "it misstates the rule that classes it")
}

/// Whether a request for approval restates the winning rule's class, risk and authority. Those determine who
/// may decide it, and whether they need step-up.
pub(super) fn request_follows_policy(case: &Case<'_>, asked: &ApprovalRequested) -> bool {
    let fits = |rule: &PolicyRule| {
        mode_of(rule, asked.amount) == Mode::Approval
            && (asked.class, asked.risk_level, asked.required_authority)
                == (Some(rule.class), risk_of(rule), rule.required_authority)
    };
    let winner_fits = |resource| {
        winning_rule(case, &asked.action_type, resource, asked.amount).is_some_and(|(_, rule)| fits(rule))
    };
    match case.call {
        None => {
            case.state.policy.rules.iter().any(|rule| fits(rule) && winner_fits(rule.resource.as_deref()))
        }
        Some(call) => winner_fits(call.resource.as_deref()),
    }
}

/// The rule that classes a call of the actor, with its index.
fn winning_rule<'a>(
    case: &Case<'a>,
    action: &str,
    resource: Option<&str>,
    amount: Option<u64>,
) -> Option<(usize, &'a PolicyRule)> {
    let matching = case.state.policy.rules.iter().enumerate().filter(|(_, rule)| {
        matches(&rule.action, action)
            && rule.agent_id.is_none_or(|agent| case.caller.is(agent))
            && rule.resource.as_ref().is_none_or(|pattern| resource.is_some_and(|it| matches(pattern, it)))
    });
    let weight = |rule: &PolicyRule| {
        let (mode, authority) = (mode_of(rule, amount).order(), rule.required_authority.order());
        let strictness = (mode, authority, is_blocked(rule.class), risk_of(rule).order());
        (
            specificity(&rule.action),
            rule.resource.as_ref().map(specificity),
            rule.agent_id.is_some(),
            strictness,
        )
    };
    matching.reduce(|best, next| if weight(next.1) > weight(best.1) { next } else { best })
}

fn mode_of(rule: &PolicyRule, amount: Option<u64>) -> Mode {
    let is_small = rule.approval_above.map(|limit| amount.is_some_and(|amount| amount <= limit));
    match (rule.mode, rule.class, is_small) {
        (Some(Mode::Deny), ..) => Mode::Deny,
        (None, ..) if is_blocked(rule.class) => Mode::Deny,
        _ if is_blocked(rule.class) => Mode::Approval,
        (Some(Mode::Approval), ..) | (.., Some(false)) | (None, Class::Write, None) => Mode::Approval,
        _ => Mode::Allow,
    }
}
