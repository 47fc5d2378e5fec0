//! An event says only what the version of the rules in force can say.
//!
//! The model reads the members of every version. One from another version would be ignored by the laws, and
//! believed by a reader of the log.

use govledger_model::{Action, Cause, Fact, Pattern, PolicyRule};

use crate::{Call, Holds, case::Case, require, version::Version};

pub(super) fn check(case: &Case<'_>) -> Holds {
    let (fact, mut version) = (&case.event.fact, case.state.version);
    if let Fact::CompanyCreate(created) = fact {
        version = Version::numbered(created.rules_version).ok_or("its version of the rules is unknown")?;
    }
    let (fits_one, fits_two) = versions_that_fit(fact, case.call);
    match version {
        Version::One => require(fits_one, "version 1 of the rules has no such event"),
        Version::Two => require(fits_two, "version 2 of the rules has no such event"),
    }
}

/// Whether version 1 could have written the event, and whether version 2 could.
#[rustfmt::skip]
fn versions_that_fit(fact: &Fact, call: Option<&Call>) -> (bool, bool) {
    let has_one_resource = call.is_none_or(|it| {
        it.resources.is_none() && it.commands.is_none() && it.mentions.is_none() && !it.opaque
    });
    match fact {
        Fact::CompanyCreate(created) => (created.policy_rules.iter().all(is_old_rule), true),
        Fact::PolicySet(set) => (
            set.rules.as_ref().is_some_and(|rules| rules.iter().all(is_old_rule))
                && set.put.is_empty() && set.removed.is_empty()
                && set.observed.is_empty() && set.unobserved.is_empty(),
            set.rules.is_none() && set.observe_agent_ids.is_empty(),
        ),
        Fact::DelegationCreate(terms) => {
            (terms.scopes.iter().chain(terms.resources.iter().flatten()).all(is_old_pattern), true)
        }
        Fact::CapabilityIssue(issued) => (issued.scopes.iter().all(is_old_pattern), true),
        Fact::ApprovalRequest(asked) => (
            has_one_resource && asked.approvers.is_empty() && asked.rule_ids.is_empty()
                && !asked.amount_from_arguments && asked.sent_amount.is_none(),
            asked.amount_from_arguments || asked.sent_amount.is_none(),
        ),
        Fact::ApprovalDecide(decided) => (!decided.partial, true),
        Fact::ApprovalWithdraw(_) | Fact::TokenRevokeAll(_) | Fact::AgentLiftAll(_) | Fact::AgentCustodyLapse(_) | Fact::ActionCorrect(_)
        | Fact::LogAccept(_) => (false, true),
        Fact::StandingApprovalCreate(terms) => (
            terms.max_amount.is_some() && terms.arguments_digest.is_none() && terms.free_arguments.is_empty(),
            terms.arguments_digest.is_some(),
        ),
        // The expiries of an upgrade come before it, and so under version 1.
        Fact::StandingApprovalExpire(ended) => {
            let fits = !ended.no_change && ended.cause.is_none_or(|cause| cause == Cause::PolicyChanged);
            (fits, fits)
        }
        Fact::ToolCall(call) => (
            has_one_resource && call.rule_ids.is_empty() && call.counted_by.is_empty()
                && !call.amount_from_arguments && call.sent_amount.is_none()
                && call.arguments_digest.is_none(),
            call.policy_rule.is_none() && (call.amount_from_arguments || call.sent_amount.is_none()),
        ),
        Fact::ActionSettle(settled) => (settled.rule_ids.is_empty() && settled.counted_by.is_empty(), true),
        Fact::Refused(action, refused) => {
            (*action != Action::ApprovalWithdraw && refused.amount.is_none() && refused.rule_ids.is_empty(), true)
        }

        Fact::SettingsUpdate(_) | Fact::AgentCreate(_) | Fact::AgentUpdate(_) | Fact::AgentDelete(_)
        | Fact::AgentDeprovision(_) | Fact::OwnerAdd(_) | Fact::OwnerRecover(_) | Fact::TokenIssue(_)
        | Fact::TokenRevoke(_) | Fact::TokenExpire(_) | Fact::TokenStepUp(_) | Fact::TotpEnrol(_)
        | Fact::TotpReset(_) | Fact::AgentFlag(_) | Fact::AgentLift(_) | Fact::AgentFlagAll(_)
        | Fact::TransferRequest(_) | Fact::TransferAccept(_) | Fact::TransferComplete(_)
        | Fact::TransferReject(_) | Fact::TransferCancel(_) | Fact::TransferExpire(_)
        | Fact::TransferSupersede(_) | Fact::TransferForceAssign(_) | Fact::TransferEscalate(_)
        | Fact::SpaceCreate(_) | Fact::ChannelCreate(_) | Fact::SpaceOperatorSet(_)
        | Fact::ChannelOperatorSet(_) | Fact::GroupCreate(_) | Fact::GroupMemberAdd(_)
        | Fact::GroupMemberRemove(_) | Fact::GroupMemberExpire(_) | Fact::GrantCreate(_)
        | Fact::GrantRevoke(_) | Fact::GrantExpire(_) | Fact::AgentBillingModeSet(_)
        | Fact::AgentCredentialHolderSet(_) | Fact::AgentBillingModeSetAll(_) | Fact::AgentHeartbeat(_)
        | Fact::DelegationRevoke(_) | Fact::DelegationExpire(_) | Fact::ApprovalConsume(_)
        | Fact::ApprovalExpire(_) | Fact::StandingApprovalRevoke(_) | Fact::TaskCreate(_)
        | Fact::TaskUpdate(_) | Fact::TaskDispatch(_) | Fact::ReviewDeliver(_) | Fact::RunStart(_)
        | Fact::RunEvent(_) | Fact::RunFinish(_) | Fact::ActionExpire(_) | Fact::SpendRecord(_)
        | Fact::ErasureCreate(_) | Fact::RefusalAggregate(_) | Fact::LogResume(_) | Fact::LogClockReset(_)
        | Fact::LogUpgrade(_)
        => (true, true),
    }
}

fn is_old_rule(rule: &PolicyRule) -> bool {
    // It names every member, so that a new one does not compile until someone has decided about it.
    let PolicyRule {
        action,
        resource,
        class: _,
        mode: _,
        agent_id: _,
        approval_above: _,
        risk_level: _,
        required_authority: _,
        id: None,
        version: None,
        name: None,
        when: None,
        is_final: None,
        amount_from: None,
        limits: None,
        approvers: None,
    } = rule
    else {
        return false;
    };
    is_old_pattern(action) && resource.iter().all(is_old_pattern)
}

fn is_old_pattern(pattern: &Pattern) -> bool {
    !pattern.strip_suffix('*').unwrap_or(pattern).contains('*')
}
