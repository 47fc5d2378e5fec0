//! Makes everything that derives from a log again.

use govledger_audit::Progress;
use govledger_model::{CompanyId, Seq};
use govledger_store::{Access, Parts};

use super::{Derivation, Maintenance};
use crate::Result;
use crate::integrity::stored_events::StoredEvents;

impl Maintenance {
    /// Makes a company's views, index and Merkle hashes again from its log, drops its snapshot, and returns the number
    /// of events. It is one transaction: killed half-way, or on a log that does not verify, it changes nothing.
    pub async fn rebuild(
        &self,
        company: CompanyId,
        mut progress: impl FnMut(Progress) + Send,
    ) -> Result<Seq> {
        let transaction = self.store.begin(Access::Maintain).await?;
        let (keys, head) = self.unseal(company, transaction.lock_head(company.0).await?)?;
        transaction.clear_views(company.0).await?;
        transaction.restore_view_of_calls().await?;
        transaction.clear_index(company.0).await?;
        transaction.clear_nodes(company.0).await?;
        transaction.clear_snapshot(company.0).await?;
        let mut derivation = Derivation::new(&keys, &transaction);
        let mut events = StoredEvents::new(&transaction, company, (0, head.size), Parts::All);
        while let Some(chunk) = events.next().await? {
            chunk.into_iter().try_for_each(|event| derivation.push_stored(event?))?;
            derivation.write().await?;
            progress(Progress { done_count: derivation.size(), total_count: head.size });
        }
        derivation.finish(head.root)?;
        transaction.commit().await?;
        Ok(head.size)
    }
}
