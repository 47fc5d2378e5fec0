//! The path of every tool call: its run, its delegation, the policy, and an approval where that asks for one.

mod clearance;

use govledger_model::{
    ActionId, ApprovalConsumed, ApprovalId, ApprovalRequested, BillingMode, CallTool, Fact, FieldError, Flaw,
    Forbidden, Kind, Label, PolicyOutcome, PrincipalId, Refusal, Run, RunId, RunStarted, TextRecord,
    Timestamp, ToolCalled, Within, limits,
};
use govledger_policy::{Call, Verdict, first_permitting};
use govledger_projections::{Principal, State};

use self::clearance::Clearance;
use crate::engine::answers::Reply;
use crate::engine::draft::Draft;
use crate::topics::approvals::{self, ApprovalRequest};
use crate::topics::chains::{self, Authority};

use crate::topics::{runs, suspension};
use crate::{Caller, Keys, Ruled, engine::secrets::Masking, require};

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
    let mut text = TextRecord::of_call(sent);
    let decided_on_secret = mask(draft, &mut text)?
        && rests_on_a_secret(
            by,
            &text.clone().into_call(sent.tool.clone(), sent.amount),
            &authority,
            &verdict,
        );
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
        decided_on_secret,
    };
    let id: ActionId = draft.new_id();
    draft.record_masked(id, Fact::ToolCall(called), text);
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
            let run = runs::find(by, draft, *id)?;
            require(run.agent_id == agent.id, Forbidden::NotAParty)?;
            require_holders_token(by, agent, Some(&run))?;
            Ok(Some(*id))
        }
        Within::Session(session) => {
            require(agent.kind == Kind::Model, Forbidden::ModelOnly)?;
            require_holders_token(by, agent, None)?;
            let open_under = |keys: Keys| by.state.runs.of_session(keys.member(agent.id, "session", session));
            Ok(draft.context.keys.generations().find_map(open_under))
        }
        Within::Capability => {
            let claims = by.capability().ok_or(Refusal::Unauthenticated)?;
            require(first_permitting(&claims.scopes, action).is_some(), Forbidden::OutsideCapability)?;
            require_holders_token(by, agent, by.state.runs.get(claims.run_id).map(AsRef::as_ref))?;
            Ok(Some(claims.run_id))
        }
    }
}

/// Whoever has a personal agent's credential runs on its holder's subscription, so that must have come from the holder.
/// A task's run that started on company billing stays on it.
fn require_holders_token(by: &Caller<'_>, agent: &Principal, run: Option<&Run>) -> Ruled<()> {
    let is_exempt =
        run.is_some_and(|run| run.session.is_none() && run.billing_mode == BillingMode::Organization);
    let Some(holder) = agent.billing.holder().filter(|_| !is_exempt) else { return Ok(()) };
    let token = match by.capability() {
        Some(claims) => by.state.tokens.get(claims.token_id).ok_or(Refusal::Unauthenticated)?,
        None => by.member()?.1,
    };
    let source =
        if token.principal_id == agent.id { token.original_minter_id } else { Some(token.principal_id) };
    require(source == Some(holder), Refusal::NotHolder)
}

/// The delegation that allows a call, and the verdict of a policy that allows or pauses it.
fn judge<'a>(state: &'a State, call: &Call<'_>, now: Timestamp) -> Ruled<(Authority<'a>, Verdict<'a>)> {
    // The budget goes by the amount that the policy finds, but a missing delegation is the first thing to tell.
    let verdict = state.policy.judge(call, now);
    let authority = chains::for_call(state, call, verdict.amount, now)?;
    let grounds = || verdict.grounds(call, &state.settings().currency);
    match verdict.outcome {
        PolicyOutcome::Allow | PolicyOutcome::Approval => Ok((authority, verdict)),
        PolicyOutcome::Deny => Err(Refusal::PolicyDenied(grounds())),
        PolicyOutcome::NoRule => Err(Refusal::NoMutationPolicy(grounds())),
        PolicyOutcome::LimitExceeded => {
            Err(Refusal::LimitExceeded(grounds(), verdict.resets_at().unwrap_or(now)))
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
    let (requested, mut text) = ask.open(by, draft.context.keys, verdict.risk_level(), None)?;
    let decided_on_secret = mask(draft, &mut text)?
        && text
            .presentation
            .as_ref()
            .and_then(|shown| shown.call())
            .is_none_or(|shown| rests_on_a_secret(by, &shown, &authority, verdict));
    let requested = ApprovalRequested {
        decided_on_secret,
        class: verdict.class(),
        required_authority: verdict.required_authority(),
        approvers: verdict.approvers(),
        rule_ids: verdict.rule_ids(),
        run_id,
        delegation_chain: authority.chain,
        ..requested
    };
    let id = draft.new_id();
    draft.record_masked(id, Fact::ApprovalRequest(requested), text);
    Err(Refusal::ApprovalRequired(id, verdict.grounds(call, &by.state.settings().currency)))
}

/// Masks the text of a call that may go ahead, which must be stored whole. Returns whether it had a secret.
fn mask(draft: &Draft<'_>, text: &mut TextRecord) -> Ruled<bool> {
    let masking = draft.mask(text);
    let flaw = || {
        FieldError::new("", Flaw::TooLong).because("With its secrets masked, a resource, command or note is too long to be stored. Send fewer secrets.")
    };
    if masking == Masking::Cut { Err(Refusal::Invalid(vec![flaw()])) } else { Ok(masking == Masking::Masked) }
}

/// The real call is what is judged, so that a mask hides nothing from a rule. An audit has only the masked one, and
/// must be told where that would have been judged otherwise.
fn rests_on_a_secret(
    by: &Caller<'_>,
    masked: &CallTool,
    authority: &Authority<'_>,
    verdict: &Verdict<'_>,
) -> bool {
    let stated = |it: &Verdict<'_>| (it.rule_ids(), it.counted_by(), it.would_deny, it.needs_own_approval());
    !judge(by.state, &Call::new(by.id().unwrap_or_default(), masked), by.now).is_ok_and(
        |(other_authority, other)| {
            other_authority == *authority
                && other.rests_on_the_same_as(verdict)
                && stated(&other) == stated(verdict)
        },
    )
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
            require_holders_token(self, agent, None)?;
        }
        let call = &Call::new(agent.id, sent);
        let (_, verdict) = judge(self.state, call, self.now)?;
        match clearance::find(self, keys, call, &verdict, None)? {
            Clearance::Lacking => Err(Refusal::ApprovalRequired(
                ApprovalId::default(),
                verdict.grounds(call, &self.state.settings().currency),
            )),
            Clearance::Unneeded | Clearance::Approved(..) | Clearance::Standing(..) => Ok(()),
        }
    }
}
