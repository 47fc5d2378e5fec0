//! `step_up_was_fresh`: actions that need step-up had it.
//!
//! A TOTP code is not in the log, and checking it would need the server's master key. So this law checks the
//! code's time step, its reuse and the lockout, but not the code.

use govledger_model::{ApprovalDecided, PolicySet, Rank, Ruling, SteppedUp};

use super::policy_was_followed::changes;
use crate::{Holds, actions::StepUp, case::Case, require, v1, v2::loosening::loosens, version::Version};

pub(super) fn check(case: &Case<'_>) -> Holds {
    let (state, event) = (case.state, case.event);
    let has_authenticator = |person| state.can_step_up(person);
    let is_two = state.version == Version::Two;
    let is_needed = match case.profile.step_up {
        StepUp::Exempt => return Ok(()),
        StepUp::Code(stepped) => return check_code(case, stepped),
        StepUp::Key => {
            return require(case.caller.actor.token_id == event.subject, "only the token used steps up");
        }
        StepUp::IfFirstKey { pending: true } => return Ok(()),
        StepUp::IfFirstKey { pending: false } => {
            let has_one = has_authenticator(case.caller.actor.id.unwrap_or_default());
            if let Some(invitation) = case.caller.token.as_ref().filter(|token| token.is_invitation) {
                // It outlasts the loss of what it was locked for.
                if !has_one || !case.caller.needs_step_up {
                    return Ok(());
                }
                let is_named = invitation.named_key.as_ref() == event.fact.signature().map(|it| &it.key);
                require(is_named, "the invitation had given no code for this key")?;
            }
            has_one
        }
        StepUp::IfUnsignedRevocation(holder) => {
            let is_pending = state.keys.live.get(&event.subject_as()).is_some_and(|key| key.is_pending);
            !case.caller.is(holder) && !is_pending && event.fact.signature().is_none()
        }
        StepUp::IfPromotion => false,
        StepUp::Needed => true,
        StepUp::NeededSinceTwo => is_two,
        StepUp::IfUpdateMakesAdmin(change) => {
            let old = case.subject()?;
            is_two && !old.is_owner_or_admin() && old.after(change).effective_rank() == Rank::Admin
        }
        // Comparing all the rules is slow, so that is left for when a step-up is missing.
        StepUp::IfPolicyIsLoosened(set) => check_token(case, true).is_err() && loosens_policy(case, set),
        StepUp::IfSubjectHasAuthenticator => has_authenticator(event.subject_as()),
        StepUp::IfDecisionIsGrave(decided) => decided.signature.is_none() && is_grave(case, decided),
        StepUp::LocksTokenOfAnother(issued) => {
            require(
                issued.locked
                    || case.caller.is(issued.principal_id)
                    || !has_authenticator(issued.principal_id),
                "a token minted for someone who has TOTP or a key must step up first",
            )?;
            require(
                !is_two || !issued.locked || has_authenticator(issued.principal_id),
                "the token is locked, and its holder has no confirmed authenticator or key",
            )?;
            false
        }
    };
    check_token(case, is_needed || case.is_promotion())
}

/// A former owner who minted both credentials could be asking and approving alike. Only a code tells the
/// approver from them.
fn is_grave(case: &Case<'_>, decided: &ApprovalDecided) -> bool {
    let Some(request) = case.state.approvals.open.get(&case.event.subject_as()) else { return false };
    let decider = case.caller.actor.id.unwrap_or_default();
    let mut shared = case.caller.minters.all().intersection(request.minters.all());
    let is_two = case.state.version == Version::Two;
    if is_two && decided.decision == Ruling::Rejected {
        return false;
    }
    let may_be_one_person = is_two
        && case.state.can_step_up(decider)
        && shared.any(|minter| *minter != decider && !case.is_owner(*minter));
    request.terms.class.is_some_and(v1::is_blocked) || may_be_one_person
}

/// A change that takes several events is judged whole, at the first. Version 1 asks for no step-up, and has
/// nothing in the members that this reads.
fn loosens_policy(case: &Case<'_>, set: &PolicySet) -> bool {
    let rest = case.later.iter().map_while(changes::part_of);
    !changes::is_continued(case) && loosens(&case.state.rulebook, [set].into_iter().chain(rest))
}

fn check_token(case: &Case<'_>, must_be_fresh: bool) -> Holds {
    let Some(token) = case.caller.token.as_ref().filter(|_| case.caller.needs_step_up) else { return Ok(()) };
    require(!token.is_locked, "the token had to step up before it could do anything")?;
    let max_age_seconds = case.state.settings.step_up_max_age_seconds;
    let is_fresh =
        || token.stepped_up_at.is_some_and(|at| (at..at.plus_seconds(max_age_seconds)).contains(&case.now));
    require(!must_be_fresh || is_fresh(), "the token had not stepped up, or too long ago")
}

fn check_code(case: &Case<'_>, &SteppedUp { step, confirms, .. }: &SteppedUp) -> Holds {
    let (caller, authenticators) = (case.caller, &case.state.authenticators);
    let person = caller.actor.id.unwrap_or_default();
    require(
        caller.is_interactive() && caller.actor.token_id == case.event.subject,
        "only the interactive token used steps up",
    )?;
    let authenticator = match confirms {
        true => {
            authenticators.unconfirmed.get(&person).ok_or("the person had no authenticator to confirm")?
        }
        false => authenticators
            .confirmed
            .get(&person)
            .ok_or("the person had no authenticator that was confirmed")?,
    };
    require(
        step.abs_diff(case.now.seconds() / v1::TOTP_STEP_SECONDS) <= v1::TOTP_DRIFT_STEPS,
        "the code is of another time",
    )?;
    require(!authenticator.used_steps.contains(&step), "the code had been used")?;
    let wrong_codes = authenticators.wrong_codes.get(&person).into_iter().flatten();
    let wrong_count = wrong_codes.filter(|counts_until| case.now < **counts_until).count();
    require(wrong_count < v1::WRONG_CODES, "the person was locked out by wrong codes")
}
