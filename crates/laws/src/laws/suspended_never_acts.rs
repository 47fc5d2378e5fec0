//! `suspended_never_acts`: no suspended principal acted or was dispatched, settlements, withdrawals and
//! heartbeats aside; and an emergency stop left no model out.

use std::collections::BTreeSet;

use govledger_model::{ActorKind, Fact, Kind, PrincipalId};

use crate::{Holds, actions::Suspension, case::Case, require, version::Version};

pub(super) fn check(case: &Case<'_>) -> Holds {
    let (state, principals) = (case.state, &case.state.principals);
    require(case.profile.allowed_while_suspended || !case.caller.is_suspended, "the actor was suspended")?;
    check_nothing_is_owed(case)?;
    match case.profile.suspension {
        Some(Suspension::OweEveryModel(stop)) => {
            let new_count = principals.all().filter(|it| it.is_present_model() && it.flag.is_none()).count();
            require(
                case.earlier.is_empty() && stop.flagged_count == new_count,
                "it misstates how many models it flagged",
            )
        }
        Some(Suspension::Dispatch(agent)) => require(
            principals.get(agent).is_none_or(|agent| !state.is_suspended(agent, case.now)),
            "the task's agent was suspended",
        ),
        Some(Suspension::FlagEveryModel { flagged_count }) => check_every_model(case, flagged_count),
        Some(Suspension::Birth(new)) => {
            let is_covered = state.version == Version::Two && principals.is_stopped && !new.no_change;
            let needs_flag = is_covered && new.kind == Kind::Model;
            require(
                !needs_flag || new.flag_id.is_some(),
                "a model that is created during a stop has no flag",
            )?;
            // In version 1 the member itself is unknown, which another law reports.
            let may_have_flag = is_covered || state.version == Version::One;
            require(may_have_flag || new.flag_id.is_none(), "it is flagged from birth, and no stop was open")
        }
        None => Ok(()),
    }
}

/// A large stop, or its end, is carried out before anything else happens. Only root's repair of a restored log
/// may come between.
fn check_nothing_is_owed(case: &Case<'_>) -> Holds {
    let owed = &case.state.principals.owed;
    let is_paid = matches!(case.event.fact, Fact::AgentFlag(_) | Fact::AgentLift(_))
        && case.caller.actor.kind == ActorKind::System;
    let is_repair = matches!(case.main_event.fact, Fact::LogResume(_) | Fact::LogAccept(_));
    require(
        (owed.flags.is_empty() && owed.lifts.is_empty()) || is_paid || is_repair,
        "it comes before an emergency stop, or its end, has reached every model",
    )
}

fn check_every_model(case: &Case<'_>, flagged_count: Option<usize>) -> Holds {
    let models = || case.state.principals.all().filter(|it| it.is_present_model());
    require(models().all(|model| model.flag.is_some()), "it leaves a model without a flag")?;
    let flags = || {
        case.earlier.iter().filter_map(|entry| {
            let Fact::AgentFlag(flag) = &entry.event.fact else { return None };
            flag.cause.map(|_| (entry.event.subject_as::<PrincipalId>(), flag.no_change))
        })
    };
    // An open flag gets the reason too, so that whoever lifts that flag learns of the stop or the loss.
    // A stop that is open, and is repeated, has told them already.
    let is_repeat = case.state.principals.is_stopped && flagged_count == Some(0) && case.earlier.is_empty();
    if case.state.version == Version::Two && !is_repeat {
        let reached = BTreeSet::from_iter(flags().map(|(model, _)| model));
        require(
            models().all(|model| reached.contains(&model.id)),
            "it adds no reason to a flag that was open",
        )?;
    }
    let new_count = flags().filter(|(_, was_open)| !was_open).count();
    require(flagged_count.is_none_or(|stated| stated == new_count), "it misstates how many models it flagged")
}
