//! Each model's billing, as configured and as its adapter reports it.

use govledger_model::{Billing, BillingMode, BillingSet, Event, Heartbeat, PrincipalId, Timestamp};
use serde_json::json;

use crate::{Principal, State, feed::Changes};

impl Principal {
    /// Whether the reported billing mode is the configured one, once there is a report.
    pub fn billing_mode_matches(&self) -> Option<bool> {
        self.report.reported_billing_mode.map(|reported| reported == self.billing.mode())
    }

    /// Whether its latest report supports `organization`.
    pub fn is_organization_ready(&self) -> bool {
        self.report.billing_modes_supported.iter().flatten().any(|mode| *mode == BillingMode::Organization)
    }

    fn note_mismatch(&mut self, at: Timestamp) {
        let differs = self.billing_mode_matches() == Some(false);
        self.mismatch_since = differs.then(|| self.mismatch_since.unwrap_or(at));
    }
}

/// The one step that all ways to switch share.
pub(crate) fn set(state: &mut State, event: &Event, set: &BillingSet, out: &mut Changes<'_>) {
    for id in event.subject.map(PrincipalId).into_iter().chain(set.agent_ids.iter().copied()) {
        let changed = state.agents.change(id, out, |agent| {
            agent.billing = Billing::held_by(set.credential_holder_id);
            (agent.billing_changed_at, agent.billing_changed_by) = (Some(event.at), event.actor.id);
            agent.version += 1;
            agent.note_mismatch(event.at);
        });
        if let Some(agent) = changed {
            let payload = json!({ "billing_mode": set.new_billing_mode, "credential_holder_id": set.credential_holder_id });
            out.announce_principal(&agent, payload);
        }
    }
}

pub(crate) fn report(state: &mut State, event: &Event, report: &Heartbeat, out: &mut Changes<'_>) {
    let changed = state.agents.change(event.subject_as(), out, |agent| {
        agent.report = report.clone();
        agent.note_mismatch(event.at);
    });
    if let Some(agent) = changed {
        out.announce_principal(&agent, json!(report));
    }
}
