//! What every command goes through, before and after its own rule.

use govledger_model::{
    Action, Actor, Command, DecideApproval, Forbidden, IssueToken, Kind, Refusal, Senders, Seq, limits,
};
use govledger_projections::State;

use crate::engine::answers;
use crate::engine::changes::Trial;
use crate::engine::draft::Draft;
use crate::topics::{
    access, approvals, billing, company, delegations, departure, grants, i1, keys, log, ownership, policy,
    principals, promotion, runs, setup, step_up, suspension, tasks, tokens, tool_calls,
};
use crate::{
    Caller, Changes, Context, Credential, Request, Ruled, Success, Verdict, engine::refusals, require,
    topics::settlements,
};

/// Decides a command: authenticates, runs its rule, and checks the invariants on what would result.
/// It keeps all of those events, or only the refusal.
pub fn decide(state: &State, request: &Request<'_>, context: &Context<'_>) -> Verdict {
    let by = match Caller::of(state, request, context) {
        Ok(by) => by,
        Err(refusal) => return Verdict { changes: None, outcome: Err(refusal) },
    };
    let mut draft = Draft::new(state, context, by.actor(), by.now).answering(request);
    match carry_out(&by, &mut draft, request.command) {
        Ok((changes, success)) => Verdict { changes, outcome: Ok(success) },
        Err(refusal) => Verdict {
            changes: refusals::record(&by, draft, request.command, &refusal),
            outcome: Err(refusal),
        },
    }
}

/// The caller, if it may be given a stored answer again: not if its token has ended since, or it is suspended.
/// Where this is `None`, [`decide`] refuses.
pub fn may_replay(state: &State, request: &Request<'_>, context: &Context<'_>) -> Option<Actor> {
    let by = Caller::of(state, request, context).ok()?;
    admit(&by, request.command).ok().map(|()| by.actor())
}

/// The events whose presentations [`decide`] needs as [`Supplied::Calls`](crate::Supplied::Calls). A change of the
/// policy judges open approvals anew, and a standing approval binds arguments, but state holds no text.
pub fn calls_needed(state: &State, request: &Request<'_>, context: &Context<'_>) -> Vec<Seq> {
    let command = request.command;
    let changes_policy = command.action() == Action::PolicySet || matches!(command, Command::SetUpAgent(_));
    let has_approvals =
        || state.approvals.open().next().is_some() || state.standing_approvals.live().next().is_some();
    let may_need_any =
        matches!(command, Command::DecideApproval(_, DecideApproval { remember: Some(_), .. }))
            || (changes_policy && has_approvals());
    let Some(by) = may_need_any.then(|| Caller::of(state, request, context).ok()).flatten() else {
        return Vec::new();
    };
    let mut draft = Draft::new(state, context, by.actor(), by.now).answering(request);
    _ = check_request(&by, command).and_then(|()| rule(&by, &mut draft, command));
    draft.calls_needed.sort_unstable();
    draft.calls_needed.dedup();
    draft.calls_needed
}

fn carry_out(by: &Caller<'_>, draft: &mut Draft<'_>, command: &Command) -> Ruled<(Option<Changes>, Success)> {
    check_request(by, command)?;
    let reply = rule(by, draft, command)?;
    let Some(changes) = draft.finish() else { return Ok((None, answers::answer(by, draft, reply, None)?)) };
    if i1::is_untouched_by(&changes.events)
        && let Some(success) = answers::of_call(&reply, &changes.events)
    {
        return Ok((Some(changes), success));
    }
    let trial = Trial::of(by.state, &changes.events);
    require_room(by, &trial.state)?;
    let conflicts = i1::conflicts(&trial.state, &changes.events, by.now);
    require(conflicts.count == 0, Refusal::I1Violation(conflicts))?;
    let success = answers::answer(by, draft, reply, Some(&trial))?;
    Ok((Some(changes.tried(trial)), success))
}

/// A model in a loop must not fill the server's memory with things that outlast their revocation.
fn require_room(by: &Caller<'_>, after: &State) -> Ruled<()> {
    let Some(model) = by.principal().filter(|caller| caller.kind == Kind::Model) else { return Ok(()) };
    let most = limits::MODEL_FOOTPRINT_BYTES.max(by.state.footprint(model.id));
    let detail =
        "This model has made 64 MiB of delegations, agents and open tasks. Finish its tasks, or replace it.";
    require(after.footprint(model.id) <= most, Refusal::LimitReached(detail))
}

/// The checks that come before a command's own.
pub(crate) fn check_request(by: &Caller<'_>, command: &Command) -> Ruled<()> {
    // A company that does not exist yet has no settings to check against.
    let is_founding = command.action() == Action::CompanyCreate;
    let flaws = if is_founding { Vec::new() } else { command.flaws(by.now, by.state.settings()) };
    require(flaws.is_empty(), Refusal::Invalid(flaws))?;
    admit(by, command)
}

/// Whether this kind of caller may send this kind of command at all.
fn admit(by: &Caller<'_>, command: &Command) -> Ruled<()> {
    let (operation, senders) = (command.operation(), command.senders());
    let Some(principal) = by.principal() else {
        return require(matches!(senders, Senders::Root | Senders::TokensAndRoot), Forbidden::RootNotAllowed);
    };
    require(by.passkey().is_none() || matches!(command, Command::IssueToken(_)), Refusal::Unauthenticated)?;
    require(senders != Senders::Capabilities || by.capability().is_some(), Refusal::Unauthenticated)?;
    if !operation.works_while_suspended {
        suspension::require_unsuspended(by.state, principal)?;
    }
    let takes_capability = matches!(senders, Senders::Capabilities | Senders::TokensAndCapabilities);
    require(takes_capability || by.capability().is_none(), Forbidden::OutsideCapability)?;
    require(senders != Senders::Root, Forbidden::RootOnly)?;
    require(!by.is_invited() || operation.works_while_locked, Forbidden::InvitationOnly)?;
    require(!by.is_locked() || operation.works_while_locked, Refusal::StepUpRequired)
}

/// Hands each command to its rule.
pub(crate) fn rule(by: &Caller<'_>, draft: &mut Draft<'_>, command: &Command) -> Ruled {
    match command {
        Command::CreateCompany(body) => company::create(by, draft, body),
        Command::UpdateSettings(body) => company::update_settings(by, draft, body),

        Command::CreateAgent(body) => principals::create(by, draft, body),
        Command::SetUpAgent(body) => setup::set_up(by, draft, body),
        Command::UpdateAgent(id, body) => principals::update(by, draft, *id, body),
        Command::DeleteAgent(id) => departure::delete(by, draft, *id),
        Command::Deprovision(id, body) => departure::deprovision(by, draft, *id, body),
        Command::AddOwner(body) => promotion::add_owner(by, draft, body),

        Command::IssueToken(body @ IssueToken { recover: Some(whom), .. }) => {
            promotion::recover(by, draft, whom, body)
        }
        Command::IssueToken(_) if by.passkey().is_some() => keys::sign_in(by, draft),
        Command::IssueToken(body) => tokens::issue(by, draft, body),
        Command::RevokeToken(id) => tokens::revoke(by, draft, *id),
        Command::RevokeAllTokens(id, _) => tokens::revoke_held(by, draft, *id),
        Command::EnrolTotp => step_up::enrol(by, draft),
        Command::StepUp(body) => step_up::step_up(by, draft, body),
        Command::ResetTotp(id) => step_up::reset(by, draft, *id),

        Command::Invite(id) => keys::invite(by, draft, *id),
        Command::AddKey(body) => keys::add(by, draft, body),
        Command::VouchForKey(id, body) => keys::vouch(by, draft, *id, body),
        Command::RevokeKey(id, body) => keys::revoke(by, draft, *id, body),
        Command::StepUpByKey(body) => keys::step_up(by, draft, body),

        Command::Flag(id, _) => suspension::flag(by, draft, *id),
        Command::Lift(id, body) => suspension::lift(by, draft, *id, body),
        Command::FlagAll(_) => suspension::flag_all(by, draft),
        Command::LiftAll(body) => suspension::lift_all(by, draft, body),

        Command::RequestTransfer(id, body) => ownership::request(by, draft, *id, body),
        Command::AcceptTransfer(agent, id, _) => ownership::accept(by, draft, *agent, *id),
        Command::RejectTransfer(agent, id, _) => ownership::reject(by, draft, *agent, *id),
        Command::CancelTransfer(agent, id, _) => ownership::cancel(by, draft, *agent, *id),
        Command::ForceAssign(id, body) => ownership::force_assign(by, draft, *id, body),

        Command::CreateSpace(body) => access::create_space(by, draft, body),
        Command::CreateChannel(id, body) => access::create_channel(by, draft, *id, body),
        Command::SetSpaceOperator(id, body) => access::set_space_operator(by, draft, *id, body),
        Command::SetChannelOperator(id, body) => access::set_channel_operator(by, draft, *id, body),
        Command::CreateGroup(body) => access::create_group(by, draft, body),
        Command::AddMember(id, body) => access::add_member(by, draft, *id, body),
        Command::RemoveMember(id, person) => access::remove_member(by, draft, *id, *person),
        Command::CreateGrant(body) => grants::create(by, draft, body),
        Command::RevokeGrant(id, _) => grants::revoke(by, draft, *id),

        Command::SetBillingMode(id, body) => billing::set_mode(by, draft, *id, body),
        Command::SetCredentialHolder(id, body) => billing::set_holder(by, draft, *id, body),
        Command::SetAllBillingModes(body) => billing::set_all(by, draft, body),
        Command::Heartbeat(body) => billing::heartbeat(by, draft, body),

        Command::CreateDelegation(body) => delegations::create(by, draft, body),
        Command::RevokeDelegation(id, _) => delegations::revoke(by, draft, *id),
        Command::SetPolicy(body) => policy::set(by, draft, body),
        Command::AddRule(rule) => policy::add_rule(by, draft, rule),
        Command::SetRule(id, rule) => policy::set_rule(by, draft, *id, rule),
        Command::RemoveRule(id) => policy::remove_rule(by, draft, *id),

        Command::RequestApproval(body) => approvals::request(by, draft, body),
        Command::DecideApproval(id, body) => approvals::decide(by, draft, *id, body),
        Command::ConsumeApproval(id, body) => approvals::consume(by, draft, *id, body),
        Command::WithdrawApproval(id, _) => approvals::withdraw(by, draft, *id),
        Command::RevokeStandingApproval(id, _) => approvals::standing::revoke(by, draft, *id),

        Command::CreateTask(body) => tasks::create(by, draft, body),
        Command::UpdateTask(id, body) => tasks::update(by, draft, *id, body),
        Command::Dispatch(id, body) => tasks::dispatch(by, draft, *id, body),
        Command::DeliverReview(id, body) => tasks::deliver(by, draft, *id, body),

        Command::RecordRunEvent(id, body) => runs::record_event(by, draft, *id, body),
        Command::FinishRun(id, body) => runs::finish(by, draft, *id, body),
        Command::IssueCapability(id, body) => runs::issue_capability(by, draft, *id, body),
        Command::RecordSpend(body) => runs::record_spend(by, draft, body),

        Command::CallTool(within, call) => tool_calls::call(by, draft, within, call),
        Command::Settle(id, body) => settlements::settle(by, draft, *id, body),
        Command::CorrectSettlement(id, body) => settlements::correct(by, draft, *id, body),

        Command::Erase(body) => log::erase(by, draft, body),
        Command::ResumeLog(_) => log::resume(by, draft),
        Command::AcceptLog(_) => log::accept(draft),
        Command::ResetClock(_) => log::reset_clock(by, draft),
    }
}

impl<'a> Caller<'a> {
    /// The sender of a request, at the time that its events would have.
    pub(crate) fn of(state: &'a State, request: &Request<'a>, context: &Context<'_>) -> Ruled<Self> {
        let goes_back =
            matches!((request.command, request.credential), (Command::ResetClock(_), Credential::Root));
        let now = if goes_back { context.clock } else { context.clock.max(state.at) };
        let by = Self::new(state, request.credential, now)?;
        Ok(if request.ignores_step_up && !request.dry_run {
            by.without_step_up()
        } else {
            by.dry_run(request.dry_run)
        })
    }
}
