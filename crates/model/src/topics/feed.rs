//! The feed: what changed, in the order of the log.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{CorrelationId, PrincipalId, Quorum, Seq, words};

words! {
    /// What a feed item tells of.
    FeedType {
        AgentUpdated = "agent.updated",
        AgentSuspended = "agent.suspended",
        AgentResumed = "agent.resumed",
        UserUpdated = "user.updated",
        GrantChanged = "grant.changed",
        GroupChanged = "group.changed",
        SpaceUpdated = "space.updated",
        ChannelUpdated = "channel.updated",
        AccessChanged = "access.changed",
        TransferRequested = "transfer.requested",
        TransferEscalated = "transfer.escalated",
        TransferResolved = "transfer.resolved",
        ApprovalRequested = "approval.requested",
        ApprovalDecided = "approval.decided",
        /// One person approved, and more must.
        ApprovalPartlyApproved = "approval.partly_approved",
        /// It was withdrawn, or a change of the policy outdated it.
        ApprovalEnded = "approval.ended",
    }
}

words! {
    /// What a feed item can be about.
    ResourceKind {
        Agent = "agent",
        User = "user",
        Grant = "grant",
        Group = "group",
        Space = "space",
        Channel = "channel",
        Transfer = "transfer",
        Approval = "approval",
    }
}

/// One change.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FeedItem {
    /// Unique within the company, and in the order of the feed.
    pub id: Uuid,
    pub sequence: Seq,
    pub r#type: FeedType,
    pub correlation_id: CorrelationId,
    pub permission_version: u64,
    pub resource: FeedResource,
    /// What changed. It never holds free text.
    pub payload: Value,
}

impl FeedItem {
    /// The id of the item at `position` among those of its command. `id(seq, u64::MAX)` lies after every
    /// item of event `seq`, so it serves as a cursor.
    pub fn id(seq: Seq, position: u64) -> Uuid {
        Uuid::from_u64_pair(seq, position)
    }

    /// The principals that its payload names. Nobody, if the payload is not as the ledger wrote it.
    pub fn parties(&self) -> FeedParties {
        FeedParties::deserialize(&self.payload).unwrap_or_default()
    }
}

/// The members of a feed item's payload that decide who may see it.
#[derive(Debug, Default, Deserialize)]
pub struct FeedParties {
    /// Who joined or left a group.
    pub user_id: Option<PrincipalId>,
    /// The agent of a transfer, and the two people.
    pub agent_id: Option<PrincipalId>,
    pub from_owner_id: Option<PrincipalId>,
    pub to_owner_id: Option<PrincipalId>,
    /// Who asked for an approval.
    pub requested_by: Option<PrincipalId>,
    /// Who must approve it.
    #[serde(default)]
    pub approvers: Vec<Quorum>,
}

/// The thing that changed.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FeedResource {
    pub kind: ResourceKind,
    pub id: Uuid,
    pub version: Option<u64>,
}
