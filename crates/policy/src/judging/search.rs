//! Finds the rules that match each part of a call, within a budget of work.

use std::collections::BTreeMap;

use govledger_model::RuleId;

use super::call::Call;
use super::index::Lookup;
use super::precedence::{Match, Part};
use super::rule_set::{RuleSet, distinct};
use crate::matching::Fit;
use crate::matching::argument::{Item, values};
use crate::matching::name::Name;
use crate::matching::rule::Rule;

/// The most steps for one call. A step holds one short name or value against one rule.
///
/// Each name of a call can meet each rule of a policy. Without a bound on that product, one agent could hold up the
/// company's writer, and with it the flag that would stop that agent.
pub const STEPS_PER_CALL: usize = 200_000;
const BYTES_PER_STEP: usize = 64;
const OPERANDS_PER_STEP: usize = 32;

pub(super) struct Search<'p, 'c> {
    lookup: Lookup<'p>,
    has_resource_rules: bool,
    call: &'c Call<'c>,
    /// The prepared items of each argument that a condition has tested.
    items: BTreeMap<&'p str, Vec<Item<'c>>>,
    /// How the conditions of each rule hold, since many names can lead to one rule.
    conditions: BTreeMap<RuleId, Fit>,
    pub(super) steps: usize,
}

impl<'p, 'c> Search<'p, 'c> {
    pub(super) fn new(rules: &'p RuleSet, call: &'c Call<'c>) -> Self {
        let (lookup, has_resource_rules) = (rules.index.lookup(Some(call.agent)), rules.resource_count > 0);
        Self {
            lookup,
            has_resource_rules,
            call,
            items: BTreeMap::new(),
            conditions: BTreeMap::new(),
            steps: 0,
        }
    }

    /// The parts of the call, without the mentions that no rule matches. None if the budget does not last.
    pub(super) fn parts(&mut self) -> Option<Vec<Part<'p>>> {
        let call = self.call;
        let of_tool = self.of_tool()?;
        let (on_resources, on_any): (Vec<_>, Vec<_>) =
            of_tool.iter().map(|it| it.rule).partition(|it| it.resources.is_some());

        let mut parts = Vec::with_capacity(call.names.len().max(1));
        if call.names.is_empty() {
            let guards = call.is_unnamed().then(|| self.lookup.guards(&call.folded_action, false));
            let fit = |rule: &Rule| if rule.resources.is_none() { Fit::Narrow } else { Fit::Wide };
            parts.push(Part::new(
                None,
                false,
                self.matches(on_any.into_iter().chain(guards.into_iter().flatten()), 0, fit)?,
            ));
        }
        for name in &call.names {
            parts.push(self.part(name, false, of_tool.iter().map(|it| it.rule))?);
        }
        for mention in self.has_resource_rules.then(|| call.mentions()).into_iter().flatten() {
            let part = self.part(&Name::resource(mention), true, on_resources.iter().copied())?;
            parts.extend(Some(part).filter(|part| !part.matches.is_empty()));
        }
        Some(parts)
    }

    /// One more mention, as a part of the call.
    pub(super) fn mention(&mut self, mention: &str) -> Option<Part<'p>> {
        let of_tool = self.of_tool()?;
        self.part(&Name::resource(mention), true, of_tool.iter().map(|it| it.rule))
    }

    fn of_tool(&mut self) -> Option<Vec<Match<'p>>> {
        let candidates = self.lookup.by_tool(&self.call.folded_action, self.call.sent.arguments.as_ref());
        self.matches(candidates, 0, |_| Fit::Narrow)
    }

    fn part(
        &mut self,
        name: &Name<'_>,
        is_mention: bool,
        of_tool: impl Iterator<Item = &'p Rule>,
    ) -> Option<Part<'p>> {
        let below = if name.is_folder() { self.lookup.below(name) } else { Vec::new() };
        let by_name = self.has_resource_rules.then(|| self.lookup.by_name(name)).into_iter().flatten();
        let without_resource = if is_mention { Fit::No } else { Fit::Narrow };
        let fit = |rule: &Rule| rule.resources.as_ref().map_or(without_resource, |pattern| pattern.fit(name));
        let matches = self.matches(of_tool.chain(by_name).chain(below), name.written().len(), fit)?;
        Some(Part::new(Some(name.normal()), is_mention, matches))
    }

    /// Those candidates that match the call, and by `fit_of_name` a name of so many bytes.
    fn matches(
        &mut self,
        candidates: impl Iterator<Item = &'p Rule>,
        name_bytes: usize,
        fit_of_name: impl Fn(&Rule) -> Fit,
    ) -> Option<Vec<Match<'p>>> {
        let (call, mut matches) = (self.call, Vec::new());
        for rule in distinct(candidates) {
            self.spend(1)?;
            let mut fit = if rule.is_for(call.agent) {
                rule.actions.fit(&call.action, &call.folded_action)
            } else {
                Fit::No
            };
            if fit > Fit::No && !rule.tests.is_empty() {
                fit = fit.min(self.fit_of_conditions(rule)?);
            }
            if fit > Fit::No {
                self.spend(name_bytes / BYTES_PER_STEP)?;
                matches.extend(
                    Some(Match { rule, fit: fit.min(fit_of_name(rule)) }).filter(|it| it.fit > Fit::No),
                );
            }
        }
        Some(matches)
    }

    fn fit_of_conditions(&mut self, rule: &'p Rule) -> Option<Fit> {
        if let Some(known) = self.conditions.get(&rule.id()) {
            return Some(*known);
        }
        let mut fit = Fit::Narrow;
        for test in &rule.tests {
            let values = values(self.call.sent.arguments.as_ref(), &test.argument);
            let steps: usize =
                values.iter().map(|it| 1 + it.as_str().map_or(0, str::len) / BYTES_PER_STEP).sum();
            self.spend(steps * test.operand_count().div_ceil(OPERANDS_PER_STEP))?;
            fit = fit.min(test.fit(
                self.items.entry(&test.argument).or_insert_with(|| values.iter().map(Item::new).collect()),
            ));
        }
        self.conditions.insert(rule.id(), fit);
        Some(fit)
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps += steps;
        (self.steps <= STEPS_PER_CALL).then_some(())
    }
}
