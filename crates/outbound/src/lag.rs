//! Measures how far a receiver or a witness is behind the logs.
//!
//! It goes by what is stored and not by what a follower reports, so it is right after a restart, and while the
//! follower waits, hangs or has stopped. It loads no company.

use std::{
    collections::{HashMap, HashSet},
    mem,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use anyhow::Result;
use govledger_ledger::Ledger;
use govledger_model::{CompanyId, Event, Seq, Timestamp};
use govledger_store::Parts;
use tokio::time::sleep;

/// The next look comes after this, or after ten times as long as the last one took.
const LEAST_PAUSE: Duration = Duration::from_secs(1);

/// Where a receiver's or a witness's place in each log is stored.
pub(crate) trait Places: Send + Sync + 'static {
    fn follows(&self, company: CompanyId) -> bool;

    fn place(&self, company: CompanyId) -> impl Future<Output = Result<Place>> + Send;
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    /// The last event that it has taken.
    pub(crate) seq: Seq,
    /// For a witness, the date of that cosignature.
    pub(crate) cosigned_at: Option<Timestamp>,
}

/// Over all companies.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Totals {
    pub(crate) events: u64,
    /// The time of the oldest of those events.
    pub(crate) waiting_since: Option<Timestamp>,
    pub(crate) oldest_cosignature: Option<Timestamp>,
}

/// One company at the last look.
#[derive(Clone, Copy)]
struct Measured {
    size: Seq,
    place: Place,
    waiting_since: Option<Timestamp>,
}

/// The lag of one receiver or witness.
#[derive(Debug)]
pub(crate) struct Lag {
    /// The operator's name for it, and never a part of its URL.
    pub(crate) label: String,
    totals: Mutex<Option<Totals>>,
    changed: Mutex<HashSet<CompanyId>>,
}

impl Lag {
    pub(crate) fn new(label: String) -> Arc<Self> {
        Arc::new(Self { label, totals: Mutex::default(), changed: Mutex::default() })
    }

    /// None until every company has been looked at, since a zero would say that all is well.
    pub(crate) fn totals(&self) -> Option<Totals> {
        *self.totals.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has a company looked at again. One that has caught up otherwise costs nothing until its log grows.
    pub(crate) fn mark_changed(&self, company: CompanyId) {
        self.changed.lock().unwrap_or_else(PoisonError::into_inner).insert(company);
    }

    /// Keeps the totals current, until it is dropped.
    pub(crate) async fn watch(self: Arc<Self>, ledger: Ledger, places: impl Places) {
        let mut known = HashMap::new();
        loop {
            let began = Instant::now();
            for company in mem::take(&mut *self.changed.lock().unwrap_or_else(PoisonError::into_inner)) {
                known.remove(&company);
            }
            // A store that cannot be read is the ledger's to report. The last totals stay, and go on ageing.
            if let Ok(totals) = measure_all(&ledger, &places, &mut known).await {
                *self.totals.lock().unwrap_or_else(PoisonError::into_inner) = Some(totals);
            }
            sleep(LEAST_PAUSE.max(began.elapsed() * 10).min(LEAST_PAUSE * 60)).await;
        }
    }
}

async fn measure_all(
    ledger: &Ledger,
    places: &impl Places,
    known: &mut HashMap<CompanyId, Measured>,
) -> Result<Totals> {
    let mut totals = Totals::default();
    let earliest = |one: Option<Timestamp>, other| one.into_iter().chain(other).min();
    for (company, size) in ledger.store().companies().await? {
        let company = CompanyId::from(company);
        if !places.follows(company) {
            continue;
        }
        let measured = match known.get(&company).copied() {
            Some(before) if before.size == size && before.place.seq >= size => before,
            before => {
                let place = places.place(company).await?;
                let waiting_since = match before.filter(|it| it.place.seq == place.seq) {
                    _ if place.seq >= size => None,
                    Some(Measured { waiting_since: Some(since), .. }) => Some(since),
                    _ => Some(time_of(ledger, company, place.seq + 1).await),
                };
                Measured { size, place, waiting_since }
            }
        };
        known.insert(company, measured);
        totals = Totals {
            events: totals.events.saturating_add(size.saturating_sub(measured.place.seq)),
            waiting_since: earliest(totals.waiting_since, measured.waiting_since),
            oldest_cosignature: earliest(totals.oldest_cosignature, measured.place.cosigned_at),
        };
    }
    Ok(totals)
}

/// An event that cannot be read waits from now on, so that one damaged log does not hide the lag of all.
async fn time_of(ledger: &Ledger, company: CompanyId, seq: Seq) -> Timestamp {
    let mut at = None;
    let note = |line: govledger_store::Line| at = Event::parse(&line.body).ok().map(|event| event.at);
    let _ = ledger.store().visit(company.0, &[seq], Parts::Body, note).await;
    at.unwrap_or_else(|| ledger.now())
}
