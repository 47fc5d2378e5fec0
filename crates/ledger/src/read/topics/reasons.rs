//! What people said when they decided a request or declined an agent. Their receipts are not for the other party to see.

use govledger_model::{Action, Event, PrincipalId, Refusal, limits};
use govledger_projections::Record;
use govledger_store::EventFilter;
use uuid::Uuid;

use crate::Result;
use crate::read::Reading;
use crate::read::descriptions::OnChangedText;

impl Reading {
    /// For an approval or a transfer that the caller sees, each reason with whoever gave it, oldest first.
    pub async fn reasons_given(&self, id: Uuid) -> Result<Vec<(PrincipalId, String)>> {
        let viewer = self.viewer()?;
        let action = match self.work(id).await? {
            Some(Record::Approval(it)) if viewer.sees_approval(&it) => Action::ApprovalDecide,
            Some(Record::Transfer(it)) if viewer.sees_transfer(&it) => Action::TransferReject,
            _ => return Err(Refusal::NotFound.into()),
        };
        let filter = EventFilter {
            changed_id: Some(id),
            action: Some(action),
            through: self.sequence(),
            ..EventFilter::default()
        };
        let mut lines = self.reader().find(self.company_id().0, &filter, limits::PAGE_DEFAULT_ITEMS).await?;
        lines.retain(|line| {
            Event::parse(&line.body).is_ok_and(|it| it.subject == Some(id) && it.action() == action)
        });
        let said = self.describe(&lines, OnChangedText::Omit, |_, _| false, |it| it.activity()).await?;
        Ok(said.into_iter().filter_map(|it| it.actor_id.zip(it.reason)).collect())
    }
}
