//! The companies in memory. Each is loaded on first use, and has a writer for as long as it stays.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use govledger_model::CompanyId;

use crate::company::writer;
use crate::read::loaded::LoadedCompany;
use crate::shared::Shared;
use crate::sync::Guarded;
use crate::write::queue::Queue;
use crate::write::submit::Job;
use crate::{Error, Result};

pub(crate) struct Registry {
    pub(crate) shared: Arc<Shared>,
    companies: Guarded<HashMap<CompanyId, Entry>>,
}

/// A company in memory, and the way to its writer.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) company: Arc<LoadedCompany>,
    pub(crate) queue: Arc<Queue<Job>>,
    /// Set by each use, and cleared by the writer.
    pub(super) was_used: Arc<AtomicBool>,
}

impl Registry {
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        Self { shared, companies: Guarded::default() }
    }

    /// The company, with a writer running for it. An id that was never a company takes no memory.
    pub(crate) async fn load(self: &Arc<Self>, id: CompanyId) -> Result<Entry> {
        if let Some(entry) = self.companies.lock().get(&id) {
            entry.was_used.store(true, Ordering::Relaxed);
            return Ok(entry.clone());
        }
        let (shared, keys) = (&self.shared, self.shared.master.for_company(id));
        if shared.store.head(id.0).await?.is_none() && shared.anchors.read(&keys).await?.is_none() {
            return Err(Error::UnknownCompany(id));
        }
        let mut companies = self.companies.lock();
        if shared.closing.is_cancelled() {
            return Err(Error::Closing);
        }
        let start = || {
            let queue = Arc::new(Queue::new());
            let company = Arc::new(LoadedCompany::new(Arc::clone(shared), keys, queue.clone()));
            let entry = Entry { company, queue, was_used: Arc::new(true.into()) };
            shared.tasks.spawn(writer::run(Arc::clone(self), entry.clone()));
            entry
        };
        Ok(companies.entry(id).or_insert_with(start).clone())
    }

    /// The company if it is in memory. This does not count as a use.
    pub(super) fn loaded(&self, id: CompanyId) -> Option<Arc<LoadedCompany>> {
        self.companies.lock().get(&id).map(|entry| Arc::clone(&entry.company))
    }

    /// Tells every writer and background task to end. No writer starts once this has returned.
    pub(crate) fn close(&self) {
        self.shared.closing.cancel();
        // Writers start under this lock, so none can start once it has been held.
        let companies = self.companies.lock().len();
        tracing::debug!(companies, "closing the ledger");
    }

    /// Takes a company out of memory, unless it has work left or someone besides its writer still holds it.
    pub(super) fn unload_if_unused(&self, company: &Arc<LoadedCompany>, queue: &Queue<Job>) -> bool {
        let mut companies = self.companies.lock();
        let is_unused = Arc::strong_count(company) == 2
            && queue.is_empty()
            && company.unstored_heartbeats.lock().is_empty();
        is_unused && companies.remove(&company.id()).is_some()
    }

    /// Takes it out whoever holds it, because its writer has ended.
    pub(super) fn unload(&self, company: &Arc<LoadedCompany>) {
        self.companies.lock().retain(|_, entry| !Arc::ptr_eq(&entry.company, company));
    }
}
