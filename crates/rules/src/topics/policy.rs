//! The policy classes a tool call. The caller never does.

use std::cmp::Reverse;

use govledger_model::{
    Authority, CallTool, Class, Fact, Mode, Policy, PolicyRule, PolicySet, PrincipalId, RiskLevel, SetPolicy,
};

use crate::engine::answers::Reply;
use crate::engine::draft::{Draft, NO_SUBJECT};
use crate::topics::patterns::{matches, specificity};
use crate::{Caller, Ruled};

/// Replaces the policy and raises its revision, which outdates every approval given under the old one.
pub(crate) fn set(by: &Caller<'_>, draft: &mut Draft<'_>, body: &SetPolicy) -> Ruled {
    by.require_owner()?;
    let (old, observe_agent_ids) = (&by.state.policy, body.observe_agent_ids.clone().unwrap_or_default());
    for id in body.rules.iter().filter_map(|rule| rule.agent_id).chain(observe_agent_ids.iter().copied()) {
        by.agent(id)?;
    }
    draft.match_version(old.revision)?;
    let no_change = old.rules == body.rules && old.observe_agent_ids == observe_agent_ids;
    let revision = old.revision + u64::from(!no_change);
    let set = PolicySet { revision, rules: body.rules.clone(), observe_agent_ids, no_change };
    draft.record(NO_SUBJECT, Fact::PolicySet(set));
    Ok(Reply::Policy)
}

/// What the winning rule says of one call.
#[derive(Clone, Copy)]
pub(crate) struct Classification {
    pub(crate) index: usize,
    pub(crate) class: Class,
    pub(crate) mode: Mode,
    pub(crate) risk_level: RiskLevel,
    pub(crate) required_authority: Option<Authority>,
}

/// The longest action wins, then the longest resource, then a named agent, then the strictest, then the first.
pub(crate) fn classify(
    policy: &Policy,
    agent: PrincipalId,
    action: &str,
    call: &CallTool,
) -> Option<Classification> {
    let applies = |rule: &PolicyRule| {
        matches(&rule.action, action)
            && rule.agent_id.is_none_or(|named| named == agent)
            && rule
                .resource
                .as_ref()
                .is_none_or(|it| call.resource.as_ref().is_some_and(|resource| matches(it, resource)))
    };
    let ranked = policy.rules.iter().enumerate().filter(|(_, rule)| applies(rule)).map(|(index, rule)| {
        let classification = Classification {
            index,
            class: rule.class,
            mode: rule_mode(rule, call.amount),
            risk_level: rule.risk_level.unwrap_or_else(|| default_risk(rule.class)),
            required_authority: rule.required_authority,
        };
        let reach =
            (specificity(&rule.action), rule.resource.as_ref().map(specificity), rule.agent_id.is_some());
        let strictness = (
            classification.mode,
            rule.required_authority,
            rule.class.is_blocked(),
            classification.risk_level,
        );
        ((reach, strictness, Reverse(index)), classification)
    });
    ranked.max_by_key(|(rank, _)| *rank).map(|(_, classification)| classification)
}

/// What a rule does with a call of this amount, once its defaults are filled in.
pub fn rule_mode(rule: &PolicyRule, amount: Option<u64>) -> Mode {
    let stated = match (rule.mode, rule.class) {
        (Some(mode), _) => mode,
        (None, class) if class.is_blocked() => Mode::Deny,
        (None, class) if class == Class::Read || rule.approval_above.is_some() => Mode::Allow,
        (None, _) => Mode::Approval,
    };
    let is_above =
        rule.approval_above.is_some_and(|threshold| amount.is_none_or(|amount| amount > threshold));
    if is_above || rule.class.is_blocked() { stated.max(Mode::Approval) } else { stated }
}

fn default_risk(class: Class) -> RiskLevel {
    match class {
        Class::Read => RiskLevel::Low,
        Class::Write => RiskLevel::Medium,
        Class::Delete
        | Class::BulkUpdate
        | Class::Payment
        | Class::CustomerMessage
        | Class::PermissionChange
        | Class::CrossTenant => RiskLevel::High,
    }
}
