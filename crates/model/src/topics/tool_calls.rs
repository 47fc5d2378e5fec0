//! Tool calls: their authorization, and the settlement of what they cost.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    ActionId, ApprovalId, Class, DelegationId, Label, Name, Note, PrincipalId, Reason, Resource, RuleId,
    RunId, StandingApprovalId, Text, Timestamp, words,
};

words! {
    /// How an authorized call went.
    Outcome {
        Succeeded = "succeeded",
        Failed = "failed",
    }
}

words! {
    /// Where an authorized call stands.
    ActionStatus {
        Authorized = "authorized",
        Succeeded = "succeeded",
        Failed = "failed",
        /// Nobody settled it in time, so its reservation stands.
        Expired = "expired",
    }
}

/// Asks whether an agent may call a tool.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CallTool {
    pub tool: Name,
    /// What it acts on.
    pub resource: Option<Resource>,
    /// Several things that it acts on, each judged alone. An empty list says that it touches none.
    pub resources: Option<Vec<Resource>>,
    /// The simple commands of a shell line. They are judged like resources, and never read as paths.
    pub commands: Option<Vec<Resource>>,
    /// Other names for what it may reach. They can only make the outcome stricter.
    pub mentions: Option<Vec<Resource>>,
    /// The runtime could not read the call whole.
    pub opaque: Option<bool>,
    /// The model's own description. It is shown and recorded, and no approval binds it.
    pub note: Option<Note>,
    pub arguments: Option<Value>,
    /// What it may cost. This is reserved against every link of the delegation.
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub amount: Option<u64>,
    pub approval_id: Option<ApprovalId>,
}

impl CallTool {
    /// A call that names only its tool.
    pub fn of(tool: Name) -> Self {
        Self {
            tool,
            resource: None,
            resources: None,
            commands: None,
            mentions: None,
            opaque: None,
            note: None,
            arguments: None,
            amount: None,
            approval_id: None,
        }
    }

    /// The same call, in a session.
    pub fn in_session(self, session: Label) -> CallToolInSession {
        let Self {
            tool,
            resource,
            resources,
            commands,
            mentions,
            opaque,
            note,
            arguments,
            amount,
            approval_id,
        } = self;
        CallToolInSession {
            session,
            tool,
            resource,
            resources,
            commands,
            mentions,
            opaque,
            note,
            arguments,
            amount,
            approval_id,
        }
    }
}

/// A tool call in a run that opens on first use and closes when idle.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CallToolInSession {
    /// The caller's name for the run.
    pub session: Label,
    pub tool: Name,
    /// What it acts on.
    pub resource: Option<Resource>,
    /// Several things that it acts on, each judged alone. An empty list says that it touches none.
    pub resources: Option<Vec<Resource>>,
    /// The simple commands of a shell line. They are judged like resources, and never read as paths.
    pub commands: Option<Vec<Resource>>,
    /// Other names for what it may reach. They can only make the outcome stricter.
    pub mentions: Option<Vec<Resource>>,
    /// The runtime could not read the call whole.
    pub opaque: Option<bool>,
    /// The model's own description. It is shown and recorded, and no approval binds it.
    pub note: Option<Note>,
    pub arguments: Option<Value>,
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub amount: Option<u64>,
    pub approval_id: Option<ApprovalId>,
}

impl CallToolInSession {
    /// The session and the call.
    pub fn split(self) -> (Label, CallTool) {
        let Self {
            session,
            tool,
            resource,
            resources,
            commands,
            mentions,
            opaque,
            note,
            arguments,
            amount,
            approval_id,
        } = self;
        (
            session,
            CallTool {
                tool,
                resource,
                resources,
                commands,
                mentions,
                opaque,
                note,
                arguments,
                amount,
                approval_id,
            },
        )
    }
}

/// Says how an authorized call went.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Settle {
    pub outcome: Outcome,
    /// What it really cost. From a model, an amount below the reservation leaves the reservation standing.
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub amount: Option<u64>,
}

/// Says what a settled call really cost.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CorrectSettlement {
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub amount: u64,
    /// By default as it was settled, and `succeeded` if nobody settled it.
    pub outcome: Option<Outcome>,
    pub reason: Reason,
}

/// An authorized tool call.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AuthorizedAction {
    pub id: ActionId,
    pub agent_id: PrincipalId,
    pub run_id: RunId,
    /// `tool:<name>`.
    pub action_type: String,
    #[schema(value_type = Option<String>)]
    pub resource: Option<Text>,
    #[schema(value_type = Option<Vec<String>>)]
    pub resources: Option<Text<Vec<String>>>,
    /// The simple commands of its shell line.
    #[schema(value_type = Option<Vec<String>>)]
    pub commands: Option<Text<Vec<String>>>,
    pub class: Option<Class>,
    pub status: ActionStatus,
    /// Reserved, and after settlement what it cost, as far as that was charged.
    pub amount: Option<u64>,
    /// What the agent reported beyond `amount`, for which its budget had no room.
    pub overrun: Option<u64>,
    pub delegation_chain: Vec<DelegationId>,
    pub policy_revision: u64,
    /// The rules that decided, or the first 16 of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rule_ids: Vec<RuleId>,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub would_deny: bool,
    pub approval_id: Option<ApprovalId>,
    pub standing_approval_id: Option<StandingApprovalId>,
    pub authorized_at: Timestamp,
    pub settled_at: Option<Timestamp>,
}
