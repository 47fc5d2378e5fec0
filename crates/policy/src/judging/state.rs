//! A company's policy as its events have left it.

use std::sync::Arc;

use govledger_model::{LimitUse, Policy, PolicyRule, PolicySet, PrincipalId, RuleId, Timestamp};
use imbl::OrdSet;
use serde::{Deserialize, Serialize};

use super::rule_set::RuleSet;
use super::usage::Usage;
use crate::matching::rule::Rule;

/// The rules in force, the agents that are observed, and what each agent has used of each limit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PolicyState {
    pub revision: u64,
    pub rules: Arc<RuleSet>,
    observed: OrdSet<PrincipalId>,
    usage: Usage,
}

impl PolicyState {
    /// A whole policy, with nothing used yet. Each rule gets the id of its place in the list.
    pub fn new(revision: u64, rules: &[PolicyRule], observed: &[PrincipalId]) -> Self {
        let in_force = |(index, rule): (usize, &PolicyRule)| {
            let id = Some(RuleId::of_position(revision, index));
            Rule::from((PolicyRule { id, version: Some(1), ..rule.clone() }, revision))
        };
        Self {
            revision,
            rules: Arc::new(Vec::from_iter(rules.iter().enumerate().map(in_force)).into()),
            observed: observed.iter().copied().collect(),
            usage: Usage::default(),
        }
    }

    /// Applies a `policy.set` of either version.
    pub fn apply(&mut self, set: &PolicySet) {
        if let Some(rules) = &set.rules {
            *self = Self::new(set.revision, rules, &set.observe_agent_ids);
            return;
        }
        let rules = Arc::make_mut(&mut self.rules);
        for id in &set.removed {
            rules.remove(*id);
            self.usage.forget(*id);
        }
        set.put.iter().for_each(|rule| rules.put(rule.clone(), set.revision));
        self.observed.extend(set.observed.iter().copied());
        set.unobserved.iter().for_each(|agent| _ = self.observed.remove(agent));
        self.revision = set.revision;
    }

    /// The resource.
    pub fn to_policy(&self) -> Policy {
        Policy {
            revision: self.revision,
            rules: self.rules.iter().map(|rule| rule.source.clone()).collect(),
            observe_agent_ids: self.observed().collect(),
            partial: false,
        }
    }

    /// The agents whose calls go on although no rule permits them.
    pub fn observed(&self) -> impl ExactSizeIterator<Item = PrincipalId> + '_ {
        self.observed.iter().copied()
    }

    /// Whether an agent is one of those.
    pub fn is_observed(&self, agent: PrincipalId) -> bool {
        self.observed.contains(&agent)
    }

    /// Counts an allowed call against the limits of these rules.
    pub fn count(&mut self, rules: &[RuleId], agent: PrincipalId, amount: Option<u64>, at: Timestamp) {
        rules.iter().for_each(|rule| self.usage.count(*rule, agent, amount.unwrap_or(0), at));
    }

    /// Counts what a call at the time `at` really cost, in place of what it had reserved.
    pub fn settle(
        &mut self,
        rules: &[RuleId],
        agent: PrincipalId,
        reserved: Option<u64>,
        cost: Option<u64>,
        at: Timestamp,
    ) {
        for rule in rules.iter().filter(|_| reserved != cost) {
            self.usage.correct(*rule, agent, [reserved, cost].map(Option::unwrap_or_default), at);
        }
    }

    /// Forgets the amounts that limits have counted, which were in another currency. The calls stay counted.
    pub fn forget_amounts(&mut self) {
        self.usage.forget_amounts();
    }

    /// The same policy with nothing used yet.
    pub fn uncounted(self) -> Self {
        Self { usage: Usage::default(), ..self }
    }

    /// The agents of which a rule has ever counted a call.
    pub fn counted_agents(&self, rule: RuleId) -> impl Iterator<Item = PrincipalId> + '_ {
        self.usage.agents(rule)
    }

    /// What an agent has used of each of a rule's limits.
    pub fn limits_used<'a>(
        &'a self,
        rule: &'a Rule,
        agent: PrincipalId,
        now: Timestamp,
    ) -> impl Iterator<Item = LimitUse> + 'a {
        rule.limits().iter().map(move |limit| LimitUse {
            rule_id: rule.id(),
            limit: limit.clone(),
            used: self.usage.used(rule.id(), agent, limit, now),
            resets_at: now.period(limit.per).end,
        })
    }
}
