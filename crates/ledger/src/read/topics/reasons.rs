//! What people said when they decided a request or declined an agent. Their receipts are not for the other party to see.

use govledger_model::{Action, ApprovalId, Event, Fingerprint, PrincipalId, Refusal, limits};
use govledger_projections::Record;
use govledger_store::{EventFilter, Line};
use uuid::Uuid;

use crate::Result;
use crate::read::Reading;
use crate::read::descriptions::OnChangedText;

impl Reading {
    /// For an approval or a transfer that the caller sees, each reason with whoever gave it, oldest first.
    pub async fn reasons_given(&self, id: Uuid) -> Result<Vec<(PrincipalId, String)>> {
        let lines = self.answers(id).await?;
        let said = self.describe(&lines, OnChangedText::Omit, |_, _| false, |it| it.activity()).await?;
        Ok(said.into_iter().filter_map(|it| it.actor_id.zip(it.reason)).collect())
    }

    /// For an approval that the caller sees, those who signed their decision, each with their key, oldest first.
    pub async fn signers(&self, id: ApprovalId) -> Result<Vec<(PrincipalId, Fingerprint)>> {
        let lines = self.answers(id.0).await?;
        self.current()?.tree().prove(&lines).await?;
        let events = lines.iter().filter_map(|line| Event::parse(&line.body).ok());
        Ok(events.filter_map(|it| Some((it.actor.id?, it.fact.signature()?.key.clone()))).collect())
    }

    async fn answers(&self, id: Uuid) -> Result<Vec<Line>> {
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
        Ok(lines)
    }
}
