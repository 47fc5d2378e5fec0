//! What the ledger says about a policy: what a change would do, and why a call gets its answer.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{CallTool, Class, Limit, Mode, Name, PolicyRule, PrincipalId, Quorum, RuleId, Timestamp, words};

words! {
    /// What the policy says of a call, from the mildest to the strictest.
    PolicyOutcome {
        Allow = "allow",
        Approval = "approval",
        LimitExceeded = "limit_exceeded",
        /// No rule permits it.
        NoRule = "no_rule",
        Deny = "deny",
    }
}

words! {
    /// What is worth knowing about a rule.
    FindingKind {
        /// The rule, or a member of it, has no effect.
        Dead = "dead",
        /// It loosens a wider rule.
        Exception = "exception",
        /// A stricter rule matches some of its calls, and does not give way.
        Overruled = "overruled",
        /// It probably does more, or less, than was meant.
        Doubtful = "doubtful",
    }
}

/// What replacing the policy would do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PolicyCheck {
    /// The revision that it was compared with.
    pub revision: u64,
    pub changes: Vec<RuleChange>,
    /// The agents that would be observed from now on, and those that would be no longer.
    pub observed: Vec<PrincipalId>,
    pub unobserved: Vec<PrincipalId>,
    /// It loosens a rule that denies, or whose class is blocked.
    pub needs_step_up: bool,
    /// At most 1,000.
    pub findings: Vec<Finding>,
}

/// A rule that is added, edited or removed.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RuleChange {
    pub before: Option<PolicyRule>,
    pub after: Option<PolicyRule>,
}

/// A remark on one rule.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub kind: FindingKind,
    /// The rule's index in `rules`.
    pub rule: usize,
    /// The index of the other rule that it is about.
    pub other: Option<usize>,
    /// A sentence that names both.
    pub detail: String,
}

/// Asks what the policy says of an agent's call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExplainCall {
    pub agent_id: PrincipalId,
    pub call: CallTool,
}

/// Tools, by name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolNames {
    pub tools: Vec<Name>,
}

/// What the policy says of a call, and why.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Explanation {
    pub outcome: PolicyOutcome,
    /// The same in a sentence.
    pub detail: String,
    /// The rules that decided.
    pub rule_ids: Vec<RuleId>,
    pub class: Option<Class>,
    /// As it was sent, or as `amount_from` gives it.
    pub amount: Option<u64>,
    /// No rule permits it, and the agent is observed.
    pub would_deny: bool,
    /// Who must approve, if it is paused.
    pub approvers: Vec<Quorum>,
    /// Each rule that matches, for each name that it matches. At most 1,000.
    pub matches: Vec<RuleMatch>,
    /// The limits that the call counts against.
    pub limits: Vec<LimitUse>,
    /// The `code` that the call itself would be refused with now, which may be for a cause outside the policy.
    pub refusal: Option<String>,
}

/// One rule that matches a call.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RuleMatch {
    pub rule: PolicyRule,
    /// The resource, command or mention, in normal form.
    pub on: Option<String>,
    /// What the rule would do with the call.
    pub mode: Mode,
    /// The narrower rule that it gave way to.
    pub gave_way_to: Option<RuleId>,
    pub decides: bool,
    /// Why it does or does not decide.
    pub detail: String,
}

/// How much of a limit an agent has used, before the call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LimitUse {
    pub rule_id: RuleId,
    pub limit: Limit,
    pub used: u64,
    pub resets_at: Timestamp,
}
