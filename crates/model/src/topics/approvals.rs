//! Approvals: a person's decision, bound by digests to exactly one request.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    ApprovalId, Authority, CallTool, Class, Currency, Digest, GroupId, Label, Name, Note, PrincipalId,
    Reason, Resource, RiskLevel, RuleId, RunId, Signature, StandingApprovalId, Text, Timestamp, Validity,
    words,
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
        /// The requester no longer wants it.
        Withdrawn = "withdrawn",
    }
}

words! {
    /// A person's answer to a request.
    Ruling {
        Approved = "approved",
        Rejected = "rejected",
    }
}

words! {
    /// Why an approval expired before its time.
    ExpiryReason {
        /// The rules that decide its call have changed.
        PolicyChanged = "policy_changed",
    }
}

/// So many different people must approve. Without `group_id` and `accountable_owner`, they are owners or admins.
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Quorum {
    /// The members of this group count.
    pub group_id: Option<GroupId>,
    /// The person who answers for the requester counts.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub accountable_owner: bool,
    /// Only owners count.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub owners_only: bool,
    /// Each approval of the request must be signed.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub signed: bool,
    pub count: u32,
}

impl Quorum {
    /// One owner, if the decision is reserved, or else one owner or admin.
    pub fn of_one(reserved_to: Option<Authority>) -> Self {
        Self {
            group_id: None,
            accountable_owner: false,
            owners_only: reserved_to.is_some(),
            signed: false,
            count: 1,
        }
    }

    /// Whether it names its people, in place of owners and admins.
    pub fn names_people(&self) -> bool {
        self.group_id.is_some() || self.accountable_owner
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
    /// Needed where a rule asks for it, and from a person with a key who approves a class that defaults to `deny`.
    pub signature: Option<Box<Signature>>,
}

/// Makes a standing approval from a decision.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    /// By default the amount of the approved call.
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub max_amount: Option<u64>,
    /// JSON Pointers to the arguments that may differ in later calls. The empty pointer frees them all.
    pub free_arguments: Option<Vec<String>>,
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
    pub resources: Option<Vec<Resource>>,
    pub commands: Option<Vec<Resource>>,
    pub mentions: Option<Vec<Resource>>,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub opaque: bool,
    /// The model's own description, which nothing checks.
    pub note: Option<Note>,
    /// A tool call's arguments, or a native action's payload.
    pub arguments: Option<Value>,
    pub amount: Option<u64>,
    /// A rule's `amount_from` read the amount from the arguments, and the caller sent `sent_amount` or none.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub amount_from_arguments: bool,
    pub sent_amount: Option<u64>,
    pub currency: Option<Currency>,
    pub expires_at: Timestamp,
}

impl Presentation {
    /// The tool call that it shows, if it shows one.
    pub fn call(&self) -> Option<CallTool> {
        Some(CallTool {
            resource: self.resource.as_ref().and_then(|resource| resource.as_str()?.parse().ok()),
            resources: self.resources.clone(),
            commands: self.commands.clone(),
            mentions: self.mentions.clone(),
            opaque: self.opaque.then_some(true),
            note: self.note.clone(),
            arguments: self.arguments.clone(),
            amount: if self.amount_from_arguments { self.sent_amount } else { self.amount },
            ..CallTool::of(self.action.strip_prefix("tool:")?.parse().ok()?)
        })
    }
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
    /// For a tool call, its class.
    #[schema(value_type = Option<String>)]
    pub risk_domain: Option<Text>,
    /// For a tool call, its resource; else the list of its resources and commands; else its `action_type`.
    #[schema(value_type = Option<Value>)]
    pub subject: Option<Text<Value>>,
    /// A native action's payload, or a tool call's arguments.
    pub request_payload: Option<Value>,
    pub required_authority: Option<Authority>,
    pub amount: Option<u64>,
    pub has_resource: bool,
    pub run_id: Option<RunId>,
    pub policy_revision: u64,
    /// The rules that paused the call, or the first 16 of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rule_ids: Vec<RuleId>,
    /// Who must approve: each of these. Absent where one owner or admin decides, or by `required_authority` one owner.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approvers: Vec<Quorum>,
    /// With `approvers`, those who have approved so far.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approved_by: Vec<PrincipalId>,
    pub requested_by: PrincipalId,
    /// For an approver who may not read the requester itself.
    #[schema(value_type = Option<String>)]
    pub requester_name: Option<Text>,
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
    pub expiry_reason: Option<ExpiryReason>,
    /// Absent when there was nothing to remember: only a tool call that the owner could approve alone can recur.
    pub standing_approval_id: Option<StandingApprovalId>,
}

impl Approval {
    /// Who must approve, with the default spelled out.
    pub fn quorums(&self) -> Vec<Quorum> {
        if self.approvers.is_empty() {
            vec![Quorum::of_one(self.required_authority)]
        } else {
            self.approvers.clone()
        }
    }

    /// Fills the members that repeat a part of the presentation, once that is there.
    pub(crate) fn describe_request(&mut self) {
        self.risk_domain = self.risk_domain.take().or(self.class.map(|class| Text::Shown(class.to_string())));
        let Some(shown) = self.presentation.as_ref().and_then(Text::shown) else { return };
        let names: Vec<_> =
            shown.resources.iter().chain(&shown.commands).flatten().map(Resource::to_string).collect();
        let subject = shown.resource.clone().or((!names.is_empty()).then(|| names.into()));
        self.subject = Some(Text::Shown(subject.unwrap_or_else(|| shown.action.clone().into())));
        self.request_payload = Some(shown.arguments.clone().unwrap_or_else(|| serde_json::json!({})));
    }

    /// Its status at this moment, whether or not a timer has recorded its expiry.
    pub fn status_at(&self, now: Timestamp) -> ApprovalStatus {
        let is_open = matches!(self.status, ApprovalStatus::Pending | ApprovalStatus::Approved);
        if is_open && self.expires_at <= now { ApprovalStatus::Expired } else { self.status }
    }
}

/// The event that asked for an approval, as it is stored. A signed decision names its hash.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RequestEvent {
    /// The event's line, which holds the amount and the hash of `text`.
    pub event: String,
    /// The line of its text record, unless that is erased.
    pub text: Option<String>,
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
    /// The approval that shows its resources and arguments.
    pub approval_id: ApprovalId,
    pub agent_id: PrincipalId,
    pub action_type: String,
    pub subject_digest: Digest,
    pub policy_revision: u64,
    /// Absent if it covers only calls without an amount.
    pub max_amount: Option<u64>,
    /// The arguments that may differ from the approved ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub free_arguments: Vec<String>,
    pub risk_level: RiskLevel,
    pub status: Validity,
    pub expiry_reason: Option<ExpiryReason>,
    pub expires_at: Timestamp,
    pub created_by: PrincipalId,
    pub created_at: Timestamp,
}
