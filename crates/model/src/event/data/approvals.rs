//! What events record about approvals and standing approvals.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    ApprovalId, ApprovalKind, Authority, Class, DelegationId, Digest, PrincipalId, RiskLevel, Ruling, RunId,
    StandingApprovalId, Timestamp,
};

/// The actor asked for an approval.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ApprovalRequested {
    pub kind: ApprovalKind,
    /// `tool:<name>`, or a native action's type.
    pub action_type: String,
    /// Present exactly for a tool call.
    pub class: Option<Class>,
    pub risk_level: RiskLevel,
    pub required_authority: Option<Authority>,
    pub amount: Option<u64>,
    /// Whether it names what it acts on.
    pub has_resource: bool,
    pub run_id: Option<RunId>,
    pub policy_revision: u64,
    pub expires_at: Timestamp,
    /// Keyed, over the requester and the resource.
    pub subject_digest: Digest,
    /// Keyed, over the kind, requester, action, `subject_digest`, arguments and amount.
    pub request_digest: Digest,
    /// Keyed, over the presentation in the event's text record.
    pub presentation_digest: Digest,
    pub presentation_revision: u32,
    /// The delegations that authorized it, root first. Empty where no scope was needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delegation_chain: Vec<DelegationId>,
}

/// The actor decided an approval, having seen the request with these digests.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ApprovalDecided {
    pub decision: Ruling,
    pub request_digest: Digest,
    pub presentation_digest: Digest,
    pub standing_approval_id: Option<StandingApprovalId>,
}

/// The requester used an approval for the request with this digest.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ApprovalConsumed {
    pub request_digest: Digest,
    /// The delegations that authorized it, root first. Empty where no scope was needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delegation_chain: Vec<DelegationId>,
}

/// The actor, an owner, remembered an approval. It holds only while they are an active owner.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StandingApprovalCreated {
    pub approval_id: ApprovalId,
    pub agent_id: PrincipalId,
    pub action_type: String,
    pub subject_digest: Digest,
    pub policy_revision: u64,
    pub max_amount: u64,
    pub risk_level: RiskLevel,
    pub expires_at: Timestamp,
}
