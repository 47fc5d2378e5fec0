//! Why something that has not been revoked, and has not expired, still has no effect.
//!
//! Each answer comes from the test that a rule makes at use, so that no page shows as live what a call would not find.

use govledger_model::{Approval, ApprovalKind, Delegation, PrincipalId, Quorum, StandingApproval, Status};

use crate::Caller;
use crate::topics::{approvals::standing, chains};

/// What keeps a request, a permission or a standing approval from having effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// This principal has left, or is disabled.
    Inactive(PrincipalId),
    Deleted(PrincipalId),
    Suspended(PrincipalId),
    /// The delegation that it was carved from has ended.
    ParentEnded,
    /// No delegation in force names the tool.
    NoPermission,
    /// None that does has enough budget left.
    NoBudget,
    /// The policy has changed since, under rules version 1.
    Outdated,
    /// What was asked has been erased.
    Erased,
    /// Whoever gave a standing approval could no longer give it.
    MakerUnfit(PrincipalId),
}

impl Caller<'_> {
    /// Why a principal can do nothing now.
    pub fn obstacle_to_principal(&self, id: PrincipalId) -> Option<Obstacle> {
        let principal = self.state.agents.get(id)?;
        match principal.status {
            Status::Deleted => Some(Obstacle::Deleted(id)),
            Status::Disabled => Some(Obstacle::Inactive(id)),
            Status::Active => self.state.is_suspended(principal).then_some(Obstacle::Suspended(id)),
        }
    }

    /// Why a live delegation authorizes nothing now.
    pub fn obstacle_to_delegation(&self, delegation: &Delegation) -> Option<Obstacle> {
        let mut holders = self.state.delegations.links(delegation).map(|link| link.principal_id);
        (!self.state.is_in_force(delegation, self.now))
            .then(|| holders.find_map(|id| self.obstacle_to_principal(id)).unwrap_or(Obstacle::ParentEnded))
    }

    /// Why an open request could not be used now, even if it were approved.
    pub fn obstacle_to_request(&self, approval: &Approval) -> Option<Obstacle> {
        let state = self.state;
        let text = state.approvals.get(approval.id).and_then(|open| open.presentation.as_ref()?.seq());
        if state.company.is_of_version_1() && approval.policy_revision != state.policy.revision {
            Some(Obstacle::Outdated)
        } else if text.is_some_and(|seq| state.is_erased(seq)) && approval.decided_by.is_none() {
            Some(Obstacle::Erased)
        } else if approval.kind == ApprovalKind::ToolCall {
            self.obstacle_to_call(approval.requested_by, &approval.action_type, approval.amount)
        } else {
            self.obstacle_to_principal(approval.requested_by)
        }
    }

    /// Why a live standing approval clears no call now. `quorums` are those of the request that it was given on.
    pub fn obstacle_to_standing_approval(
        &self,
        it: &StandingApproval,
        quorums: &[Quorum],
    ) -> Option<Obstacle> {
        if self.state.company.is_of_version_1() && it.policy_revision != self.state.policy.revision {
            Some(Obstacle::Outdated)
        } else if standing::is_upheld(self, it, quorums) {
            self.obstacle_to_call(it.agent_id, &it.action_type, None)
        } else {
            Some(Obstacle::MakerUnfit(it.created_by))
        }
    }

    /// State holds no resources, so this finds only what would refuse the call on any of them.
    fn obstacle_to_call(&self, agent: PrincipalId, action: &str, amount: Option<u64>) -> Option<Obstacle> {
        let has_chain = |amount| chains::could_allow(self.state, agent, action, amount, self.now);
        self.obstacle_to_principal(agent).or_else(|| match has_chain(amount.unwrap_or(0)) {
            true => None,
            false if has_chain(0) => Some(Obstacle::NoBudget),
            false => Some(Obstacle::NoPermission),
        })
    }
}
