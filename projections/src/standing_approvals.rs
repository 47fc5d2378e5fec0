//! Standing approvals, and the call that each was made from.

use std::sync::Arc;

use govledger_model::{
    Class, Digest, Ended, Event, PrincipalId, RuleId, Seq, StandingApproval, StandingApprovalCreated,
    StandingApprovalId, Text, Validity,
};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::{
    Record, State, Timer, approvals,
    feed::Changes,
    index::{self, Index},
};

/// What a standing approval keeps of the approval that it remembers, which leaves memory once it is used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ApprovedCall {
    /// The event whose text shows the call.
    pub presentation: Option<Seq>,
    pub class: Option<Class>,
    pub rule_ids: Vec<RuleId>,
    pub amount: Option<u64>,
    pub request_digest: Digest,
    /// Of the arguments that are not free. One of rules version 1 has none, and binds them all by `request_digest`.
    pub arguments_digest: Option<Digest>,
}

/// Every standing approval.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StandingApprovals {
    all: OrdMap<StandingApprovalId, Arc<StandingApproval>>,
    /// Of those that no event has ended.
    calls: OrdMap<StandingApprovalId, Arc<ApprovedCall>>,
    by_agent: Index<PrincipalId, StandingApprovalId>,
}

impl StandingApprovals {
    /// The standing approval with this id, live or not.
    pub fn get(&self, id: StandingApprovalId) -> Option<&StandingApproval> {
        self.all.get(&id).map(Arc::as_ref)
    }

    /// The standing approvals after `id`, oldest first.
    pub fn after(
        &self,
        id: Option<StandingApprovalId>,
    ) -> impl DoubleEndedIterator<Item = &StandingApproval> {
        index::after(&self.all, id)
    }

    /// Those that no event has ended, each with its call.
    pub fn live(&self) -> impl Iterator<Item = (&StandingApproval, &ApprovedCall)> {
        self.calls.keys().filter_map(|id| self.with_call(*id))
    }

    /// The same for one agent.
    pub fn live_for(&self, agent: PrincipalId) -> impl Iterator<Item = (&StandingApproval, &ApprovedCall)> {
        self.by_agent.get(agent).filter_map(|id| self.with_call(id))
    }

    fn with_call(&self, id: StandingApprovalId) -> Option<(&StandingApproval, &ApprovedCall)> {
        self.get(id).zip(self.calls.get(&id).map(Arc::as_ref))
    }
}

pub(crate) fn create(
    state: &mut State,
    event: &Event,
    created: &StandingApprovalCreated,
    out: &mut Changes<'_>,
) {
    let standing = Arc::new(StandingApproval {
        id: event.subject_as(),
        approval_id: created.approval_id,
        agent_id: created.agent_id,
        action_type: created.action_type.clone(),
        subject_digest: created.subject_digest,
        policy_revision: created.policy_revision,
        max_amount: created.max_amount,
        free_arguments: created.free_arguments.clone(),
        risk_level: created.risk_level,
        status: Validity::Active,
        expiry_reason: None,
        expires_at: created.expires_at,
        created_by: event.actor.id.unwrap_or_default(),
        created_at: event.at,
    });
    let call = state.approvals.get(created.approval_id).map(|approval| ApprovedCall {
        presentation: approval.presentation.as_ref().and_then(Text::seq),
        class: approval.class,
        rule_ids: approval.rule_ids.clone(),
        amount: approval.amount,
        request_digest: approval.request_digest,
        arguments_digest: created.arguments_digest,
    });
    state.standing_approvals.calls.extend(call.map(|call| (standing.id, Arc::new(call))));
    state.standing_approvals.all.insert(standing.id, standing.clone());
    reindex(state, standing, out);
}

pub(crate) fn end(state: &mut State, event: &Event, status: Validity, ended: &Ended, out: &mut Changes<'_>) {
    let end = |standing: &mut StandingApproval| {
        (standing.status, standing.expiry_reason) = (status, approvals::expiry_reason(ended));
    };
    if let Some(standing) = index::change(&mut state.standing_approvals.all, event.subject_as(), end) {
        state.standing_approvals.calls.remove(&standing.id);
        reindex(state, standing, out);
    }
}

fn reindex(state: &mut State, standing: Arc<StandingApproval>, out: &mut Changes<'_>) {
    let is_live = standing.status == Validity::Active;
    state.standing_approvals.by_agent.set(standing.agent_id, standing.id, is_live);
    state.timers.set(standing.expires_at, Timer::StandingApproval(standing.id), is_live);
    out.record(Record::StandingApproval(standing));
}
