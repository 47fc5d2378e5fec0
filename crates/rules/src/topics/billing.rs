//! Whose subscription a model runs on, and the guided switch.

use std::collections::BTreeMap;

use govledger_model::{
    Action, Billing, BillingMode, BillingSet, Cause, Fact, Heartbeat, Kind, PrincipalId, Refusal, ResolveI1,
    SetAllBillingModes, SetBillingMode, SetCredentialHolder, Status, TextRecord,
};
use govledger_projections::Principal;

use crate::engine::answers::Reply;
use crate::engine::draft::{Draft, NO_SUBJECT};
use crate::engine::visibility::visible;
use crate::topics::principals;
use crate::{Caller, Ruled, require};

/// So many ids fit in one event.
const AGENTS_PER_EVENT: usize = 1_000;

/// Switches one model. To `organization` that always works, also for a disabled one.
pub(crate) fn set_mode(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    id: PrincipalId,
    body: &SetBillingMode,
) -> Ruled {
    let agent = by.agent(id)?;
    check_switch(by, &[agent], body.credential_holder_id)?;
    draft.match_version(agent.version)?;
    draft.record_reasoned(id, Fact::AgentBillingModeSet(switch(agent.billing, body.credential_holder_id)));
    Ok(Reply::Agent(id))
}

/// Moves a personal agent to another person's subscription.
pub(crate) fn set_holder(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    id: PrincipalId,
    body: &SetCredentialHolder,
) -> Ruled {
    let (agent, holder) = (by.agent(id)?, Some(body.credential_holder_id));
    check_switch(by, &[agent], holder)?;
    draft.match_version(agent.version)?;
    let is_personal = agent.billing != Billing::Organization;
    require(
        is_personal,
        Refusal::Conflict("Only a personal agent has a holder. Switch it to `personal` instead."),
    )?;
    draft.record_reasoned(id, Fact::AgentCredentialHolderSet(switch(agent.billing, holder)));
    Ok(Reply::Agent(id))
}

/// Switches the listed models, or else every personal one, all or none.
pub(crate) fn set_all(by: &Caller<'_>, draft: &mut Draft<'_>, body: &SetAllBillingModes) -> Ruled {
    let mut agents: Vec<_> = match &body.agent_ids {
        Some(ids) => ids.iter().map(|id| by.agent(*id)).collect::<Ruled<_>>()?,
        None => by.state.agents.personal().collect(),
    };
    let (holder, new) = (body.credential_holder_id, Billing::held_by(body.credential_holder_id));
    check_switch(by, &agents, holder)?;
    agents.retain(|agent| agent.billing != new);
    agents.sort_by_key(|agent| agent.id);
    let mut by_old_billing = BTreeMap::<_, Vec<_>>::new();
    agents.iter().for_each(|agent| by_old_billing.entry(agent.billing).or_default().push(agent.id));
    for (old, ids) in &by_old_billing {
        for ids in ids.chunks(AGENTS_PER_EVENT) {
            let set = BillingSet { agent_ids: ids.to_vec(), ..switch(*old, holder) };
            draft.record_reasoned(NO_SUBJECT, Fact::AgentBillingModeSetAll(set));
        }
    }
    if agents.is_empty() {
        draft.record_reasoned(NO_SUBJECT, Fact::AgentBillingModeSetAll(switch(new, holder)));
    }
    Ok(Reply::BillingModes(agents.iter().map(|agent| agent.id).collect()))
}

fn check_switch(by: &Caller<'_>, agents: &[&Principal], holder: Option<PrincipalId>) -> Ruled<()> {
    holder.map(|id| by.agent(id)).transpose()?;
    by.require_owner()?;
    by.require_step_up()?;
    for agent in agents {
        require(agent.kind == Kind::Model, Refusal::NotModelBacked)?;
        principals::require_present(agent)?;
    }
    Ok(())
}

/// Switches the agents in a body's `resolve_i1` to company billing. A rule calls this after all its own checks,
/// so that a caller who fails those learns nothing about the agents.
pub(crate) fn resolve_i1(by: &Caller<'_>, draft: &mut Draft<'_>, resolve: Option<&ResolveI1>) -> Ruled<()> {
    let Some(resolve) = resolve else { return Ok(()) };
    let mut ids = resolve.switch_to_organization.clone();
    ids.sort();
    for id in ids {
        draft.attempted = Some((Action::AgentBillingModeSet, id.0));
        let agent =
            visible(by.agent(id).ok(), |agent| agent.kind == Kind::Model && agent.status != Status::Deleted)?;
        by.require_owner()?;
        let text = TextRecord::reason(&resolve.reason);
        draft.record_with(id, Fact::AgentBillingModeSet(switch(agent.billing, None)), text);
    }
    draft.attempted = None;
    Ok(())
}

/// When a holder has left, their agents go back to the organization.
pub(crate) fn release_holder(by: &Caller<'_>, draft: &mut Draft<'_>, holder: PrincipalId) {
    for agent in by.state.agents.personal().filter(|agent| agent.billing.holder() == Some(holder)) {
        let set = BillingSet { cause: Some(Cause::Departure), ..switch(agent.billing, None) };
        draft.record(agent.id, Fact::AgentBillingModeSet(set));
    }
}

fn switch(old: Billing, holder: Option<PrincipalId>) -> BillingSet {
    let new = Billing::held_by(holder);
    BillingSet {
        agent_ids: Vec::new(),
        old_billing_mode: old.mode(),
        new_billing_mode: new.mode(),
        old_credential_holder_id: old.holder(),
        credential_holder_id: holder,
        cause: None,
        no_change: old == new,
    }
}

/// A heartbeat is evidence, never permission. It is recorded only when the report changes.
pub(crate) fn heartbeat(by: &Caller<'_>, draft: &mut Draft<'_>, body: &Heartbeat) -> Ruled {
    let (agent, _) = by.member()?;
    require(agent.kind != Kind::Human, Refusal::NotModelBacked)?;
    let in_order =
        |modes: &Vec<_>| BillingMode::ALL.iter().copied().filter(|mode| modes.contains(mode)).collect();
    let supported = body.billing_modes_supported.as_ref().or(agent.report.billing_modes_supported.as_ref());
    let report = Heartbeat {
        reported_billing_mode: body.reported_billing_mode.or(agent.report.reported_billing_mode),
        billing_modes_supported: supported.map(in_order),
    };
    if report != agent.report {
        draft.record(agent.id, Fact::AgentHeartbeat(report));
    }
    Ok(Reply::Heartbeat(agent.id))
}
