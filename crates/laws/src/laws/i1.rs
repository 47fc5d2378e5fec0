//! `i1`: the people who can trigger an active personal agent are exactly its credential holder.

use govledger_model::{BillingSet, Fact, Kind, PrincipalId, Timestamp};

use crate::{Holds, actions::PersonalAgent, case::Case, require, state::State};

/// Checks the invariant for every personal agent. An owner can trigger any agent, so the credential holder
/// must be the company's only owner.
pub(crate) fn holds(state: &State, now: Timestamp) -> Holds {
    let principals = &state.principals;
    for agent in principals.personal().filter(|agent| agent.is_active()) {
        let is_sole_owner = principals.owners.iter().copied().eq(agent.holder);
        require(is_sole_owner, "afterwards, the holder of a personal agent is not the only owner")?;
        let mut people = state.access.triggerers(agent.id, now).filter(|id| principals.is_active_person(*id));
        require(
            people.all(|person| Some(person) == agent.holder),
            "afterwards, someone besides its holder can trigger a personal agent",
        )?;
    }
    Ok(())
}

/// Checks what the invariant is meant to ensure: that only its credential holder starts a personal agent.
pub(super) fn check(case: &Case<'_>) -> Holds {
    match case.profile.personal_agent {
        Some(PersonalAgent::Dispatch(agent)) => {
            let holder = case.principal(agent)?.holder;
            require(
                holder.is_none() || case.caller.is(holder),
                "a personal agent was dispatched by someone else",
            )
        }
        Some(PersonalAgent::StartRun(started)) => {
            let holder = case.principal(started.agent_id)?.holder;
            require(started.credential_holder_id == holder, "it misstates whose subscription it runs on")?;
            let is_session = matches!(case.main_event.fact, Fact::ToolCall(_));
            let is_holders_token = holder.is_none() || holder == case.caller.minter();
            require(
                !is_session || is_holders_token,
                "a personal agent used a token that its holder did not mint",
            )
        }
        Some(PersonalAgent::SetHolder(set)) => check_new_holder(case, set),
        None => Ok(()),
    }
}

fn check_new_holder(case: &Case<'_>, set: &BillingSet) -> Holds {
    for id in case.event.subject.map(PrincipalId).iter().chain(&set.agent_ids) {
        let agent = case.principal(*id)?;
        require(agent.kind == Kind::Model, "only a model has a billing mode")?;
        require(agent.holder == set.old_credential_holder_id, "it misstates the holder before")?;
        let is_owner =
            set.credential_holder_id.is_none_or(|holder| case.state.principals.owners.contains(&holder));
        require(is_owner, "the new holder is not an owner")?;
    }
    Ok(())
}
