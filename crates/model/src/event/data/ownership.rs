//! What events record about transfers of accountable ownership.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Cause, PrincipalId, Seq, Timestamp};

/// An agent was offered to another person.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TransferRequested {
    pub agent_id: PrincipalId,
    pub from_owner_id: PrincipalId,
    pub to_owner_id: PrincipalId,
    pub effective_at: Option<Timestamp>,
    /// When it expires, if it is still pending.
    pub expires_at: Timestamp,
    pub cause: Option<Cause>,
}

/// The recipient accepted.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TransferAccepted {
    pub agent_id: PrincipalId,
    pub to_owner_id: PrincipalId,
    /// Whether the owner changed with this event. If not, `transfer.complete` changes it.
    pub effective: bool,
    /// Who answered for the agent before. Absent in rules version 1, like `request_seq`.
    pub from_owner_id: Option<PrincipalId>,
    /// The `transfer.request`, whose text holds the reason for the transfer.
    pub request_seq: Option<Seq>,
}

/// An accepted transfer took effect.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TransferCompleted {
    pub agent_id: PrincipalId,
    /// Absent in rules version 1.
    pub to_owner_id: Option<PrincipalId>,
    /// Who answered for the agent before. Absent in rules version 1, like `request_seq`.
    pub from_owner_id: Option<PrincipalId>,
    /// The `transfer.request`, whose text holds the reason for the transfer.
    pub request_seq: Option<Seq>,
}

/// A transfer is no longer in flight.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TransferEnded {
    pub agent_id: PrincipalId,
    pub cause: Option<Cause>,
}

/// An agent was given to another person.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ForceAssigned {
    pub agent_id: PrincipalId,
    pub from_owner_id: PrincipalId,
    pub to_owner_id: PrincipalId,
}
