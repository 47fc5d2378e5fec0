//! The limits, patterns and orderings of rules version 1.
//!
//! The model has the same values, and the rules use those. This copy is deliberate and frozen: a log is
//! judged by the rules that it was written under, so a change in the model must not change its verdict.

use govledger_model::{
    Authority, Class, Level, Mode, Pattern, PolicyRule, Rank, RiskLevel, Settings, Timestamp,
};

/// The most links in a chain of delegations.
pub(crate) const CHAIN_LINKS: usize = 8;
/// The most that can be spent under a delegation that has no budget.
pub(crate) const AMOUNT: u64 = (1 << 53) - 1;
/// The longest life of a token.
pub(crate) const TOKEN_SECONDS: u64 = 365 * 86_400;
/// How long a tool call can be settled.
pub(crate) const SETTLEMENT_SECONDS: u64 = 86_400;
/// How long a session's run stays open without a tool call.
pub(crate) const SESSION_IDLE_SECONDS: u64 = 1_800;

/// The length of a TOTP time step.
pub(crate) const TOTP_STEP_SECONDS: u64 = 30;
/// How many time steps early or late a TOTP code may be.
pub(crate) const TOTP_DRIFT_STEPS: u64 = 1;
/// The code of a refusal that counts as a wrong TOTP code.
pub(crate) const WRONG_CODE_REFUSAL: &str = "step_up_failed";
/// How many wrong TOTP codes lock a person out of step-up.
pub(crate) const WRONG_CODES: usize = 5;
/// How long a wrong TOTP code counts against a person.
pub(crate) const WRONG_CODES_WINDOW_SECONDS: u64 = 900;

/// How the action of every tool call begins.
pub(crate) const TOOL_PREFIX: &str = "tool:";

/// A built-in scope, which a delegation can give for a recorded action.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    TaskWrite,
    RunWrite,
    ApprovalRequest,
    SpendRecord,
    AgentCreate,
    TokenIssue,
    AgentFlag,
    AgentDeprovision,
}

impl Scope {
    /// The name that a delegation's scope patterns must match.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::TaskWrite => "task.write",
            Self::RunWrite => "run.write",
            Self::ApprovalRequest => "approval.request",
            Self::SpendRecord => "spend.record",
            Self::AgentCreate => "agent.create",
            Self::TokenIssue => "token.issue",
            Self::AgentFlag => "agent.flag",
            Self::AgentDeprovision => "agent.deprovision",
        }
    }

    /// Whether every holder in the chain must be a service.
    pub(crate) fn is_for_services(self) -> bool {
        match self {
            Self::AgentCreate | Self::TokenIssue | Self::AgentFlag | Self::AgentDeprovision => true,
            Self::TaskWrite | Self::RunWrite | Self::ApprovalRequest | Self::SpendRecord => false,
        }
    }
}

/// Whether each setting lies within its bounds.
pub(crate) fn are_in_bounds(settings: &Settings) -> bool {
    // It names every member, so that a new one does not compile until it has bounds.
    let Settings {
        step_up_required: _,
        currency: _,
        step_up_max_age_seconds,
        reason_max_chars,
        transfer_window_seconds,
        approval_ttl_seconds,
        mismatch_alert_after_seconds,
        presence_timeout_seconds,
    } = settings;
    let windows = [
        transfer_window_seconds,
        approval_ttl_seconds,
        mismatch_alert_after_seconds,
        presence_timeout_seconds,
    ];
    (60..=3_600).contains(step_up_max_age_seconds)
        && (100..=4_000).contains(reason_max_chars)
        && windows.into_iter().all(|seconds| (1..=315_360_000).contains(seconds))
}

/// Whether something with this expiry, or with none, is valid at `now`. It is invalid from its expiry on.
pub(crate) fn is_live(now: Timestamp, expires_at: Option<Timestamp>) -> bool {
    expires_at.is_none_or(|expires_at| now < expires_at)
}

/// Whether `pattern` matches `name`: exactly, or as a prefix if the pattern ends in `*`.
///
/// `name` may itself be a pattern. Its `*` then counts as an ordinary character, so the result says whether
/// `pattern` matches everything that `name` does.
pub(crate) fn matches(pattern: &Pattern, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => **pattern == *name,
    }
}

pub(crate) fn any_matches(patterns: &[Pattern], name: &str) -> bool {
    patterns.iter().any(|pattern| matches(pattern, name))
}

/// Orders patterns that match the same name: the longer wins, and then the exact one. All of them are
/// prefixes of that name, so their lengths in bytes order them as their lengths in characters would.
pub(crate) fn specificity(pattern: &Pattern) -> (usize, bool) {
    pattern.strip_suffix('*').map_or((pattern.len(), true), |prefix| (prefix.len(), false))
}

/// Whether tool calls of this class are denied by default, and never allowed without an approval.
pub(crate) fn is_blocked(class: Class) -> bool {
    match class {
        Class::Read | Class::Write => false,
        Class::Delete
        | Class::BulkUpdate
        | Class::Payment
        | Class::CustomerMessage
        | Class::PermissionChange
        | Class::CrossTenant => true,
    }
}

pub(crate) fn risk_of(rule: &PolicyRule) -> RiskLevel {
    rule.risk_level.unwrap_or(match rule.class {
        Class::Read => RiskLevel::Low,
        Class::Write => RiskLevel::Medium,
        Class::Delete
        | Class::BulkUpdate
        | Class::Payment
        | Class::CustomerMessage
        | Class::PermissionChange
        | Class::CrossTenant => RiskLevel::High,
    })
}

/// An order among an enum's variants. The model's derived `Ord` would change if someone reordered them.
pub(crate) trait Ordered {
    /// Higher for more power, more risk or a stricter rule.
    fn order(self) -> u8;
}

impl Ordered for Rank {
    fn order(self) -> u8 {
        match self {
            Self::Member => 0,
            Self::Admin => 1,
            Self::Owner => 2,
        }
    }
}

impl Ordered for Level {
    fn order(self) -> u8 {
        match self {
            Self::Read => 0,
            Self::Write => 1,
            Self::Trigger => 2,
        }
    }
}

impl Ordered for Mode {
    fn order(self) -> u8 {
        match self {
            Self::Allow => 0,
            Self::Approval => 1,
            Self::Deny => 2,
        }
    }
}

impl Ordered for RiskLevel {
    fn order(self) -> u8 {
        match self {
            Self::Low => 0,
            Self::Medium => 1,
            Self::High => 2,
            Self::Critical => 3,
        }
    }
}

impl Ordered for Option<Authority> {
    fn order(self) -> u8 {
        match self {
            None => 0,
            Some(Authority::Owner) => 1,
        }
    }
}
