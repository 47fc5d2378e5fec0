//! Why an event followed from another, and why a command was refused.

use govledger_model::{Cause, Fact, Refused, SuspensionReason};

/// Why an event happened as a part of another action.
#[expect(clippy::wildcard_enum_match_arm, reason = "other events record no cause")]
pub(super) fn of(fact: &Fact) -> Option<&'static str> {
    let cause = match fact {
        Fact::AgentCreate(it) => it.cause,
        Fact::AgentUpdate(it) => it.cause,
        Fact::OwnerAdd(it) => it.cause,
        Fact::TokenIssue(it) => it.cause,
        Fact::AgentFlag(it) => it.cause,
        Fact::AgentLift(it) => it.cause,
        Fact::TransferRequest(it) => it.cause,
        Fact::TransferCancel(it) | Fact::TransferSupersede(it) => it.cause,
        Fact::AgentBillingModeSet(it) | Fact::AgentBillingModeSetAll(it) => it.cause,
        Fact::RunFinish(it) => it.cause,
        Fact::KeyRevoke(it) => it.cause,
        Fact::TokenRevoke(it)
        | Fact::TotpReset(it)
        | Fact::GrantRevoke(it)
        | Fact::DelegationRevoke(it)
        | Fact::ApprovalExpire(it)
        | Fact::StandingApprovalRevoke(it)
        | Fact::StandingApprovalExpire(it) => it.cause,
        _ => None,
    };
    Some(match cause? {
        Cause::Departure => "as part of a departure",
        Cause::Promotion => "as part of a promotion to owner",
        Cause::Succession => "to fill a vacancy",
        Cause::Recovery => "as part of a recovery",
        Cause::Founding => "at the founding",
        Cause::EmergencyStop => "in an emergency stop",
        Cause::Resumption => "as the log was resumed after a loss",
        Cause::Rotation => "as the master key was replaced",
        Cause::Idle => "as it was idle",
        Cause::PolicyChanged => "as its rules had changed",
        Cause::Revocation => "as part of a wider revocation",
        Cause::Demotion => "as its minter was demoted",
        Cause::Return => "as the person who had left is back",
        Cause::StopLifted => "as the emergency stop ended",
        Cause::Enrolment => "as the invitation was used",
    })
}

/// Why a command was refused. A code that reads well enough stands for itself.
pub(super) fn of_refusal(refused: &Refused) -> String {
    let words = match (refused.code.as_str(), refused.cause.as_deref().unwrap_or_default()) {
        ("agent_suspended", _) => match refused.reason_code {
            Some(SuspensionReason::OversightVacant) => {
                "the company has no owner, so its agents are suspended"
            }
            Some(SuspensionReason::CustodyVacant) => "the agent is suspended, as nobody answers for it",
            Some(SuspensionReason::Flagged) | None => "the agent is suspended",
        },
        ("not_found", _) => "there is no such thing that they may see",
        ("step_up_required", _) => "it needs confirming by a key or a code",
        ("step_up_failed", _) => "the code was wrong or used",
        ("signature_required", _) => "it needs their signature",
        ("signature_invalid", _) => "the signature did not count",
        ("forbidden", "key_required") => "it needs a signature, and they have no key",
        ("too_many_attempts", _) => "there were too many wrong codes",
        ("member_reserved_owner_required", _) | ("forbidden", "owner_only") => "only an owner may",
        ("forbidden", "owner_or_admin_only") => "only an owner or admin may",
        ("forbidden", "not_an_approver") => "the policy names other approvers",
        ("forbidden", "not_a_party") => "that is for someone else to do",
        ("delegation_required", _) => "no delegation covers it",
        ("delegation_exceeds_parent", _) => "it is more than they hold",
        ("budget_exceeded", _) => "too little of the budget is left",
        ("no_mutation_policy", _) => "no rule permits it",
        ("policy_denied", _) => "the policy forbids it",
        ("limit_exceeded", _) => "it would pass a limit",
        ("approval_rejected", _) => "a person had rejected it",
        ("self_approval", _) => "it takes a second person",
        ("approval_digest_mismatch", _) => "the request was not the one that they saw",
        ("billing_mode_personal_not_holder", _) | ("i1_violation", _) => {
            "only its holder may start an agent on a personal subscription"
        }
        ("last_owner", _) => "the company would have no owner",
        ("conflict", _) => "the state did not allow it",
        (code, "") => return code.replace('_', " "),
        (code, cause) => return format!("{code} ({cause})").replace('_', " "),
    };
    words.to_owned()
}
