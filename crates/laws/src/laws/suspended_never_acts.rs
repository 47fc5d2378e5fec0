//! `suspended_never_acts`: no suspended principal acted or was dispatched, settlements, withdrawals and
//! heartbeats aside.

use govledger_model::{Kind, Status};

use crate::{Holds, actions::Suspension, case::Case, require};

pub(super) fn check(case: &Case<'_>) -> Holds {
    let principals = &case.state.principals;
    require(case.profile.allowed_while_suspended || !case.caller.is_suspended, "the actor was suspended")?;
    match case.profile.suspension {
        Some(Suspension::Dispatch(agent)) => {
            let agent = principals.get(agent);
            require(
                agent.is_none_or(|agent| !principals.is_suspended(agent)),
                "the task's agent was suspended",
            )
        }
        Some(Suspension::FlagEveryModel) => {
            let mut models =
                principals.all().filter(|it| it.kind == Kind::Model && it.status != Status::Deleted);
            require(models.all(|model| model.flag.is_some()), "it leaves a model without a flag")
        }
        None => Ok(()),
    }
}
