//! The system's authority: it records only what has come due, counts of refusals, and upgrades.

use super::{cascades::is_outdating, upgrades};
use crate::{Holds, actions::Timer, case::Case, require, v1};

pub(super) fn check(case: &Case<'_>) -> Holds {
    let (state, event) = (case.state, case.event);
    if is_outdating(&case.event.fact) {
        return upgrades::check_expiry(case);
    }
    let due_at = match case.profile.timer.ok_or("the system has no authority for this")? {
        Timer::AnyTime | Timer::CheckedByAnotherLaw => return Ok(()),
        Timer::Upgrade(rules_version) => return upgrades::check(case, rules_version),
        Timer::Token => state.credentials.token(event.subject_as()).map(|token| token.expires_at),
        Timer::Grant => state.access.grants.get(&event.subject_as()).and_then(|grant| grant.expires_at),
        Timer::Membership(person) => {
            state.access.memberships.get(&(event.subject_as(), person)).copied().flatten()
        }
        Timer::Delegation => {
            state.delegations.links.get(&event.subject_as()).and_then(|link| link.terms.expires_at)
        }
        Timer::Approval => state.approvals.open.get(&event.subject_as()).map(|it| it.terms.expires_at),
        Timer::StandingApproval => {
            state.approvals.standing.get(&event.subject_as()).map(|standing| standing.terms.expires_at)
        }
        Timer::Reservation => {
            state.calls.reserved_at(event.subject_as()).map(|at| at.plus_seconds(v1::SETTLEMENT_SECONDS))
        }
        Timer::CustodyLapse => {
            let model = case.subject()?;
            let lapse = state.principals.lapsed_custody(model, case.now).filter(|_| model.is_present_model());
            require(lapse.is_none() || lapse != model.noted_lapse, "that lapse had been recorded")?;
            lapse.map(|_| case.now)
        }
        Timer::OwedFlag => state.principals.owed.flags.contains(&event.subject_as()).then_some(case.now),
        Timer::OwedLift => state.principals.owed.lifts.contains(&event.subject_as()).then_some(case.now),
        Timer::IdleRun => {
            let run = state.runs.open.get(&event.subject_as());
            run.and_then(|run| Some(run.last_call_at.plus_seconds(run.idle_seconds?)))
        }
    };
    require(due_at.is_some_and(|due_at| due_at <= case.now), "it was not due")
}
