//! The rules in force, and what their limits have counted.

use std::collections::{BTreeMap, BTreeSet};

use govledger_model::{Policy, PolicySet, PrincipalId, RuleId};

use super::{
    Fit, id_of_position,
    rule::Rule,
    shelf::{Clues, Shelf},
    stars::fold,
    usage::Usage,
};

/// The one agent and the one folded action that a rule is for, as far as it names them.
type Place = (Option<PrincipalId>, Option<String>);

#[derive(Default)]
pub(crate) struct Rulebook {
    rules: BTreeMap<RuleId, Rule>,
    /// So that a call meets only the rules that could be for it.
    shelves: BTreeMap<Place, Shelf>,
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
        self.rules.get(&id)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Rule> {
        self.rules.values()
    }

    pub(crate) fn observes(&self, agent: PrincipalId) -> bool {
        self.observed.contains(&agent)
    }

    /// The rules for this agent whose action matches at least widely.
    pub(crate) fn rules_for(&self, agent: PrincipalId, action: &str) -> Vec<&Rule> {
        let folded = fold(action);
        (self.shelves_for(agent, &folded).flat_map(Shelf::all).filter_map(|id| self.get(id)))
            .filter(|rule| rule.action.fit_text(action, &folded) != Fit::None)
            .collect()
    }

    /// The arguments that could hold the amount of a call whose text is not known.
    pub(crate) fn amount_pointers_for<'a>(
        &'a self,
        agent: PrincipalId,
        action: &str,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        self.rules_for(agent, action).into_iter().filter_map(|rule| rule.terms.amount_from.as_deref())
    }

    /// The rules for this agent that match a call with these clues, and maybe a few more.
    pub(super) fn candidates(&self, agent: PrincipalId, clues: &Clues<'_>) -> Vec<&Rule> {
        let mut ids = Vec::new();
        self.shelves_for(agent, clues.folded_action).for_each(|shelf| shelf.find(clues, &mut ids));
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().filter_map(|id| self.get(id)).collect()
    }

    fn shelves_for(&self, agent: PrincipalId, folded_action: &str) -> impl Iterator<Item = &Shelf> {
        let tool = || Some(folded_action.to_owned());
        let places = [(None, None), (None, tool()), (Some(agent), None), (Some(agent), tool())];
        places.into_iter().filter_map(|place| self.shelves.get(&place))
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
        self.shelves.entry(place_of(&rule)).or_default().put(&rule);
        self.rules.insert(rule.id, rule);
    }

    fn take(&mut self, id: RuleId) -> Option<Rule> {
        let rule = self.rules.remove(&id)?;
        let place = place_of(&rule);
        let shelf = self.shelves.get_mut(&place)?;
        shelf.take(id);
        if shelf.all().next().is_none() {
            self.shelves.remove(&place);
        }
        Some(rule)
    }
}

fn place_of(rule: &Rule) -> Place {
    let action = &rule.action.folded;
    (rule.terms.agent_id, (!action.contains('*')).then(|| action.clone()))
}
