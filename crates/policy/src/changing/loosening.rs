//! Whether a change loosens a guarded rule: one that denies, or whose class is blocked.

use govledger_model::Mode;

use super::change::Change;
use crate::judging::rule_set::RuleSet;
use crate::matching::rule::{Rule, own_mode, rule_mode};

fn is_guarded(rule: &Rule) -> bool {
    own_mode(rule) == Mode::Deny || rule.class.is_blocked()
}

/// Whether `narrow` can let through, or hand to other approvers, a call that `wide` would stop.
pub(super) fn is_exception(narrow: &Rule, wide: &Rule) -> bool {
    let hands_over =
        own_mode(wide) == Mode::Approval && !wide.quorum().names_people() && narrow.quorum().names_people();
    !wide.is_final() && (own_mode(narrow) < own_mode(wide) || hands_over) && narrow.is_narrower_than(wide)
}

/// Whether `narrow` is an exception to `wide`, or raises its threshold.
pub fn loosens(narrow: &Rule, wide: &Rule) -> bool {
    let is_milder_above = |threshold| rule_mode(narrow, Some(threshold + 1)) < rule_mode(wide, None);
    is_exception(narrow, wide)
        || (wide.approval_above.is_some_and(is_milder_above)
            && !wide.is_final()
            && narrow.is_narrower_than(wide))
}

/// A pattern that looks wider can catch less: `/secrets/*` catches a call that mentions `/`, and `secrets*` does not.
fn is_no_looser(old: &Rule, new: &Rule) -> bool {
    own_mode(new) == Mode::Deny
        && new.class.is_blocked() >= old.class.is_blocked()
        && new.is_final() >= old.is_final()
        && (new.limits(), &new.amount_from) == (old.limits(), &old.amount_from)
        && (&new.action, &new.resource) == (&old.action, &old.resource)
        && (new.agent_id.is_none() || new.agent_id == old.agent_id)
        && new.when.iter().flatten().all(|condition| old.when.iter().flatten().any(|kept| kept == condition))
}

impl Change {
    /// Whether it removes or loosens a guarded rule, or makes an exception to one. Where it cannot be shown that
    /// an edit is no looser, it counts as looser.
    pub fn loosens_a_guard(&self, before: &RuleSet, after: &RuleSet) -> bool {
        let is_edited =
            |new: &&Rule| before.get(new.id()).is_none_or(|old| old.since_revision != new.since_revision);
        let edited: Vec<_> =
            self.put.iter().filter_map(|(_, rule)| after.get(rule.id?)).filter(is_edited).collect();
        let is_loosened =
            |new: &&Rule| before.get(new.id()).is_some_and(|old| is_guarded(old) && !is_no_looser(old, new));
        let is_new_exception = |narrow: &Rule, wide: &Rule| {
            let Some(old_wide) = before.get(wide.id()).filter(|_| is_guarded(wide)) else { return false };
            let was_one =
                |old: &Rule| !is_edited(&narrow) && is_guarded(old_wide) && is_exception(old, old_wide);
            is_exception(narrow, wide) && !before.get(narrow.id()).is_some_and(was_one)
        };
        let makes_exception = |narrow: &Rule| {
            own_mode(narrow) != Mode::Deny
                && after.around(narrow).into_iter().any(|wide| is_new_exception(narrow, wide))
        };
        // A guard that grows can turn any rule into an exception to it.
        let edits_a_guard = edited.iter().any(|new| is_guarded(new) && before.get(new.id()).is_some());
        self.removed.iter().filter_map(|id| before.get(*id)).any(is_guarded)
            || edited.iter().any(is_loosened)
            || if edits_a_guard {
                after.iter().any(makes_exception)
            } else {
                edited.into_iter().any(makes_exception)
            }
    }
}
