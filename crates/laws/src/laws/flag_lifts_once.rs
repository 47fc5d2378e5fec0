//! `flag_lifts_once`: only models are flagged, a flag is lifted at most once, and the end of an emergency stop
//! lifts exactly the flags that the stop alone had raised.

use govledger_model::{Cause, Fact, Kind};

use crate::{Holds, actions::Flag, case::Case, require};

pub(super) fn check(case: &Case<'_>) -> Holds {
    match case.profile.flag {
        Some(Flag::Raise(flagged)) => {
            let agent = case.subject()?;
            require(agent.is_present_model(), "only a model is flagged, and none that was deleted")?;
            // A wrong `no_change` would lose a flag: a new flag would replace the open one, or a repeat
            // would stand for a flag that was never raised.
            let claimed_open = flagged.no_change.then_some(flagged.flag_id);
            require(agent.flag == claimed_open, "it misstates which flag was open")
        }
        Some(Flag::RaiseAtBirth(kind)) => require(kind == Kind::Model, "only a model is flagged"),
        Some(Flag::Lift(lifted)) => {
            let agent = case.subject()?;
            require(agent.flag == Some(lifted.flag_id), "that flag was not open")?;
            require(lifted.cause.is_none() || agent.has_flag_of_stop(), "that flag was not the stop's alone")
        }
        Some(Flag::LiftAll(ended)) => {
            let principals = &case.state.principals;
            let open_count = principals.all().filter(|it| it.has_flag_of_stop()).count();
            require(ended.lifts_follow || open_count == 0, "it leaves a flag of the stop open")?;
            let ends_stop =
                |fact: &Fact| matches!(fact, Fact::AgentLift(it) if it.cause == Some(Cause::StopLifted));
            let count = open_count + case.earlier.iter().filter(|entry| ends_stop(&entry.event.fact)).count();
            require(principals.is_stopped || count > 0, "there was no stop to end")?;
            require(ended.lifted_count == count, "it misstates how many flags it lifted")
        }
        None => Ok(()),
    }
}
