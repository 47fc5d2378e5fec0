//! Finished work, which state no longer holds, comes back from its own events.

use std::collections::{HashMap, VecDeque};

use govledger_model::{Event, Fact, Seq};
use govledger_projections::Record;
use govledger_store::EventFilter;
use uuid::Uuid;

use crate::Result;
use crate::integrity::hash_chain::parse_event;
use crate::integrity::merkle::StoredTree;
use crate::read::current::Current;

const PAGE_EVENTS: usize = 256;
/// Enough that a call is usually settled without reading the store.
const RECENT_RECORDS: usize = 4_096;

impl StoredTree<'_> {
    /// The events that changed this subject, oldest first, each proved against the sealed root.
    pub(crate) async fn history(self, subject: Uuid) -> Result<Vec<Event>> {
        let mut filter =
            EventFilter { through: self.head.size, changed_id: Some(subject), ..EventFilter::default() };
        let mut events = Vec::new();
        loop {
            let lines = self.reader.find(self.company.0, &filter, PAGE_EVENTS).await?;
            self.prove(&lines).await?;
            for line in &lines {
                events.push(parse_event(line.seq, &line.body)?);
            }
            // Nothing changes a token that has ended, however often its holder revokes it again.
            let is_over = events
                .iter()
                .rev()
                .take(lines.len())
                .any(|it| matches!(it.fact, Fact::TokenRevoke(_) | Fact::TokenExpire(_)));
            match lines.last() {
                Some(last) if lines.len() == PAGE_EVENTS && !is_over => filter.after = last.seq,
                _ => return Ok(events),
            }
        }
    }

    /// The finished transfer, approval, task, run, action or token with this id. Never one that looks open: that
    /// could only be because its last events are hidden.
    pub(crate) async fn recall(self, id: Uuid) -> Result<Option<Record>> {
        Ok(govledger_projections::recall(&self.history(id).await?).filter(Record::is_finished))
    }
}

impl Current {
    /// The transfer, approval, task, run, action or token with this id, open or finished.
    pub(crate) async fn work(&self, id: Uuid) -> Result<Option<Record>> {
        if let Some(open) = self.state().open_work(id) {
            return Ok(Some(open));
        }
        let recent = self.company.recent.lock().get(id).filter(|(seq, _)| *seq <= self.head().size);
        match recent {
            Some((_, record)) => Ok(Some(record)),
            None => self.tree().recall(id).await,
        }
    }
}

/// The work that finished lately.
#[derive(Default)]
pub(crate) struct RecentWork {
    records: HashMap<Uuid, (Seq, Record)>,
    order: VecDeque<(Seq, Uuid)>,
    /// Nothing that finished after this event is missing.
    complete_after: Seq,
}

impl RecentWork {
    pub(crate) fn after(seq: Seq) -> Self {
        Self { complete_after: seq, ..Self::default() }
    }

    /// Remembers those records that are finished work, each as of its event.
    pub(crate) fn add(&mut self, records: impl IntoIterator<Item = (Seq, Record)>) {
        for (seq, record) in records.into_iter().filter(|(_, record)| record.is_finished()) {
            if let Some(id) = record.work_id() {
                self.records.insert(id, (seq, record));
                self.order.push_back((seq, id));
            }
        }
        while self.order.len() > RECENT_RECORDS
            && let Some((seq, id)) = self.order.pop_front()
        {
            self.complete_after = seq;
            if self.records.get(&id).is_some_and(|(latest, _)| *latest == seq) {
                self.records.remove(&id);
            }
        }
    }

    /// Takes over what a continuation of the log has finished.
    pub(crate) fn append(&mut self, mut later: Self) {
        for (seq, id) in later.order {
            if later.records.get(&id).is_some_and(|(latest, _)| *latest == seq) {
                self.add(later.records.remove(&id));
            }
        }
        self.complete_after = self.complete_after.max(later.complete_after);
    }

    pub(crate) fn get(&self, id: Uuid) -> Option<(Seq, Record)> {
        self.records.get(&id).cloned()
    }

    /// Whether work that is not here is still as it was at the event `seq`.
    pub(crate) fn covers(&self, seq: Seq) -> bool {
        self.complete_after <= seq
    }
}
