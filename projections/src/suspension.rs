//! Suspension is computed when asked, from open flags and from vacancy.

use std::sync::Arc;

use govledger_model::{
    AgentFlagged, Event, FeedType, Flag, Kind, ResourceKind, Suspension, SuspensionReason, Text,
};
use serde_json::json;

use crate::{Principal, Record, State, feed::Changes};

impl State {
    /// Whether the company has no active human owner.
    pub fn is_vacant(&self) -> bool {
        !self.agents.has_owner()
    }

    /// Why a principal is suspended, vacancy first. Only a model ever is.
    pub fn suspension_reasons(&self, agent: &Principal) -> impl Iterator<Item = SuspensionReason> + use<> {
        let vacant =
            (agent.kind == Kind::Model && self.is_vacant()).then_some(SuspensionReason::OversightVacant);
        let flagged = agent.flag.is_some().then_some(SuspensionReason::Flagged);
        vacant.into_iter().chain(flagged)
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

pub(crate) fn flag(state: &mut State, event: &Event, flagged: &AgentFlagged, out: &mut Changes<'_>) {
    let flag = Arc::new(Flag {
        id: flagged.flag_id,
        agent_id: event.subject_as(),
        reason: Some(Text::at(event.seq)),
        flagged_by: event.actor.id,
        flagged_at: event.at,
        lifted_by: None,
        lifted_at: None,
    });
    let Some(agent) = state.agents.change(flag.agent_id, out, |agent| agent.flag = Some(flag.clone())) else {
        return;
    };
    announce(FeedType::AgentSuspended, &agent, flag, out);
}

pub(crate) fn lift(state: &mut State, event: &Event, out: &mut Changes<'_>) {
    let mut open = None;
    let agent = state.agents.change(event.subject_as(), out, |agent| open = agent.flag.take());
    let (Some(agent), Some(open)) = (agent, open) else { return };
    let lifted = Flag { lifted_by: event.actor.id, lifted_at: Some(event.at), ..Arc::unwrap_or_clone(open) };
    announce(FeedType::AgentResumed, &agent, Arc::new(lifted), out);
}

fn announce(r#type: FeedType, agent: &Principal, flag: Arc<Flag>, out: &mut Changes<'_>) {
    let payload = json!({ "reason_code": SuspensionReason::Flagged, "flag_id": flag.id });
    out.record(Record::Flag(flag));
    out.announce(r#type, ResourceKind::Agent, agent.id, Some(agent.version), payload);
}
