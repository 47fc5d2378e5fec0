//! Approvals: a person's decision, bound by digests to exactly one request.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    ApprovalId, Authority, Class, Currency, Digest, Label, Name, PrincipalId, Reason, RiskLevel, RunId,
    StandingApprovalId, Text, Timestamp, Validity, words,
};

/// The version of the shape of a [`Presentation`].
pub const PRESENTATION_REVISION: u32 = 1;

words! {
    /// What an approval is for.
    ApprovalKind {
        ToolCall = "tool_call",
        NativeAction = "native_action",
    }
}

words! {
    /// Where an approval stands.
    ApprovalStatus {
        Pending = "pending",
        Approved = "approved",
        Rejected = "rejected",
        Expired = "expired",
        Consumed = "consumed",
    }
}

words! {
    /// A person's answer to a request.
    Ruling {
        Approved = "approved",
        Rejected = "rejected",
    }
}

/// Asks for approval of an action that is not a tool call.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RequestApproval {
    pub action_type: Name,
    /// What it acts on.
    pub subject: Value,
    pub risk_domain: Label,
    pub risk_level: RiskLevel,
    /// What exactly will be done. `required_authority: "owner"` in it reserves the decision.
    pub request_payload: Value,
    /// No later than the company's `approval_ttl_seconds` allow; a later time is cut to that.
    pub expires_at: Option<Timestamp>,
}

/// Decides an approval. The four values of its envelope say which request the person saw.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DecideApproval {
    pub decision: Ruling,
    pub reason: Option<Reason>,
    pub subject_digest: Digest,
    pub request_digest: Digest,
    pub presentation_digest: Digest,
    pub presentation_revision: u32,
    pub remember: Option<Remember>,
}

/// Makes a standing approval from a decision.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    /// By default the amount of the approved call.
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub max_amount: Option<u64>,
    pub expires_at: Timestamp,
}

/// Uses up the approval of a native action.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConsumeApproval {
    pub request_payload: Value,
}

/// What a person is shown before deciding.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Presentation {
    /// The requester.
    pub agent: PrincipalId,
    pub action: String,
    /// A tool call's resource, or a native action's subject.
    pub resource: Option<Value>,
    /// A tool call's arguments, or a native action's payload.
    pub arguments: Option<Value>,
    pub amount: Option<u64>,
    pub currency: Option<Currency>,
    pub expires_at: Timestamp,
}

/// A request for a person's decision.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Approval {
    pub id: ApprovalId,
    pub kind: ApprovalKind,
    pub status: ApprovalStatus,
    pub action_type: String,
    pub class: Option<Class>,
    pub risk_level: RiskLevel,
    #[schema(value_type = Option<String>)]
    pub risk_domain: Option<Text>,
    #[schema(value_type = Option<Value>)]
    pub subject: Option<Text<Value>>,
    pub required_authority: Option<Authority>,
    pub amount: Option<u64>,
    pub has_resource: bool,
    pub run_id: Option<RunId>,
    pub policy_revision: u64,
    pub requested_by: PrincipalId,
    pub requested_at: Timestamp,
    pub expires_at: Timestamp,
    pub subject_digest: Digest,
    pub request_digest: Digest,
    pub presentation_digest: Digest,
    pub presentation_revision: u32,
    #[schema(value_type = Option<Presentation>)]
    pub presentation: Option<Text<Presentation>>,
    pub decision_contract: DecisionContract,
    pub decided_by: Option<PrincipalId>,
    pub decided_at: Option<Timestamp>,
    /// The decider's.
    #[schema(value_type = Option<String>)]
    pub reason: Option<Text>,
    pub consumed_at: Option<Timestamp>,
    /// Absent when there was nothing to remember: only a call with a resource and an amount can recur.
    pub standing_approval_id: Option<StandingApprovalId>,
}

impl Approval {
    /// Its status at this moment, whether or not a timer has recorded its expiry.
    pub fn status_at(&self, now: Timestamp) -> ApprovalStatus {
        let is_open = matches!(self.status, ApprovalStatus::Pending | ApprovalStatus::Approved);
        if is_open && self.expires_at <= now { ApprovalStatus::Expired } else { self.status }
    }
}

/// What a decision on an approval can be checked against.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DecisionContract {
    /// Always true: every approval has an envelope.
    pub verification_supported: bool,
}

/// An owner's approval of calls like one that they approved.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StandingApproval {
    pub id: StandingApprovalId,
    /// The approval that shows its resource.
    pub approval_id: ApprovalId,
    pub agent_id: PrincipalId,
    pub action_type: String,
    pub subject_digest: Digest,
    pub policy_revision: u64,
    pub max_amount: u64,
    pub risk_level: RiskLevel,
    pub status: Validity,
    pub expires_at: Timestamp,
    pub created_by: PrincipalId,
    pub created_at: Timestamp,
}
