//! The rules in force, and what their limits have counted.

use std::collections::{BTreeMap, BTreeSet};

use govledger_model::{Policy, PolicySet, PrincipalId, RuleId};

use super::{Fit, id_of_position, rule::Rule, stars::fold, usage::Usage};

/// The one agent and the one folded action that a rule is for, as far as it names them.
type Shelf = (Option<PrincipalId>, Option<String>);

#[derive(Default)]
pub(crate) struct Rulebook {
    /// Shelved so that a call meets only the rules that could be for it.
    shelves: BTreeMap<Shelf, BTreeMap<RuleId, Rule>>,
    places: BTreeMap<RuleId, Shelf>,
    observed: BTreeSet<PrincipalId>,
    pub(crate) usage: Usage,
}

impl Rulebook {
    /// The policy that a company starts with, or that it had under version 1.
    pub(crate) fn of(policy: &Policy) -> Self {
        let mut book =
            Self { observed: policy.observe_agent_ids.iter().copied().collect(), ..Self::default() };
        for (index, rule) in policy.rules.iter().enumerate() {
            let id = rule.id.unwrap_or_else(|| id_of_position(policy.revision, index));
            book.shelve(Rule::new(id, rule, policy.revision));
        }
        book
    }

    pub(crate) fn get(&self, id: RuleId) -> Option<&Rule> {
        self.shelves.get(self.places.get(&id)?)?.get(&id)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Rule> {
        self.shelves.values().flat_map(BTreeMap::values)
    }

    pub(crate) fn observes(&self, agent: PrincipalId) -> bool {
        self.observed.contains(&agent)
    }

    /// The rules for this agent whose action matches at least widely.
    pub(crate) fn rules_for(&self, agent: PrincipalId, action: &str) -> Vec<&Rule> {
        let folded = fold(action);
        let tool = || Some(folded.clone());
        [(None, None), (None, tool()), (Some(agent), None), (Some(agent), tool())]
            .iter()
            .filter_map(|shelf| self.shelves.get(shelf))
            .flat_map(BTreeMap::values)
            .filter(|rule| rule.action.fit_text(action, &folded) != Fit::None)
            .collect()
    }

    pub(crate) fn change(&mut self, set: &PolicySet) {
        for id in &set.removed {
            self.take(*id);
            self.usage.forget(*id);
        }
        for written in &set.put {
            let mut rule = Rule::new(written.id.unwrap_or_default(), written, set.revision);
            if let Some(old) = self.take(rule.id).filter(|old| old.terms == rule.terms) {
                rule.changed_at = old.changed_at;
            }
            self.shelve(rule);
        }
        self.observed.extend(&set.observed);
        for agent in &set.unobserved {
            self.observed.remove(agent);
        }
    }

    fn shelve(&mut self, rule: Rule) {
        let action = &rule.action.folded;
        let shelf = (rule.terms.agent_id, (!action.contains('*')).then(|| action.clone()));
        self.places.insert(rule.id, shelf.clone());
        self.shelves.entry(shelf).or_default().insert(rule.id, rule);
    }

    fn take(&mut self, id: RuleId) -> Option<Rule> {
        let shelf = self.places.remove(&id)?;
        let rules = self.shelves.get_mut(&shelf)?;
        let rule = rules.remove(&id);
        if rules.is_empty() {
            self.shelves.remove(&shelf);
        }
        rule
    }
}
