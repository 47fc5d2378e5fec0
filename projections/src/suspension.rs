//! Suspension is computed when asked, from open flags and from vacancies.

use std::sync::Arc;

use govledger_model::{
    AllFlagged, AllLifted, Cause, Event, FeedType, Flag, FlagId, FlagReason, Kind, ResourceKind, Suspension,
    SuspensionReason, Text,
};
use serde_json::json;

use crate::{Principal, Record, State, feed::Changes, sweep};

const REASONS_PER_FLAGGER: usize = 100;

impl Principal {
    /// Whether it has a flag whose only reasons are emergency stops.
    pub fn has_flag_of_stop(&self) -> bool {
        self.flag.as_ref().is_some_and(|flag| flag.reasons.iter().all(|reason| reason.emergency_stop))
    }
}

impl State {
    /// Whether the company has no active human owner.
    pub fn is_vacant(&self) -> bool {
        !self.agents.has_owner()
    }

    /// Why a principal is suspended, a vacancy of oversight first. Only a model ever is.
    pub fn suspension_reasons(&self, agent: &Principal) -> impl Iterator<Item = SuspensionReason> + use<> {
        let vacant =
            (agent.kind == Kind::Model && self.is_vacant()).then_some(SuspensionReason::OversightVacant);
        let flagged = agent.flag.is_some().then_some(SuspensionReason::Flagged);
        let unowned = self.vacancies.has_lapsed(agent.id).then_some(SuspensionReason::CustodyVacant);
        vacant.into_iter().chain(flagged).chain(unowned)
    }

    /// Whether a principal is suspended.
    pub fn is_suspended(&self, agent: &Principal) -> bool {
        self.suspension_reasons(agent).next().is_some()
    }

    /// The suspension view of one principal.
    pub fn suspension(&self, agent: &Principal) -> Suspension {
        let reason_codes: Vec<_> = self.suspension_reasons(agent).collect();
        Suspension {
            id: agent.id,
            suspended: !reason_codes.is_empty(),
            reason_code: reason_codes.first().copied(),
            reason_codes,
            flag: agent.flag.as_deref().cloned(),
        }
    }
}

/// Opens a flag, or adds a reason to the open one.
pub(crate) fn flag(
    state: &mut State,
    event: &Event,
    id: FlagId,
    cause: Option<Cause>,
    out: &mut Changes<'_>,
) {
    let (seq, flagged_by, flagged_at) = sweep::advance(state, event)
        .map_or((event.seq, event.actor.id, event.at), |it| (it.seq, it.by, it.at));
    let (agent_id, reason) = (event.subject_as(), Some(Text::at(seq)));
    let open = state.agents.get(agent_id).and_then(|agent| agent.flag.as_deref());
    let is_new = open.is_none();
    let mut flag = open.cloned().unwrap_or(Flag {
        id,
        agent_id,
        reason: reason.clone(),
        flagged_by,
        flagged_at,
        lifted_by: None,
        lifted_at: None,
        reasons: Vec::new(),
    });
    let emergency_stop = cause == Some(Cause::EmergencyStop);
    add_reason(&mut flag.reasons, FlagReason { reason, flagged_by, flagged_at, emergency_stop });
    let flag = Arc::new(flag);
    let changed = state.agents.change(agent_id, out, |agent| agent.flag = Some(flag.clone()));
    if let Some(agent) = changed.filter(|_| is_new) {
        out.record(Record::Flag(flag));
        announce(FeedType::AgentSuspended, &agent, id, out);
    }
}

/// A flagger in a loop pushes out only its own reasons, and never its first.
fn add_reason(reasons: &mut Vec<FlagReason>, new: FlagReason) {
    let is_alike =
        |old: &FlagReason| (old.flagged_by, old.emergency_stop) == (new.flagged_by, new.emergency_stop);
    let own: Vec<_> = (0..reasons.len()).filter(|index| is_alike(&reasons[*index])).collect();
    if own.len() >= REASONS_PER_FLAGGER {
        reasons.remove(own[1]);
    }
    reasons.push(new);
}

pub(crate) fn lift(state: &mut State, event: &Event, out: &mut Changes<'_>) {
    let (lifted_by, mut open) = (sweep::advance(state, event).map_or(event.actor.id, |it| it.by), None);
    let agent = state.agents.change(event.subject_as(), out, |agent| open = agent.flag.take());
    let (Some(agent), Some(open)) = (agent, open) else { return };
    let id = open.id;
    let lifted = Flag { lifted_by, lifted_at: Some(event.at), ..Arc::unwrap_or_clone(open) };
    out.record(Record::Flag(Arc::new(lifted)));
    if !state.vacancies.has_lapsed(agent.id) {
        announce(FeedType::AgentResumed, &agent, id, out);
    }
    // Rules version 1 had no other way to end a stop.
    if state.company.is_of_version_1() {
        end_stop(state);
    }
}

pub(crate) fn stop(state: &mut State, event: &Event, stopped: &AllFlagged) {
    Arc::make_mut(&mut state.company).emergency_stop_at.get_or_insert(event.at);
    if stopped.flags_follow {
        sweep::begin(state, event, false);
    }
}

pub(crate) fn lift_stop(state: &mut State, event: &Event, lifted: &AllLifted) {
    end_stop(state);
    if lifted.lifts_follow {
        sweep::begin(state, event, true);
    }
}

pub(crate) fn end_stop(state: &mut State) {
    Arc::make_mut(&mut state.company).emergency_stop_at = None;
}

fn announce(r#type: FeedType, agent: &Principal, flag: FlagId, out: &mut Changes<'_>) {
    let payload = json!({ "reason_code": SuspensionReason::Flagged, "flag_id": flag });
    out.announce(r#type, ResourceKind::Agent, agent.id, Some(agent.version), payload);
}
