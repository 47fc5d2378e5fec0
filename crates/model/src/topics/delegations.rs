//! Delegations: the authority that a principal holds besides its role and grants.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{DelegationId, Pattern, PrincipalId, Reason, Text, Timestamp, Validity, words};

words! {
    /// The built-in scopes. Tools are scopes too, as `tool:<name>`.
    Scope {
        TaskWrite = "task.write",
        RunWrite = "run.write",
        ApprovalRequest = "approval.request",
        SpendRecord = "spend.record",
        LedgerRead = "ledger.read",
        /// This and the scopes below empower only a service.
        AgentCreate = "agent.create",
        TokenIssue = "token.issue",
        AgentFlag = "agent.flag",
        AgentDeprovision = "agent.deprovision",
    }
}

impl Scope {
    /// Whether only a service can use it.
    pub fn is_for_services(self) -> bool {
        matches!(self, Self::AgentCreate | Self::TokenIssue | Self::AgentFlag | Self::AgentDeprovision)
    }
}

/// Delegates scopes: from the company, or with `parent_id`, out of the caller's own delegation.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateDelegation {
    pub principal_id: PrincipalId,
    #[schema(min_items = 1)]
    pub scopes: Vec<Pattern>,
    /// Limits tool calls to these resources. A call that names none then fails.
    #[schema(min_items = 1)]
    pub resources: Option<Vec<Pattern>>,
    /// What its calls may amount to, over its whole life.
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub budget: Option<u64>,
    pub expires_at: Option<Timestamp>,
    pub parent_id: Option<DelegationId>,
    pub reason: Reason,
}

/// A delegation.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Delegation {
    pub id: DelegationId,
    pub principal_id: PrincipalId,
    pub parent_id: Option<DelegationId>,
    pub scopes: Vec<Pattern>,
    pub resources: Option<Vec<Pattern>>,
    pub budget: Option<u64>,
    /// Reserved and settled, by its holder and by everything carved out of it.
    pub budget_used: u64,
    /// What its holder has reported beyond its budget, less what owners have corrected.
    pub overrun: Option<u64>,
    /// Of this link alone. It authorizes only while every link above it does too.
    pub status: Validity,
    pub expires_at: Option<Timestamp>,
    #[schema(value_type = Option<String>)]
    pub reason: Option<Text>,
    pub created_by: Option<PrincipalId>,
    pub created_at: Timestamp,
}
