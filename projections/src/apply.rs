//! Routes each event to the topic that it changes.

use govledger_model::{Action, Event, Fact, Rank, Refusal, Status, TransferStatus, Validity};

use crate::{
    Record, State, access, approvals, billing, company, custody, delegations, feed::Changes, footprints,
    keys, ownership, principals, rights, runs, standing_approvals, step_up, suspension, tasks, tokens,
    tool_calls,
};

/// Applies the events of one command, and returns what they changed, in order.
pub fn apply_command(state: &mut State, events: &[Event]) -> Vec<Record> {
    let before = events.iter().any(rights::may_change_access).then(|| state.clone());
    if events.iter().any(rights::raises_permission_version) {
        state.permission_version += 1;
    }
    let mut records = Vec::new();
    for event in events {
        let mut changes = Changes::new(event, state, &mut records);
        footprints::count(state, event);
        apply(state, event, &mut changes);
        if let Some(signature) = event.fact.signature() {
            keys::use_signature(state, event, signature);
        }
        (state.seq, state.at) = (event.seq, event.at);
    }
    if let (Some(before), Some(last)) = (before, events.last()) {
        let mut changes = Changes::new(last, state, &mut records);
        changes.announce_vacancy(&before, state);
        changes.announce_access(&before, state, events);
    }
    state.approvals.forget_rejections(state.at);
    state.reservations.forget_settlements(state.at);
    records
}

/// Rebuilds a transfer, approval, task, run, action or token from the events whose subject it is.
pub fn recall(events: &[Event]) -> Option<Record> {
    let id = events.first()?.subject?;
    let mut state = State::default();
    let records = events.chunks(1).flat_map(|event| apply_command(&mut state, event));
    records.filter(|record| record.work_id() == Some(id)).last()
}

fn apply(state: &mut State, event: &Event, out: &mut Changes<'_>) {
    use TransferStatus as Transfer;
    use Validity::{Expired, Revoked};
    match &event.fact {
        fact if fact.is_no_change() => {}

        Fact::CompanyCreate(created) => company::create(state, event, created),
        Fact::SettingsUpdate(updated) => company::update_settings(state, updated),
        Fact::PolicySet(set) => state.policy.apply(set),
        Fact::LogUpgrade(upgraded) => company::upgrade(state, upgraded, out),
        Fact::ErasureCreate(erased) => company::erase(state, event, erased, out),
        Fact::LogResume(resumed) => company::resume(state, resumed),
        Fact::LogRotate(rotated) => company::rotate(state, rotated, out),

        Fact::AgentCreate(created) => principals::create(state, event, created, out),
        Fact::AgentUpdate(updated) => principals::update(state, event, updated, out),
        Fact::AgentDelete(_) => {
            principals::set_rank_and_status(state, event, None, Some(Status::Deleted), out)
        }
        Fact::AgentDeprovision(_) => {
            principals::set_rank_and_status(state, event, None, Some(Status::Disabled), out)
        }
        Fact::OwnerAdd(_) => principals::set_rank_and_status(state, event, Some(Rank::Owner), None, out),
        Fact::OwnerRecover(_) => {
            principals::set_rank_and_status(state, event, Some(Rank::Owner), Some(Status::Active), out)
        }

        Fact::TokenIssue(issued) => tokens::issue(state, event, issued, out),
        Fact::TokenRevoke(_) => tokens::end(state, event, Revoked, out),
        Fact::TokenExpire(_) => tokens::end(state, event, Expired, out),
        Fact::TokenStepUp(stepped) => {
            tokens::step_up(state, event, stepped.key.as_ref(), out);
            step_up::use_code(state, event, stepped);
        }
        Fact::TotpEnrol(enrolled) => step_up::enrol(state, event, enrolled),
        Fact::TotpReset(_) => step_up::reset(state, event),
        Fact::Refused(Action::TokenStepUp, refused) if refused.code == Refusal::STEP_UP_FAILED => {
            step_up::count_wrong_code(state, event)
        }

        Fact::KeyAdd(added) => keys::add(state, event, added),
        Fact::KeyVouch(vouched) => keys::vouch(state, event, vouched),
        Fact::KeyRevoke(revoked) => keys::revoke(state, event, revoked),
        Fact::KeyStepUp(_) => tokens::step_up(state, event, None, out),

        Fact::AgentFlag(flagged) => suspension::flag(state, event, flagged.flag_id, flagged.cause, out),
        Fact::AgentLift(_) => suspension::lift(state, event, out),
        Fact::AgentFlagAll(stopped) => suspension::stop(state, event, stopped),
        Fact::AgentLiftAll(lifted) => suspension::lift_stop(state, event, lifted),
        Fact::AgentCustodyLapse(_) => custody::lapse(state, event, out),

        Fact::TransferRequest(requested) => ownership::request(state, event, requested, out),
        Fact::TransferAccept(accepted) => ownership::accept(state, event, accepted, out),
        Fact::TransferComplete(_) => ownership::complete(state, event, out),
        Fact::TransferReject(_) => ownership::end(state, event, Transfer::Rejected, out),
        Fact::TransferCancel(_) => ownership::end(state, event, Transfer::Cancelled, out),
        Fact::TransferExpire(_) => ownership::end(state, event, Transfer::Expired, out),
        Fact::TransferSupersede(_) => ownership::end(state, event, Transfer::ForceAssigned, out),
        Fact::TransferForceAssign(assigned) => ownership::force_assign(state, event, assigned, out),
        Fact::TransferEscalate(_) => ownership::escalate(event, out),

        Fact::SpaceCreate(_) => access::create_space(state, event, out),
        Fact::SpaceOperatorSet(set) => access::set_space_operator(state, event, set, out),
        Fact::ChannelCreate(created) => access::create_channel(state, event, created, out),
        Fact::ChannelOperatorSet(set) => access::set_channel_operator(state, event, set, out),
        Fact::GroupCreate(_) => access::create_group(state, event, out),
        Fact::GroupMemberAdd(member) => access::set_member(state, event, member.user_id, Some(member), out),
        Fact::GroupMemberRemove(left) | Fact::GroupMemberExpire(left) => {
            access::set_member(state, event, left.user_id, None, out)
        }
        Fact::GrantCreate(created) => access::create_grant(state, event, created, out),
        Fact::GrantRevoke(_) => access::end_grant(state, event, Revoked, out),
        Fact::GrantExpire(_) => access::end_grant(state, event, Expired, out),

        Fact::AgentBillingModeSet(set)
        | Fact::AgentCredentialHolderSet(set)
        | Fact::AgentBillingModeSetAll(set) => {
            billing::set(state, event, set, out);
        }
        Fact::AgentHeartbeat(report) => billing::report(state, event, report, out),

        Fact::DelegationCreate(created) => delegations::create(state, event, created, out),
        Fact::DelegationRevoke(_) => delegations::end(state, event, Revoked, out),
        Fact::DelegationExpire(_) => delegations::end(state, event, Expired, out),

        Fact::ApprovalRequest(requested) => approvals::request(state, event, requested, out),
        Fact::ApprovalDecide(decided) => approvals::decide(state, event, decided, out),
        Fact::ApprovalConsume(_) => approvals::consume(state, event, out),
        Fact::ApprovalExpire(ended) => approvals::expire(state, event, ended, out),
        Fact::ApprovalWithdraw(_) => approvals::withdraw(state, event, out),
        Fact::StandingApprovalCreate(created) => standing_approvals::create(state, event, created, out),
        Fact::StandingApprovalRevoke(ended) => standing_approvals::end(state, event, Revoked, ended, out),
        Fact::StandingApprovalExpire(ended) => standing_approvals::end(state, event, Expired, ended, out),

        Fact::TaskCreate(task) | Fact::TaskUpdate(task) | Fact::TaskDispatch(task) => {
            tasks::change(state, event, task, out)
        }
        Fact::ReviewDeliver(delivered) => tasks::deliver(event, delivered, out),

        Fact::RunStart(started) => runs::start(state, event, started, out),
        Fact::RunEvent(_) => runs::record_event(event, out),
        Fact::RunFinish(finished) => runs::finish(state, event, finished, out),
        Fact::CapabilityIssue(issued) => runs::issue_capability(state, event, issued, out),
        Fact::SpendRecord(spent) => runs::record_spend(event, spent, out),

        Fact::ToolCall(called) => tool_calls::authorize(state, event, called, out),
        Fact::ActionSettle(settled) => tool_calls::settle(state, event, settled, out),
        Fact::ActionCorrect(corrected) => tool_calls::correct(state, event, corrected, out),
        Fact::ActionExpire(_) => tool_calls::expire(state, event, out),

        Fact::TokenRevokeAll(_)
        | Fact::LogAccept(_)
        | Fact::RefusalAggregate(_)
        | Fact::LogClockReset(_)
        | Fact::Refused(..) => {}
    }
}
