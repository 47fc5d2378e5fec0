//! Calls under version 2, where the strictest rule wins: the event must say what the policy says.

use govledger_model::{ApprovalRequested, PolicyOutcome, RuleId, ToolCalled};

use super::{
    NOT_ASKED_FOR,
    pauses::{Pause, authority_of, highest_class, highest_risk},
};
use crate::{
    Holds,
    case::Case,
    require,
    v2::{Decision, NAMED_RULES, quorums},
};

pub(super) fn check_call(case: &Case<'_>, decision: &Decision<'_>, call: &ToolCalled) -> Holds {
    let Decision { deciders, quorums, needs_own_approval, .. } = decision;
    match decision.outcome {
        PolicyOutcome::Deny => return Err("the policy denies the call"),
        PolicyOutcome::NoRule => return Err("no rule matches the call, and it was not merely observed"),
        PolicyOutcome::LimitExceeded => return Err("the call is beyond a limit"),
        PolicyOutcome::Approval => {
            Pause { rules: deciders, quorums, needs_own_approval: *needs_own_approval }
                .check_approved(case, call)?;
        }
        PolicyOutcome::Allow => {}
    }
    require(call.amount == decision.amount, "it misstates its amount")?;
    let is_as_stated = names_deciders(&call.rule_ids, decision)
        && (call.class, call.would_deny) == (highest_class(deciders), !decision.is_permitted);
    require(is_as_stated, "it misstates the rules that decide it")?;
    let counting = decision.touching.iter().filter(|rule| !rule.limits().is_empty());
    require(counting.map(|rule| &rule.id).eq(&call.counted_by), "it misstates the limits that count it")
}

/// A request restates what determines who may decide it, and whether they need step-up.
pub(super) fn check_request(decision: &Decision<'_>, asked: &ApprovalRequested) -> Holds {
    let rules = &decision.deciders;
    let is_as_stated = (decision.outcome, decision.amount) == (PolicyOutcome::Approval, asked.amount)
        && names_deciders(&asked.rule_ids, decision)
        && (asked.class, Some(asked.risk_level), asked.required_authority)
            == (highest_class(rules), highest_risk(rules), authority_of(rules))
        && asked.approvers == quorums::as_listed(&decision.quorums);
    require(is_as_stated, NOT_ASKED_FOR)
}

fn names_deciders(stated: &[RuleId], decision: &Decision<'_>) -> bool {
    decision.deciders.iter().take(NAMED_RULES).map(|rule| &rule.id).eq(stated)
}
