//! Transfers, and who has answered for an agent.

use govledger_model::{Holding, Page, Paging, PrincipalId, Refusal, Transfer, TransferFilter, TransferId};
use govledger_projections::Record;

use crate::Result;
use crate::read::paging::Window;
use crate::read::views::Listing;
use crate::read::{Reading, visible};

impl Reading {
    /// A transfer.
    pub async fn transfer(&self, id: TransferId) -> Result<Transfer> {
        let viewer = self.viewer()?;
        match self.work(id.0).await? {
            Some(Record::Transfer(it)) if viewer.sees_transfer(&it) => self.fill(Transfer::clone(&it)).await,
            _ => Err(Refusal::NotFound.into()),
        }
    }

    /// A transfer of this agent.
    pub async fn agent_transfer(&self, agent: PrincipalId, id: TransferId) -> Result<Transfer> {
        visible(Some(self.transfer(id).await?), |transfer| transfer.agent_id == agent)
    }

    /// The transfers.
    pub async fn transfers(&self, paging: &Paging, filter: &TransferFilter) -> Result<Page<Transfer>> {
        let viewer = self.viewer()?;
        let listing = Listing::<Transfer>::new()
            .id("agent_id", filter.agent_id)
            .id("from_owner_id", filter.from_owner_id)
            .id("to_owner_id", filter.to_owner_id)
            .word("status", filter.status);
        self.fill_page(self.list(listing, paging, |transfer| viewer.sees_transfer(transfer)).await?).await
    }

    /// Everyone who has answered for an agent.
    pub async fn ownership_history(&self, agent: PrincipalId, paging: &Paging) -> Result<Page<Holding>> {
        let selection = Window::new(paging)?.select(self.viewer()?.history(agent)?.iter().enumerate());
        self.fill_page(selection.cloned()).await
    }
}
