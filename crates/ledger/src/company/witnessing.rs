//! Holds a log against the checkpoint that a witness has kept of it.

use std::sync::Arc;

use govledger_log::SignedCheckpoint;
use govledger_model::CompanyId;
use tokio::sync::oneshot;

use crate::company::registry::Registry;
use crate::integrity::anchors::Anchor;
use crate::integrity::head::Head;
use crate::integrity::merkle::StoredTree;
use crate::read::loaded::ConfirmTip;
use crate::{Damage, Error, Result};

/// Whether the checkpoint proves that the log has lost events, in which case the company is no longer served.
///
/// Only the company's own signature counts, so a witness cannot stop a company by what it merely claims.
pub(crate) async fn proves_loss(
    registry: &Arc<Registry>,
    company: CompanyId,
    checkpoint: &SignedCheckpoint,
) -> Result<bool> {
    let (shared, keys) = (&registry.shared, registry.shared.master.for_company(company));
    let Some(witnessed) = Anchor::verified(checkpoint, &keys) else { return Ok(false) };
    let head =
        Head::unseal(&shared.store.head(company.0).await?.ok_or(Error::UnknownCompany(company))?, &keys)?;
    if witnessed.is_reached_by(StoredTree { reader: &shared.store, company, head: &head }).await? {
        return Ok(false);
    }
    // The stored hashes may be what is wrong. The writer decides, by the events.
    let (entry, (reply, confirmed)) = (registry.load(company).await?, oneshot::channel());
    entry.company.unreached_witnessed.lock().push(witnessed);
    entry.queue.confirm_tip(reply)?;
    match confirmed.await.map_err(|_| Error::Closing)? {
        Ok(_) => Ok(false),
        Err(Error::Damaged(Damage::RolledBack(_))) => {
            shared.metrics.witnessed_losses.inc();
            Ok(true)
        }
        Err(error) => Err(error),
    }
}
