//! What needs the caller now. It all comes from state, so no view can hide any of it.

use std::collections::BTreeMap;

use govledger_model::{
    Approval, ApprovalStatus, Flag, Kind, PrincipalId, Rank, Status, Transfer, TransferStatus, Warning,
};
use govledger_projections::Principal;

use crate::Result;
use crate::read::Reading;

/// The caller's rank and rights, as every page of the console needs them.
#[derive(Clone, Copy, Debug)]
pub struct Overview {
    /// Their rank, or `Member` if they are not an active person.
    pub rank: Rank,
    /// Whether they see every receipt, and the log.
    pub sees_log: bool,
    /// How many of the requests that they see wait for a decision, and could then be used.
    pub pending_approvals: usize,
    /// How many of those wait for their own approval.
    pub to_approve: usize,
    /// How many more are pending, and could not be used.
    pub unusable_approvals: usize,
}

/// The agents that the caller sees, and those among them that a person must look after.
#[derive(Clone, Debug, Default)]
pub struct Attention {
    /// How many are models.
    pub models: usize,
    /// How many of those are suspended.
    pub suspended: usize,
    /// How many have an open flag.
    pub flagged: usize,
    /// The open flags of the first few.
    pub flags: Vec<Flag>,
    /// How many are offered to the caller.
    pub offered: usize,
    /// The first few of those offers.
    pub offers: Vec<Transfer>,
    /// For each person who is no longer active, how many agents they still answer for.
    pub orphans: BTreeMap<PrincipalId, usize>,
    /// For each other warning, how many principals have it, and the first few.
    pub warnings: BTreeMap<Warning, (usize, Vec<PrincipalId>)>,
}

impl Reading {
    /// The caller's rank and rights, as every page of the console needs them.
    pub fn overview(&self) -> Result<Overview> {
        let viewer = self.member()?;
        let is_pending = |approval: &&Approval| {
            approval.status_at(self.now) == ApprovalStatus::Pending && viewer.sees_approval(approval)
        };
        let (pending, unusable): (Vec<_>, Vec<_>) = viewer
            .state
            .approvals
            .open()
            .filter(is_pending)
            .partition(|it| viewer.obstacle_to_request(it).is_none());
        let person = viewer.principal().filter(|caller| caller.is_active_person());
        Ok(Overview {
            rank: person.map_or(Rank::Member, |person| person.rank),
            sees_log: viewer.sees_log(),
            pending_approvals: pending.len(),
            unusable_approvals: unusable.len(),
            to_approve: pending.iter().filter(|it| viewer.is_to_approve(it)).count(),
        })
    }

    /// Counts over the principals, and lists at most `few` of each kind.
    pub async fn attention(&self, few: usize) -> Result<Attention> {
        let (viewer, mut attention) = (self.member()?, Attention::default());
        let state = viewer.state;
        let is_shown = |agent: &&Principal| {
            agent.kind != Kind::Human && agent.status != Status::Deleted && viewer.sees_agent(agent)
        };
        for agent in state.agents.after(None).filter(is_shown) {
            let suspension = state.suspension(agent);
            attention.models += usize::from(agent.kind == Kind::Model);
            attention.suspended += usize::from(suspension.suspended);
            attention.flagged += usize::from(suspension.flag.is_some());
            attention.flags.extend(suspension.flag.filter(|_| attention.flagged <= few));
        }
        let concerns_the_caller =
            |it: &&Principal| viewer.sees_everything() || [Some(it.id), it.owner_id].contains(&viewer.id());
        for principal in state.agents.after(None).filter(concerns_the_caller) {
            for warning in state.warnings(principal, self.now) {
                if let (Warning::OwnerInactive, Some(owner)) = (warning, principal.owner_id) {
                    *attention.orphans.entry(owner).or_default() += 1;
                } else {
                    let (count, first) = attention.warnings.entry(warning).or_default();
                    *count += 1;
                    first.extend((*count <= few).then_some(principal.id));
                }
            }
        }
        let to_the_caller = viewer.id().into_iter().flat_map(|id| state.ownership.transfers_to(id));
        for offer in to_the_caller
            .filter(|it| it.status == TransferStatus::Pending && self.now.is_before(it.expires_at))
        {
            attention.offered += 1;
            attention.offers.extend((attention.offered <= few).then(|| Transfer::clone(offer)));
        }
        attention.flags = self.fill(attention.flags).await?;
        attention.offers = self.fill(attention.offers).await?;
        Ok(attention)
    }
}
