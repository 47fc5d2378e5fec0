//! What events record about tasks and reviews.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{AggregateVersions, ChannelId, DelegationId, Digest, PrincipalId, Seq, TaskState, Timestamp};

/// A value in a text record, with a keyed digest that tells whether another equals it.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KeptText {
    pub digest: Digest,
    /// The event whose record holds it; absent for this one.
    pub seq: Option<Seq>,
}

/// The whole task as it is from now on. A finished task is not in memory, so its events must stand alone.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskChanged {
    pub state: TaskState,
    /// Present if this event changed the state.
    pub old_state: Option<TaskState>,
    pub agent_id: Option<PrincipalId>,
    pub priority: i32,
    pub title: KeptText,
    pub context: Option<KeptText>,
    pub version: u64,
    pub aggregate_versions: AggregateVersions,
    pub terminal_generation: u64,
    pub created_by: PrincipalId,
    pub created_at: Timestamp,
    /// For a dispatch, the channel that the caller named.
    pub channel_id: Option<ChannelId>,
    /// The delegations that authorized it, root first. Empty where no scope was needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delegation_chain: Vec<DelegationId>,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub no_change: bool,
}

impl TaskChanged {
    /// Whether this event gave the task an outcome.
    pub fn is_outcome(&self) -> bool {
        self.old_state.is_some() && self.state.is_terminal()
    }
}

/// A task's result went to a reviewer.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewDelivered {
    pub reviewer_id: PrincipalId,
    /// The delegations that authorized it, root first. Empty where no scope was needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delegation_chain: Vec<DelegationId>,
}
