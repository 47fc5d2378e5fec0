//! What events record about runs, capabilities and costs.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    BillingMode, Cause, ChannelId, DelegationId, Digest, Pattern, PrincipalId, RunId, RunStatus, TaskId,
    Timestamp,
};

/// A run began, for a task or for a session.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunStarted {
    pub agent_id: PrincipalId,
    pub task_id: Option<TaskId>,
    pub channel_id: Option<ChannelId>,
    /// Keyed, over the caller's name for the session.
    pub session_digest: Option<Digest>,
    /// For a session: it closes after so long without a tool call.
    pub idle_seconds: Option<u64>,
    pub billing_mode: BillingMode,
    pub credential_holder_id: Option<PrincipalId>,
}

/// Something happened in a run. What, is in the text record.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunEventRecorded {
    /// The delegations that authorized it, root first. Empty where no scope was needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delegation_chain: Vec<DelegationId>,
}

/// A run ended, and its capabilities with it.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunFinished {
    pub status: RunStatus,
    pub cause: Option<Cause>,
    /// The delegations that authorized it, root first. Empty where no scope was needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delegation_chain: Vec<DelegationId>,
}

/// A run capability was made.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CapabilityIssued {
    pub run_id: RunId,
    pub agent_id: PrincipalId,
    pub scopes: Vec<Pattern>,
    pub expires_at: Timestamp,
}

/// A cost was recorded.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SpendRecorded {
    pub amount: u64,
    pub agent_id: Option<PrincipalId>,
    pub run_id: Option<RunId>,
    /// The delegations that authorized it, root first. Empty where no scope was needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delegation_chain: Vec<DelegationId>,
}
