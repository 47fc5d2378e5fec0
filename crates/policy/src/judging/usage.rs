//! How much of each rule's limits each agent has used.

use std::sync::Arc;

use govledger_model::{Limit, Period, PrincipalId, RuleId, Timestamp};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Count {
    /// The start of its period.
    since: Timestamp,
    calls: u64,
    amount: u64,
}

/// A count for every kind of period, so that an edit of `per` loses nothing.
type Counts = [Count; Period::ALL.len()];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Usage(OrdMap<RuleId, OrdMap<PrincipalId, Arc<Counts>>>);

impl Usage {
    /// The calls or the amount, whichever the limit is on, in the period that holds `now`.
    pub(super) fn used(&self, rule: RuleId, agent: PrincipalId, limit: &Limit, now: Timestamp) -> u64 {
        let count =
            self.0.get(&rule).and_then(|agents| agents.get(&agent)).map(|counts| counts[limit.per as usize]);
        let count = count.filter(|count| count.since == now.period(limit.per).start).unwrap_or_default();
        if limit.calls.is_some() { count.calls } else { count.amount }
    }

    pub(super) fn agents(&self, rule: RuleId) -> impl Iterator<Item = PrincipalId> + '_ {
        self.0.get(&rule).into_iter().flat_map(OrdMap::keys).copied()
    }

    pub(super) fn count(&mut self, rule: RuleId, agent: PrincipalId, amount: u64, now: Timestamp) {
        let counts = Arc::make_mut(self.0.entry(rule).or_default().entry(agent).or_default());
        for (count, per) in counts.iter_mut().zip(Period::ALL) {
            let since = now.period(*per).start;
            let old = Some(*count).filter(|count| count.since == since).unwrap_or_default();
            *count = Count { since, calls: old.calls + 1, amount: old.amount.saturating_add(amount) };
        }
    }

    /// Counts `new` in place of `old`, for a call at the time `at`.
    pub(super) fn correct(&mut self, rule: RuleId, agent: PrincipalId, [old, new]: [u64; 2], at: Timestamp) {
        let Some(counts) = self.0.get_mut(&rule).and_then(|agents| agents.get_mut(&agent)) else { return };
        for (count, per) in Arc::make_mut(counts).iter_mut().zip(Period::ALL) {
            if count.since == at.period(*per).start {
                count.amount = count.amount.saturating_sub(old).saturating_add(new);
            }
        }
    }

    pub(super) fn forget_amounts(&mut self) {
        let emptied = |agents: &OrdMap<PrincipalId, Arc<Counts>>| {
            OrdMap::from_iter(
                agents
                    .iter()
                    .map(|(agent, counts)| (*agent, Arc::new(counts.map(|it| Count { amount: 0, ..it })))),
            )
        };
        self.0 = self.0.iter().map(|(rule, agents)| (*rule, emptied(agents))).collect();
    }

    pub(super) fn forget(&mut self, rule: RuleId) {
        self.0.remove(&rule);
    }
}
