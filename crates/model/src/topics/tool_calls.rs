//! Tool calls: their authorization, and the settlement of what they cost.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    ActionId, ApprovalId, Class, DelegationId, Label, Name, PrincipalId, Resource, RunId, StandingApprovalId,
    Text, Timestamp, words,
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
    pub resource: Option<Resource>,
    pub arguments: Option<Value>,
    /// What it may cost. This is reserved against every link of the delegation.
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub amount: Option<u64>,
    pub approval_id: Option<ApprovalId>,
}

impl CallTool {
    /// A call that names only its tool.
    pub fn of(tool: Name) -> Self {
        Self { tool, resource: None, arguments: None, amount: None, approval_id: None }
    }

    /// The same call, in a session.
    pub fn in_session(self, session: Label) -> CallToolInSession {
        let Self { tool, resource, arguments, amount, approval_id } = self;
        CallToolInSession { session, tool, resource, arguments, amount, approval_id }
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
    pub resource: Option<Resource>,
    pub arguments: Option<Value>,
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub amount: Option<u64>,
    pub approval_id: Option<ApprovalId>,
}

impl CallToolInSession {
    /// The session and the call.
    pub fn split(self) -> (Label, CallTool) {
        let Self { session, tool, resource, arguments, amount, approval_id } = self;
        (session, CallTool { tool, resource, arguments, amount, approval_id })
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
    pub class: Option<Class>,
    pub status: ActionStatus,
    /// Reserved, and after settlement what it cost.
    pub amount: Option<u64>,
    pub delegation_chain: Vec<DelegationId>,
    pub policy_revision: u64,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub would_deny: bool,
    pub approval_id: Option<ApprovalId>,
    pub standing_approval_id: Option<StandingApprovalId>,
    pub authorized_at: Timestamp,
    pub settled_at: Option<Timestamp>,
}
