//! Gives an unanchored company a checkpoint that its operator has kept.

use govledger_log::{Origin, SignedCheckpoint};
use govledger_model::{CompanyId, Seq};

use super::Maintenance;
use crate::auth::data_folder;
use crate::integrity::anchors::Anchor;
use crate::integrity::loading;
use crate::{Damage, Error, Result};

/// What a saved checkpoint says about a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchoring {
    /// The log ends exactly there. The checkpoint is its anchor, and the company is served.
    Reached,
    /// The log lacks events that the checkpoint covers. The checkpoint is its anchor, so it counts as rolled back.
    Lost,
    /// The log goes on to this size, so the checkpoint was not the last, and says nothing about the end.
    Stale(Seq),
    /// The company is not unanchored.
    NotNeeded,
}

impl Maintenance {
    /// Makes a checkpoint the anchor of its company, unless it is stale or not needed. A server that runs on the
    /// data folder notices by itself.
    pub async fn anchor(&self, checkpoint: &SignedCheckpoint) -> Result<(CompanyId, Anchoring)> {
        let foreign = || data_folder::foreign_key(&self.config.data_dir, "the checkpoint");
        let origin: Origin = checkpoint.unverified().origin.parse()?;
        let company: CompanyId = origin.company.parse().map_err(|_| foreign())?;
        let keys = self.master.for_company(company);
        let anchor = Anchor::verified(checkpoint, &keys).ok_or_else(foreign)?;
        let row = self.store.head(company.0).await?.ok_or(Error::UnknownCompany(company))?;
        match self.anchors.require(&self.store, &keys).await {
            Err(Error::Damaged(Damage::Unanchored)) => {}
            anchored => return anchored.map(|_| (company, Anchoring::NotNeeded)),
        }
        let log = loading::load(&self.store, &keys, row, Some(&anchor)).await?;
        if log.reaches_anchor && anchor != (&log.tip.head).into() {
            return Ok((company, Anchoring::Stale(log.tip.head.size)));
        }
        // Or this one anchor would make a new folder look like an old one, and excuse the other companies.
        self.anchors.meet(&self.store).await?;
        self.anchors.note(company, anchor);
        self.anchors.write().await?;
        Ok((company, if log.reaches_anchor { Anchoring::Reached } else { Anchoring::Lost }))
    }
}
