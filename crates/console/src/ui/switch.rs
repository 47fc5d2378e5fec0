//! The guided switch: naming a conflict with I1, and moving the agents to company billing in the same step.

use govledger_model::I1Conflict;
use maud::{Markup, html};
use serde_json::{Value, json};

use super::{Form, Names};
use crate::fields::Fields;

/// Holds the ids of the agents that the page named, so that no other is ever switched.
pub(crate) const FIELD: &str = "switch";

pub(crate) fn ids(conflicts: &[I1Conflict]) -> String {
    conflicts.iter().map(|conflict| conflict.agent_id.to_string()).collect::<Vec<_>>().join(",")
}

/// A body's `resolve_i1`.
pub(crate) fn resolution(fields: &Fields) -> Value {
    let reason = fields.get("reason").unwrap_or("Others can now trigger it");
    let resolve =
        |ids: &str| json!({"switch_to_organization": Vec::from_iter(ids.split(',')), "reason": reason});
    fields.get(FIELD).map(resolve).into()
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
        let conflicting = self.attempt.map(|attempt| ids(&attempt.problem.conflicts));
        let mut agents: Vec<_> = self
            .value(FIELD)
            .into_iter()
            .chain(conflicting.as_deref())
            .flat_map(|ids| ids.split(','))
            .collect();
        agents.retain(|id| !id.is_empty());
        agents.sort_unstable();
        agents.dedup();
        html! {
            (self.conflicts())
            @if !agents.is_empty() {
                (self.checkbox(FIELD, "Switch to company billing in the same step", &agents.join(","))
                    .hint("The company then pays for what they use."))
            }
        }
    }
}
