//! Approvals, the wait for a decision, and standing approvals.

use std::time::Duration;

use govledger_model::{
    Approval, ApprovalFilter, ApprovalId, ApprovalStatus, Page, Paging, Problem, Refusal, StandingApproval,
    StandingApprovalFilter, StandingApprovalId,
};
use govledger_projections::Record;
use tokio::time::Instant;

use crate::Result;
use crate::read::current::Current;
use crate::read::paging::{Window, passes};
use crate::read::texts::Texts;
use crate::read::views::Listing;
use crate::read::{Reading, visible};

impl Reading {
    /// An approval.
    pub async fn approval(&self, id: ApprovalId) -> Result<Approval> {
        self.fill(self.unfilled_approval(id).await?).await
    }

    /// An approval, once it is no longer pending or `wait` is over.
    pub async fn await_approval(&self, id: ApprovalId, wait: Duration) -> Result<Approval> {
        let (mut reading, deadline) = (self.clone(), Instant::now() + wait);
        while reading.unfilled_approval(id).await?.status == ApprovalStatus::Pending
            && let Some(later) = reading.later(deadline).await?
        {
            reading = later;
        }
        reading.approval(id).await
    }

    /// The approvals. Those that can still be decided or used come from state, whatever their view says.
    pub async fn approvals(&self, paging: &Paging, filter: &ApprovalFilter) -> Result<Page<Approval>> {
        let (viewer, window) = (self.viewer()?, Window::new(paging)?);
        let (open, offset) = (&viewer.state.approvals, filter.offset.unwrap_or_default());
        let keep = |approval: &Approval| {
            passes(filter.status, approval.status_at(self.now))
                && passes(filter.kind, approval.kind)
                && passes(filter.requested_by, approval.requested_by)
                && passes(filter.run_id, approval.run_id)
                && viewer.sees_approval(approval)
        };
        let selection = if matches!(filter.status, Some(ApprovalStatus::Pending | ApprovalStatus::Approved)) {
            let kept =
                open.open().filter(|approval| keep(approval)).map(|approval| (approval.id.0, approval));
            let mut selection = Window { limit: window.limit.saturating_add(offset), ..window }.select(kept);
            selection.items.drain(..offset.min(selection.items.len()));
            selection.cloned()
        } else {
            // The view has an approval as expired only once a timer has recorded that.
            let is_timer_due = viewer.state.next_due().is_some_and(|due| due <= self.now);
            let listing = Listing::<Approval>::new()
                .id("run_id", filter.run_id)
                .id("requested_by", filter.requested_by)
                .word(
                    "status",
                    filter.status.filter(|status| *status != ApprovalStatus::Expired || !is_timer_due),
                )
                .word("kind", filter.kind);
            let show =
                |row: Approval| Some(open.get(row.id).map_or(row, |it| Approval::clone(it))).filter(keep);
            self.list_skipping(listing, paging, offset, show).await?
        };
        self.fill_page(selection.map(|approval| viewer.show_approval(approval))).await
    }

    /// The newest of the requests that wait for the caller's own approval.
    pub async fn requests_to_approve(&self, limit: usize) -> Result<Vec<Approval>> {
        let viewer = self.viewer()?;
        let own = viewer
            .state
            .approvals
            .open()
            .rev()
            .filter(|it| viewer.sees_approval(it) && viewer.is_to_approve(it));
        self.fill(Vec::from_iter(own.take(limit).map(|it| viewer.show_approval(it.clone())))).await
    }

    /// A standing approval.
    pub async fn standing_approval(&self, id: StandingApprovalId) -> Result<StandingApproval> {
        let viewer = self.viewer()?;
        let standing =
            visible(viewer.state.standing_approvals.get(id), |it| viewer.sees_standing_approval(it))?;
        Ok(self.standing_approval_now(standing))
    }

    /// The standing approvals.
    pub async fn standing_approvals(
        &self,
        paging: &Paging,
        filter: &StandingApprovalFilter,
    ) -> Result<Page<StandingApproval>> {
        let (viewer, window) = (self.viewer()?, Window::new(paging)?);
        let kept = viewer.state.standing_approvals.after(window.start()).filter(|standing| {
            passes(filter.agent_id, standing.agent_id)
                && passes(filter.status, self.validity(standing.status, standing.expires_at))
                && viewer.sees_standing_approval(standing)
        });
        let selection = window.select(kept.map(|standing| (standing.id, standing)));
        Ok(selection.map(|standing| self.standing_approval_now(standing)).into_page())
    }

    async fn unfilled_approval(&self, id: ApprovalId) -> Result<Approval> {
        // A run capability must be able to wait for the approval of its own call.
        let viewer = self.caller()?;
        if viewer.capability().is_none() {
            viewer.require_reader()?;
        }
        match self.work(id.0).await? {
            Some(Record::Approval(approval)) if viewer.sees_approval(&approval) => {
                Ok(viewer.show_approval(Approval::clone(&approval)))
            }
            _ => Err(Refusal::NotFound.into()),
        }
    }

    fn standing_approval_now(&self, standing: &StandingApproval) -> StandingApproval {
        StandingApproval { status: self.validity(standing.status, standing.expires_at), ..standing.clone() }
    }
}

impl Current {
    /// Adds to the refusal of a rejected call the reason that the person gave. That is text, which the rules never see.
    pub(crate) async fn with_decision_reason(&self, mut problem: Problem) -> Result<Problem> {
        let Some(id) = problem.approval_id.filter(|_| problem.code == Refusal::APPROVAL_REJECTED) else {
            return Ok(problem);
        };
        let Some(Record::Approval(approval)) = self.work(id.0).await? else { return Ok(problem) };
        let approval = self
            .fill(Approval { presentation: None, ..Approval::clone(&approval) }, Texts::default())
            .await?;
        problem.decision_reason = approval.reason.map(|reason| reason.to_string());
        problem
            .detail
            .extend(problem.decision_reason.as_ref().map(|reason| format!(" Their reason: \"{reason}\".")));
        Ok(problem)
    }
}
