//! Which changes of the policy need step-up.

use std::collections::BTreeMap;

use govledger_model::{Mode, PolicySet, RuleId};

use super::{quorums, rule::Rule, rulebook::Rulebook};
use crate::v1::{Ordered, is_blocked};

/// Whether these events, taken as one change, loosen a guarded rule of `before`.
pub(crate) fn loosens<'a>(before: &Rulebook, change: impl Iterator<Item = &'a PolicySet>) -> bool {
    // What becomes of each rule that changes in more than its name.
    let mut changed = BTreeMap::<RuleId, Option<Rule>>::new();
    for set in change {
        if set.removed.iter().filter_map(|id| before.get(*id)).any(is_guarded) {
            return true;
        }
        changed.extend(set.removed.iter().map(|id| (*id, None)));
        let put = set.put.iter().map(|rule| Rule::new(rule.id.unwrap_or_default(), rule, set.revision));
        changed.extend(put.map(|rule| (rule.id, Some(rule))));
    }
    changed.retain(|id, new| new.as_ref().map(|it| &it.terms) != before.get(*id).map(|it| &it.terms));

    let gets_an_exception =
        |guarded: &Rule| changed.values().flatten().any(|rule| is_exception(rule, guarded));
    before.all().filter(|old| is_guarded(old)).any(|old| match changed.get(&old.id) {
        None => gets_an_exception(old),
        Some(None) => true,
        Some(Some(new)) => {
            let mut untouched = before.all().filter(|rule| !changed.contains_key(&rule.id));
            !is_as_strict(old, new)
                || gets_an_exception(new)
                || untouched.any(|rule| is_exception(rule, new) && !is_exception(rule, old))
        }
    })
}

fn is_guarded(rule: &Rule) -> bool {
    rule.own_mode() == Mode::Deny || is_blocked(rule.terms.class)
}

fn is_as_strict(old: &Rule, new: &Rule) -> bool {
    new.own_mode() == Mode::Deny
        && (is_blocked(new.terms.class) || !is_blocked(old.terms.class))
        && (new.is_final() || !old.is_final())
        && (old.limits(), &old.terms.amount_from) == (new.limits(), &new.terms.amount_from)
        && (&old.terms.action, &old.terms.resource) == (&new.terms.action, &new.terms.resource)
        && new.terms.agent_id.is_none_or(|agent| old.terms.agent_id == Some(agent))
        && new
            .terms
            .when
            .iter()
            .flatten()
            .all(|it| old.terms.when.as_ref().is_some_and(|before| before.contains(it)))
}

fn is_exception(rule: &Rule, guarded: &Rule) -> bool {
    let is_milder = rule.own_mode().order() < guarded.own_mode().order();
    let takes_the_choice = guarded.own_mode() == Mode::Approval
        && quorums::leaves_the_choice(guarded)
        && quorums::names_people(&quorums::of_rule(rule));
    !guarded.is_final() && (is_milder || takes_the_choice) && rule.is_narrower_than(guarded)
}
