//! Open approvals and standing approvals.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use govledger_model::{
    ApprovalId, ApprovalKind, ApprovalRequested, Digest, Event, PrincipalId, Seq, StandingApprovalCreated,
    StandingApprovalId, ToolCalled,
};

use super::{Minters, rejections::Rejections};
use crate::{
    Call,
    case::Caller,
    v2::{Decision, Question, Rulebook},
    version::Version,
};

/// An approval that is pending, or approved and not yet used.
pub(crate) struct Request {
    pub(crate) terms: ApprovalRequested,
    /// That of its event.
    pub(crate) hash: Digest,
    pub(crate) requester: Option<PrincipalId>,
    /// Those of the credential that asked.
    pub(crate) minters: Minters,
    /// The version under which it was asked for. Version 1 masked nothing.
    pub(crate) version: Version,
    /// Its masks were made under an earlier master key.
    pub(crate) predates_rotation: bool,
    /// Absent if the audit was not given its text.
    pub(crate) call: Option<Arc<Call>>,
    /// The event whose text record holds what the decider is shown. Absent once that text is erased.
    pub(crate) presentation_seq: Option<Seq>,
    pub(crate) approved_by: Vec<PrincipalId>,
    pub(crate) is_approved: bool,
}

pub(crate) struct Standing {
    pub(crate) terms: StandingApprovalCreated,
    pub(crate) creator: PrincipalId,
    /// The request that it remembers, and the call if the audit was given its text.
    pub(crate) approved: ApprovalRequested,
    pub(crate) call: Option<Arc<Call>>,
    /// The version under which that was asked for.
    pub(crate) version: Version,
    pub(crate) predates_rotation: bool,
    /// The arguments that held that call's amount.
    pub(crate) amount_pointers: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Approvals {
    pub(crate) open: BTreeMap<ApprovalId, Request>,
    pub(crate) standing: BTreeMap<StandingApprovalId, Standing>,
    pub(crate) rejections: Rejections,
    /// The last one that was consumed. The call that it is for is the next event.
    consumed: Option<(ApprovalId, Request)>,
}

impl Approvals {
    /// The approval that a call names, if that is the last one consumed.
    pub(crate) fn used_by(&self, call: &ToolCalled) -> Option<&Request> {
        self.consumed.as_ref().filter(|(id, _)| call.approval_id == Some(*id)).map(|(_, request)| request)
    }

    pub(crate) fn standing_of(&self, call: &ToolCalled) -> Option<&Standing> {
        self.standing.get(&call.standing_approval_id?)
    }

    pub(super) fn request(
        &mut self,
        (event, hash): (&Event, Digest),
        terms: &ApprovalRequested,
        call: Option<Arc<Call>>,
        caller: &Caller,
        version: Version,
    ) {
        let request = Request {
            terms: terms.clone(),
            hash,
            requester: event.actor.id,
            minters: caller.minters.clone(),
            version,
            predates_rotation: false,
            call,
            presentation_seq: Some(event.seq),
            approved_by: Vec::new(),
            is_approved: false,
        };
        self.open.insert(event.subject_as(), request);
    }

    pub(super) fn approve(&mut self, event: &Event, is_partial: bool) {
        if let Some(request) = self.open.get_mut(&event.subject_as()) {
            request.approved_by.extend(event.actor.id);
            request.is_approved = !is_partial;
        }
    }

    /// The rejection of a native action ends that request alone, and its requester may ask again.
    pub(super) fn reject(&mut self, id: ApprovalId) {
        if let Some(request) = self.open.remove(&id).filter(|it| it.terms.kind == ApprovalKind::ToolCall) {
            self.rejections.add(id, &request);
        }
    }

    pub(super) fn consume(&mut self, id: ApprovalId) {
        self.consumed = self.open.remove_entry(&id);
    }

    pub(super) fn create_standing(
        &mut self,
        event: &Event,
        terms: &StandingApprovalCreated,
        book: &Rulebook,
    ) {
        let Some(Request { terms: approved, call, version, predates_rotation, .. }) =
            self.open.get(&terms.approval_id)
        else {
            return;
        };
        let question =
            Question { agent: terms.agent_id, action: &terms.action_type, sent_amount: None, now: event.at };
        let decision = call.as_ref().map(|call| Decision::of(book, question, call));
        let amount_pointers = match decision.filter(|_| !approved.decided_on_secret) {
            Some(decision) => decision.amount_pointers().map(str::to_owned).collect(),
            None => book.amount_pointers_for(terms.agent_id, &terms.action_type).map(str::to_owned).collect(),
        };
        let standing = Standing {
            terms: terms.clone(),
            creator: event.actor.id.unwrap_or_default(),
            approved: approved.clone(),
            call: call.clone(),
            version: *version,
            predates_rotation: *predates_rotation,
            amount_pointers,
        };
        self.standing.insert(event.subject_as(), standing);
    }

    pub(super) fn note_rotation(&mut self) {
        self.open.values_mut().for_each(|request| request.predates_rotation = true);
        self.standing.values_mut().for_each(|standing| standing.predates_rotation = true);
    }

    pub(super) fn erase(&mut self, sequences: &[Seq]) {
        let erased = BTreeSet::from_iter(sequences);
        for request in self.open.values_mut() {
            request.presentation_seq.take_if(|seq| erased.contains(seq));
        }
    }
}
