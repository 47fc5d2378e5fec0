//! An event says only what the version of the rules in force can say.
//!
//! The model reads the members of every version. One from another version would be ignored by the laws, and
//! believed by a reader of the log.

use govledger_model::{Action, ApprovalKind, Cause, Fact, Pattern, PolicyRule};

use crate::{Holds, Text, case::Case, require, text::Member, version::Version};

pub(super) fn check(case: &Case<'_>) -> Holds {
    let (fact, mut version) = (&case.event.fact, case.state.version);
    if let Fact::CompanyCreate(created) = fact {
        version = Version::numbered(created.rules_version).ok_or("its version of the rules is unknown")?;
    }
    let (fits_one, fits_two) = versions_that_fit(fact);
    let fits_one = fits_one && fact.signature().is_none() && case.text.is_none_or(is_old_text);
    match version {
        Version::One => require(fits_one, "version 1 of the rules has no such event"),
        Version::Two => require(fits_two, "version 2 of the rules has no such event"),
    }
}

/// Whether version 1 could have written the event, and whether version 2 could.
#[rustfmt::skip]
fn versions_that_fit(fact: &Fact) -> (bool, bool) {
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
            !asked.decided_on_secret && asked.approvers.is_empty() && asked.rule_ids.is_empty()
                && !asked.amount_from_arguments && asked.sent_amount.is_none(),
            (asked.amount_from_arguments || asked.sent_amount.is_none())
                && (asked.kind == ApprovalKind::ToolCall || !asked.decided_on_secret),
        ),
        Fact::ApprovalDecide(decided) => (!decided.partial, true),
        Fact::ApprovalWithdraw(_) | Fact::TokenRevokeAll(_) | Fact::AgentLiftAll(_) | Fact::AgentCustodyLapse(_)
        | Fact::ActionCorrect(_) | Fact::LogAccept(_) | Fact::LogRotate(_) => (false, true),
        Fact::KeyAdd(_) | Fact::KeyVouch(_) | Fact::KeyRevoke(_) | Fact::KeyStepUp(_) => (false, true),
        Fact::TokenIssue(issued) => (!issued.invitation, true),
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
            !call.decided_on_secret && call.rule_ids.is_empty() && call.counted_by.is_empty()
                && !call.amount_from_arguments && call.sent_amount.is_none()
                && call.arguments_digest.is_none(),
            call.policy_rule.is_none() && (call.amount_from_arguments || call.sent_amount.is_none()),
        ),
        Fact::ActionSettle(settled) => (
            settled.rule_ids.is_empty() && settled.counted_by.is_empty()
                && settled.overrun.is_none() && settled.cleared_overrun.is_none(),
            true,
        ),
        Fact::Refused(action, refused) => (
            is_old_command(*action) && refused.amount.is_none() && refused.rule_ids.is_empty()
                && !refused.amount_from_arguments && refused.sent_amount.is_none() && refused.counts.is_empty(),
            refused.amount_from_arguments || refused.sent_amount.is_none(),
        ),
        Fact::RefusalAggregate(all) => (
            all.counts.iter().all(|it| is_old_command(it.action) && it.action_type.is_none() && it.amount.is_none()),
            false,
        ),

        Fact::AgentCreate(new) => (new.flag_id.is_none() && is_old_cause(new.cause), true),
        Fact::AgentUpdate(change) => (is_old_cause(change.cause), true),
        Fact::OwnerAdd(added) => (is_old_cause(added.cause), true),
        Fact::AgentDeprovision(left) => (!left.keep_minted, true),
        Fact::TokenRevoke(ended) | Fact::GrantRevoke(ended) | Fact::DelegationRevoke(ended)
        | Fact::ApprovalExpire(ended) => (is_old_cause(ended.cause), true),
        Fact::TotpEnrol(enrolled) => (!enrolled.unconfirmed, enrolled.unconfirmed),
        Fact::TokenStepUp(stepped) => (!stepped.confirms, true),
        Fact::TotpReset(ended) => (is_old_cause(ended.cause) && ended.cause != Some(Cause::Departure), true),
        Fact::AgentFlag(flagged) => (flagged.cause.is_none() || !flagged.no_change, true),
        Fact::AgentFlagAll(stop) => (!stop.flags_follow, !(stop.flags_follow && stop.no_change)),
        Fact::AgentLift(lifted) => (lifted.cause.is_none(), true),
        Fact::TransferAccept(it) => all_or_none([it.from_owner_id.is_some(), it.request_seq.is_some()]),
        Fact::TransferComplete(it) => {
            all_or_none([it.from_owner_id.is_some(), it.to_owner_id.is_some(), it.request_seq.is_some()])
        }
        Fact::TransferReject(ended) | Fact::TransferCancel(ended) | Fact::TransferExpire(ended)
        | Fact::TransferSupersede(ended) => (is_old_cause(ended.cause), true),
        Fact::RunFinish(finished) => (is_old_cause(finished.cause), true),

        // Where these have a cause, it makes them a cascade, and no cause of version 2 has such an effect.
        Fact::TransferRequest(_) | Fact::AgentBillingModeSet(_)
        | Fact::StandingApprovalRevoke(_)
        | Fact::SettingsUpdate(_) | Fact::AgentDelete(_) | Fact::OwnerRecover(_) | Fact::TokenExpire(_)
        | Fact::TransferForceAssign(_) | Fact::TransferEscalate(_)
        | Fact::SpaceCreate(_) | Fact::ChannelCreate(_) | Fact::SpaceOperatorSet(_)
        | Fact::ChannelOperatorSet(_) | Fact::GroupCreate(_) | Fact::GroupMemberAdd(_)
        | Fact::GroupMemberRemove(_) | Fact::GroupMemberExpire(_) | Fact::GrantCreate(_) | Fact::GrantExpire(_)
        | Fact::AgentHeartbeat(_) | Fact::DelegationExpire(_) | Fact::ApprovalConsume(_) | Fact::TaskCreate(_)
        | Fact::TaskUpdate(_) | Fact::TaskDispatch(_) | Fact::ReviewDeliver(_) | Fact::RunStart(_)
        | Fact::RunEvent(_) | Fact::ActionExpire(_) | Fact::SpendRecord(_) | Fact::ErasureCreate(_)
        | Fact::LogResume(_) | Fact::LogClockReset(_) | Fact::LogUpgrade(_)
        => (true, true),
        Fact::AgentCredentialHolderSet(set) | Fact::AgentBillingModeSetAll(set) => (is_old_cause(set.cause), true),
    }
}

/// For members that version 1 never has, and version 2 always.
fn all_or_none<const N: usize>(are_present: [bool; N]) -> (bool, bool) {
    (!are_present.contains(&true), !are_present.contains(&false))
}

fn is_old_cause(cause: Option<Cause>) -> bool {
    !matches!(
        cause,
        Some(
            Cause::Revocation
                | Cause::Demotion
                | Cause::Return
                | Cause::StopLifted
                | Cause::Enrolment
                | Cause::Rotation
        )
    )
}

/// Whether version 1 had a command with this action, which it could refuse.
fn is_old_command(action: Action) -> bool {
    !matches!(
        action,
        Action::ApprovalWithdraw
            | Action::TokenRevokeAll
            | Action::AgentLiftAll
            | Action::AgentCustodyLapse
            | Action::ActionCorrect
            | Action::KeyAdd
            | Action::KeyVouch
            | Action::KeyRevoke
            | Action::KeyStepUp
            | Action::LogAccept
            | Action::LogRotate
            | Action::RefusalAggregate
    )
}

fn is_old_text(text: &Text) -> bool {
    text.call.has_at_most_one_resource()
        && !text.members.has(Member::Note)
        && !text.members.has(Member::Truncated)
        && text.presentation.as_ref().is_none_or(|shown| shown.note.is_none())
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
