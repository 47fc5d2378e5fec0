//! Flags, and the refusal of a suspended model.

use govledger_model::{
    AgentFlagged, AllFlagged, Cause, Fact, FlagLifted, Kind, Lift, PrincipalId, Refusal, Scope,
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

/// Flags a model: an owner may, an admin, the person who answers for it, or a service with the scope.
pub(crate) fn flag(by: &Caller<'_>, draft: &mut Draft<'_>, id: PrincipalId) -> Ruled {
    let agent = by.agent(id)?;
    let delegation_chain =
        if by.is(agent.owner_id) { Vec::new() } else { by.require_scope(Scope::AgentFlag)? };
    draft.match_version(agent.version)?;
    require(agent.kind == Kind::Model, Refusal::NotModelBacked)?;
    principals::require_present(agent)?;
    let open = agent.flag.as_ref().map(|flag| flag.id);
    let flag_id = open.unwrap_or_else(|| draft.new_id());
    let flagged = AgentFlagged { flag_id, cause: None, delegation_chain, no_change: open.is_some() };
    draft.record_reasoned(id, Fact::AgentFlag(flagged));
    Ok(if open.is_some() { Reply::Suspension(id) } else { Reply::Suspension(id).created() })
}

/// Lifts the open flag on an agent. Reserved: an admin may raise a flag but never clear one.
pub(crate) fn lift(by: &Caller<'_>, draft: &mut Draft<'_>, id: PrincipalId, body: &Lift) -> Ruled {
    let agent = by.agent(id)?;
    by.require_reserved()?;
    draft.match_version(agent.version)?;
    let flag = agent.flag.as_ref().filter(|flag| body.flag_id.is_none_or(|named| named == flag.id));
    draft.record_reasoned(id, Fact::AgentLift(FlagLifted { flag_id: flag.ok_or(Refusal::FlagNotOpen)?.id }));
    Ok(Reply::Suspension(id))
}

/// The emergency stop.
pub(crate) fn flag_all(by: &Caller<'_>, draft: &mut Draft<'_>) -> Ruled {
    by.require_owner_or_admin()?;
    let flagged_count = flag_every_model(by.state, draft, Cause::EmergencyStop);
    draft.record_reasoned(
        NO_SUBJECT,
        Fact::AgentFlagAll(AllFlagged { flagged_count, no_change: flagged_count == 0 }),
    );
    Ok(Reply::EmergencyStop.created())
}

/// Flags each model that has no open flag, and counts them.
pub(crate) fn flag_every_model(state: &State, draft: &mut Draft<'_>, cause: Cause) -> usize {
    let unflagged: Vec<_> = state.agents.models().filter(|model| model.flag.is_none()).collect();
    for model in &unflagged {
        let flagged = AgentFlagged {
            flag_id: draft.new_id(),
            cause: Some(cause),
            delegation_chain: Vec::new(),
            no_change: false,
        };
        draft.record_reasoned(model.id, Fact::AgentFlag(flagged));
    }
    unflagged.len()
}
