//! Creating an agent with all that it needs, in one command.

use std::{cmp::Reverse, collections::BTreeMap};

use govledger_model::{
    AmountSource, Class, CreateDelegation, FieldError, Finding, FindingKind, Flaw, IssueToken, Mode, Pattern,
    PolicyRule, PrincipalId, Refusal, SetUpAgent,
};
use govledger_policy::{Change, Rule, RuleSet, loosens, own_mode, rule_label};

use crate::engine::answers::Reply;
use crate::engine::draft::{Draft, NO_SUBJECT};
use crate::topics::{delegations, policy, principals, tokens};
use crate::{Caller, Ruled};

/// Takes the steps of four commands, each by its own rule: the agent, its rules, its delegation and its token.
pub(crate) fn set_up(by: &Caller<'_>, draft: &mut Draft<'_>, body: &SetUpAgent) -> Ruled {
    by.require_reserved()?;
    let is_new = matches!(principals::create(by, draft, &body.agent)?, Reply::New(_));
    let (agent, staged) = (draft.last_subject(), draft.staged());
    let by = &by.within(&staged);

    let rules_left_out = left_out(&staged.policy.rules, agent, body);
    let wanted = wanted_rules(&staged.policy.rules, draft, agent, body, &rules_left_out)?;
    let mut change = Change::default();
    let rule_ids = Vec::from_iter(wanted.iter().filter_map(|(rule, _)| rule.id));
    for (index, ((rule, _), id)) in wanted.iter().zip(&rule_ids).enumerate() {
        change.put(&staged.policy.rules, index, *id, rule);
    }
    change
        .observed
        .extend((body.observe == Some(true) && !staged.policy.is_observed(agent)).then_some(agent));
    let pointer = |index: usize| wanted.get(index).map(|(_, pointer)| pointer.clone()).unwrap_or_default();
    let policy = if change.is_empty() {
        staged.policy.clone()
    } else {
        policy::record(by, draft, NO_SUBJECT, &change, &pointer)?
    };

    let terms = CreateDelegation {
        principal_id: agent,
        scopes: body.scopes.clone(),
        resources: body.resources.clone(),
        budget: body.budget,
        expires_at: None,
        parent_id: None,
        reason: body.reason.clone(),
    };
    delegations::create(by, draft, &terms)?;
    let delegation = draft.last_subject();
    tokens::issue(by, draft, &IssueToken { principal_id: Some(agent), ..IssueToken::default() })?;

    let lacks_rule =
        |scope: &&Pattern| scope.can_name_a_tool() && policy.rules.around(&probe(agent, scope)).is_empty();
    let scopes_without_rule = body.scopes.iter().filter(lacks_rule).cloned().collect();
    let reply = Reply::AgentSetup {
        delegation,
        token: draft.last_subject(),
        rule_ids,
        rules_left_out,
        scopes_without_rule,
    };
    Ok(if is_new { reply.created() } else { reply })
}

/// Ready rules, such as a preset's, were written without sight of this company's. Being one agent's they are the
/// narrower, so they would undo those. Only a rule on everything is a default that expects exceptions.
fn left_out(current: &RuleSet, agent: PrincipalId, body: &SetUpAgent) -> Vec<Finding> {
    let asked = Vec::from_iter(body.ask.iter().flatten().map(|action| probe(agent, action)));
    let is_default = |it: &Rule| it.action.is_every_tool() && it.resource.is_none() && it.when.is_none();
    let finding = |(index, rule): (usize, &PolicyRule)| {
        let rule = Rule::from((PolicyRule { agent_id: Some(agent), ..rule.clone() }, 0));
        let of_company =
            current.around(&rule).into_iter().filter(|it| it.agent_id.is_none() && !is_default(it));
        let is_milder = |wide: &Rule| own_mode(&rule) < own_mode(wide) && rule.lies_within(wide);
        let stricter = of_company
            .filter(|wide| is_milder(wide) || loosens(&rule, wide))
            .chain(asked.iter().filter(|wide| is_milder(wide)))
            .next()?;
        let detail = format!("{} is stricter.", rule_label(stricter));
        Some(Finding { kind: FindingKind::Overruled, rule: index, other: None, detail })
    };
    body.rules.iter().flatten().enumerate().filter_map(finding).collect()
}

/// The agent's rules, each with an id, and with a pointer to the part of the request that asks for it.
fn wanted_rules(
    current: &RuleSet,
    draft: &mut Draft<'_>,
    agent: PrincipalId,
    body: &SetUpAgent,
    left_out: &[Finding],
) -> Ruled<Vec<(PolicyRule, String)>> {
    let invalid =
        |pointer: &str, hint| Refusal::Invalid(vec![FieldError::new(pointer, Flaw::Invalid).because(hint)]);
    // Each step builds on those before it, so `rules` is the policy as it is so far.
    let (mut rules, mut wanted) = (current.clone(), Vec::<(PolicyRule, String)>::new());
    let mut put = |rules: &mut RuleSet, mut rule: PolicyRule, pointer: String| {
        rule.id = Some(rule.id.unwrap_or_else(|| draft.new_id()));
        rules.put(rule.clone(), 0);
        match wanted.iter_mut().find(|(other, _)| other.id == rule.id) {
            Some(earlier) => *earlier = (rule, pointer),
            None => wanted.push((rule, pointer)),
        }
    };

    for (index, rule) in body.rules.iter().flatten().enumerate() {
        let pointer = format!("/rules/{index}");
        if rule.agent_id.is_some() || rule.id.is_some() || rule.version.is_some() {
            return Err(invalid(
                &pointer,
                "These rules are the new agent's: leave out `agent_id`, `id` and `version`.".into(),
            ));
        }
        if left_out.iter().any(|it| it.rule == index) {
            continue;
        }
        let rule = PolicyRule { agent_id: Some(agent), ..rule.clone() };
        let id = Change::twin(&rules, &rule);
        put(&mut rules, PolicyRule { id, ..rule }, pointer);
    }
    // A tool that stands in both lists is asked for.
    let mut listed = BTreeMap::new();
    for (list, actions, mode) in [("allow", &body.allow, Mode::Allow), ("ask", &body.ask, Mode::Approval)] {
        let actions = actions.iter().flatten().enumerate();
        listed.extend(actions.map(|(index, action)| (action, (mode, format!("/{list}/{index}")))));
    }
    let before_lists = rules.clone();
    for (action, (mode, pointer)) in listed {
        let rule = rule_for(&before_lists, agent, action, mode).map_err(|hint| invalid(&pointer, hint))?;
        put(&mut rules, rule, pointer);
    }
    for (index, AmountSource { action, amount_from }) in body.amounts.iter().flatten().enumerate() {
        let pointer = format!("/amounts/{index}");
        let rule = rule_as_it_is(&rules, agent, action).map_err(|hint| invalid(&pointer, hint))?;
        put(&mut rules, PolicyRule { amount_from: Some(amount_from.clone()), ..rule }, pointer);
    }
    Ok(wanted)
}

/// The agent's own rule for an action, with the mode that the action has already. The error is a hint.
fn rule_as_it_is(rules: &RuleSet, agent: PrincipalId, action: &Pattern) -> Result<PolicyRule, String> {
    match narrowest(&rules.around(&probe(agent, action))).map(|rule| own_mode(rule)).max() {
        Some(mode @ (Mode::Allow | Mode::Approval)) => rule_for(rules, agent, action, mode),
        Some(Mode::Deny) | None => {
            Err(format!("No rule permits all of `{action}`: name it in `allow` or `ask` too."))
        }
    }
}

fn narrowest<'a>(rules: &[&'a Rule]) -> impl Iterator<Item = &'a Rule> + Clone {
    rules.iter().copied().filter(|rule| !rules.iter().any(|other| other.is_narrower_than(rule)))
}

/// A rule for all of an agent's calls of an action.
fn probe(agent: PrincipalId, action: &Pattern) -> Rule {
    (PolicyRule { agent_id: Some(agent), ..PolicyRule::new(action.clone(), Class::Write) }, 0).into()
}

/// The agent's own rule for an action. It keeps all that it can of the rule that it narrows, so a payment stays a
/// payment. The error is a hint.
fn rule_for(rules: &RuleSet, agent: PrincipalId, action: &Pattern, mode: Mode) -> Result<PolicyRule, String> {
    let probe = probe(agent, action);
    let wider = rules.around(&probe);
    if let Some(rule) = wider.iter().find(|rule| rule.is_final == Some(true) && own_mode(rule) > mode) {
        return Err(format!("No exception can be made to {}, which is final.", rule_label(rule)));
    }
    let narrowest = narrowest(&wider);
    let strictness =
        |rule: &&Rule| (own_mode(rule), rule.class, Reverse(rule.approval_above.unwrap_or(u64::MAX)));
    let base: &PolicyRule = narrowest.clone().max_by_key(strictness).unwrap_or(&probe);
    if mode == Mode::Allow && base.class.is_blocked() {
        return Err(format!(
            "The policy classes `{action}` as `{}`, which opens only as far as `ask`.",
            base.class
        ));
    }
    // The new rule is an exception to them all, so it must not raise the threshold of any.
    let approval_above =
        narrowest.filter_map(|rule| rule.approval_above).min().filter(|_| mode == Mode::Allow);
    let pauses = mode == Mode::Approval || approval_above.is_some();
    let is_own = (base.agent_id, &base.action) == (Some(agent), action);
    Ok(PolicyRule {
        class: base.class,
        mode: Some(mode),
        approval_above,
        risk_level: base.risk_level,
        approvers: base.approvers.clone().filter(|_| pauses),
        required_authority: base.required_authority.filter(|_| pauses),
        ..if is_own { base.clone() } else { PolicyRule::clone(&probe) }
    })
}
