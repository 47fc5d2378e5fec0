//! The company itself, its settings and its erasures.

use govledger_model::{Company, Erasure, EventId, Page, Paging, Refusal, Settings};
use govledger_projections::Record;

use crate::Result;
use crate::read::Reading;
use crate::read::views::Listing;

impl Reading {
    /// The company.
    pub async fn company(&self) -> Result<Company> {
        self.fill(self.viewer()?.company()).await
    }

    /// Its settings.
    pub async fn settings(&self) -> Result<Settings> {
        Ok(self.member()?.state.settings().clone())
    }

    /// An erasure.
    pub async fn erasure(&self, id: EventId) -> Result<Erasure> {
        let viewer = self.viewer()?;
        match self.entry(id).await? {
            Some(Record::Erasure(erasure)) if viewer.sees_log() => self.fill(Erasure::clone(&erasure)).await,
            _ => Err(Refusal::NotFound.into()),
        }
    }

    /// The erasures.
    pub async fn erasures(&self, paging: &Paging) -> Result<Page<Erasure>> {
        let sees_log = self.viewer()?.sees_log();
        self.fill_page(self.list(Listing::<Erasure>::new(), paging, |_| sees_log).await?).await
    }
}
