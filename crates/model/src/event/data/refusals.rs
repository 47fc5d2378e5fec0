//! What the event of a refused command records.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{ApprovalId, I1Conflict, RefusalCount, RuleId, SuspensionReason, words};

words! {
    /// Where a refusal happened: a receipt's `refusal`.
    RefusalKind {
        AgentCreate = "company_agent_create_refused",
        AgentUpdate = "company_agent_update_refused",
        AgentDelete = "company_agent_delete_refused",
        DelegationGrant = "delegation_grant_refused",
        TokenIssue = "principal_token_issue_refused",
        ToolCallApproval = "tool_call_approval_decision_refused",
        NativeActionApproval = "native_action_approval_decision_refused",
        Dispatch = "dispatch_refused",
        Tool = "tool_denied",
        RunCapability = "run_capability_action_refused",
        /// Any other command.
        Mutation = "company_mutation_refused",
    }
}

/// A command was refused.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Refused {
    /// The problem's `code`.
    pub code: String,
    pub refusal: RefusalKind,
    /// The problem's `reason`.
    pub cause: Option<String>,
    pub reason_code: Option<SuspensionReason>,
    /// For a tool call, `tool:<name>`.
    pub action_type: Option<String>,
    /// For a tool call, its amount.
    pub amount: Option<u64>,
    /// A rule's `amount_from` gave `amount`, and the caller sent `sent_amount` or none.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub amount_from_arguments: bool,
    pub sent_amount: Option<u64>,
    /// The rules that decided, or the first 16 of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rule_ids: Vec<RuleId>,
    pub approval_id: Option<ApprovalId>,
    /// The problem's `conflicts`, as many as fit in an event.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub violations: Vec<I1Conflict>,
    /// For `refusal.aggregate`, the refusals that it stands for. `code` is that of the most frequent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counts: Vec<RefusalCount>,
}

impl Refused {
    /// A refusal with nothing but the members that all have.
    pub fn new(code: String, refusal: RefusalKind) -> Self {
        Self {
            code,
            refusal,
            cause: None,
            reason_code: None,
            action_type: None,
            amount: None,
            amount_from_arguments: false,
            sent_amount: None,
            rule_ids: Vec::new(),
            approval_id: None,
            violations: Vec::new(),
            counts: Vec::new(),
        }
    }
}
