//! Changing the policy. What a policy makes of a call is the business of `govledger_policy`.

mod reports;
pub(crate) mod review;

use std::collections::BTreeSet;

use govledger_model::{
    ApprovalKind, Cause, Ended, Fact, FieldError, Flaw, PolicyRule, PrincipalId, Refusal, RuleId, Seq,
    SetPolicy, Text, limits,
};
use govledger_policy::{Call, Change, PolicyState, STEPS_PER_CALL, flaws};
use uuid::Uuid;

use crate::engine::answers::Reply;
use crate::engine::draft::{Draft, NO_SUBJECT};
use crate::{Caller, Ruled, require};

/// The most work that one change spends on judging open approvals anew. Those beyond it end.
const STEPS_PER_CHANGE: usize = 20 * STEPS_PER_CALL;

/// Replaces the policy, and records what differs.
pub(crate) fn set(by: &Caller<'_>, draft: &mut Draft<'_>, body: &SetPolicy) -> Ruled {
    by.require_owner()?;
    draft.match_version(by.state.policy.revision)?;
    let (change, _) = Change::to(&by.state.policy, body, || draft.new_id());
    record(by, draft, NO_SUBJECT, &change, &|index| format!("/rules/{index}"))?;
    Ok(Reply::Policy)
}

/// Adds a rule, unless one says just the same.
pub(crate) fn add_rule(by: &Caller<'_>, draft: &mut Draft<'_>, rule: &PolicyRule) -> Ruled {
    by.require_owner()?;
    require_own_id(rule, None)?;
    let twin = Change::twin(&by.state.policy.rules, rule);
    let id = twin.unwrap_or_else(|| draft.new_id());
    put(by, draft, id, rule).map(|reply| if twin.is_some() { reply } else { reply.created() })
}

pub(crate) fn set_rule(by: &Caller<'_>, draft: &mut Draft<'_>, id: RuleId, rule: &PolicyRule) -> Ruled {
    require_editable(by, draft, id)?;
    require_own_id(rule, Some(id))?;
    put(by, draft, id, rule)
}

pub(crate) fn remove_rule(by: &Caller<'_>, draft: &mut Draft<'_>, id: RuleId) -> Ruled {
    require_editable(by, draft, id)?;
    record(by, draft, id.0, &Change { removed: vec![id], ..Change::default() }, &|_| String::new())?;
    Ok(Reply::Rule(id))
}

fn require_editable(by: &Caller<'_>, draft: &Draft<'_>, id: RuleId) -> Ruled<()> {
    let version = by.rule(id)?.rule.version;
    by.require_owner()?;
    draft.match_version(version.unwrap_or_default())
}

fn require_own_id(rule: &PolicyRule, own: Option<RuleId>) -> Ruled<()> {
    let flaw =
        FieldError::new("/id", Flaw::Invalid).because("The server gives each rule its id. Leave it out.");
    require(rule.id.is_none() || rule.id == own, Refusal::Invalid(vec![flaw]))
}

fn put(by: &Caller<'_>, draft: &mut Draft<'_>, id: RuleId, rule: &PolicyRule) -> Ruled {
    let mut change = Change::default();
    change.put(&by.state.policy.rules, 0, id, rule);
    record(by, draft, id.0, &change, &|_| String::new())?;
    Ok(Reply::Rule(id))
}

/// Checks and records a change, after the end of each approval that it outdates. `pointer` says where the request has
/// the rule of an index. Returns the new policy.
pub(crate) fn record(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    subject: Uuid,
    change: &Change,
    pointer: &dyn Fn(usize) -> String,
) -> Ruled<PolicyState> {
    let (before, after) = (&by.state.policy, validated(by, change, pointer)?);
    if change.loosens_a_guard(&before.rules, &after.rules) {
        by.require_step_up()?;
    }
    expire_outdated(by, draft, change, &after);
    for set in change.events(before.revision) {
        draft.record(subject, Fact::PolicySet(set));
    }
    Ok(after)
}

/// The policy after a change that is valid. A rule that the change leaves as it is needs no check.
fn validated(by: &Caller<'_>, change: &Change, pointer: &dyn Fn(usize) -> String) -> Ruled<PolicyState> {
    let (before, mut names, mut errors) = (&by.state.policy, BTreeSet::new(), Vec::new());
    let replaced: BTreeSet<_> =
        change.put.iter().filter_map(|(_, it)| it.id).chain(change.removed.clone()).collect();
    for (index, rule) in &change.put {
        let is_kept =
            |name: &str| before.rules.named(name).is_some_and(|other| !replaced.contains(&other.id()));
        let taken = rule.name.as_ref().filter(|name| is_kept(name) || !names.insert(*name));
        let taken = taken.map(|name| {
            FieldError::new("/name", Flaw::Duplicate).because(format!("Another rule is called \"{name}\"."))
        });
        let at_rule = |flaw: FieldError| FieldError { pointer: pointer(*index) + &flaw.pointer, ..flaw };
        errors.extend(
            flaws(rule).into_iter().chain(taken).map(at_rule).take(limits::LIST_ITEMS - errors.len()),
        );
    }
    require(errors.is_empty(), Refusal::Invalid(errors))?;
    for agent in
        change.put.iter().filter_map(|(_, rule)| rule.agent_id).chain(change.observed.iter().copied())
    {
        by.agent(agent)?;
    }
    for group in change.put.iter().filter_map(|(_, rule)| rule.approvers.as_ref()?.group_id) {
        by.state.access.group(group).ok_or(Refusal::NotFound)?;
    }
    let mut after = before.clone();
    change.events(before.revision).iter().for_each(|set| after.apply(set));
    require(
        after.rules.iter().len().max(after.observed().len()) <= limits::RULES
            && after.rules.size_bytes() <= limits::POLICY_BYTES,
        Refusal::LimitReached(
            "A policy has at most 20,000 rules of 12 MiB together, and 20,000 observed agents. Remove some.",
        ),
    )?;
    Ok(after)
}

/// Ends each approval whose call other rules now decide, or whose call can no longer be read.
fn expire_outdated<'a>(by: &Caller<'a>, draft: &mut Draft<'_>, change: &'a Change, after: &'a PolicyState) {
    let (state, ended) = (by.state, Ended::by(Cause::PolicyChanged));
    let (mut reaches, mut steps) = (change.reach(&state.policy.rules, &after.rules), 0);
    let mut is_outdated = |draft: &mut Draft<'_>,
                           agent: PrincipalId,
                           action: &'a str,
                           presentation: Option<Seq>| {
        reaches(agent, action)
            && draft.presented_call(presentation).filter(|_| steps < STEPS_PER_CHANGE).is_none_or(|sent| {
                let call = Call::new(agent, &sent);
                let [old, new] = [&state.policy, after].map(|policy| policy.judge(&call, by.now));
                steps += old.steps + new.steps;
                !old.rests_on_the_same_as(&new)
            })
    };
    for approval in state.approvals.open().filter(|approval| approval.kind == ApprovalKind::ToolCall) {
        let presentation = approval.presentation.as_ref().and_then(Text::seq);
        if is_outdated(draft, approval.requested_by, &approval.action_type, presentation) {
            draft.record(approval.id, Fact::ApprovalExpire(ended.clone()));
        }
    }
    for (standing, call) in state.standing_approvals.live() {
        if is_outdated(draft, standing.agent_id, &standing.action_type, call.presentation) {
            draft.record(standing.id, Fact::StandingApprovalExpire(ended.clone()));
        }
    }
}
