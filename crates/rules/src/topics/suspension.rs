//! Flags, and the refusal of a suspended model.

use govledger_model::{
    AgentFlagged, AllFlagged, AllLifted, Cause, DelegationId, Fact, FlagLifted, Forbidden, Kind, Lift,
    LiftAll, PrincipalId, Refusal, Scope, Statement, limits,
};
use govledger_projections::{Principal, State};

use crate::engine::answers::Reply;
use crate::engine::draft::{Draft, NO_SUBJECT};
use crate::topics::principals;
use crate::{Caller, Ruled, require};

/// Refuses a suspended model. Every place that enforces suspension calls this.
pub(crate) fn require_unsuspended(state: &State, agent: &Principal) -> Ruled<()> {
    state.suspension_reasons(agent).next().map_or(Ok(()), |reason| Err(Refusal::Suspended(reason)))
}

/// Flags a model: an owner may, an admin, root, the person who answers for it, or a service with the scope.
pub(crate) fn flag(by: &Caller<'_>, draft: &mut Draft<'_>, id: PrincipalId) -> Ruled {
    let agent = by.agent_or_any_for_root(id)?;
    let delegation_chain =
        if by.is(agent.owner_id) || by.is_root() { Vec::new() } else { by.require_scope(Scope::AgentFlag)? };
    draft.match_version(agent.version)?;
    require(agent.kind == Kind::Model, Refusal::NotModelBacked)?;
    principals::require_present(agent)?;
    raise(draft, agent, None, delegation_chain);
    Ok(if agent.flag.is_some() { Reply::Suspension(id) } else { Reply::Suspension(id).created() })
}

/// Opens a flag, or adds the command's reason to the open one.
pub(crate) fn raise(
    draft: &mut Draft<'_>,
    model: &Principal,
    cause: Option<Cause>,
    delegation_chain: Vec<DelegationId>,
) {
    let open = model.flag.as_ref().map(|flag| flag.id);
    let flag_id = open.unwrap_or_else(|| draft.new_id());
    draft.record_reasoned(
        model.id,
        Fact::AgentFlag(AgentFlagged { flag_id, cause, delegation_chain, no_change: open.is_some() }),
    );
}

/// Lifts the open flag on an agent. Reserved: an admin may raise a flag but never clear one.
pub(crate) fn lift(by: &Caller<'_>, draft: &mut Draft<'_>, id: PrincipalId, body: &Lift) -> Ruled {
    let agent = by.agent(id)?;
    by.require_reserved()?;
    draft.match_version(agent.version)?;
    let flag = agent.flag.as_ref().filter(|flag| body.flag_id.is_none_or(|named| named == flag.id));
    let flag_id = flag.ok_or(Refusal::FlagNotOpen)?.id;
    let signature =
        by.signed(draft, Statement::lift(id, flag_id), body.signature.as_deref(), by.has_key())?;
    draft.record_reasoned(id, Fact::AgentLift(FlagLifted { flag_id, cause: None, signature }));
    Ok(Reply::Suspension(id))
}

/// The emergency stop. Root may too, since the owners' tokens may all have expired.
pub(crate) fn flag_all(by: &Caller<'_>, draft: &mut Draft<'_>) -> Ruled {
    require(by.is_owner_or_admin() || by.is_root(), Forbidden::OwnerOrAdminOnly)?;
    let models = || by.state.agents.models();
    let is_large = models().nth(limits::FLAGS_PER_COMMAND).is_some();
    if !is_large {
        models().for_each(|model| raise(draft, model, Some(Cause::EmergencyStop), Vec::new()));
    }
    let flagged_count = models().filter(|model| model.flag.is_none()).count();
    let no_change = flagged_count == 0 && by.state.company.emergency_stop_at.is_some();
    // A caller in a loop would otherwise keep the whole company waiting for reasons that change nothing.
    let flags_follow = is_large && !no_change;
    draft.record_reasoned(
        NO_SUBJECT,
        Fact::AgentFlagAll(AllFlagged { flagged_count, flags_follow, no_change }),
    );
    Ok(Reply::EmergencyStop.created())
}

/// Ends the emergency stop, with each flag that has no other reason. Reserved, like any lift.
pub(crate) fn lift_all(by: &Caller<'_>, draft: &mut Draft<'_>, body: &LiftAll) -> Ruled {
    by.require_reserved()?;
    let lifted = Vec::from_iter(by.state.agents.models().filter(|model| model.has_flag_of_stop()));
    require(!lifted.is_empty() || by.state.company.emergency_stop_at.is_some(), Refusal::StopNotOpen)?;
    let signature = by.signed(
        draft,
        Statement::lift_all(by.state.company.emergency_stop_at),
        body.signature.as_deref(),
        by.has_key(),
    )?;
    let (lifted_count, lifts_follow) = (lifted.len(), lifted.len() > limits::FLAGS_PER_COMMAND);
    if !lifts_follow {
        lifted.iter().for_each(|model| lift_with_stop(draft, model));
    }
    draft
        .record_reasoned(NO_SUBJECT, Fact::AgentLiftAll(AllLifted { lifted_count, lifts_follow, signature }));
    Ok(Reply::StopLifted(lifted.iter().map(|model| model.id).collect()))
}

/// Lifts a model's flag because the stop has ended.
pub(crate) fn lift_with_stop(draft: &mut Draft<'_>, model: &Principal) {
    if let Some(flag) = &model.flag {
        draft.record(
            model.id,
            Fact::AgentLift(FlagLifted { flag_id: flag.id, cause: Some(Cause::StopLifted), signature: None }),
        );
    }
}
