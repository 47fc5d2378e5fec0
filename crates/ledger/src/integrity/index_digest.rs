//! Holds the index of events against the events themselves, in constant memory.
//!
//! Both sides are summed up entry by entry, which needs no order, under a key that nobody else knows.

use std::hash::{BuildHasher, RandomState};

use govledger_model::{CompanyId, Seq};
use govledger_store::{Entry, EventIndex, IndexScan, Parts, Store};

use crate::Result;
use crate::integrity::stored_events::StoredEvents;

const PARTS: u64 = 1_024;

/// The sum of the entries in each part of a stretch of the log.
#[derive(Clone)]
pub(crate) struct IndexDigest {
    key: RandomState,
    after: Seq,
    through: Seq,
    events_per_part: u64,
    sums: Vec<u64>,
}

impl IndexDigest {
    /// Of no entry yet, for the events with `after < seq <= through`.
    pub(crate) fn new(after: Seq, through: Seq) -> Self {
        let events_per_part = (through - after).div_ceil(PARTS).max(1);
        Self { key: RandomState::new(), after, through, events_per_part, sums: vec![0; PARTS as usize] }
    }

    /// Adds what an event should be found by.
    pub(crate) fn add(&mut self, seq: Seq, index: &EventIndex) {
        index.entries(seq).for_each(|entry| self.add_entry(entry));
    }

    fn add_entry(&mut self, entry: Entry) {
        if self.after < entry.seq && entry.seq <= self.through {
            let sum = &mut self.sums[((entry.seq - self.after - 1) / self.events_per_part) as usize];
            *sum = sum.wrapping_add(self.key.hash_one(entry));
        }
    }

    /// The digest of what the store has for the same stretch.
    pub(crate) fn of_stored(
        &self,
        store: &Store,
        company: CompanyId,
    ) -> impl Future<Output = Result<Self>> + use<> {
        let (mut stored, mut scan) = (self.clone(), IndexScan::new(store, company.0));
        async move {
            stored.sums.fill(0);
            while let Some(entries) = scan.next().await? {
                entries.into_iter().for_each(|entry| stored.add_entry(entry));
            }
            Ok(stored)
        }
    }

    /// The first event that the store has indexed wrongly. Only where there is one does it read anything again.
    pub(crate) async fn first_difference(
        mut self,
        mut stored: Self,
        store: &Store,
        company: CompanyId,
    ) -> Result<Option<Seq>> {
        while let Some(part) =
            self.sums.iter().zip(&stored.sums).position(|(expected, found)| expected != found)
        {
            let after = self.after + part as u64 * self.events_per_part;
            if self.events_per_part == 1 {
                return Ok(Some(after + 1));
            }
            self = Self::new(after, self.through.min(after + self.events_per_part));
            let mut events = StoredEvents::new(store, company, (self.after, self.through), Parts::Body);
            while let Some(chunk) = events.next().await? {
                for event in chunk {
                    let link = event?.link;
                    self.add(link.event.seq, &link.index);
                }
            }
            stored = self.of_stored(store, company).await?;
        }
        Ok(None)
    }
}
