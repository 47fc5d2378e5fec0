//! `i1`: the people who can trigger an active personal agent are exactly its credential holder.

use govledger_model::{BillingMode, BillingSet, Fact, PrincipalId, RunId, Timestamp};

use crate::{Holds, actions::PersonalAgent, case::Case, require, state::State, version::Version};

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
            require(
                (started.billing_mode, started.credential_holder_id) == (mode_of(holder), holder),
                "it misstates whose subscription it runs on",
            )?;
            if matches!(case.main_event.fact, Fact::ToolCall(_)) { check_call(case, None) } else { Ok(()) }
        }
        Some(PersonalAgent::Call(run)) => check_call(case, run),
        Some(PersonalAgent::ChangeHolder(set)) => {
            let stays_personal = set.old_credential_holder_id.is_some() && set.credential_holder_id.is_some();
            require(stays_personal, "only a personal agent has a holder")?;
            check_new_holder(case, set)
        }
        Some(PersonalAgent::SetHolder(set)) => check_new_holder(case, set),
        None => Ok(()),
    }
}

/// Whoever has a credential of a personal agent runs it on its holder's subscription, so the credential must
/// have come from the holder. Version 1 asked that only of the call that opens a session.
fn check_call(case: &Case<'_>, run: Option<RunId>) -> Holds {
    let Some(holder) = case.caller.principal.and_then(|agent| agent.holder) else { return Ok(()) };
    let is_bound = run.and_then(|id| case.state.runs.open.get(&id)).is_none_or(|run| {
        case.state.version == Version::Two && (run.idle_seconds.is_some() || run.started_as_personal)
    });
    require(
        !is_bound || case.caller.minters.original() == Some(holder),
        "a personal agent used a credential that its holder did not mint",
    )
}

fn mode_of(holder: Option<PrincipalId>) -> BillingMode {
    if holder.is_some() { BillingMode::Personal } else { BillingMode::Organization }
}

fn check_new_holder(case: &Case<'_>, set: &BillingSet) -> Holds {
    let (old, new) = (set.old_credential_holder_id, set.credential_holder_id);
    let is_consistent = (set.old_billing_mode, set.new_billing_mode, set.no_change)
        == (mode_of(old), mode_of(new), old == new);
    require(is_consistent, "its billing modes do not go with its holders")?;
    for id in case.event.subject.map(PrincipalId).iter().chain(&set.agent_ids) {
        let agent = case.principal(*id)?;
        require(agent.is_present_model(), "only a model has a billing mode, and none that was deleted")?;
        require(agent.holder == set.old_credential_holder_id, "it misstates the holder before")?;
        let is_owner =
            set.credential_holder_id.is_none_or(|holder| case.state.principals.owners.contains(&holder));
        require(is_owner, "the new holder is not an owner")?;
    }
    Ok(())
}
