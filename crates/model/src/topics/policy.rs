//! The policy, which classes tool calls and says which of them may go ahead.

use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{ArgumentPointer, GroupId, Label, Pattern, Period, PrincipalId, RuleId, words};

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

words! {
    /// What happens to a call that would pass a limit.
    Beyond {
        Deny = "deny",
        Approval = "approval",
    }
}

/// Classes the calls that it matches, and says whether they may go ahead.
///
/// The strictest rule that matches wins. A rule gives way only to a narrower one, and a `final` rule to none.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyRule {
    /// The server gives it, and an edit keeps it.
    pub id: Option<RuleId>,
    /// 1 at first, and each edit raises it. In a request it is ignored.
    pub version: Option<u64>,
    /// What refusals call it. No two rules have the same. Like all of a rule, it cannot be erased.
    pub name: Option<Label>,
    pub action: Pattern,
    pub class: Class,
    /// By default `deny` for a blocked class; else `allow` for `read` or with `approval_above`; else `approval`.
    pub mode: Option<Mode>,
    pub agent_id: Option<PrincipalId>,
    /// Matched against each resource, command and mention of a call.
    pub resource: Option<Pattern>,
    /// Conditions on the arguments, which must all hold.
    pub when: Option<Vec<Condition>>,
    /// No narrower rule makes an exception to it.
    #[serde(rename = "final")]
    pub is_final: Option<bool>,
    /// The argument that holds the amount. If the caller sends one too, the larger counts.
    pub amount_from: Option<ArgumentPointer>,
    /// Turns `allow` into `approval` for a higher or missing amount. It never loosens a stated mode.
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub approval_above: Option<u64>,
    pub limits: Option<Vec<Limit>>,
    /// Who decides the calls that it pauses, in place of owners and admins.
    pub approvers: Option<Approvers>,
    /// By default `low` for `read`, `medium` for `write` and `high` for a blocked class.
    pub risk_level: Option<RiskLevel>,
    /// Reserves the decision on the calls that it pauses.
    pub required_authority: Option<Authority>,
}

impl PolicyRule {
    /// A rule that only classes an action.
    pub fn new(action: Pattern, class: Class) -> Self {
        Self {
            id: None,
            version: None,
            name: None,
            action,
            class,
            mode: None,
            agent_id: None,
            resource: None,
            when: None,
            is_final: None,
            amount_from: None,
            approval_above: None,
            limits: None,
            approvers: None,
            risk_level: None,
            required_authority: None,
        }
    }
}

/// A test of one argument. It has exactly one member besides `argument`.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    pub argument: ArgumentPointer,
    /// A string, a number, `true` or `false`.
    pub equals: Option<Value>,
    /// Several such values.
    pub r#in: Option<Vec<Value>>,
    pub matches: Option<Pattern>,
    #[schema(value_type = Option<f64>)]
    pub at_least: Option<Number>,
    #[schema(value_type = Option<f64>)]
    pub at_most: Option<Number>,
    /// The hosts of the addresses and URLs in the value. `*.example.com` stands for the subdomains.
    pub domains: Option<Vec<Label>>,
}

impl Condition {
    /// A condition on this argument that has no test yet.
    pub fn on(argument: ArgumentPointer) -> Self {
        Self {
            argument,
            equals: None,
            r#in: None,
            matches: None,
            at_least: None,
            at_most: None,
            domains: None,
        }
    }
}

/// How much each agent may do in a period. It has either `calls` or `amount`.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub calls: Option<u64>,
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub amount: Option<u64>,
    pub per: Period,
    /// `deny` by default.
    pub beyond: Option<Beyond>,
}

/// Who decides. With both `group_id` and `accountable_owner` either may, and with neither, owners and admins.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Approvers {
    pub group_id: Option<GroupId>,
    /// The person who answers for the agent.
    pub accountable_owner: Option<bool>,
    /// How many different people must approve; 1 by default.
    #[schema(minimum = 1, maximum = 5)]
    pub count: Option<u32>,
    /// Each must sign their approval with a key of their own.
    pub signed: Option<bool>,
}

/// Replaces the policy. Only what differs is recorded.
///
/// A rule is the same as one in force if its `id` is, else its `name`, else its content, else what it matches.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetPolicy {
    #[schema(max_items = 20_000)]
    pub rules: Vec<PolicyRule>,
    /// Agents whose calls are allowed and marked `would_deny` when no rule permits them.
    #[schema(max_items = 20_000)]
    pub observe_agent_ids: Option<Vec<PrincipalId>>,
}

/// A company's policy.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Policy {
    /// 1 in a new company.
    pub revision: u64,
    /// Oldest first. Their order has no meaning.
    pub rules: Vec<PolicyRule>,
    pub observe_agent_ids: Vec<PrincipalId>,
    /// The caller does not see every agent, so what is said of others may be left out.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub partial: bool,
}

/// One rule of the policy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Rule {
    #[serde(flatten)]
    pub rule: PolicyRule,
    /// The revision of the whole policy.
    pub policy_revision: u64,
}
