//! The tool calls that events record.

use govledger_model::{
    Action, ApprovalKind, CallTool, Event, Fact, PolicyOutcome, PrincipalId, Quorum, RefusalCount,
    RefusalsAggregated, Refused, TextRecord,
};

/// A call that the policy judged.
pub struct Recorded {
    pub agent: PrincipalId,
    /// None if its text is erased or left out of the export, or is not all that the policy went by.
    pub call: Option<CallTool>,
    pub outcome: PolicyOutcome,
    /// Who had to approve it. Empty where the event does not say.
    pub quorums: Vec<Quorum>,
    /// No rule permitted it, whether or not the agent was observed.
    pub had_no_rule: bool,
}

impl Recorded {
    /// The call of an event. The refusals of a paused call are none: the request for its approval stands for them.
    pub fn of(event: &Event, text: Option<&[u8]>) -> Option<Self> {
        let record = || match (event.text, text) {
            (None, _) => Some(TextRecord::default()),
            (Some(_), text) => {
                serde_json::from_slice::<TextRecord>(text?).ok().filter(|it| it.truncated.is_none())
            }
        };
        let call = |action: &str, amount| {
            Some(record()?.into_call(action.strip_prefix("tool:")?.parse().ok()?, amount))
        };
        let (call, outcome, quorums, had_no_rule) = match &event.fact {
            Fact::ToolCall(it) => {
                let sent = if it.amount_from_arguments { it.sent_amount } else { it.amount };
                let was_approved = it.approval_id.is_some() || it.standing_approval_id.is_some();
                let outcome = if was_approved { PolicyOutcome::Approval } else { PolicyOutcome::Allow };
                (
                    call(&it.action_type, sent).filter(|_| !it.decided_on_secret),
                    outcome,
                    Vec::new(),
                    it.would_deny,
                )
            }
            Fact::ApprovalRequest(it) if it.kind == ApprovalKind::ToolCall => {
                let amount = if it.amount_from_arguments { it.sent_amount } else { it.amount };
                let shown =
                    record().and_then(|record| record.presentation?.call()).filter(|_| !it.decided_on_secret);
                let quorums = match it.approvers.is_empty() {
                    true => vec![Quorum::of_one(it.required_authority)],
                    false => it.approvers.clone(),
                };
                (shown.map(|call| CallTool { amount, ..call }), PolicyOutcome::Approval, quorums, false)
            }
            Fact::Refused(Action::ToolCall, it) => {
                let outcome = refusal_by_policy(&it.code)?;
                (
                    call(
                        it.action_type.as_ref()?,
                        if it.amount_from_arguments { it.sent_amount } else { it.amount },
                    ),
                    outcome,
                    Vec::new(),
                    outcome == PolicyOutcome::NoRule,
                )
            }
            _ => return None,
        };
        Some(Self { agent: event.actor.id?, call, outcome, quorums, had_no_rule })
    }
}

/// The policy's refusals that came too fast to be recorded singly, of which this event has only the number.
pub fn aggregated(event: &Event) -> impl Iterator<Item = &RefusalCount> {
    let counts = match &event.fact {
        Fact::RefusalAggregate(RefusalsAggregated { counts }) | Fact::Refused(_, Refused { counts, .. }) => {
            &counts[..]
        }
        _ => &[],
    };
    counts.iter().filter(|it| it.action == Action::ToolCall && refusal_by_policy(&it.code).is_some())
}

fn refusal_by_policy(code: &str) -> Option<PolicyOutcome> {
    match code {
        "policy_denied" => Some(PolicyOutcome::Deny),
        "no_mutation_policy" => Some(PolicyOutcome::NoRule),
        "limit_exceeded" => Some(PolicyOutcome::LimitExceeded),
        _ => None,
    }
}
