//! Open approvals and standing approvals.

use std::collections::{BTreeMap, BTreeSet};

use govledger_model::{
    ApprovalId, ApprovalRequested, Event, PrincipalId, Seq, StandingApprovalCreated, StandingApprovalId,
};

use crate::Resource;

/// An approval that is pending, or approved and not yet used.
pub(crate) struct Request {
    pub(crate) terms: ApprovalRequested,
    pub(crate) requester: Option<PrincipalId>,
    pub(crate) resource: Resource,
    /// The event whose text record holds what the decider is shown. Absent once that text is erased.
    pub(crate) presentation_seq: Option<Seq>,
    pub(crate) is_approved: bool,
}

pub(crate) struct Standing {
    pub(crate) terms: StandingApprovalCreated,
    pub(crate) creator: PrincipalId,
    pub(crate) resource: Resource,
}

#[derive(Default)]
pub(crate) struct Approvals {
    pub(crate) open: BTreeMap<ApprovalId, Request>,
    pub(crate) standing: BTreeMap<StandingApprovalId, Standing>,
}

impl Approvals {
    pub(super) fn request(&mut self, event: &Event, terms: &ApprovalRequested, resource: &Resource) {
        let request = Request {
            terms: terms.clone(),
            requester: event.actor.id,
            resource: resource.clone(),
            presentation_seq: Some(event.seq),
            is_approved: false,
        };
        self.open.insert(event.subject_as(), request);
    }

    pub(super) fn approve(&mut self, id: ApprovalId) {
        self.open.entry(id).and_modify(|request| request.is_approved = true);
    }

    pub(super) fn create_standing(&mut self, event: &Event, terms: &StandingApprovalCreated) {
        let resource = self.open.get(&terms.approval_id).map_or(Resource::Unknown, |it| it.resource.clone());
        let creator = event.actor.id.unwrap_or_default();
        self.standing.insert(event.subject_as(), Standing { terms: terms.clone(), creator, resource });
    }

    pub(super) fn erase(&mut self, sequences: &[Seq]) {
        let erased = BTreeSet::from_iter(sequences);
        for request in self.open.values_mut() {
            request.presentation_seq.take_if(|seq| erased.contains(seq));
        }
    }
}
