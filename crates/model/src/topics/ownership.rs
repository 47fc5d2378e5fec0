//! Accountable ownership: who answers for an agent, and how that changes hands.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{EventHash, PrincipalId, Reason, Seq, Text, Timestamp, TransferId, words};

words! {
    /// Where a transfer stands.
    TransferStatus {
        Pending = "pending",
        Accepted = "accepted",
        Rejected = "rejected",
        Cancelled = "cancelled",
        Expired = "expired",
        ForceAssigned = "force_assigned",
    }
}

words! {
    /// How a person came to answer for an agent.
    Via {
        Creation = "creation",
        Transfer = "transfer",
        ForceAssign = "force_assign",
    }
}

/// Offers an agent to another person.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RequestTransfer {
    pub to_owner_id: PrincipalId,
    pub reason: Reason,
    /// The owner changes no earlier than this.
    pub effective_at: Option<Timestamp>,
}

/// Gives an agent to another person without asking.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ForceAssign {
    pub to_owner_id: PrincipalId,
    pub reason: Reason,
}

/// A change of an agent's accountable owner.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Transfer {
    pub id: TransferId,
    pub agent_id: PrincipalId,
    pub from_owner_id: PrincipalId,
    pub to_owner_id: PrincipalId,
    pub status: TransferStatus,
    #[schema(value_type = Option<String>)]
    pub reason: Option<Text>,
    pub initiated_by: Option<PrincipalId>,
    pub initiated_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub effective_at: Option<Timestamp>,
    pub resolved_at: Option<Timestamp>,
    pub resolved_by: Option<PrincipalId>,
    /// When the owner changed.
    pub completed_at: Option<Timestamp>,
    /// The hash of its latest event.
    #[schema(value_type = crate::Digest)]
    pub audit_hash: EventHash,
}

impl Transfer {
    /// The event that began it, whose text holds its reason.
    pub fn request_seq(&self) -> Option<Seq> {
        self.reason.as_ref()?.seq()
    }
}

/// The time for which one person answered for an agent.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Holding {
    pub owner_id: PrincipalId,
    pub from: Timestamp,
    pub until: Option<Timestamp>,
    pub via: Via,
    #[schema(value_type = Option<String>)]
    pub reason: Option<Text>,
    pub accepted_by: Option<PrincipalId>,
    /// Who created the agent for this person, or force-assigned it.
    pub assigned_by: Option<PrincipalId>,
    pub receipt_id: String,
}
