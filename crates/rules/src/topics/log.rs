//! Commands about the log itself.

use std::collections::BTreeSet;

use govledger_model::{
    Actor, Cause, ClockReset, Ended, Erase, Erased, Fact, FieldError, Flaw, LogRotated, NoData, Reason,
    Refusal, RunFinished, RunStatus, TextRecord, Token, TokenKind, Validity,
};
use govledger_projections::State;

use crate::engine::answers::Reply;
use crate::engine::draft::{Draft, NO_SUBJECT};
use crate::topics::{keys, suspension, tokens};
use crate::{Caller, Changes, Context, Ruled, Supplied};

/// So many sequences fit in one event.
const SEQUENCES_PER_EVENT: usize = 3_000;
/// And so many ids of tokens.
const TOKENS_PER_EVENT: usize = 1_500;

/// An owner erases the text of some events with its copies, or of all that are by or about a person. Nothing brings
/// it back.
pub(crate) fn erase(by: &Caller<'_>, draft: &mut Draft<'_>, body: &Erase) -> Ruled {
    body.principal_id.map(|id| by.agent(id)).transpose()?;
    by.require_owner()?;
    by.require_step_up()?;
    let (sequences, copies) = match (&body.sequences, draft.supplied()) {
        (Some(listed), Some(Supplied::Texts(copies))) => (listed, &copies[..]),
        (Some(sequences), _) | (None, Some(Supplied::Texts(sequences))) => (sequences, &[][..]),
        (None, _) => return Err(Refusal::invalid("/sequences", Flaw::Required)),
    };
    if let Some(index) = sequences.iter().position(|seq| !(1..=by.state.seq).contains(seq)) {
        return Err(Refusal::invalid(format!("/sequences/{index}"), Flaw::OutOfRange));
    }
    // Otherwise an owner could erase a deed, and then why it was erased.
    if let Some(index) = body.sequences.iter().flatten().position(|seq| by.state.is_erasure(*seq)) {
        let flaw = FieldError::new(format!("/sequences/{index}"), Flaw::Invalid)
            .because("This event is an erasure, whose reason cannot be erased.");
        return Err(Refusal::Invalid(vec![flaw]));
    }
    let sequences = Vec::from_iter(BTreeSet::from_iter(
        sequences.iter().chain(copies).copied().filter(|seq| !by.state.is_erasure(*seq)),
    ));
    for chunk in sequences.chunks(SEQUENCES_PER_EVENT).chain(sequences.is_empty().then_some(&[][..])) {
        let erased = Erased { sequences: chunk.to_vec(), principal_id: body.principal_id };
        draft.record_reasoned(body.principal_id.map_or(NO_SUBJECT, Into::into), Fact::ErasureCreate(erased));
    }
    Ok(Reply::Erasure(sequences).created())
}

/// Root gives up a lost history. That may have held flags and revocations, so every model is flagged, and
/// every token, key, capability and approval is void.
pub(crate) fn resume(by: &Caller<'_>, draft: &mut Draft<'_>) -> Ruled {
    let Some(Supplied::Resumption(resumed)) = draft.supplied() else {
        return Err(Refusal::Conflict("This log cannot be resumed. Import a good export."));
    };
    let (state, cause) = (by.state, Cause::Resumption);
    // A flag that is open gets this reason too, so that the end of an emergency stop does not lift it.
    for model in
        state.agents.models().filter(|model| model.flag.is_none() || !state.company.is_of_version_1())
    {
        suspension::raise(draft, model, Some(cause), Vec::new());
    }
    tokens::revoke_all(draft, state.tokens.after(None), cause);
    keys::revoke_all(draft, state.keys.after(None), cause);
    for approval in state.approvals.open() {
        draft.record(approval.id, Fact::ApprovalExpire(Ended::by(cause)));
    }
    for standing in
        state.standing_approvals.after(None).filter(|standing| standing.status == Validity::Active)
    {
        draft.record(standing.id, Fact::StandingApprovalRevoke(Ended::by(cause)));
    }
    for run in state.runs.open().filter(|run| state.runs.capability_count(run.id) > 0) {
        let finished =
            RunFinished { status: RunStatus::Cancelled, cause: Some(cause), delegation_chain: Vec::new() };
        draft.record(run.id, Fact::RunFinish(finished));
    }
    draft.record_reasoned(NO_SUBJECT, Fact::LogResume(resumed.clone()));
    Ok(Reply::Company)
}

/// The operator replaces the master key, from which every TOTP secret derives. Nothing is lost, so all else goes on.
///
/// A locked token waits for a code that nobody can give any more. It is unlocked only if its holder has no key, and no
/// other token with which to enrol, since its minter may have kept it.
pub fn rotate(
    state: &State,
    next: LogRotated,
    reason: Option<&Reason>,
    context: &Context<'_>,
) -> Option<Changes> {
    let mut draft = Draft::new(state, context, Actor::ROOT, context.clock.max(state.at));
    for person in state.authenticators.people() {
        draft.record(person, Fact::TotpReset(Ended::by(Cause::Rotation)));
    }
    let is_interactive = |token: &&Token| token.kind == TokenKind::Interactive && !token.invitation;
    let is_shut_out = |token: &&Token| {
        let mut held = state.tokens.held_by(token.principal_id).filter(is_interactive);
        !state.has_key(token.principal_id) && held.all(|held| held.locked)
    };
    let locked = state.tokens.after(None).filter(is_interactive).filter(|token| token.locked);
    let unlocked_token_ids =
        locked.filter(is_shut_out).map(|token| token.id).take(TOKENS_PER_EVENT).collect();
    let rotated = Fact::LogRotate(LogRotated { unlocked_token_ids, ..next });
    draft.record_with(NO_SUBJECT, rotated, TextRecord::reason(reason));
    draft.finish()
}

/// Root takes a database as it is, although no anchor shows that it has lost nothing.
pub(crate) fn accept(draft: &mut Draft<'_>) -> Ruled {
    draft.record_reasoned(NO_SUBJECT, Fact::LogAccept(NoData {}));
    Ok(Reply::Company)
}

/// Root lets the log's time go back to the clock's.
pub(crate) fn reset_clock(by: &Caller<'_>, draft: &mut Draft<'_>) -> Ruled {
    draft.record_reasoned(NO_SUBJECT, Fact::LogClockReset(ClockReset { previous_at: by.state.at }));
    Ok(Reply::Company)
}
