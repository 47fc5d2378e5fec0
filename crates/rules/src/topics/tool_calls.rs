//! The path of every tool call: its run, its delegation, the policy, and an approval where that asks for one.

mod clearance;

use govledger_model::{
    ActionId, ActionSettled, ActionStatus, ApprovalConsumed, ApprovalId, ApprovalRequested, CallTool, Fact,
    Forbidden, Kind, Label, Mode, PrincipalId, Refusal, RunId, RunStarted, Settle, TextRecord, Timestamp,
    ToolCalled, Within, limits,
};
use govledger_projections::{Principal, Record, State};

use self::clearance::Clearance;
use crate::engine::answers::Reply;
use crate::engine::draft::Draft;
use crate::topics::approvals::{self, ApprovalRequest};
use crate::topics::chains::{self, Authority};
use crate::topics::policy::{self, Classification};
use crate::topics::{patterns, runs, suspension};
use crate::{Caller, Keys, Ruled, require};

/// Authorizes a call, or pauses it for a person's approval.
pub(crate) fn call(by: &Caller<'_>, draft: &mut Draft<'_>, within: &Within, call: &CallTool) -> Ruled {
    let (agent, action, keys) =
        (by.principal().ok_or(Forbidden::RootNotAllowed)?, call.tool.as_tool_action(), draft.context.keys);
    let run = find_run(by, draft, agent, within, &action)?;
    let named = call.approval_id.map(|id| approvals::find(by, draft, id)).transpose()?;
    let (authority, rule) = judge(by.state, agent, &action, call, by.now)?;
    require(run.is_none_or(|run| by.state.runs.get(run).is_some()), Refusal::RunFinished)?;
    let amount = call.amount;
    let has_room =
        amount.unwrap_or(0) == 0 || by.state.reservations.count_of(agent.id) < limits::OPEN_RESERVATIONS;
    require(has_room, Refusal::LimitReached("This agent has 10,000 unsettled calls. Settle some."))?;

    let (approval, standing) =
        match clearance::find(by, keys, agent.id, &action, call, rule, named.as_deref())? {
            Clearance::Unneeded => (None, None),
            Clearance::Approved(id, request_digest) => (Some((id, request_digest)), None),
            Clearance::Standing(id, subject_digest) => (None, Some((id, subject_digest))),
            Clearance::Lacking(rule) => {
                return pause(
                    by,
                    draft,
                    &ApprovalRequest::of_call(agent.id, &action, call)?,
                    rule,
                    run,
                    authority,
                );
            }
        };
    let run_id = match (run, within) {
        (None, Within::Session(session)) => open_session(by, draft, agent, session)?,
        (run, _) => run.ok_or(Refusal::NotFound)?,
    };
    if let Some((id, request_digest)) = approval {
        draft.record(
            id,
            Fact::ApprovalConsume(ApprovalConsumed { request_digest, delegation_chain: Vec::new() }),
        );
    }
    let called = ToolCalled {
        run_id,
        action_type: action,
        amount,
        delegation_chain: authority.chain,
        scope: authority.scope.clone(),
        resource_pattern: authority.resource_pattern.cloned(),
        policy_revision: by.state.policy.revision,
        policy_rule: rule.map(|rule| rule.index),
        class: rule.map(|rule| rule.class),
        would_deny: rule.is_none(),
        approval_id: approval.map(|(id, _)| id),
        request_digest: approval.map(|(_, digest)| digest),
        standing_approval_id: standing.map(|(id, _)| id),
        subject_digest: standing.map(|(_, digest)| digest),
    };
    let text = TextRecord {
        resource: call.resource.clone(),
        arguments: call.arguments.clone(),
        ..TextRecord::default()
    };
    let id: ActionId = draft.new_id();
    draft.record_with(id, Fact::ToolCall(called), text);
    Ok(Reply::work(id).created())
}

/// The run that a call is in, and that the caller may call in it. None for a session's first call.
fn find_run(
    by: &Caller<'_>,
    draft: &Draft<'_>,
    agent: &Principal,
    within: &Within,
    action: &str,
) -> Ruled<Option<RunId>> {
    match within {
        Within::Run(id) => {
            require(runs::find(by, draft, *id)?.agent_id == agent.id, Forbidden::NotAParty)?;
            Ok(Some(*id))
        }
        Within::Session(session) => {
            require(agent.kind == Kind::Model, Forbidden::ModelOnly)?;
            require_holders_token(by, agent)?;
            Ok(by.state.runs.of_session(draft.context.keys.member(agent.id, "session", session)))
        }
        Within::Capability => {
            let claims = by.capability().ok_or(Refusal::Unauthenticated)?;
            require(patterns::first_match(&claims.scopes, action).is_some(), Forbidden::OutsideCapability)?;
            Ok(Some(claims.run_id))
        }
    }
}

/// A session's run is not dispatched, so I1 cannot be checked there. A personal agent's token must instead have
/// been minted by its credential holder.
fn require_holders_token(by: &Caller<'_>, agent: &Principal) -> Ruled<()> {
    let holder = agent.billing.holder();
    require(holder.is_none() || holder == by.member()?.1.original_minter_id, Refusal::NotHolder)
}

/// The delegation that allows a call, and the rule that classes it. No rule means that the agent is observed.
fn judge<'a>(
    state: &'a State,
    agent: &Principal,
    action: &str,
    call: &CallTool,
    now: Timestamp,
) -> Ruled<(Authority<'a>, Option<Classification>)> {
    let authority = chains::for_call(state, agent.id, action, call, now)?;
    match policy::classify(&state.policy, agent.id, action, call) {
        Some(rule) if rule.mode == Mode::Deny => Err(Refusal::PolicyDenied),
        None if !state.policy.observe_agent_ids.contains(&agent.id) => Err(Refusal::NoMutationPolicy),
        rule => Ok((authority, rule)),
    }
}

/// Records a new approval, and refuses the call with its id.
fn pause(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    ask: &ApprovalRequest<'_>,
    rule: Classification,
    run_id: Option<RunId>,
    authority: Authority<'_>,
) -> Ruled {
    let (requested, text) = ask.open(by, draft.context.keys, rule.risk_level, None)?;
    let (class, required_authority) = (Some(rule.class), rule.required_authority);
    let requested = ApprovalRequested {
        class,
        required_authority,
        run_id,
        delegation_chain: authority.chain,
        ..requested
    };
    let id = draft.new_id();
    draft.record_with(id, Fact::ApprovalRequest(requested), text);
    Err(Refusal::ApprovalRequired(id))
}

fn open_session(by: &Caller<'_>, draft: &mut Draft<'_>, agent: &Principal, session: &Label) -> Ruled<RunId> {
    let started = RunStarted {
        session_digest: Some(draft.context.keys.member(agent.id, "session", session)),
        idle_seconds: Some(limits::SESSION_IDLE_SECONDS),
        ..runs::start_of(by, agent)?
    };
    let id = draft.new_id();
    draft.record_with(
        id,
        Fact::RunStart(started),
        TextRecord { session: Some(session.clone()), ..TextRecord::default() },
    );
    Ok(id)
}

/// Records, once, how an authorized call went and what it cost. A model cannot settle for less than was reserved.
pub(crate) fn settle(by: &Caller<'_>, draft: &mut Draft<'_>, id: ActionId, body: &Settle) -> Ruled {
    let call = match draft.work(id) {
        Some(Record::Action(call)) if by.sees_action(&call.action) => call,
        _ => return Err(Refusal::NotFound),
    };
    let action = &call.action;
    require(by.is(action.agent_id) || by.is_owner_or_admin(), Forbidden::NotAParty)?;
    require(
        action.status == ActionStatus::Authorized && by.now < call.settles_before(),
        Refusal::AlreadySettled,
    )?;
    let is_model = by.principal().is_some_and(|caller| caller.kind == Kind::Model);
    let amount = if is_model { body.amount.max(action.amount) } else { body.amount.or(action.amount) };
    let raise = amount.unwrap_or(0).saturating_sub(action.amount.unwrap_or(0));
    let mut links = action.delegation_chain.iter().filter_map(|id| by.state.delegations.get(*id));
    let sums_fit = links.all(|link| link.budget_used.saturating_add(raise) <= limits::AMOUNT);
    require(
        sums_fit,
        Refusal::LimitReached("The delegation's total would pass 2^53 - 1. Check the amount."),
    )?;
    let settled = ActionSettled {
        outcome: body.outcome,
        amount,
        reserved: action.amount,
        reported_amount: body.amount.filter(|_| body.amount != amount),
        agent_id: action.agent_id,
        run_id: action.run_id,
        action_type: action.action_type.clone(),
        class: action.class,
        delegation_chain: action.delegation_chain.clone(),
        policy_revision: action.policy_revision,
        would_deny: action.would_deny,
        approval_id: action.approval_id,
        standing_approval_id: action.standing_approval_id,
        authorized_seq: call.seq,
        authorized_at: action.authorized_at,
    };
    draft.record(id, Fact::ActionSettle(settled));
    Ok(Reply::work(id))
}

impl Caller<'_> {
    /// Whether an agent's call would be authorized now, by the same steps as the call itself. The outer error
    /// is for a caller who may not ask: an agent may about itself, and those who see everything about any.
    pub fn evaluate(
        &self,
        keys: &Keys,
        id: PrincipalId,
        call: &CallTool,
    ) -> Result<Result<(), Refusal>, Refusal> {
        require(self.is(id) || self.sees_everything(), Forbidden::NotAParty)?;
        let decide = || {
            let (agent, action) =
                (self.state.agents.get(id).ok_or(Refusal::NotFound)?, call.tool.as_tool_action());
            suspension::require_unsuspended(self.state, agent)?;
            require(agent.kind != Kind::Human, Forbidden::ModelOnly)?;
            if self.is(id) {
                require_holders_token(self, agent)?;
            }
            let (_, rule) = judge(self.state, agent, &action, call, self.now)?;
            let is_lacking =
                matches!(clearance::find(self, keys, id, &action, call, rule, None)?, Clearance::Lacking(_));
            require(!is_lacking, Refusal::ApprovalRequired(ApprovalId::default()))
        };
        Ok(decide())
    }
}
