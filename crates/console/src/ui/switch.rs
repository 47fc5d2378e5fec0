//! The guided switch: naming a conflict with I1, and moving the agents to company billing in the same step.

use govledger_model::I1Conflict;
use maud::{Markup, html};
use serde_json::{Value, json};

use super::{Form, Names};
use crate::{fields::Fields, guard::FORM_KEY};

/// Holds the ids of the agents that the page named, so that no other is ever switched.
pub(crate) const FIELD: &str = "switch";

/// Holds a digest of what the form said when those agents were named. With other values, others may conflict, or none.
const BOUND_TO: &str = "switch_for";

fn digest(fields: &Fields) -> String {
    let incidental = [FIELD, BOUND_TO, FORM_KEY, "code", "once", "onward", "reason", "secret", "version"];
    let values = incidental.into_iter().fold(fields.clone(), |fields, name| fields.with(name, None));
    blake3::hash(values.encode().as_bytes()).to_string()
}

/// The agents that the person has agreed to switch, for the form as it now stands.
pub(crate) fn ticked(fields: &Fields) -> Vec<&str> {
    let is_current = fields.get(BOUND_TO).is_none_or(|bound_to| bound_to == digest(fields));
    fields.get(FIELD).filter(|_| is_current).into_iter().flat_map(|ids| ids.split(',')).collect()
}

pub(crate) fn ids(conflicts: &[I1Conflict]) -> String {
    conflicts.iter().map(|conflict| conflict.agent_id.to_string()).collect::<Vec<_>>().join(",")
}

/// A body's `resolve_i1`.
pub(crate) fn resolution(fields: &Fields) -> Value {
    let reason = fields.get("reason").unwrap_or("Others can now trigger it");
    let agents = Some(ticked(fields)).filter(|agents| !agents.is_empty());
    agents.map(|agents| json!({"switch_to_organization": agents, "reason": reason})).into()
}

pub(crate) fn explain(conflicts: &[I1Conflict], names: &Names) -> Markup {
    html! {
        @for conflict in conflicts {
            @let (agent, holder) = (names.of(conflict.agent_id), names.of(conflict.credential_holder_id));
            p {
                strong { (agent) } " runs on the personal subscription of " (holder) ", so nobody else may trigger it. "
                @if !conflict.principal_ids.is_empty() { "After this change, " strong { (names.list_and_more(&conflict.principal_ids, conflict.unlisted_count())) } " could." }
            }
            @if !conflict.organization_ready {
                p.hint { (agent) " has not reported that it can run on company billing. It may stop working until it is set up for that." }
            }
        }
    }
}

impl Form<'_> {
    /// The conflicts that refused this form, if any did.
    pub(crate) fn conflicts(&self) -> Markup {
        html! {
            @if let Some(attempt) = self.attempt.filter(|attempt| !attempt.problem.conflicts.is_empty()) {
                div.notice.warn { (explain(&attempt.problem.conflicts, &attempt.names)) }
            }
        }
    }

    /// The same, with the offer to switch. An offer that was taken outlasts a step-up.
    pub(crate) fn offer_switch(&self) -> Markup {
        let Some(attempt) = self.attempt else { return html! {} };
        let conflicting = ids(&attempt.problem.conflicts);
        let mut agents = Vec::from_iter(ticked(&attempt.fields).into_iter().chain(conflicting.split(',')));
        agents.retain(|id| !id.is_empty());
        agents.sort_unstable();
        agents.dedup();
        let named = agents.iter().filter_map(|id| Some(attempt.names.text(id.parse().ok()?)));
        let hint = format!("The company then pays for {}.", Vec::from_iter(named).join(", "));
        html! {
            (self.conflicts())
            @if !agents.is_empty() {
                (self.hidden(BOUND_TO, digest(&attempt.fields)))
                (self.checkbox(FIELD, "Switch to company billing in the same step", &agents.join(",")).hint(&hint))
            }
        }
    }
}
