//! Lets one server at a time send a company's notices to a receiver.
//!
//! A lease only prevents repeats. What has been told is in the sealed cursors, so no lease can lose a notice.

use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use govledger_model::CompanyId;
use govledger_store::Store;

use crate::following::LONGEST_ASKED_PAUSE;

pub(super) struct Lease<'a> {
    store: &'a Store,
    company: CompanyId,
    name: String,
    /// When it ends, in microseconds. Absent where there can be no other server.
    until: Option<u64>,
}

impl<'a> Lease<'a> {
    /// None while another server has it.
    pub(super) async fn take(
        store: &'a Store,
        company: CompanyId,
        cursor: &str,
        length: Duration,
    ) -> Result<Option<Self>> {
        let lease = Self { store, company, name: format!("{cursor} lease"), until: None };
        if store.is_exclusive() {
            return Ok(Some(lease));
        }
        // One that ends later than any could was taken by a clock that had leapt.
        let (until, held) =
            (from_now(length)?, from_now(Duration::ZERO)?..from_now(LONGEST_ASKED_PAUSE + length)?);
        let is_taken = store.take_lease(company.0, &lease.name, until, held).await?;
        Ok(is_taken.then_some(Self { until: Some(until), ..lease }))
    }

    /// Keeps every server waiting for a pause from now, and no longer.
    pub(super) async fn end_after(self, pause: Duration) -> Result<()> {
        let Some(until) = self.until else { return Ok(()) };
        Ok(self.store.move_lease(self.company.0, &self.name, until, from_now(pause)?).await?)
    }
}

fn from_now(length: Duration) -> Result<u64> {
    Ok((UNIX_EPOCH.elapsed()? + length).as_micros().try_into()?)
}
