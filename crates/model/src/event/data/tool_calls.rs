//! What events record about tool calls and their settlement.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    ApprovalId, Class, DelegationId, Digest, Outcome, Pattern, PrincipalId, RuleId, RunId, Seq,
    StandingApprovalId, Timestamp,
};

/// The actor was authorized to call a tool. The resources and arguments are in the text record.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolCalled {
    pub run_id: RunId,
    /// `tool:<name>`.
    pub action_type: String,
    /// Reserved against every link of the chain. Only a call with more than 0 is held open in memory.
    pub amount: Option<u64>,
    /// A rule's `amount_from` gave `amount`, and the caller sent `sent_amount` or none.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub amount_from_arguments: bool,
    pub sent_amount: Option<u64>,
    /// Root first.
    pub delegation_chain: Vec<DelegationId>,
    /// The scope of the last link that matched.
    pub scope: Pattern,
    /// The resource pattern of the last link that matched the first resource or command, if it has any.
    pub resource_pattern: Option<Pattern>,
    pub policy_revision: u64,
    /// In rules version 1, the index of the rule that won.
    pub policy_rule: Option<usize>,
    /// The rules that decided, or the first 16 of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rule_ids: Vec<RuleId>,
    /// The rules whose limits count it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counted_by: Vec<RuleId>,
    pub class: Option<Class>,
    /// No rule permitted it, and the agent is observed.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub would_deny: bool,
    /// The approval that the event before this one consumed.
    pub approval_id: Option<ApprovalId>,
    /// With `approval_id`, this call's own digest.
    pub request_digest: Option<Digest>,
    pub standing_approval_id: Option<StandingApprovalId>,
    /// With `standing_approval_id`, the digests of this call's resources, and of its arguments that are not free.
    pub subject_digest: Option<Digest>,
    pub arguments_digest: Option<Digest>,
    /// The rules or the delegation would say something else of the masked text that is stored.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub decided_on_secret: bool,
}

/// A call was settled, or an owner corrected its settlement. It restates the call, which need not be in memory.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ActionSettled {
    pub outcome: Outcome,
    /// What counts against the chain from now on, in place of `reserved`.
    pub amount: Option<u64>,
    pub reserved: Option<u64>,
    /// What the agent reported, where that was less or more than it could settle for.
    pub reported_amount: Option<u64>,
    /// What the agent reported beyond what was left of the budgets of its chain. It counts against no delegation.
    pub overrun: Option<u64>,
    /// For a correction, the overrun before it. `reserved` is then the amount that counted before.
    pub cleared_overrun: Option<u64>,
    pub agent_id: PrincipalId,
    pub run_id: RunId,
    pub action_type: String,
    pub class: Option<Class>,
    pub delegation_chain: Vec<DelegationId>,
    pub policy_revision: u64,
    /// The rules that decided, or the first 16 of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rule_ids: Vec<RuleId>,
    /// The rules whose limits count it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counted_by: Vec<RuleId>,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub would_deny: bool,
    pub approval_id: Option<ApprovalId>,
    pub standing_approval_id: Option<StandingApprovalId>,
    pub authorized_seq: Seq,
    pub authorized_at: Timestamp,
}
