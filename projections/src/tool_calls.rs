//! Authorized calls. Only one that reserves an amount is open work, so the usual call costs no memory.

use std::sync::Arc;

use govledger_model::{
    ActionId, ActionSettled, ActionStatus, AuthorizedAction, Event, Outcome, PrincipalId, RuleId, Seq, Text,
    Timestamp, ToolCalled, limits,
};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::{Record, State, Timer, feed::Changes, index::Index, runs};

/// An authorized call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ActionRecord {
    /// The event that authorized it.
    pub seq: Seq,
    pub action: AuthorizedAction,
    /// The rules whose limits count it.
    pub counted_by: Vec<RuleId>,
}

impl ActionRecord {
    /// The call as this event authorizes it. No state has a part in that.
    pub fn authorized_by(event: &Event, called: &ToolCalled) -> Self {
        let action = AuthorizedAction {
            id: event.subject_as(),
            agent_id: event.actor.id.unwrap_or_default(),
            run_id: called.run_id,
            action_type: called.action_type.clone(),
            resource: Some(Text::at(event.seq)),
            resources: None,
            commands: None,
            class: called.class,
            status: ActionStatus::Authorized,
            amount: called.amount,
            overrun: None,
            delegation_chain: called.delegation_chain.clone(),
            policy_revision: called.policy_revision,
            rule_ids: called.rule_ids.clone(),
            would_deny: called.would_deny,
            approval_id: called.approval_id,
            standing_approval_id: called.standing_approval_id,
            authorized_at: event.at,
            settled_at: None,
        };
        Self { seq: event.seq, action, counted_by: called.counted_by.clone() }
    }

    /// The call as this settlement or correction restates it.
    pub fn settled_by(event: &Event, settled: &ActionSettled) -> Self {
        let action = AuthorizedAction {
            id: event.subject_as(),
            agent_id: settled.agent_id,
            run_id: settled.run_id,
            action_type: settled.action_type.clone(),
            resource: Some(Text::at(settled.authorized_seq)),
            resources: None,
            commands: None,
            class: settled.class,
            status: if settled.outcome == Outcome::Succeeded {
                ActionStatus::Succeeded
            } else {
                ActionStatus::Failed
            },
            amount: settled.amount,
            overrun: settled.overrun,
            delegation_chain: settled.delegation_chain.clone(),
            policy_revision: settled.policy_revision,
            rule_ids: settled.rule_ids.clone(),
            would_deny: settled.would_deny,
            approval_id: settled.approval_id,
            standing_approval_id: settled.standing_approval_id,
            authorized_at: settled.authorized_at,
            settled_at: Some(event.at),
        };
        Self { seq: settled.authorized_seq, action, counted_by: settled.counted_by.clone() }
    }

    /// From when it can no longer be settled.
    pub fn settles_before(&self) -> Timestamp {
        self.action.authorized_at.plus_seconds(limits::SETTLEMENT_SECONDS)
    }

    /// From when its settlement can no longer be corrected.
    pub fn corrects_before(&self) -> Timestamp {
        self.action.authorized_at.plus_seconds(limits::CORRECTION_SECONDS)
    }

    pub(crate) fn is_reservation(&self) -> bool {
        self.action.status == ActionStatus::Authorized && self.action.amount > Some(0)
    }
}

/// The calls whose amount is reserved and not yet settled.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reservations {
    open: OrdMap<ActionId, Arc<ActionRecord>>,
    by_agent: Index<PrincipalId, ActionId>,
    /// A call without an amount comes back from its events, and a database can hide the last of those. So this has a bit
    /// for each one that is settled and not yet too old for that: by sequence / 64, the bits and the latest call's time.
    settled: OrdMap<u64, (u64, Timestamp)>,
    /// For the same reason, the calls that an owner has corrected.
    corrected: OrdMap<ActionId, Arc<ActionRecord>>,
}

impl Reservations {
    /// The reservation of this action.
    pub fn get(&self, id: ActionId) -> Option<&Arc<ActionRecord>> {
        self.open.get(&id)
    }

    /// How many an agent has open.
    pub fn count_of(&self, agent: PrincipalId) -> usize {
        self.by_agent.count(agent)
    }

    /// Whether a call is still waiting for its settlement, whatever its stored events say.
    pub fn is_unsettled(&self, call: &ActionRecord) -> bool {
        let is_marked =
            self.settled.get(&(call.seq / 64)).is_some_and(|(bits, _)| bits >> (call.seq % 64) & 1 == 1);
        call.action.status == ActionStatus::Authorized && !is_marked
    }

    /// A call as its latest correction left it.
    pub fn corrected(&self, id: ActionId) -> Option<&Arc<ActionRecord>> {
        self.corrected.get(&id)
    }

    /// Frees the memory of settlements whose calls are too old to be settled. Nobody can observe it.
    pub(crate) fn forget_settlements(&mut self, now: Timestamp) {
        while let Some((chunk, _)) = self
            .settled
            .get_min()
            .copied()
            .filter(|(_, (_, at))| at.plus_seconds(limits::SETTLEMENT_SECONDS) <= now)
        {
            self.settled.remove(&chunk);
        }
    }
}

pub(crate) fn authorize(state: &mut State, event: &Event, called: &ToolCalled, out: &mut Changes<'_>) {
    let call = Arc::new(ActionRecord::authorized_by(event, called));
    state.policy.count(&called.counted_by, call.action.agent_id, called.amount, event.at);
    if call.is_reservation() {
        state.reservations.open.insert(call.action.id, call.clone());
        reindex(state, &call, true);
    }
    state.delegations.charge(&called.delegation_chain, None, called.amount, out);
    runs::keep_open(state, called.run_id, event.at);
    out.record(Record::Action(call));
}

pub(crate) fn settle(state: &mut State, event: &Event, settled: &ActionSettled, out: &mut Changes<'_>) {
    if release(state, event).is_none() {
        let (bits, latest) = state.reservations.settled.entry(settled.authorized_seq / 64).or_default();
        (*bits, *latest) = (*bits | 1 << (settled.authorized_seq % 64), settled.authorized_at.max(*latest));
    }
    charge(state, event, settled, out);
}

pub(crate) fn correct(state: &mut State, event: &Event, corrected: &ActionSettled, out: &mut Changes<'_>) {
    let call = charge(state, event, corrected, out);
    let corrected = &mut state.reservations.corrected;
    while let Some(old) =
        corrected.get_min().filter(|(_, old)| old.corrects_before() <= event.at).map(|(id, _)| *id)
    {
        corrected.remove(&old);
    }
    corrected.insert(call.action.id, call);
}

/// Counts what a call cost in place of what counted before, and returns the call.
fn charge(
    state: &mut State,
    event: &Event,
    settled: &ActionSettled,
    out: &mut Changes<'_>,
) -> Arc<ActionRecord> {
    state.delegations.charge(&settled.delegation_chain, settled.reserved, settled.amount, out);
    let overruns = [settled.cleared_overrun, settled.overrun].map(Option::unwrap_or_default);
    if let Some(own) = settled.delegation_chain.last() {
        state.delegations.note_overrun(*own, overruns, out);
    }
    // A limit of the policy is the agent's own, so the overrun counts there.
    let with = |amount: Option<u64>, overrun| Some(amount.unwrap_or(0).saturating_add(overrun));
    let (before, after) = (with(settled.reserved, overruns[0]), with(settled.amount, overruns[1]));
    state.policy.settle(&settled.counted_by, settled.agent_id, before, after, settled.authorized_at);
    let call = Arc::new(ActionRecord::settled_by(event, settled));
    out.record(Record::Action(call.clone()));
    call
}

pub(crate) fn expire(state: &mut State, event: &Event, out: &mut Changes<'_>) {
    let Some(mut call) = release(state, event) else { return };
    Arc::make_mut(&mut call).action.status = ActionStatus::Expired;
    out.record(Record::Action(call));
}

fn release(state: &mut State, event: &Event) -> Option<Arc<ActionRecord>> {
    let call = state.reservations.open.remove(&event.subject_as::<ActionId>())?;
    reindex(state, &call, false);
    Some(call)
}

fn reindex(state: &mut State, call: &ActionRecord, present: bool) {
    state.reservations.by_agent.set(call.action.agent_id, call.action.id, present);
    state.timers.set(call.settles_before(), Timer::Reservation(call.action.id), present);
}
