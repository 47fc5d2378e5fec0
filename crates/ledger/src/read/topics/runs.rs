//! Runs, their events and capabilities, and what they cost.

use govledger_model::{
    Capability, EventId, Page, Paging, Refusal, Run, RunEvent, RunFilter, RunId, Spend, SpendFilter,
};
use govledger_projections::Record;

use crate::Result;
use crate::read::Reading;
use crate::read::views::Listing;

impl Reading {
    /// A run.
    pub async fn run(&self, id: RunId) -> Result<Run> {
        let viewer = self.viewer()?;
        match self.work(id.0).await? {
            Some(Record::Run(run)) if viewer.sees_run(&run) => self.fill(Run::clone(&run)).await,
            _ => Err(Refusal::NotFound.into()),
        }
    }

    /// The runs.
    pub async fn runs(&self, paging: &Paging, filter: &RunFilter) -> Result<Page<Run>> {
        let viewer = self.viewer()?;
        let listing = Listing::<Run>::new()
            .id("task_id", filter.task_id)
            .id("agent_id", filter.agent_id)
            .word("status", filter.status);
        self.fill_page(self.list(listing, paging, |run| viewer.sees_run(run)).await?).await
    }

    /// What happened in a run.
    pub async fn run_events(&self, id: RunId, paging: &Paging) -> Result<Page<RunEvent>> {
        let is_shown = self.viewer()?.sees_inside_run(&self.run(id).await?);
        let listing = Listing::<RunEvent>::new().id("run_id", Some(id));
        self.fill_page(self.list(listing, paging, |_| is_shown).await?).await
    }

    /// A run's capabilities, without their secrets.
    pub async fn capabilities(&self, id: RunId, paging: &Paging) -> Result<Page<Capability>> {
        let is_shown = self.viewer()?.sees_inside_run(&self.run(id).await?);
        let listing = Listing::<Capability>::new().id("run_id", Some(id));
        Ok(self.list(listing, paging, |_| is_shown).await?.into_page())
    }

    /// A recorded cost.
    pub async fn spend_entry(&self, id: EventId) -> Result<Spend> {
        let viewer = self.viewer()?;
        match self.entry(id).await? {
            Some(Record::Spend(spend)) if viewer.sees_spend(&spend) => Ok(Spend::clone(&spend)),
            _ => Err(Refusal::NotFound.into()),
        }
    }

    /// The recorded costs.
    pub async fn spend(&self, paging: &Paging, filter: &SpendFilter) -> Result<Page<Spend>> {
        let viewer = self.viewer()?;
        let listing = Listing::<Spend>::new().id("run_id", filter.run_id).id("agent_id", filter.agent_id);
        Ok(self.list(listing, paging, |spend| viewer.sees_spend(spend)).await?.into_page())
    }
}
