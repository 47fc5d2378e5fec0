//! How far a witness has come, by the cosignatures that the server keeps.

use anyhow::Result;
use govledger_ledger::Ledger;
use govledger_log::WitnessKey;
use govledger_model::{CompanyId, Timestamp};

use super::RemoteWitness;
use crate::lag::{Place, Places};

pub(crate) struct Cosignatures {
    ledger: Ledger,
    key: WitnessKey,
}

impl Cosignatures {
    pub(crate) fn of(witness: &RemoteWitness, ledger: &Ledger) -> Self {
        Self { ledger: ledger.clone(), key: witness.key.clone() }
    }
}

impl Places for Cosignatures {
    fn follows(&self, _: CompanyId) -> bool {
        true
    }

    /// A cosignature of an earlier epoch, or in a damaged file, is of no use to an auditor.
    async fn place(&self, company: CompanyId) -> Result<Place> {
        let origin = self.ledger.store().head(company.0).await?.map(|head| head.origin);
        let kept = self.ledger.cosigned(company).await.unwrap_or_default();
        let mut current = kept.iter().filter(|it| Some(&it.unverified().origin) == origin.as_ref());
        let place = current.find_map(|it| {
            let cosigned_at = Timestamp::default().plus_seconds(it.cosigned_at(&self.key).ok()?);
            Some(Place { seq: it.unverified().size, cosigned_at: Some(cosigned_at) })
        });
        Ok(place.unwrap_or_default())
    }
}
