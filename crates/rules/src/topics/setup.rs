//! Creating an agent with all that it needs, in one command.

use std::{cmp::Reverse, collections::BTreeMap};

use govledger_model::{
    Class, CreateDelegation, FieldError, Flaw, IssueToken, Mode, Pattern, PolicyRule, PrincipalId, Refusal,
    SetUpAgent,
};
use govledger_policy::{Change, Rule, RuleSet, own_mode, rule_label};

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

    // A tool that stands in both lists is asked for.
    let mut wanted = BTreeMap::new();
    for (list, actions, mode) in [("allow", &body.allow, Mode::Allow), ("ask", &body.ask, Mode::Approval)] {
        wanted.extend(
            actions
                .iter()
                .flatten()
                .enumerate()
                .map(|(index, action)| (action, (mode, format!("/{list}/{index}")))),
        );
    }
    let (mut change, mut rule_ids) = (Change::default(), Vec::new());
    for (index, (action, (mode, pointer))) in wanted.iter().enumerate() {
        let rule = rule_for(&staged.policy.rules, agent, action, *mode)
            .map_err(|hint| Refusal::Invalid(vec![FieldError::new(pointer, Flaw::Invalid).because(hint)]))?;
        rule_ids.push(rule.id.unwrap_or_else(|| draft.new_id()));
        change.put(&staged.policy.rules, index, rule_ids[index], &rule);
    }
    change
        .observed
        .extend((body.observe == Some(true) && !staged.policy.is_observed(agent)).then_some(agent));
    let pointer = |index| wanted.values().nth(index).map(|(_, pointer)| pointer.clone()).unwrap_or_default();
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
    let reply = Reply::AgentSetup { delegation, token: draft.last_subject(), rule_ids, scopes_without_rule };
    Ok(if is_new { reply.created() } else { reply })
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
    let narrowest =
        wider.iter().copied().filter(|rule| !wider.iter().any(|other| other.is_narrower_than(rule)));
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
