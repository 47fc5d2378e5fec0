//! Approvals: another person's decision on exactly one request, usable once.

mod approvers;
mod envelope;
pub(crate) mod standing;

use std::sync::Arc;

use govledger_model::{
    Approval, ApprovalConsumed, ApprovalDecided, ApprovalId, ApprovalKind, ApprovalRequested, ApprovalStatus,
    Class, ConsumeApproval, DecideApproval, Digest, Fact, Forbidden, NoData, Refusal, RefusalKind,
    RequestApproval, Ruling, Scope, Statement, Text, TextRecord, Timestamp, Unusable,
};
use govledger_projections::Record;

pub(crate) use self::envelope::{ApprovalRequest, Binding};
use crate::engine::answers::Reply;
use crate::engine::digests;
use crate::engine::draft::Draft;

use crate::{Caller, Ruled, require};

/// Asks for approval of a native action. Nothing in its payload can approve it.
pub(crate) fn request(by: &Caller<'_>, draft: &mut Draft<'_>, body: &RequestApproval) -> Ruled {
    digests::require_exact("/subject", &body.subject)?;
    digests::require_exact("/request_payload", &body.request_payload)?;
    let delegation_chain = by.require_scope(Scope::ApprovalRequest)?;
    let required_authority = match body.request_payload.get("required_authority") {
        Some(value) => {
            Some(value.as_str().and_then(|word| word.parse().ok()).ok_or(Refusal::ApprovalAuthorityUnknown)?)
        }
        None => None,
    };
    let ask = ApprovalRequest {
        kind: ApprovalKind::NativeAction,
        requester: by.member()?.0.id,
        action: &body.action_type,
        resource: Some(body.subject.clone()),
        arguments: Some(&body.request_payload),
        amount: None,
        call: None,
    };
    let (requested, text) = ask.open(by, draft.context.keys, body.risk_level, body.expires_at)?;
    let requested = ApprovalRequested { required_authority, delegation_chain, ..requested };
    let text = TextRecord { subject: ask.resource, risk_domain: Some(body.risk_domain.clone()), ..text };
    let id: ApprovalId = draft.new_id();
    draft.record_with(id, Fact::ApprovalRequest(requested), text);
    Ok(Reply::work(id).created())
}

/// A person other than the requester decides, on the request that they were shown.
pub(crate) fn decide(by: &Caller<'_>, draft: &mut Draft<'_>, id: ApprovalId, body: &DecideApproval) -> Ruled {
    let approval = find(by, draft, id)?;
    draft.refusal_kind = Some(match approval.kind {
        ApprovalKind::ToolCall => RefusalKind::ToolCallApproval,
        ApprovalKind::NativeAction => RefusalKind::NativeActionApproval,
    });
    by.require_decider(&approval, body.decision)?;
    if body.remember.is_some() {
        by.require_owner()?;
    }
    // Saying no lets nothing happen, so it needs no code and no signature. A signature shows all that a code would.
    let (approves, is_blocked) =
        (body.decision == Ruling::Approved, approval.class.is_some_and(Class::is_blocked));
    let must_sign = by.may_be_requester_of(&approval)
        || (approves && (approval.approvers.iter().any(|it| it.signed) || (is_blocked && by.has_key())));
    if approves && (is_blocked || by.must_prove_presence(&approval)) && !must_sign && body.signature.is_none()
    {
        by.require_step_up()?;
    }
    match approval.status_at(by.now) {
        ApprovalStatus::Pending => {}
        ApprovalStatus::Expired => return Err(Refusal::ApprovalNotUsable(why_expired(&approval))),
        ApprovalStatus::Withdrawn => return Err(Refusal::ApprovalNotUsable(Unusable::Withdrawn)),
        ApprovalStatus::Approved | ApprovalStatus::Rejected | ApprovalStatus::Consumed => {
            return Err(Refusal::ApprovalNotUsable(Unusable::AlreadyDecided));
        }
    }
    let seen =
        (body.subject_digest, body.request_digest, body.presentation_digest, body.presentation_revision);
    let Approval { subject_digest, request_digest, presentation_digest, presentation_revision, .. } =
        *approval;
    require(
        seen == (subject_digest, request_digest, presentation_digest, presentation_revision),
        Refusal::ApprovalDigestMismatch,
    )?;
    let is_erased =
        approval.presentation.as_ref().and_then(Text::seq).is_some_and(|seq| by.state.is_erased(seq));
    require(!is_erased || body.decision == Ruling::Rejected, Refusal::ApprovalNotUsable(Unusable::Erased))?;
    let (decider, _) = by.member()?;
    let others = approval.approved_by.iter().copied().filter(|approver| *approver != decider.id);
    let people: Vec<_> = others.chain([decider.id]).collect();
    let partial = body.decision == Ruling::Approved && !by.are_enough_for(&approval, &people);
    // A quorum can come to be met without a decision, when an earlier approver rejoins its group. Then any of them may
    // approve again, to conclude it.
    let is_mere_repeat = partial && approval.approved_by.contains(&decider.id);
    require(!is_mere_repeat, Refusal::ApprovalNotUsable(Unusable::AlreadyDecided))?;

    let request_hash = draft.request_hash();
    require(request_hash.is_some() || body.signature.is_none(), Refusal::NotFound)?;
    let statement = Statement::decision(id, body, request_hash.unwrap_or_default());
    let signature = by.signed(draft, statement, body.signature.as_deref(), must_sign)?;
    if let Some(key) = signature.as_ref().and_then(|it| by.state.keys.with_fingerprint(&it.key)) {
        by.require_no_admin_among(&key.minters)?;
    }

    let standing_approval_id = match &body.remember {
        Some(remember) => standing::remember(by, draft, &approval, remember)?,
        None => None,
    };
    let decided = ApprovalDecided {
        decision: body.decision,
        partial,
        // What the decider sent, so that an audit can compare it with the request for itself.
        request_digest: body.request_digest,
        presentation_digest: body.presentation_digest,
        standing_approval_id,
        signature,
    };
    draft.record_reasoned(id, Fact::ApprovalDecide(decided));
    Ok(Reply::work(id))
}

/// The requester takes back a request that it has not used. So may an owner, or one who approved it, once it can no
/// longer be rejected.
pub(crate) fn withdraw(by: &Caller<'_>, draft: &mut Draft<'_>, id: ApprovalId) -> Ruled {
    let approval = find(by, draft, id)?;
    let has_approved = approval.approved_by.iter().chain(&approval.decided_by).any(|id| by.is(*id));
    let is_overseer = approval.status != ApprovalStatus::Pending && (has_approved || by.is_owner());
    require(by.is(approval.requested_by) || is_overseer, Forbidden::NotAParty)?;
    match check_usable(&approval, &[approval.request_digest], by.now) {
        Ok(()) | Err(Unusable::Pending) => draft.record_reasoned(id, Fact::ApprovalWithdraw(NoData {})),
        Err(ended) => return Err(Refusal::ApprovalNotUsable(ended)),
    }
    Ok(Reply::work(id))
}

/// The requester uses up the approval of a native action, for the very payload that was approved.
pub(crate) fn consume(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    id: ApprovalId,
    body: &ConsumeApproval,
) -> Ruled {
    digests::require_exact("/request_payload", &body.request_payload)?;
    let approval = find(by, draft, id)?;
    let delegation_chain = by.require_scope(Scope::ApprovalRequest)?;
    let ask = ApprovalRequest {
        kind: ApprovalKind::NativeAction,
        requester: by.member()?.0.id,
        action: &approval.action_type,
        resource: None,
        arguments: Some(&body.request_payload),
        amount: None,
        call: None,
    };
    let digests =
        draft.context.keys.generations().map(|keys| ask.request_digest(&keys, approval.subject_digest));
    let (digests, request_digest) = (digests.collect::<Ruled<Vec<_>>>()?, approval.request_digest);
    check_usable(&approval, &digests, by.now).map_err(Refusal::ApprovalNotUsable)?;
    require(!by.may_be_approver_of(&approval), Refusal::SelfApproval)?;
    draft.record(id, Fact::ApprovalConsume(ApprovalConsumed { request_digest, delegation_chain }));
    Ok(Reply::work(id))
}

/// An approval authorizes one request, once, before it ends. A request has a digest under each master key.
pub(crate) fn check_usable(approval: &Approval, request: &[Digest], now: Timestamp) -> Result<(), Unusable> {
    match approval.status_at(now) {
        _ if !request.contains(&approval.request_digest) => Err(Unusable::RequestMismatch),
        ApprovalStatus::Rejected => Err(Unusable::Rejected),
        ApprovalStatus::Expired => Err(why_expired(approval)),
        ApprovalStatus::Consumed => Err(Unusable::Consumed),
        ApprovalStatus::Withdrawn => Err(Unusable::Withdrawn),
        ApprovalStatus::Pending => Err(Unusable::Pending),
        ApprovalStatus::Approved => Ok(()),
    }
}

fn why_expired(approval: &Approval) -> Unusable {
    approval.expiry_reason.map_or(Unusable::Expired, |_| Unusable::PolicyChanged)
}

pub(crate) fn find(by: &Caller<'_>, draft: &Draft<'_>, id: ApprovalId) -> Ruled<Arc<Approval>> {
    match draft.work(id) {
        Some(Record::Approval(approval)) if by.sees_approval(&approval) => Ok(approval),
        _ => Err(Refusal::NotFound),
    }
}
