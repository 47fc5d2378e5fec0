//! Tasks, and deliveries for review.

use govledger_model::{
    EventId, Page, Paging, Refusal, ReviewDelivery, ReviewDeliveryFilter, Task, TaskFilter, TaskId,
};
use govledger_projections::Record;

use crate::Result;
use crate::read::Reading;
use crate::read::views::Listing;

impl Reading {
    /// A task.
    pub async fn task(&self, id: TaskId) -> Result<Task> {
        let viewer = self.viewer()?;
        match self.work(id.0).await? {
            Some(Record::Task(task)) if viewer.sees_task(&task.task()) => self.fill(task.task()).await,
            _ => Err(Refusal::NotFound.into()),
        }
    }

    /// The tasks.
    pub async fn tasks(&self, paging: &Paging, filter: &TaskFilter) -> Result<Page<Task>> {
        let viewer = self.viewer()?;
        let listing = Listing::<Task>::new()
            .id("agent_id", filter.agent_id)
            .id("created_by", filter.created_by)
            .word("state", filter.state);
        self.fill_page(self.list(listing, paging, |task| viewer.sees_task(task)).await?).await
    }

    /// A delivery for review.
    pub async fn review_delivery(&self, id: EventId) -> Result<ReviewDelivery> {
        let viewer = self.viewer()?;
        match self.entry(id).await? {
            Some(Record::ReviewDelivery(delivery)) if viewer.sees_review_delivery(&delivery) => {
                self.fill(ReviewDelivery::clone(&delivery)).await
            }
            _ => Err(Refusal::NotFound.into()),
        }
    }

    /// The deliveries of one task.
    pub async fn task_review_deliveries(&self, id: TaskId, paging: &Paging) -> Result<Page<ReviewDelivery>> {
        let filter = ReviewDeliveryFilter { task_id: Some(self.task(id).await?.id), reviewer_id: None };
        self.review_deliveries(paging, &filter).await
    }

    /// The deliveries for review.
    pub async fn review_deliveries(
        &self,
        paging: &Paging,
        filter: &ReviewDeliveryFilter,
    ) -> Result<Page<ReviewDelivery>> {
        let viewer = self.viewer()?;
        let listing = Listing::<ReviewDelivery>::new()
            .id("task_id", filter.task_id)
            .id("reviewer_id", filter.reviewer_id);
        self.fill_page(self.list(listing, paging, |delivery| viewer.sees_review_delivery(delivery)).await?)
            .await
    }
}
