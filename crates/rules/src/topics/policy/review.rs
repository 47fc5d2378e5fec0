//! Questions about single rules, for whoever reviews or edits them. They record nothing.

use std::{cmp::Reverse, collections::BTreeSet};

use govledger_model::{
    FindingKind, Forbidden, Limit, PolicyRule, PrincipalId, Refusal, RuleId, Timestamp, limits,
};
use govledger_policy::{Change, PolicyState};

use super::validated;
use crate::{Caller, require};

/// A change of one rule.
#[derive(Clone)]
pub enum RuleEdit {
    Add(PolicyRule),
    Set(RuleId, PolicyRule),
    Remove(RuleId),
}

/// What an edit would lead to.
pub struct Trial {
    pub policy: PolicyState,
    /// The rule that it adds, replaces or removes.
    pub rule_id: RuleId,
    pub changes_nothing: bool,
    /// On that rule, and on those that match all that it does.
    pub remarks: Vec<Remark>,
}

/// A finding, with its rules.
pub struct Remark {
    pub rule_id: RuleId,
    pub kind: FindingKind,
    /// The other rule that it is about, if that matches all that this one does.
    pub other_id: Option<RuleId>,
    pub detail: String,
}

/// What agents have used of a limit in its present period.
pub struct LimitUsage {
    pub limit: Limit,
    pub resets_at: Timestamp,
    /// Those that have used any, the most first.
    pub agents: Vec<(PrincipalId, u64)>,
}

impl Caller<'_> {
    /// What an edit would lead to. It refuses a rule that is not valid, as the command would.
    pub fn try_edit(&self, edit: &RuleEdit) -> Result<Trial, Refusal> {
        require(self.sees_everything(), Forbidden::OwnerOrAdminOnly)?;
        let (before, mut change) = (&self.state.policy, Change::default());
        let rule_id = match edit {
            RuleEdit::Add(rule) => {
                // Like the id that the command would give, it sorts after all others.
                Change::twin(&before.rules, rule).unwrap_or(RuleId(uuid::Uuid::max()))
            }
            RuleEdit::Set(id, _) | RuleEdit::Remove(id) => self.rule(*id).map(|_| *id)?,
        };
        match edit {
            RuleEdit::Add(rule) | RuleEdit::Set(_, rule) => change.put(&before.rules, 0, rule_id, rule),
            RuleEdit::Remove(id) => change.removed.push(*id),
        }
        let policy = validated(self, &change, &|_| String::new())?;
        Ok(Trial {
            remarks: self.remarks_in(&policy, &[rule_id]),
            policy,
            rule_id,
            changes_nothing: change.is_empty(),
        })
    }

    /// The findings on these rules, and on those that match all that one of them does. A finding may name any rule, so
    /// there are none for a caller who does not see them all.
    pub fn remarks(&self, ids: &[RuleId]) -> Vec<Remark> {
        if self.sees_everything() { self.remarks_in(&self.state.policy, ids) } else { Vec::new() }
    }

    fn remarks_in(&self, policy: &PolicyState, ids: &[RuleId]) -> Vec<Remark> {
        let around =
            ids.iter().filter_map(|id| policy.rules.get(*id)).flat_map(|rule| policy.rules.around(rule));
        let around = around.map(|rule| rule.id()).take(limits::LIST_ITEMS);
        let ids = Vec::from_iter(BTreeSet::from_iter(ids.iter().copied().chain(around)));
        let findings = self.findings(policy, &ids).into_iter();
        findings
            .map(|it| Remark {
                rule_id: ids[it.rule],
                kind: it.kind,
                other_id: it.other.map(|other| ids[other]),
                detail: it.detail,
            })
            .collect()
    }

    /// For each of a rule's limits, what is used by the agents whose calls the caller may read.
    pub fn limit_usage(&self, id: RuleId) -> Result<Vec<LimitUsage>, Refusal> {
        let (policy, limits) = (&self.state.policy, self.rule(id)?.rule.limits.unwrap_or_default());
        let rule = policy.rules.get(id).ok_or(Refusal::NotFound)?;
        let unused = |limit: Limit| LimitUsage {
            resets_at: self.now.period(limit.per).end,
            limit,
            agents: Vec::new(),
        };
        let mut all = Vec::from_iter(limits.into_iter().map(unused));
        for agent in policy.counted_agents(id).filter(|agent| self.is_party(*agent)) {
            for (usage, own) in all.iter_mut().zip(policy.limits_used(rule, agent, self.now)) {
                usage.agents.extend((own.used > 0).then_some((agent, own.used)));
            }
        }
        all.iter_mut().for_each(|usage| usage.agents.sort_by_key(|(_, used)| Reverse(*used)));
        Ok(all)
    }
}
