//! The rules in force.

use std::sync::Arc;

use govledger_model::{PolicyRule, RuleId};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use super::index::Index;

use crate::matching::rule::{Rule, meaning};

/// Rules by id, with their index. A clone shares all that it does not change, and a change costs no more in a
/// large set than in a small one.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "Vec<Rule>")]
pub struct RuleSet {
    rules: OrdMap<RuleId, Arc<Rule>>,
    by_name: OrdMap<Arc<str>, RuleId>,
    pub(crate) index: Index,
    /// How many rules have a resource. Without one, names need no look.
    pub(crate) resource_count: usize,
    size_bytes: usize,
}

impl RuleSet {
    /// The rule with this id.
    pub fn get(&self, id: RuleId) -> Option<&Rule> {
        self.rules.get(&id).map(Arc::as_ref)
    }

    /// The rule with this name.
    pub fn named(&self, name: &str) -> Option<&Rule> {
        self.get(*self.by_name.get(name)?)
    }

    /// Every rule, oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Rule> {
        self.rules.values().map(Arc::as_ref)
    }

    /// The size of all rules, as JSON.
    pub fn size_bytes(&self) -> usize {
        self.size_bytes
    }

    /// The rules that `rule` is at least as narrow as, oldest first. It need not be in the set.
    pub fn around(&self, rule: &Rule) -> Vec<&Rule> {
        distinct(self.index.lookup(rule.agent_id).around(rule).filter(|other| rule.lies_within(other)))
    }

    /// Adds a rule at this revision, or replaces the one with its id.
    pub fn put(&mut self, rule: PolicyRule, revision: u64) {
        let old = self.remove(rule.id.unwrap_or_default()).filter(|old| meaning(old) == meaning(&rule));
        self.insert(Rule::from((rule, old.map_or(revision, |old| old.since_revision))));
    }

    pub(crate) fn remove(&mut self, id: RuleId) -> Option<Arc<Rule>> {
        let rule = self.rules.remove(&id)?;
        // Two rules that swap their names are put one after the other.
        if let Some(name) = rule.name.as_deref().filter(|name| self.by_name.get(*name) == Some(&id)) {
            self.by_name.remove(name);
        }
        self.index.remove(&rule);
        self.resource_count -= usize::from(rule.resources.is_some());
        self.size_bytes -= size_of_rule(&rule);
        Some(rule)
    }

    fn insert(&mut self, rule: Rule) {
        let rule = Arc::new(rule);
        self.by_name.extend(rule.name.as_deref().map(|name| (Arc::<str>::from(name), rule.id())));
        self.index.insert(&rule, rule.agent_id);
        self.resource_count += usize::from(rule.resources.is_some());
        self.size_bytes += size_of_rule(&rule);
        self.rules.insert(rule.id(), rule);
    }

    pub(crate) fn shared(&self) -> impl Iterator<Item = &Arc<Rule>> {
        self.rules.values()
    }
}

/// The size of a rule as JSON.
pub(crate) fn size_of_rule(rule: &PolicyRule) -> usize {
    serde_json::to_vec(rule).map_or(0, |json| json.len())
}

/// Each of these rules once, oldest first.
pub(crate) fn distinct<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> Vec<&'a Rule> {
    let mut rules = Vec::from_iter(rules);
    rules.sort_by_key(|rule| rule.id());
    rules.dedup_by_key(|rule| rule.id());
    rules
}

impl From<Vec<Rule>> for RuleSet {
    fn from(rules: Vec<Rule>) -> Self {
        let mut set = Self::default();
        rules.into_iter().for_each(|rule| set.insert(rule));
        set
    }
}

/// The index depends on the order of past edits, and so is no part of the state's form.
impl Serialize for RuleSet {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl PartialEq for RuleSet {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}
