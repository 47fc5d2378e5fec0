//! Tasks, and the delivery of their results for review.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{ChannelId, EventId, Label, PrincipalId, TaskId, Text, Timestamp, words};

words! {
    /// Where a task stands.
    TaskState {
        Open = "open",
        InProgress = "in_progress",
        Blocked = "blocked",
        Done = "done",
        Failed = "failed",
        Cancelled = "cancelled",
    }
}

impl TaskState {
    /// Whether the task is finished.
    pub fn is_terminal(self) -> bool {
        matches!(self, Self::Done | Self::Failed | Self::Cancelled)
    }
}

/// Creates a task.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateTask {
    pub title: Label,
    pub agent_id: Option<PrincipalId>,
    pub context: Option<Value>,
    /// 0 by default. The ledger gives it no meaning.
    pub priority: Option<i32>,
}

/// Changes the members of a task that it names.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateTask {
    pub title: Option<Label>,
    /// Null leaves the task unassigned.
    #[serde(default, with = "serde_with::rust::double_option")]
    #[schema(value_type = Option<PrincipalId>)]
    pub agent_id: Option<Option<PrincipalId>>,
    pub context: Option<Value>,
    pub priority: Option<i32>,
    pub state: Option<TaskState>,
}

/// Starts a run of a task by its agent.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Dispatch {
    /// The channel on which the caller may trigger the agent.
    pub channel_id: Option<ChannelId>,
}

/// Hands a task's result to a reviewer.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DeliverReview {
    pub reviewer_id: PrincipalId,
    #[schema(max_length = 100_000)]
    pub summary: Option<String>,
}

/// How often each part of a task has been set. Creation sets all but the last.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AggregateVersions {
    pub state: u64,
    /// Title or priority.
    pub metadata: u64,
    pub context: u64,
    /// Assignment.
    pub operational: u64,
    /// Runs.
    pub run_snapshot: u64,
}

/// A piece of work.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Task {
    pub id: TaskId,
    #[schema(value_type = Option<String>)]
    pub title: Option<Text>,
    #[schema(value_type = Option<Value>)]
    pub context: Option<Text<Value>>,
    pub state: TaskState,
    pub agent_id: Option<PrincipalId>,
    pub priority: i32,
    pub version: u64,
    pub aggregate_versions: AggregateVersions,
    /// 1 at first. Reopening raises it, so that each outcome has its own receipt.
    pub terminal_generation: u64,
    pub created_by: PrincipalId,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// A delivery for review.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReviewDelivery {
    pub id: EventId,
    pub task_id: TaskId,
    pub reviewer_id: PrincipalId,
    #[schema(value_type = Option<String>)]
    pub summary: Option<Text>,
    pub delivered_by: Option<PrincipalId>,
    pub delivered_at: Timestamp,
}
