//! `policy_was_followed`: every allowed tool call was permitted by the policy then in force, with an approval
//! where that required one.

pub(super) mod changes;
mod hidden;
mod one_winner;
mod pauses;
mod strictest;

use govledger_model::ApprovalKind;

use crate::{Call, Holds, actions::Policy, case::Case, require, version::Version};

const NOT_ASKED_FOR: &str = "the policy does not ask for such an approval of this call";

pub(super) fn check(case: &Case<'_>) -> Holds {
    let check_revision = |stated| {
        require(stated == case.state.policy.revision, "it names another revision than the one in force")
    };
    let hides_nothing = case.profile.decided_on_secret && !case.stored_call().is_none_or(Call::has_mask);
    require(!hides_nothing, "it claims that a secret decided, and its text has no mask")?;
    match case.profile.policy {
        Some(Policy::Set(set)) => changes::check(case, set),
        Some(Policy::ToolCall(call)) => {
            check_revision(call.policy_revision)?;
            match (case.question(), &case.decision) {
                (_, Some(decision)) => strictest::check_call(case, decision, call),
                (Some(question), None) => hidden::check_call(case, question, call),
                (None, None) => one_winner::check_call(case, call),
            }
        }
        Some(Policy::RequestApproval(asked)) => {
            check_revision(asked.policy_revision)?;
            if asked.kind == ApprovalKind::NativeAction {
                return require(asked.approvers.is_empty() && asked.rule_ids.is_empty(), NOT_ASKED_FOR);
            }
            match (case.question(), &case.decision) {
                (_, Some(decision)) => strictest::check_request(decision, asked),
                (Some(question), None) => hidden::check_request(case, question, asked),
                (None, None) => require(one_winner::request_follows_policy(case, asked), NOT_ASKED_FOR),
            }
        }
        None => Ok(()),
    }
}

/// Whether the event's text is hidden, and could have changed what the policy says.
pub(crate) fn misses_text(case: &Case<'_>) -> bool {
    match case.state.version {
        Version::One => case.call.is_none() && one_winner::needs_resource(case),
        Version::Two => case.question().is_some() && case.decision.is_none(),
    }
}
