//! Runs, their events and capabilities, and what they cost.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    BillingMode, CapabilityId, ChannelId, CompanyId, EventId, Label, Pattern, PrincipalId, RunId, TaskId,
    Text, Timestamp, words,
};

words! {
    /// Where a run stands.
    RunStatus {
        Running = "running",
        Success = "success",
        Error = "error",
        Cancelled = "cancelled",
    }
}

/// Records something that happened in a run.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordRunEvent {
    pub r#type: Label,
    pub payload: Option<Value>,
}

/// Ends a run.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FinishRun {
    /// `success`, `error` or `cancelled`.
    pub status: RunStatus,
}

/// Makes a credential that can authorize tool calls in one run, and settle them, and nothing else.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct IssueCapability {
    #[schema(min_items = 1)]
    pub scopes: Vec<Pattern>,
    /// By default in an hour. It stops with its run in any case.
    pub expires_at: Option<Timestamp>,
}

/// Records a cost. It is bookkeeping, and counts against no budget.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordSpend {
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub amount: u64,
    pub agent_id: Option<PrincipalId>,
    pub run_id: Option<RunId>,
}

/// One stretch of an agent's work.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub id: RunId,
    pub agent_id: PrincipalId,
    pub task_id: Option<TaskId>,
    pub channel_id: Option<ChannelId>,
    #[schema(value_type = Option<String>)]
    pub session: Option<Text>,
    pub status: RunStatus,
    /// The mode that it started in.
    pub billing_mode: BillingMode,
    pub credential_holder_id: Option<PrincipalId>,
    /// 1 while it runs, and 2 once it has finished.
    pub aggregate_version: u64,
    pub started_by: Option<PrincipalId>,
    pub started_at: Timestamp,
    pub finished_at: Option<Timestamp>,
}

/// Something that happened in a run.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RunEvent {
    pub id: EventId,
    pub run_id: RunId,
    #[schema(value_type = Option<String>)]
    pub r#type: Option<Text>,
    #[schema(value_type = Option<Value>)]
    pub payload: Option<Text<Value>>,
    pub recorded_by: Option<PrincipalId>,
    pub recorded_at: Timestamp,
}

/// A credential for one run.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Capability {
    pub id: CapabilityId,
    pub run_id: RunId,
    pub agent_id: PrincipalId,
    pub scopes: Vec<Pattern>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    /// The signed JWT. It is shown only when it is made.
    pub capability: Option<String>,
}

/// The claims of a run capability's JWT.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CapabilityClaims {
    pub iss: CompanyId,
    /// The run's agent.
    pub sub: PrincipalId,
    pub jti: CapabilityId,
    /// The token that asked for it. The capability ends when that does.
    pub token_id: crate::TokenId,
    pub run_id: RunId,
    pub scopes: Vec<Pattern>,
    pub iat: u64,
    pub exp: u64,
}

/// A recorded cost.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Spend {
    pub id: EventId,
    pub amount: u64,
    pub agent_id: Option<PrincipalId>,
    pub run_id: Option<RunId>,
    pub recorded_by: Option<PrincipalId>,
    pub recorded_at: Timestamp,
}
