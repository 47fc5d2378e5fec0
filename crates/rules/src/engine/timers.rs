//! What the ledger records by itself.

use std::collections::BTreeSet;

use govledger_model::{
    Actor, Cause, Ended, Fact, LogUpgraded, MemberRemoved, NoData, RULES_VERSION, RunFinished, RunStatus,
    TransferCompleted, TransferEnded, TransferStatus,
};
use govledger_projections::{State, Timer};
use uuid::Uuid;

use crate::engine::draft::{Draft, NO_SUBJECT};
use crate::topics::suspension;
use crate::{Changes, Context};

/// So many timers are recorded as one command.
const TIMERS_PER_COMMAND: usize = 500;

/// Records what has come due, if anything has. Call it again until nothing has.
pub fn due(state: &State, context: &Context<'_>) -> Option<Changes> {
    let now = context.clock.max(state.at);
    let mut draft = Draft::new(state, context, Actor::SYSTEM, now);
    let mut handed_over = BTreeSet::new();
    for timer in state.due(now).take(TIMERS_PER_COMMAND) {
        if let Timer::FlagAfterStop(id) = timer {
            suspension::raise(&mut draft, state.agents.get(id)?, Some(Cause::EmergencyStop), Vec::new());
        } else if let Timer::LiftAfterStop(id) = timer {
            suspension::lift_with_stop(&mut draft, state.agents.get(id)?);
        }
        let Some((subject, fact)) = effect(state, timer) else { continue };
        if let Fact::TransferComplete(completed) = &fact {
            handed_over.insert(completed.agent_id.0);
        }
        // A transfer has just ended that vacancy.
        if matches!(fact, Fact::AgentCustodyLapse(_)) && handed_over.contains(&subject) {
            continue;
        }
        draft.record(subject, fact);
    }
    draft.finish()
}

/// Moves a company of an earlier release to the present rules, if it is not there yet.
///
/// Version 1 left an approval open when a change of the policy had made it useless. Those end here, since the
/// present rules would honour some of them again.
pub fn upgrade(state: &State, context: &Context<'_>) -> Option<Changes> {
    if !(1..RULES_VERSION).contains(&state.company.rules_version) {
        return None;
    }
    let mut draft = Draft::new(state, context, Actor::SYSTEM, context.clock.max(state.at));
    let (revision, outdated) = (state.policy.revision, Ended::by(Cause::PolicyChanged));
    for approval in state.approvals.open().filter(|approval| approval.policy_revision != revision) {
        draft.record(approval.id, Fact::ApprovalExpire(outdated.clone()));
    }
    for (standing, _) in state.standing_approvals.live().filter(|(it, _)| it.policy_revision != revision) {
        draft.record(standing.id, Fact::StandingApprovalExpire(outdated.clone()));
    }
    draft.record(NO_SUBJECT, Fact::LogUpgrade(LogUpgraded { rules_version: RULES_VERSION }));
    draft.finish()
}

fn effect(state: &State, timer: Timer) -> Option<(Uuid, Fact)> {
    Some(match timer {
        Timer::Token(id) => (id.0, Fact::TokenExpire(NoData {})),
        Timer::Transfer(id) => {
            let transfer = state.ownership.transfer(id)?;
            let agent_id = transfer.agent_id;
            if transfer.status == TransferStatus::Pending {
                return Some((id.0, Fact::TransferExpire(TransferEnded { agent_id, cause: None })));
            }
            // Timers that are due come before the upgrade, and so may still be of rules version 1.
            let terms = Some(transfer).filter(|_| !state.company.is_of_version_1());
            let completed = TransferCompleted {
                agent_id,
                to_owner_id: terms.map(|it| it.to_owner_id),
                from_owner_id: terms.map(|it| it.from_owner_id),
                request_seq: terms.and_then(|it| it.request_seq()),
            };
            (id.0, Fact::TransferComplete(completed))
        }
        Timer::Member(id, user_id) => {
            (id.0, Fact::GroupMemberExpire(MemberRemoved { user_id, no_change: false }))
        }
        Timer::Grant(id) => (id.0, Fact::GrantExpire(NoData {})),
        Timer::Delegation(id) => (id.0, Fact::DelegationExpire(NoData {})),
        Timer::Approval(id) => (id.0, Fact::ApprovalExpire(Ended::default())),
        Timer::StandingApproval(id) => (id.0, Fact::StandingApprovalExpire(Ended::default())),
        Timer::IdleSession(id) => {
            let (status, cause) = (RunStatus::Success, Some(Cause::Idle));
            (id.0, Fact::RunFinish(RunFinished { status, cause, delegation_chain: Vec::new() }))
        }
        Timer::Reservation(id) => (id.0, Fact::ActionExpire(NoData {})),
        Timer::Custody(id) => (id.0, Fact::AgentCustodyLapse(NoData {})),
        Timer::FlagAfterStop(_) | Timer::LiftAfterStop(_) => return None,
    })
}
