//! The policy, which classes tool calls and says which of them may go ahead.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Pattern, PrincipalId, words};

words! {
    /// What kind of thing a tool does.
    Class {
        Read = "read",
        Write = "write",
        /// This and the classes below are blocked: denied by default, and never allowed without approval.
        Delete = "delete",
        BulkUpdate = "bulk_update",
        Payment = "payment",
        CustomerMessage = "customer_message",
        PermissionChange = "permission_change",
        CrossTenant = "cross_tenant",
    }
}

impl Class {
    /// Whether it is denied by default, and opens only as far as `approval`.
    pub fn is_blocked(self) -> bool {
        !matches!(self, Self::Read | Self::Write)
    }
}

words! {
    /// What happens to a call, from the mildest to the strictest.
    Mode {
        Allow = "allow",
        Approval = "approval",
        Deny = "deny",
    }
}

words! {
    /// How much harm an action could do.
    RiskLevel {
        Low = "low",
        Medium = "medium",
        High = "high",
        Critical = "critical",
    }
}

words! {
    /// To whom a decision is reserved.
    Authority {
        Owner = "owner",
    }
}

/// Classes the calls that it matches.
///
/// Of the rules that match a call, the one with the longest `action` wins, then the longest `resource`,
/// then one that names the agent, then the strictest for this call, then the first. A pattern's length
/// leaves out its `*`, an exact pattern beats a prefix of the same length, and any `resource` beats none.
/// Strictness compares the mode, then `required_authority`, then whether the class is blocked, then risk.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyRule {
    pub action: Pattern,
    pub class: Class,
    /// By default `deny` for a blocked class; else `allow` for `read` or with `approval_above`; else `approval`.
    pub mode: Option<Mode>,
    pub agent_id: Option<PrincipalId>,
    /// A call that names no resource does not match it.
    pub resource: Option<Pattern>,
    /// Turns `allow` into `approval` for a higher or missing amount. It never loosens a stated mode.
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub approval_above: Option<u64>,
    /// By default `low` for `read`, `medium` for `write` and `high` for a blocked class.
    pub risk_level: Option<RiskLevel>,
    /// Who must decide, where the call needs an approval.
    pub required_authority: Option<Authority>,
}

impl PolicyRule {
    /// A rule that only classes an action.
    pub fn new(action: Pattern, class: Class) -> Self {
        Self {
            action,
            class,
            mode: None,
            agent_id: None,
            resource: None,
            approval_above: None,
            risk_level: None,
            required_authority: None,
        }
    }
}

/// Replaces the policy.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetPolicy {
    pub rules: Vec<PolicyRule>,
    /// Agents whose calls are allowed and marked `would_deny` when no rule matches them.
    pub observe_agent_ids: Option<Vec<PrincipalId>>,
}

/// A company's policy.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Policy {
    /// 1 in a new company.
    pub revision: u64,
    pub rules: Vec<PolicyRule>,
    pub observe_agent_ids: Vec<PrincipalId>,
}
