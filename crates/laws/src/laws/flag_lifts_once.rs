//! `flag_lifts_once`: only models are flagged, and a flag is lifted at most once.

use govledger_model::Kind;

use crate::{Holds, actions::Flag, case::Case, require};

pub(super) fn check(case: &Case<'_>) -> Holds {
    match case.profile.flag {
        Some(Flag::Raise(flagged)) => {
            let agent = case.subject()?;
            require(agent.kind == Kind::Model, "only a model is flagged")?;
            // A wrong `no_change` would lose a flag: a new flag would replace the open one, or a repeat
            // would stand for a flag that was never raised.
            let claimed_open = flagged.no_change.then_some(flagged.flag_id);
            require(agent.flag == claimed_open, "it misstates which flag was open")
        }
        Some(Flag::Lift(flag)) => require(case.subject()?.flag == Some(flag), "that flag was not open"),
        None => Ok(()),
    }
}
