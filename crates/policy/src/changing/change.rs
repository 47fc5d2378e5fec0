//! What differs between the policy in force and the one that is asked for.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use govledger_model::{PolicyRule, PolicySet, PrincipalId, RuleChange, RuleId, SetPolicy};

use crate::judging::rule_set::{RuleSet, size_of_rule};
use crate::judging::state::PolicyState;
use crate::matching::{Fit, normal::fold};

/// So many bytes of rules and ids go into one event, which leaves room for its envelope.
const BYTES_PER_EVENT: usize = 56 << 10;
const ID_BYTES: usize = 39;

/// A change of the policy.
#[derive(Debug, Default)]
pub struct Change {
    /// The new and edited rules with their ids and versions, each with its index in the request.
    pub put: Vec<(usize, PolicyRule)>,
    pub removed: Vec<RuleId>,
    pub observed: Vec<PrincipalId>,
    pub unobserved: Vec<PrincipalId>,
}

impl Change {
    /// What it takes to get from `current` to a whole policy. Also gives the id of each of its rules.
    pub fn to(
        current: &PolicyState,
        wanted: &SetPolicy,
        mut new_id: impl FnMut() -> RuleId,
    ) -> (Self, Vec<RuleId>) {
        let rules: Vec<_> = wanted.rules.iter().map(content).collect();
        let (same, left_over) = identify(&current.rules, wanted, &rules);
        let ids: Vec<_> = same.into_iter().map(|id| id.unwrap_or_else(&mut new_id)).collect();
        let observed = BTreeSet::from_iter(wanted.observe_agent_ids.iter().flatten().copied());
        let mut change = Self {
            put: Vec::new(),
            removed: left_over.into_iter().collect(),
            unobserved: current.observed().filter(|agent| !observed.contains(agent)).collect(),
            observed: observed.into_iter().filter(|agent| !current.is_observed(*agent)).collect(),
        };
        for (index, (rule, id)) in rules.iter().zip(&ids).enumerate() {
            change.put(&current.rules, index, *id, rule);
        }
        (change, ids)
    }

    /// Gives the rule with this id a new content, or adds it, unless that changes nothing.
    pub fn put(&mut self, current: &RuleSet, index: usize, id: RuleId, rule: &PolicyRule) {
        let (old, rule) = (current.get(id), content(rule));
        if old.is_none_or(|old| content(old) != rule) {
            let version = Some(old.and_then(|old| old.version).unwrap_or(0) + 1);
            self.put.push((index, PolicyRule { id: Some(id), version, ..rule }));
        }
    }

    /// The rule in force that says just what this one does.
    pub fn twin(current: &RuleSet, rule: &PolicyRule) -> Option<RuleId> {
        let rule = content(rule);
        current
            .around(&(rule.clone(), 0).into())
            .into_iter()
            .find(|other| content(other) == rule)
            .map(|it| it.id())
    }

    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.put.is_empty()
            && self.removed.is_empty()
            && self.observed.is_empty()
            && self.unobserved.is_empty()
    }

    /// Each rule as it is in `current`, and as it will be.
    pub fn rule_changes<'a>(&'a self, current: &'a RuleSet) -> impl Iterator<Item = RuleChange> + 'a {
        let before = |id: RuleId| current.get(id).map(|rule| rule.source.clone());
        let put = self
            .put
            .iter()
            .map(move |(_, rule)| RuleChange { before: rule.id.and_then(before), after: Some(rule.clone()) });
        put.chain(self.removed.iter().map(move |id| RuleChange { before: before(*id), after: None }))
    }

    /// A test of whether it can bear on an agent's calls of an action.
    pub fn reach<'a>(
        &'a self,
        before: &'a RuleSet,
        after: &'a RuleSet,
    ) -> impl FnMut(PrincipalId, &'a str) -> bool {
        let ids = self.put.iter().filter_map(|(_, rule)| rule.id).chain(self.removed.iter().copied());
        let forms = ids.map(|id| [before.get(id), after.get(id)]);
        let edits =
            forms.filter(|[old, new]| old.map(|it| it.since_revision) != new.map(|it| it.since_revision));
        let (rules, mut known): (Vec<_>, _) = (edits.flatten().flatten().collect(), BTreeMap::new());
        move |agent, action| {
            *known.entry((agent, action)).or_insert_with(|| {
                let folded = fold(action);
                self.unobserved.contains(&agent)
                    || rules
                        .iter()
                        .any(|rule| rule.is_for(agent) && rule.actions.fit(action, &folded) > Fit::No)
            })
        }
    }

    /// The data of its events, after the policy's revision `current`. There is at least one.
    pub fn events(&self, current: u64) -> Vec<PolicySet> {
        let blank = PolicySet {
            revision: current + u64::from(!self.is_empty()),
            no_change: self.is_empty(),
            ..PolicySet::default()
        };
        let (mut full, mut last, mut size) = (Vec::new(), blank.clone(), 0);
        let mut add = |bytes: usize, fill: &dyn Fn(&mut PolicySet)| {
            if size + bytes > BYTES_PER_EVENT {
                full.push(std::mem::replace(&mut last, blank.clone()));
                size = 0;
            }
            size += bytes;
            fill(&mut last);
        };
        self.removed.iter().for_each(|id| add(ID_BYTES, &|set| set.removed.push(*id)));
        self.put.iter().for_each(|(_, rule)| add(size_of_rule(rule) + 1, &|set| set.put.push(rule.clone())));
        self.observed.iter().for_each(|id| add(ID_BYTES, &|set| set.observed.push(*id)));
        self.unobserved.iter().for_each(|id| add(ID_BYTES, &|set| set.unobserved.push(*id)));
        full.push(last);
        full
    }
}

/// What a rule says: without its id and version, and without members that say nothing.
fn content(rule: &PolicyRule) -> PolicyRule {
    let mut rule = PolicyRule { id: None, version: None, ..rule.clone() };
    rule.when.take_if(|conditions| conditions.is_empty());
    rule.limits.take_if(|limits| limits.is_empty());
    rule.is_final.take_if(|is_final| !*is_final);
    rule
}

/// For each wanted rule, the rule in force that it is. And those in force that are left over.
fn identify(
    current: &RuleSet,
    wanted: &SetPolicy,
    contents: &[PolicyRule],
) -> (Vec<Option<RuleId>>, BTreeSet<RuleId>) {
    let mut free: BTreeSet<_> = current.iter().map(|rule| rule.id()).collect();
    let mut same: Vec<_> = wanted.rules.iter().map(|rule| rule.id.filter(|id| free.remove(id))).collect();
    let keys: [fn(&PolicyRule) -> Option<String>; 3] = [
        |rule| rule.name.as_deref().map(str::to_owned),
        |rule| serde_json::to_string(rule).ok(),
        // So that an edit of a rule with neither id nor name keeps what its limits have counted.
        |rule| serde_json::to_string(&(&rule.action, rule.agent_id, &rule.resource, &rule.when)).ok(),
    ];
    for key_of in keys {
        let mut by_key = BTreeMap::<_, VecDeque<_>>::new();
        for rule in free.iter().filter_map(|id| current.get(*id)) {
            if let Some(key) = key_of(&content(rule)) {
                by_key.entry(key).or_default().push_back(rule.id());
            }
        }
        for (id, rule) in same.iter_mut().zip(contents).filter(|(id, _)| id.is_none()) {
            *id = key_of(rule).and_then(|key| by_key.get_mut(&key)?.pop_front()).filter(|id| free.remove(id));
        }
    }
    (same, free)
}
