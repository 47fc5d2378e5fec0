//! Questions about the policy, which record nothing.

use govledger_model::{
    ExplainCall, Explanation, Finding, FindingKind, Forbidden, Kind, PolicyCheck, PolicyRule, Refusal,
    RuleId, SetPolicy, Status, ToolNames, limits,
};
use govledger_policy::{Call, Change, PolicyState, findings, rule_label};

use super::validated;
use crate::{Caller, Keys, require, topics::chains};

impl Caller<'_> {
    /// What replacing the policy would do. It refuses a policy that is not valid, as the replacement would.
    pub fn check_policy(&self, wanted: &SetPolicy) -> Result<PolicyCheck, Refusal> {
        require(self.sees_everything(), Forbidden::OwnerOrAdminOnly)?;
        let (before, mut made) = (&self.state.policy, 0);
        let (change, ids) = Change::to(before, wanted, || {
            made += 1;
            RuleId::of_position(before.revision + 1, made)
        });
        let after = validated(self, &change, &|index| format!("/rules/{index}"))?;

        let mut findings = self.findings(&after, &ids);
        // A preset makes hundreds of exceptions, which must not crowd out a fault.
        findings.sort_by_key(|it| (it.kind != FindingKind::Dead, it.kind != FindingKind::Doubtful));
        findings.truncate(limits::LIST_ITEMS);
        findings.sort_by_key(|finding| finding.rule);

        let mut changes: Vec<_> = change.rule_changes(&before.rules).collect();
        for added in changes.iter_mut().filter(|it| it.before.is_none()).filter_map(|it| it.after.as_mut()) {
            (added.id, added.version) = (None, None);
        }
        Ok(PolicyCheck {
            revision: before.revision,
            changes,
            needs_step_up: change.loosens_a_guard(&before.rules, &after.rules),
            observed: change.observed,
            unobserved: change.unobserved,
            findings,
        })
    }

    /// What is worth knowing about the rules with these ids. A finding names rules by their place in `ids`.
    pub(super) fn findings(&self, policy: &PolicyState, ids: &[RuleId]) -> Vec<Finding> {
        let mut findings = findings(&policy.rules, ids);
        findings.extend(ids.iter().enumerate().filter_map(|(index, id)| {
            let rule = policy.rules.get(*id)?;
            let (kind, remark) = self.remark_on_people(rule)?;
            Some(Finding {
                kind,
                rule: index,
                other: None,
                detail: format!("In {}, {remark}", rule_label(rule)),
            })
        }));
        findings
    }

    /// Whether the rule's agent can make no call, or its approvers are too few to decide one.
    fn remark_on_people(&self, rule: &PolicyRule) -> Option<(FindingKind, String)> {
        let agents = &self.state.agents;
        if rule
            .agent_id
            .and_then(|id| agents.get(id))
            .is_some_and(|it| it.status == Status::Deleted || it.kind == Kind::Human)
        {
            return Some((FindingKind::Dead, "the agent is deleted, or is a person.".to_owned()));
        }
        let approvers = rule.approvers.as_ref()?;
        let people = match approvers.group_id.and_then(|id| self.state.access.group(id)) {
            Some(group) => (group.members(self.now))
                .filter(|it| agents.get(it.user_id).is_some_and(|it| it.is_active()))
                .count(),
            None if rule.required_authority.is_some() => agents.owners().count(),
            None => agents.owners().chain(agents.admins()).count(),
        };
        let (people, needed) =
            (people + usize::from(approvers.accountable_owner == Some(true)), approvers.count.unwrap_or(1));
        (people < needed as usize)
            .then(|| (FindingKind::Doubtful, format!("{needed} must approve, and only {people} can.")))
    }

    /// What the policy says of an agent's call, for those who may read that agent's calls.
    pub fn explain_call(&self, keys: &Keys, asked: &ExplainCall) -> Result<Explanation, Refusal> {
        let agent = self.agent(asked.agent_id)?;
        require(self.is_party(agent.id), Forbidden::NotAParty)?;
        let refusal =
            self.would_authorize(keys, agent, &asked.call).err().map(|refusal| refusal.code().to_owned());
        let (call, currency) = (Call::new(agent.id, &asked.call), &self.state.settings().currency);
        Ok(Explanation { refusal, ..self.state.policy.explain(&call, self.now, currency) })
    }

    /// Those tools of which the caller's delegations and the policy leave some call possible. A flag, a budget and a
    /// limit pass, so they rule out none.
    pub fn callable_tools(&self, ToolNames { mut tools }: ToolNames) -> ToolNames {
        let Some(agent) = self.id() else { return ToolNames { tools: Vec::new() } };
        let reach = self.state.policy.reach(agent);
        tools.retain(|tool| {
            let action = tool.as_tool_action();
            chains::names_action(self.state, agent, &action, self.now) && reach.includes(&action)
        });
        ToolNames { tools }
    }
}
