//! A cascade is an event that another action brings with it, such as the revocation of a departing person's
//! tokens. It borrows the authority of its command's main event, so it must do only what that event implies.

use govledger_model::{ApprovalKind, Cause, Ended, Fact, KeyRevoked, Kind, PrincipalId, RunStarted};

use super::recalls::Recall;
use crate::{
    actions::{Cascade, Custody, Effect, profile},
    case::Case,
    state::Key,
    v1,
    version::Version,
};

/// Whether the main event implies this one. `None` if this event does not claim to be a cascade.
pub(super) fn follows_from_main_event(case: &Case<'_>) -> Option<bool> {
    Some(match case.profile.cascade? {
        Cascade::StartRun(started) => starts_run(case, started),
        Cascade::Supersede(agent) => {
            matches!(&case.main_event.fact, Fact::TransferForceAssign(forced) if forced.agent_id == agent)
        }
        Cascade::Escalate => {
            let main = profile(&case.main_event.fact);
            main.is_departure || matches!(main.custody, Some(Custody::Reject(_) | Custody::Cancel(_)))
        }
        Cascade::Caused(cause, effect) => is_caused(case, cause, effect),
    })
}

/// Whether the main event is such a cause, and the cause has such an effect. An effect that is not listed
/// under its cause breaks the law.
fn is_caused(case: &Case<'_>, cause: Cause, effect: Effect<'_>) -> bool {
    let (main_fact, main_subject) = (&case.main_event.fact, case.main_event.subject_as());
    let main = profile(main_fact);
    let concerns_main_subject = || principal_of(case, effect) == Some(main_subject);
    match cause {
        Cause::Departure => {
            is_recalled(case, cause, effect)
                || (main.is_departure && follows_from_departure(case, effect, main_subject))
        }
        Cause::Demotion => is_recalled(case, cause, effect),
        Cause::Revocation => match ended_key(case, effect) {
            Some(key) => {
                let is_by_another_owner = case.caller.is_owner() && !case.caller.is(key.holder);
                matches!(main_fact, Fact::TokenRevokeAll(_))
                    && is_by_another_owner
                    && concerns_main_subject()
                    && !key.is_vouched
            }
            None => matches!(effect, Effect::RevokeToken) && follows_from_revocation(case),
        },
        Cause::Enrolment => {
            matches!((main_fact, effect), (Fact::KeyAdd(_), Effect::RevokeToken))
                && case.caller.token_id() == case.event.subject_as()
                && case.caller.token.as_ref().is_some_and(|token| token.is_invitation)
        }
        Cause::Return => {
            let transfer = case.state.principals.transfers.get(&case.event.subject_as()).map(|it| &it.terms);
            matches!(effect, Effect::CancelTransfer)
                && transfer.is_some_and(|it| {
                    it.cause == Some(Cause::Departure) && Some(it.from_owner_id) == case.returning()
                })
        }
        Cause::StopLifted => matches!((main_fact, effect), (Fact::AgentLiftAll(_), Effect::Lift)),
        Cause::Promotion => {
            let is_factor = matches!(effect, Effect::ResetTotp | Effect::RevokeKey(_));
            let is_signed_in_with = is_factor || case.caller.token_id() == case.event.subject_as();
            (is_factor || matches!(effect, Effect::RevokeToken))
                && !(is_signed_in_with && case.is_own_succession())
                && concerns_main_subject()
                && case.promotes(main.owners, main_subject)
        }
        Cause::Succession => {
            main.succession.is_some_and(|succession| !succession.no_change)
                && matches!(effect, Effect::IssueToken(_))
                && case.later.is_empty()
                && concerns_main_subject()
        }
        Cause::Recovery => matches!(main_fact, Fact::OwnerRecover(_)) && concerns_main_subject(),
        Cause::Founding => {
            matches!(main_fact, Fact::CompanyCreate(_))
                && matches!(
                    (case.earlier.len(), effect),
                    (1, Effect::CreatePrincipal) | (2, Effect::IssueToken(_))
                )
        }
        Cause::EmergencyStop => matches!((main_fact, effect), (Fact::AgentFlagAll(_), Effect::Flag)),
        Cause::Resumption => {
            let ends_work =
                matches!(effect, Effect::ExpireApproval | Effect::RevokeStandingApproval | Effect::FinishRun);
            matches!(main_fact, Fact::LogResume(_))
                && (ends_work
                    || matches!(effect, Effect::Flag | Effect::RevokeToken)
                    || ended_key(case, effect).is_some())
        }
        Cause::Rotation => matches!((main_fact, effect), (Fact::LogRotate(_), Effect::ResetTotp)),
        // Only the system closes an idle run, and its events are checked as timers.
        Cause::Idle => false,
        Cause::PolicyChanged => precedes_a_change_of_policy(case, effect),
    }
}

fn is_recalled(case: &Case<'_>, cause: Cause, effect: Effect<'_>) -> bool {
    let Some(recall) = Recall::of(case, cause) else { return false };
    if matches!(effect, Effect::ResetTotp) {
        return recall.takes_authenticators_of(case.event.subject_as());
    }
    if let Some(key) = ended_key(case, effect) {
        return recall.takes_key(key);
    }
    let token = case.state.credentials.token(case.event.subject_as());
    matches!(effect, Effect::RevokeToken) && token.is_some_and(|token| recall.takes_token(token))
}

/// The live key that the event ends, if it names its holder rightly.
fn ended_key<'a>(case: &Case<'a>, effect: Effect<'_>) -> Option<&'a Key> {
    let Effect::RevokeKey(holder) = effect else { return None };
    case.state.keys.live.get(&case.event.subject_as()).filter(|key| key.holder == holder)
}

/// Whether the token is a copy of the token or key that is revoked, or all of its holder's are.
fn follows_from_revocation(case: &Case<'_>) -> bool {
    let (credentials, id, main) = (&case.state.credentials, case.event.subject_as(), case.main_event);
    let Some(token) = credentials.token(id) else { return false };
    if matches!(main.fact, Fact::TokenRevokeAll(_)) {
        return token.holder == main.subject_as();
    }
    matches!(
        &main.fact,
        Fact::TokenRevoke(Ended { cause: None, .. }) | Fact::KeyRevoke(KeyRevoked { cause: None, .. })
    ) && credentials.copies.is_copy(id, main.subject_as())
        && id != case.caller.token_id()
}

/// Whether an event ends an approval or a standing approval because the policy changed.
pub(super) fn is_outdating(fact: &Fact) -> bool {
    matches!(fact, Fact::ApprovalExpire(it) | Fact::StandingApprovalExpire(it) if it.cause == Some(Cause::PolicyChanged))
}

/// The change need not be the main event, as when an agent is set up. Each expiry leads up to it, and it
/// needs an owner. Whether it did outdate the approval is not asked: to end one too many permits nothing.
fn precedes_a_change_of_policy(case: &Case<'_>, effect: Effect<'_>) -> bool {
    let (approvals, event) = (&case.state.approvals, case.event);
    let depends_on_policy = if matches!(effect, Effect::ExpireApproval) {
        approvals.open.get(&event.subject_as()).is_some_and(|it| it.terms.kind == ApprovalKind::ToolCall)
    } else {
        matches!(effect, Effect::ExpireStandingApproval)
            && approvals.standing.contains_key(&event.subject_as())
    };
    let leads_on = |next: &Fact| is_outdating(next) || matches!(next, Fact::PolicySet(set) if !set.no_change);
    case.state.version == Version::Two
        && depends_on_policy
        && case.later.first().is_some_and(|next| leads_on(&next.event.fact))
}

/// The principal that the event creates, or whose credential it issues or ends.
fn principal_of(case: &Case<'_>, effect: Effect<'_>) -> Option<PrincipalId> {
    match effect {
        Effect::CreatePrincipal | Effect::ResetTotp => Some(case.event.subject_as()),
        Effect::IssueToken(holder) => Some(holder),
        Effect::RevokeKey(_) => ended_key(case, effect).map(|key| key.holder),
        Effect::RevokeToken => {
            case.state.credentials.token(case.event.subject_as()).map(|token| token.holder)
        }
        Effect::ExpireApproval
        | Effect::RevokeStandingApproval
        | Effect::ExpireStandingApproval
        | Effect::Flag
        | Effect::Lift
        | Effect::SetBilling(_)
        | Effect::RequestTransfer(_)
        | Effect::CancelTransfer
        | Effect::FinishRun => None,
    }
}

/// Whether the event ends or hands over something of the principal who is leaving.
fn follows_from_departure(case: &Case<'_>, effect: Effect<'_>, leaving: PrincipalId) -> bool {
    let (state, event) = (case.state, case.event);
    let deprovisioned =
        if let Fact::AgentDeprovision(left) = &case.main_event.fact { Some(left) } else { None };
    match effect {
        Effect::RevokeToken => {
            state.credentials.token(event.subject_as()).is_some_and(|token| token.holder == leaving)
        }
        Effect::RequestTransfer(terms) => {
            let successor = deprovisioned.and_then(|left| left.successor_id);
            let is_to_admin = case.principal(terms.to_owner_id).is_ok_and(|it| it.is_owner_or_admin());
            terms.from_owner_id == leaving
                && successor.map_or(is_to_admin, |successor| successor == terms.to_owner_id)
        }
        Effect::CancelTransfer => (state.principals.transfers.get(&event.subject_as()))
            .is_some_and(|transfer| [transfer.terms.to_owner_id, transfer.terms.agent_id].contains(&leaving)),
        Effect::RevokeStandingApproval => (state.approvals.standing.get(&event.subject_as()))
            .is_some_and(|standing| [standing.creator, standing.terms.agent_id].contains(&leaving)),
        Effect::SetBilling(set) => {
            let was_theirs = case.subject().is_ok_and(|agent| agent.holder == Some(leaving));
            was_theirs && set.credential_holder_id.is_none() && set.agent_ids.is_empty()
        }
        Effect::CreatePrincipal
        | Effect::IssueToken(_)
        | Effect::ResetTotp
        | Effect::RevokeKey(_)
        | Effect::ExpireApproval
        | Effect::ExpireStandingApproval
        | Effect::Flag
        | Effect::Lift
        | Effect::FinishRun => false,
    }
}

/// A run starts with a dispatch, or with a model's first tool call in a session. Nothing else starts one.
fn starts_run(case: &Case<'_>, started: &RunStarted) -> bool {
    if let Fact::TaskDispatch(task) = &case.main_event.fact {
        let dispatched = (task.agent_id, case.main_event.subject.map(Into::into), task.channel_id);
        return case.later.is_empty()
            && dispatched == (Some(started.agent_id), started.task_id, started.channel_id)
            && (started.session_digest, started.idle_seconds) == (None, None);
    }
    let Fact::ToolCall(call) = &case.main_event.fact else { return false };
    call.run_id == case.event.subject_as()
        && case.caller.is(started.agent_id)
        && case.caller.is_a(Kind::Model)
        && started.session_digest.is_some()
        && (started.task_id, started.channel_id, started.idle_seconds)
            == (None, None, Some(v1::SESSION_IDLE_SECONDS))
}
