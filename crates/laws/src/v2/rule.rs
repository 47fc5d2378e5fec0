//! One rule of the policy, and when it is narrower than another.

use std::sync::OnceLock;

use govledger_model::{Class, Limit, Mode, PolicyRule, RuleId};

use super::{Fit, conditions::Condition, forms::Name, pattern::Pattern};
use crate::v1::{self, is_blocked};

pub(crate) struct Rule {
    pub(crate) id: RuleId,
    pub(crate) version: u64,
    /// The revision that added it, or last edited more than its name.
    pub(crate) changed_at: u64,
    /// Without its id, version and name.
    pub(crate) terms: PolicyRule,
    pub(super) action: Pattern,
    pub(super) resource: Option<Pattern>,
    pub(super) conditions: Vec<Condition>,
    /// Its `resource`, as the patterns of wider rules see it. Few rules are ever compared.
    resource_as_name: OnceLock<Name>,
}

impl Rule {
    pub(super) fn new(id: RuleId, written: &PolicyRule, revision: u64) -> Self {
        Self {
            id,
            version: written.version.unwrap_or(1),
            changed_at: revision,
            terms: PolicyRule { id: None, version: None, name: None, ..written.clone() },
            action: Pattern::of(&written.action),
            resource: written.resource.as_deref().map(Pattern::of),
            conditions: written.when.iter().flatten().flat_map(Condition::all_of).collect(),
            resource_as_name: OnceLock::new(),
        }
    }

    pub(crate) fn is_final(&self) -> bool {
        self.terms.is_final == Some(true)
    }

    pub(crate) fn limits(&self) -> &[Limit] {
        self.terms.limits.as_deref().unwrap_or_default()
    }

    /// Whether it matches every call of its tools and agents, whatever the call says.
    pub(crate) fn is_unconditional(&self) -> bool {
        self.resource.is_none() && self.conditions.is_empty()
    }

    pub(super) fn is_for_every_tool(&self) -> bool {
        let action = &self.action.written;
        action.ends_with('*') && v1::TOOL_PREFIX.starts_with(action.trim_end_matches('*'))
    }

    /// Its mode before `approval_above`.
    pub(super) fn own_mode(&self) -> Mode {
        let PolicyRule { mode, class, approval_above, .. } = self.terms;
        match mode {
            Some(Mode::Deny) => Mode::Deny,
            None if is_blocked(class) => Mode::Deny,
            Some(_) if is_blocked(class) => Mode::Approval,
            Some(mode) => mode,
            None if class == Class::Read || approval_above.is_some() => Mode::Allow,
            None => Mode::Approval,
        }
    }

    /// Its mode for a call of this amount, or of an unknown one.
    pub(crate) fn mode_for(&self, amount: Option<u64>) -> Mode {
        let is_above = self.terms.approval_above.is_some_and(|limit| amount.is_none_or(|it| it > limit));
        if self.own_mode() == Mode::Allow && is_above { Mode::Approval } else { self.own_mode() }
    }

    pub(crate) fn is_narrower_than(&self, other: &Self) -> bool {
        self.is_as_narrow_as(other) && !other.is_as_narrow_as(self)
    }

    pub(super) fn is_as_narrow_as(&self, other: &Self) -> bool {
        let is_inside = |wide: &Pattern| {
            self.resource
                .as_ref()
                .is_some_and(|own| wide.covers(self.resource_as_name.get_or_init(|| Name::of(&own.written))))
        };
        other.terms.agent_id.is_none_or(|agent| self.terms.agent_id == Some(agent))
            && other.action.fit_text(&self.action.written, &self.action.folded) != Fit::None
            && other.resource.as_ref().is_none_or(is_inside)
            && other.conditions.iter().all(|wide| self.conditions.iter().any(|own| wide.follows_from(own)))
    }
}
