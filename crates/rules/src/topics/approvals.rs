//! Approvals: another person's decision on exactly one request, usable once.

mod envelope;

use std::sync::Arc;

use govledger_model::{
    Approval, ApprovalConsumed, ApprovalDecided, ApprovalId, ApprovalKind, ApprovalRequested, ApprovalStatus,
    Authority, Class, ConsumeApproval, DecideApproval, Digest, Ended, Fact, Forbidden, Refusal, RefusalKind,
    Remember, RequestApproval, Ruling, Scope, StandingApprovalCreated, StandingApprovalId, Text, TextRecord,
    Timestamp, TokenKind, Unusable, Validity,
};
use govledger_projections::{Principal, Record, State};

pub(crate) use self::envelope::{ApprovalRequest, Binding};
use crate::engine::answers::Reply;
use crate::engine::digests;
use crate::engine::draft::Draft;
use crate::engine::visibility::visible;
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
    require_decider(by, &approval)?;
    if body.remember.is_some() {
        by.require_owner()?;
    }
    if approval.class.is_some_and(Class::is_blocked) {
        by.require_step_up()?;
    }
    match approval.status_at(by.now) {
        ApprovalStatus::Pending => {}
        ApprovalStatus::Expired => return Err(Refusal::ApprovalNotUsable(Unusable::Expired)),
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
    let standing_approval_id =
        body.remember.as_ref().and_then(|remember| remember_call(draft, &approval, remember));
    let decided = ApprovalDecided {
        decision: body.decision,
        // What the decider sent, so that an audit can compare it with the request for itself.
        request_digest: body.request_digest,
        presentation_digest: body.presentation_digest,
        standing_approval_id,
    };
    draft.record_reasoned(id, Fact::ApprovalDecide(decided));
    Ok(Reply::work(id))
}

fn require_decider(by: &Caller<'_>, approval: &Approval) -> Ruled<()> {
    if approval.required_authority == Some(Authority::Owner) {
        by.require_reserved()?;
    }
    require(!by.is(approval.requested_by), Refusal::SelfApproval)?;
    by.require_owner_or_admin()?;
    let (_, token) = by.member()?;
    require(token.kind == TokenKind::Interactive, Forbidden::InteractiveTokenRequired)?;
    // A requester who minted the decider's token may have kept it, and could approve themselves. Owners mint most
    // tokens, so where the requester is an owner, a step-up with that token lifts the refusal.
    let by_an_owner = by.state.agents.get(approval.requested_by).is_some_and(Principal::is_owner);
    let is_cleared = by_an_owner && token.stepped_up_at.is_some();
    let may_be_kept = by.state.tokens.minters(token).any(|minter| minter == approval.requested_by);
    require(!may_be_kept || is_cleared, Refusal::SelfApproval)
}

/// Makes a standing approval, unless the call is of a kind that always pauses.
fn remember_call(
    draft: &mut Draft<'_>,
    approval: &Approval,
    remember: &Remember,
) -> Option<StandingApprovalId> {
    let can_recur = approval.kind == ApprovalKind::ToolCall
        && approval.has_resource
        && approval.required_authority.is_none();
    let created = StandingApprovalCreated {
        approval_id: approval.id,
        agent_id: approval.requested_by,
        action_type: approval.action_type.clone(),
        subject_digest: approval.subject_digest,
        policy_revision: approval.policy_revision,
        max_amount: remember.max_amount.or(approval.amount).filter(|_| can_recur)?,
        risk_level: approval.risk_level,
        expires_at: remember.expires_at,
    };
    let id = draft.new_id();
    draft.record(id, Fact::StandingApprovalCreate(created));
    Some(id)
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
    };
    let request_digest = ask.request_digest(draft.context.keys, approval.subject_digest)?;
    check_usable(by.state, &approval, request_digest, by.now).map_err(Refusal::ApprovalNotUsable)?;
    draft.record(id, Fact::ApprovalConsume(ApprovalConsumed { request_digest, delegation_chain }));
    Ok(Reply::work(id))
}

/// An approval authorizes one request, under the policy of its time, before it expires.
pub(crate) fn check_usable(
    state: &State,
    approval: &Approval,
    request: Digest,
    now: Timestamp,
) -> Result<(), Unusable> {
    match approval.status_at(now) {
        _ if approval.request_digest != request => Err(Unusable::RequestMismatch),
        ApprovalStatus::Rejected => Err(Unusable::Rejected),
        ApprovalStatus::Expired => Err(Unusable::Expired),
        ApprovalStatus::Consumed => Err(Unusable::Consumed),
        _ if approval.policy_revision != state.policy.revision => Err(Unusable::PolicyChanged),
        ApprovalStatus::Pending => Err(Unusable::Pending),
        ApprovalStatus::Approved => Ok(()),
    }
}

/// An owner or admin ends a standing approval.
pub(crate) fn revoke_standing(by: &Caller<'_>, draft: &mut Draft<'_>, id: StandingApprovalId) -> Ruled {
    let standing = visible(by.state.approvals.standing(id), |standing| by.sees_standing_approval(standing))?;
    by.require_owner_or_admin()?;
    let no_change = standing.status != Validity::Active;
    draft.record_reasoned(id, Fact::StandingApprovalRevoke(Ended { cause: None, no_change }));
    Ok(Reply::StandingApproval(id))
}

pub(crate) fn find(by: &Caller<'_>, draft: &Draft<'_>, id: ApprovalId) -> Ruled<Arc<Approval>> {
    match draft.work(id) {
        Some(Record::Approval(approval)) if by.sees_approval(&approval) => Ok(approval),
        _ => Err(Refusal::NotFound),
    }
}
