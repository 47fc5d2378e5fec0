//! The path of every tool call: its run, its delegation, the policy, and an approval where that asks for one.

mod clearance;

use govledger_model::{
    ActionId, ActionSettled, ActionStatus, ApprovalConsumed, ApprovalId, ApprovalRequested, CallTool, Fact,
    Forbidden, Kind, Label, PolicyOutcome, PrincipalId, Refusal, RunId, RunStarted, Settle, TextRecord,
    Timestamp, ToolCalled, Within, limits,
};
use govledger_policy::{Call, Verdict, first_permitting};
use govledger_projections::{Principal, Record, State};

use self::clearance::Clearance;
use crate::engine::answers::Reply;
use crate::engine::draft::Draft;
use crate::topics::approvals::{self, ApprovalRequest};
use crate::topics::chains::{self, Authority};

use crate::topics::{runs, suspension};
use crate::{Caller, Keys, Ruled, require};

/// Authorizes a call, or pauses it for a person's approval.
pub(crate) fn call(by: &Caller<'_>, draft: &mut Draft<'_>, within: &Within, sent: &CallTool) -> Ruled {
    let agent = by.principal().ok_or(Forbidden::RootNotAllowed)?;
    let call = &Call::new(agent.id, sent);
    let run = find_run(by, draft, agent, within, &call.action)?;
    let named = sent.approval_id.map(|id| approvals::find(by, draft, id)).transpose()?;
    let (authority, verdict) = judge(by.state, call, by.now)?;
    require(run.is_none_or(|run| by.state.runs.get(run).is_some()), Refusal::RunFinished)?;
    let amount = verdict.amount;
    let has_room =
        amount.unwrap_or(0) == 0 || by.state.reservations.count_of(agent.id) < limits::OPEN_RESERVATIONS;
    require(has_room, Refusal::LimitReached("This agent has 10,000 unsettled calls. Settle some."))?;

    let (approval, standing) =
        match clearance::find(by, draft.context.keys, call, &verdict, named.as_deref())? {
            Clearance::Unneeded => (None, None),
            Clearance::Approved(id, request_digest) => (Some((id, request_digest)), None),
            Clearance::Standing(id, subject_digest, arguments_digest) => {
                (None, Some((id, subject_digest, arguments_digest)))
            }
            Clearance::Lacking => return pause(by, draft, call, &verdict, run, authority),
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
        action_type: call.action.clone(),
        amount,
        amount_from_arguments: amount != sent.amount,
        sent_amount: sent.amount.filter(|_| amount != sent.amount),
        delegation_chain: authority.chain,
        scope: authority.scope.clone(),
        resource_pattern: authority.resource_pattern.cloned(),
        policy_revision: by.state.policy.revision,
        policy_rule: None,
        rule_ids: verdict.rule_ids(),
        counted_by: verdict.counted_by(),
        class: verdict.class(),
        would_deny: verdict.would_deny,
        approval_id: approval.map(|(id, _)| id),
        request_digest: approval.map(|(_, digest)| digest),
        standing_approval_id: standing.map(|(id, ..)| id),
        subject_digest: standing.map(|(_, digest, _)| digest),
        arguments_digest: standing.and_then(|(.., digest)| digest),
    };
    let id: ActionId = draft.new_id();
    draft.record_with(id, Fact::ToolCall(called), TextRecord::of_call(sent));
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
            require(first_permitting(&claims.scopes, action).is_some(), Forbidden::OutsideCapability)?;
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

/// The delegation that allows a call, and the verdict of a policy that allows or pauses it.
fn judge<'a>(state: &'a State, call: &Call<'_>, now: Timestamp) -> Ruled<(Authority<'a>, Verdict<'a>)> {
    // The budget goes by the amount that the policy finds, but a missing delegation is the first thing to tell.
    let verdict = state.policy.judge(call, now);
    let authority = chains::for_call(state, call, verdict.amount, now)?;
    match verdict.outcome {
        PolicyOutcome::Allow | PolicyOutcome::Approval => Ok((authority, verdict)),
        PolicyOutcome::Deny => Err(Refusal::PolicyDenied(verdict.grounds(call))),
        PolicyOutcome::NoRule => Err(Refusal::NoMutationPolicy(verdict.grounds(call))),
        PolicyOutcome::LimitExceeded => {
            Err(Refusal::LimitExceeded(verdict.grounds(call), verdict.resets_at().unwrap_or(now)))
        }
    }
}

/// Records a new approval, and refuses the call with its id.
fn pause(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    call: &Call<'_>,
    verdict: &Verdict<'_>,
    run_id: Option<RunId>,
    authority: Authority<'_>,
) -> Ruled {
    let ask = ApprovalRequest::of_call(call, verdict.amount)?;
    let (requested, text) = ask.open(by, draft.context.keys, verdict.risk_level(), None)?;
    let requested = ApprovalRequested {
        class: verdict.class(),
        required_authority: verdict.required_authority(),
        approvers: verdict.approvers(),
        rule_ids: verdict.rule_ids(),
        run_id,
        delegation_chain: authority.chain,
        ..requested
    };
    let id = draft.new_id();
    draft.record_with(id, Fact::ApprovalRequest(requested), text);
    Err(Refusal::ApprovalRequired(id, verdict.grounds(call)))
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
        rule_ids: action.rule_ids.clone(),
        counted_by: call.counted_by.clone(),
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
        Ok(self
            .state
            .agents
            .get(id)
            .ok_or(Refusal::NotFound)
            .and_then(|agent| self.would_authorize(keys, agent, call)))
    }

    pub(crate) fn would_authorize(&self, keys: &Keys, agent: &Principal, sent: &CallTool) -> Ruled<()> {
        suspension::require_unsuspended(self.state, agent)?;
        require(agent.kind != Kind::Human, Forbidden::ModelOnly)?;
        if self.is(agent.id) {
            require_holders_token(self, agent)?;
        }
        let call = &Call::new(agent.id, sent);
        let (_, verdict) = judge(self.state, call, self.now)?;
        match clearance::find(self, keys, call, &verdict, None)? {
            Clearance::Lacking => {
                Err(Refusal::ApprovalRequired(ApprovalId::default(), verdict.grounds(call)))
            }
            Clearance::Unneeded | Clearance::Approved(..) | Clearance::Standing(..) => Ok(()),
        }
    }
}
