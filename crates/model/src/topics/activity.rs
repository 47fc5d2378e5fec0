//! Activity: what happened, in words and with names.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    Action, ActorKind, ApprovalId, Class, CorrelationId, Currency, Decision, Digest, Event, Fact, Outcome,
    PrincipalId, ReceiptId, Refusal, RefusalCount, RefusalsAggregated, Refused, RuleId, Ruling, Seq,
    Timestamp, words,
};

words! {
    /// How a thing ended for whoever wanted it. A rejection is an allowed command, so `decision` cannot tell.
    EventOutcome {
        Allowed = "allowed",
        /// A call waits for a person.
        Paused = "paused",
        /// A person approved a request.
        Approved = "approved",
        /// A person rejected a request.
        Rejected = "rejected",
        /// The ledger refused a call or another command.
        Refused = "refused",
        /// A call was reported to have succeeded.
        Settled = "settled",
        /// A call was reported to have failed.
        Failed = "failed",
        /// An owner changed what a call counts for.
        Corrected = "corrected",
    }
}

impl EventOutcome {
    /// The action that all events with this outcome have, if they share one.
    pub fn action(self) -> Option<Action> {
        match self {
            Self::Allowed | Self::Paused | Self::Refused => None,
            Self::Approved | Self::Rejected => Some(Action::ApprovalDecide),
            Self::Settled | Self::Failed => Some(Action::ActionSettle),
            Self::Corrected => Some(Action::ActionCorrect),
        }
    }

    fn of_refusal(code: &str) -> Self {
        if code == Refusal::APPROVAL_REQUIRED { Self::Paused } else { Self::Refused }
    }
}

impl RefusalCount {
    /// `paused` or `refused`.
    pub fn outcome(&self) -> EventOutcome {
        EventOutcome::of_refusal(&self.code)
    }
}

impl Event {
    /// The refusals that it stands for, if they came too fast to record singly.
    pub fn refusal_counts(&self) -> &[RefusalCount] {
        if let Fact::Refused(_, Refused { counts, .. })
        | Fact::RefusalAggregate(RefusalsAggregated { counts }) = &self.fact
        {
            counts
        } else {
            &[]
        }
    }

    /// How it ended for whoever wanted it. Counted refusals are `paused` if all of them were.
    #[expect(
        clippy::wildcard_enum_match_arm,
        reason = "any other command that is not refused is just allowed"
    )]
    pub fn outcome(&self) -> EventOutcome {
        if let Some(counted) = self.refusal_counts().iter().map(RefusalCount::outcome).max() {
            return counted;
        }
        match &self.fact {
            Fact::Refused(_, it) => EventOutcome::of_refusal(&it.code),
            Fact::ApprovalDecide(it) if it.decision == Ruling::Rejected => EventOutcome::Rejected,
            Fact::ApprovalDecide(_) => EventOutcome::Approved,
            Fact::ActionSettle(it) if it.outcome == Outcome::Failed => EventOutcome::Failed,
            Fact::ActionSettle(_) => EventOutcome::Settled,
            Fact::ActionCorrect(_) => EventOutcome::Corrected,
            _ => EventOutcome::Allowed,
        }
    }

    /// Whether it, or any refusal that it counts, has this outcome.
    pub fn has_outcome(&self, outcome: EventOutcome) -> bool {
        self.outcome() == outcome || self.refusal_counts().iter().any(|it| it.outcome() == outcome)
    }
}

/// One event, with the names and the earlier events that it takes to read it.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Activity {
    pub sequence: Seq,
    pub at: Timestamp,
    /// What happened, for people. Its wording may change.
    pub sentence: String,
    pub action: Action,
    pub decision: Decision,
    pub outcome: EventOutcome,
    /// The `code` of the problem that the caller got.
    pub deny_reason: Option<String>,
    /// The reason that the actor gave.
    pub reason: Option<String>,
    pub actor_kind: ActorKind,
    pub actor_id: Option<PrincipalId>,
    pub actor_name: Option<String>,
    pub subject_id: Option<Uuid>,
    pub subject_name: Option<String>,
    /// Present for a call, a request for approval, a decision, and a settlement.
    pub call: Option<ActivityCall>,
    /// The event's data, where there is no `call`.
    pub details: Option<Value>,
    /// Where there is no `call`, the principals, groups and places that the sentence names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub named_ids: Vec<Uuid>,
    #[schema(value_type = String)]
    pub receipt_id: ReceiptId,
    pub receipt_hash: Digest,
    pub correlation_id: CorrelationId,
}

/// A tool call, or another action that needed approval. For a decision, this is what the person was shown.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ActivityCall {
    pub agent_id: PrincipalId,
    pub agent_name: Option<String>,
    /// Without `tool:`. Absent for counted refusals of several tools.
    pub tool: Option<String>,
    /// What it acts on, and the simple commands of its shell line.
    pub resources: Vec<String>,
    /// Other names for what it may reach.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<String>,
    /// The runtime could not read the call whole.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub opaque: bool,
    /// The model's own description, which nothing checks.
    pub note: Option<String>,
    pub arguments: Option<Value>,
    /// In minor units. For a settlement, what counts from then on.
    pub amount: Option<u64>,
    /// For a settlement, what the agent reported beyond `amount`, for which its budget had no room.
    pub overrun: Option<u64>,
    /// For a settlement, what counted before.
    pub previous_amount: Option<u64>,
    pub currency: Option<Currency>,
    pub class: Option<Class>,
    /// The rules that decided, or the first 16 of them.
    pub rules: Vec<NamedRule>,
    /// No rule permitted it, and the agent is observed.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub would_deny: bool,
    pub approval_id: Option<ApprovalId>,
    /// What an allowed call became. Its settlement has the same.
    pub action_id: Option<crate::ActionId>,
    /// Who approved or rejected it.
    pub approvers: Vec<Approver>,
    /// Its text is erased or redacted, so its resources and arguments are unknown.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub text_missing: bool,
    /// The log keeps only a part of the text of this refused call.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub text_truncated: bool,
    /// The refusals that it stands for, if they came too fast to record singly.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counts: Vec<RefusalCount>,
}

/// A rule of the policy.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NamedRule {
    pub id: RuleId,
    /// Its latest name, or else what it matches.
    pub name: Option<String>,
}

/// A person who decided a request.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Approver {
    pub id: PrincipalId,
    pub name: Option<String>,
    /// They approved an earlier call, and made that a standing approval.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub standing: bool,
    /// The key that signed their decision. Only an audit with a pinned key shows whose it is.
    pub key: Option<crate::Fingerprint>,
}

/// The activity in one stretch of the log. A stretch may hold none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ActivityPage {
    pub items: Vec<Activity>,
    /// How many more calls may match: the log lacks the resource or the class that was asked for.
    pub undecided_count: u64,
    /// The last event that was looked at. Send it as `after` to go on.
    pub through: Seq,
    /// The log goes on beyond `through`.
    pub has_more: bool,
}
