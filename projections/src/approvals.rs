//! Open approvals, and recent rejections.

use std::sync::Arc;

use govledger_model::{
    Approval, ApprovalDecided, ApprovalId, ApprovalKind, ApprovalRequested, ApprovalStatus, Cause,
    DecisionContract, Digest, Ended, Event, ExpiryReason, FeedType, PrincipalId, ResourceKind, Ruling, Text,
    Timestamp,
};
use imbl::{OrdMap, OrdSet};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Minters, Record, State, Timer,
    feed::Changes,
    index::{self, Index},
};

/// A rejected request, which stays refused until its approval would have expired.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rejection {
    pub approval_id: ApprovalId,
    pub expires_at: Timestamp,
}

/// All that can still bear on whether a call may go ahead.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Approvals {
    open: OrdMap<ApprovalId, Arc<Approval>>,
    by_request: Index<Digest, ApprovalId>,
    by_requester: Index<PrincipalId, ApprovalId>,
    minters: OrdMap<ApprovalId, Minters>,
    rejections: Index<Digest, Rejection>,
    rejections_by_expiry: OrdSet<(Timestamp, Digest, ApprovalId)>,
}

impl Approvals {
    /// The pending or approved approval with this id.
    pub fn get(&self, id: ApprovalId) -> Option<&Arc<Approval>> {
        self.open.get(&id)
    }

    /// Every pending or approved approval.
    pub fn open(&self) -> impl DoubleEndedIterator<Item = &Approval> {
        index::after(&self.open, None)
    }

    /// The open approvals of the request with this digest.
    pub fn of_request(&self, request: Digest) -> impl Iterator<Item = &Arc<Approval>> {
        self.by_request.get(request).filter_map(|id| self.get(id))
    }

    /// The minters of the credential that asked for an open approval. Any of them could be the one who asked.
    pub fn minters(&self, id: ApprovalId) -> Minters {
        self.minters.get(&id).cloned().unwrap_or_default()
    }

    /// How many open approvals a principal has asked for.
    pub fn count_of(&self, requester: PrincipalId) -> usize {
        self.by_requester.count(requester)
    }

    /// The rejection that still binds the request with this digest.
    pub fn rejection(&self, request: Digest, now: Timestamp) -> Option<Rejection> {
        self.rejections.get(request).find(|rejection| now.is_before(rejection.expires_at))
    }

    /// Frees the memory of rejections that bind no longer. Nobody can observe it, so it needs no event.
    pub(crate) fn forget_rejections(&mut self, now: Timestamp) {
        while let Some(&(expires_at, request, approval_id)) =
            self.rejections_by_expiry.get_min().filter(|first| first.0 <= now)
        {
            self.rejections_by_expiry.remove_min();
            self.rejections.set(request, Rejection { approval_id, expires_at }, false);
        }
    }
}

pub(crate) fn is_open(approval: &Approval) -> bool {
    matches!(approval.status, ApprovalStatus::Pending | ApprovalStatus::Approved)
}

pub(crate) fn request(
    state: &mut State,
    event: &Event,
    requested: &ApprovalRequested,
    out: &mut Changes<'_>,
) {
    let is_native = requested.kind == ApprovalKind::NativeAction;
    let approval = Approval {
        id: event.subject_as(),
        kind: requested.kind,
        status: ApprovalStatus::Pending,
        action_type: requested.action_type.clone(),
        class: requested.class,
        risk_level: requested.risk_level,
        risk_domain: is_native.then(|| Text::at(event.seq)),
        subject: is_native.then(|| Text::at(event.seq)),
        request_payload: None,
        required_authority: requested.required_authority,
        amount: requested.amount,
        has_resource: requested.has_resource,
        run_id: requested.run_id,
        policy_revision: requested.policy_revision,
        rule_ids: requested.rule_ids.clone(),
        approvers: requested.approvers.clone(),
        approved_by: Vec::new(),
        requested_by: event.actor.id.unwrap_or_default(),
        requester_name: None,
        requested_at: event.at,
        expires_at: requested.expires_at,
        subject_digest: requested.subject_digest,
        request_digest: requested.request_digest,
        presentation_digest: requested.presentation_digest,
        presentation_revision: requested.presentation_revision,
        presentation: Some(Text::at(event.seq)),
        decision_contract: DecisionContract { verification_supported: true },
        decided_by: None,
        decided_at: None,
        reason: None,
        consumed_at: None,
        expiry_reason: None,
        standing_approval_id: None,
    };
    let minters = state.minters_of(event.actor);
    state.approvals.minters.insert(approval.id, minters);
    announce(FeedType::ApprovalRequested, &approval, out);
    put(state, approval, out);
}

pub(crate) fn decide(state: &mut State, event: &Event, decided: &ApprovalDecided, out: &mut Changes<'_>) {
    let Some(mut pending) = open(state, event) else { return };
    if decided.decision == Ruling::Approved && !pending.approvers.is_empty() {
        pending.approved_by.extend(event.actor.id.filter(|approver| !pending.approved_by.contains(approver)));
    }
    if decided.partial {
        announce(FeedType::ApprovalPartlyApproved, &pending, out);
        return put(state, pending, out);
    }
    let approval = Approval {
        status: if decided.decision == Ruling::Approved {
            ApprovalStatus::Approved
        } else {
            ApprovalStatus::Rejected
        },
        decided_by: event.actor.id,
        decided_at: Some(event.at),
        reason: Some(Text::at(event.seq)),
        standing_approval_id: decided.standing_approval_id,
        ..pending
    };
    if approval.status == ApprovalStatus::Rejected {
        let rejection = Rejection { approval_id: approval.id, expires_at: approval.expires_at };
        state.approvals.rejections.set(approval.request_digest, rejection, true);
        state.approvals.rejections_by_expiry.insert((
            approval.expires_at,
            approval.request_digest,
            approval.id,
        ));
    }
    announce(FeedType::ApprovalDecided, &approval, out);
    put(state, approval, out);
}

pub(crate) fn consume(state: &mut State, event: &Event, out: &mut Changes<'_>) {
    let Some(approved) = open(state, event) else { return };
    put(state, Approval { status: ApprovalStatus::Consumed, consumed_at: Some(event.at), ..approved }, out);
}

pub(crate) fn expire(state: &mut State, event: &Event, ended: &Ended, out: &mut Changes<'_>) {
    let Some(unused) = open(state, event) else { return };
    let approval =
        Approval { status: ApprovalStatus::Expired, expiry_reason: expiry_reason(ended), ..unused };
    if approval.expiry_reason.is_some() {
        announce(FeedType::ApprovalEnded, &approval, out);
    }
    put(state, approval, out);
}

pub(crate) fn expiry_reason(ended: &Ended) -> Option<ExpiryReason> {
    (ended.cause == Some(Cause::PolicyChanged)).then_some(ExpiryReason::PolicyChanged)
}

pub(crate) fn withdraw(state: &mut State, event: &Event, out: &mut Changes<'_>) {
    let Some(unused) = open(state, event) else { return };
    let approval = Approval { status: ApprovalStatus::Withdrawn, ..unused };
    announce(FeedType::ApprovalEnded, &approval, out);
    put(state, approval, out);
}

fn open(state: &State, event: &Event) -> Option<Approval> {
    state.approvals.get(event.subject_as()).map(|approval| Approval::clone(approval))
}

fn put(state: &mut State, approval: Approval, out: &mut Changes<'_>) {
    let (approval, approvals) = (Arc::new(approval), &mut state.approvals);
    let present = is_open(&approval);
    if present {
        approvals.open.insert(approval.id, approval.clone());
    } else {
        approvals.open.remove(&approval.id);
        approvals.minters.remove(&approval.id);
    }
    approvals.by_request.set(approval.request_digest, approval.id, present);
    approvals.by_requester.set(approval.requested_by, approval.id, present);
    state.timers.set(approval.expires_at, Timer::Approval(approval.id), present);
    out.record(Record::Approval(approval));
}

fn announce(r#type: FeedType, approval: &Approval, out: &mut Changes<'_>) {
    let payload = json!({
        "status": approval.status, "action_type": approval.action_type, "risk_level": approval.risk_level,
        "requested_by": approval.requested_by, "decided_by": approval.decided_by, "expires_at": approval.expires_at,
        "expiry_reason": approval.expiry_reason,
        "approvers": Some(&approval.approvers).filter(|quorums| !quorums.is_empty()),
        "approved_by": Some(&approval.approved_by).filter(|people| !people.is_empty()),
    });
    out.announce(r#type, ResourceKind::Approval, approval.id, None, payload);
}
