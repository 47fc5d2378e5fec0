//! One rule: its defaults, and how it compares with another.

use std::ops::Deref;

use govledger_model::{Class, Limit, Mode, PolicyRule, PrincipalId, Quorum, RiskLevel, RuleId};
use serde::{Deserialize, Serialize};

use super::condition::Test;
use super::pattern::{ActionPattern, ResourcePattern};

/// A rule in force, prepared for many calls.
#[derive(Debug, Deserialize)]
#[serde(from = "(PolicyRule, u64)")]
pub struct Rule {
    pub(crate) source: PolicyRule,
    /// The revision that added it, or last edited more than its name.
    pub since_revision: u64,
    pub(crate) actions: ActionPattern,
    pub(crate) resources: Option<ResourcePattern>,
    pub(crate) tests: Vec<Test>,
}

impl From<(PolicyRule, u64)> for Rule {
    fn from((source, since_revision): (PolicyRule, u64)) -> Self {
        Self {
            actions: ActionPattern::new(&source.action),
            resources: source.resource.as_deref().map(ResourcePattern::new),
            tests: source.when.iter().flatten().map(Test::new).collect(),
            source,
            since_revision,
        }
    }
}

impl Serialize for Rule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.source, self.since_revision).serialize(serializer)
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        (&self.source, self.since_revision) == (&other.source, other.since_revision)
    }
}

impl Deref for Rule {
    type Target = PolicyRule;

    fn deref(&self) -> &PolicyRule {
        &self.source
    }
}

/// A rule's mode with its defaults filled in, before `approval_above` has a say.
pub fn own_mode(rule: &PolicyRule) -> Mode {
    match (rule.mode, rule.class) {
        (Some(mode), class) if class.is_blocked() => mode.max(Mode::Approval),
        (Some(mode), _) => mode,
        (None, class) if class.is_blocked() => Mode::Deny,
        (None, class) if class == Class::Read || rule.approval_above.is_some() => Mode::Allow,
        (None, _) => Mode::Approval,
    }
}

/// What a rule does with a call of this amount.
pub fn rule_mode(rule: &PolicyRule, amount: Option<u64>) -> Mode {
    let is_above =
        rule.approval_above.is_some_and(|threshold| amount.is_none_or(|amount| amount > threshold));
    own_mode(rule).max(if is_above { Mode::Approval } else { Mode::Allow })
}

/// A rule without what does not bear on calls.
pub(crate) fn meaning(rule: &PolicyRule) -> PolicyRule {
    PolicyRule { id: None, version: None, name: None, ..rule.clone() }
}

impl Rule {
    /// Its id, which every rule in force has.
    pub fn id(&self) -> RuleId {
        self.source.id.unwrap_or_default()
    }

    /// Its risk, with the default filled in.
    pub fn risk(&self) -> RiskLevel {
        self.risk_level.unwrap_or(match self.class {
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

    pub(crate) fn is_final(&self) -> bool {
        self.source.is_final == Some(true)
    }

    pub(crate) fn limits(&self) -> &[Limit] {
        self.source.limits.as_deref().unwrap_or_default()
    }

    pub(crate) fn is_for(&self, agent: PrincipalId) -> bool {
        self.agent_id.is_none_or(|named| named == agent)
    }

    /// Whether a wide match alone can bear on a call.
    pub(crate) fn can_restrict(&self) -> bool {
        rule_mode(self, None) != Mode::Allow || !self.limits().is_empty() || self.amount_from.is_some()
    }

    /// Who must approve a call that it pauses.
    pub(crate) fn quorum(&self) -> Quorum {
        let approvers = self.approvers.clone().unwrap_or_default();
        Quorum {
            group_id: approvers.group_id,
            accountable_owner: approvers.accountable_owner == Some(true),
            signed: approvers.signed == Some(true),
            count: approvers.count.unwrap_or(1),
            ..Quorum::of_one(self.required_authority)
        }
    }

    /// Whether it leaves the choice of approvers to `other`, where both pause.
    pub(crate) fn leaves_approvers_to(&self, other: &Self) -> bool {
        (self.approvers.is_none() && self.required_authority.is_none() && !self.is_final())
            && other.quorum().names_people()
            && other.is_narrower_than(self)
    }

    /// Whether it is at least as narrow as `other` in agent, tool, resource and conditions.
    pub fn lies_within(&self, other: &Self) -> bool {
        let covers_resource =
            |wide: &ResourcePattern| self.resources.as_ref().is_some_and(|own| wide.covers(own));
        (other.agent_id.is_none() || other.agent_id == self.agent_id)
            && other.actions.covers(&self.actions)
            && other.tests.iter().all(|wide| self.tests.iter().any(|own| wide.follows_from(own)))
            && other.resources.as_ref().is_none_or(covers_resource)
    }

    /// Whether it lies within `other`, and `other` does not lie within it.
    pub fn is_narrower_than(&self, other: &Self) -> bool {
        self.lies_within(other) && !other.lies_within(self)
    }
}
