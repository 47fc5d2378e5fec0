//! What events record about approvals and standing approvals.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    ApprovalId, ApprovalKind, Authority, Class, DelegationId, Digest, PrincipalId, Quorum, RiskLevel, RuleId,
    Ruling, RunId, Signature, StandingApprovalId, Timestamp,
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
    /// Who must approve. Absent where one owner or admin decides, or by `required_authority` one owner.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approvers: Vec<Quorum>,
    /// The rules that decided, or the first 16 of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rule_ids: Vec<RuleId>,
    pub amount: Option<u64>,
    /// A rule's `amount_from` gave `amount`, and the caller sent `sent_amount` or none.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub amount_from_arguments: bool,
    pub sent_amount: Option<u64>,
    /// Whether it names what it acts on.
    pub has_resource: bool,
    pub run_id: Option<RunId>,
    pub policy_revision: u64,
    pub expires_at: Timestamp,
    /// Keyed, over the requester and all that names what it acts on.
    pub subject_digest: Digest,
    /// Keyed, over the kind, requester, action, `subject_digest`, arguments and amount.
    pub request_digest: Digest,
    /// Keyed, over the presentation in the event's text record, before its secrets were masked.
    pub presentation_digest: Digest,
    pub presentation_revision: u32,
    /// The delegations that authorized it, root first. Empty where no scope was needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delegation_chain: Vec<DelegationId>,
    /// The rules or the delegation would say something else of the masked text that is stored.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub decided_on_secret: bool,
}

/// The actor decided an approval, having seen the request with these digests.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ApprovalDecided {
    pub decision: Ruling,
    /// It approves, and the approval stays pending because more people must.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub partial: bool,
    pub request_digest: Digest,
    pub presentation_digest: Digest,
    pub standing_approval_id: Option<StandingApprovalId>,
    /// The actor's, with a key that only they hold.
    pub signature: Option<Box<Signature>>,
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
    /// Absent if it covers only calls without an amount.
    pub max_amount: Option<u64>,
    /// Keyed, over the approved arguments less the free ones and the amount. Absent in rules version 1.
    pub arguments_digest: Option<Digest>,
    /// The arguments that may differ from the approved ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub free_arguments: Vec<String>,
    pub risk_level: RiskLevel,
    pub expires_at: Timestamp,
}
