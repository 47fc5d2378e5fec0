//! The open connections, and which of them give way when there are too many.
//!
//! To refuse new ones would refuse the emergency stop too. So those go whose latest request began longest ago: idle
//! ones, stalled ones and long polls, all of which their clients open again.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use tokio::task::{AbortHandle, Id, JoinSet};

/// The most, if the system allows a process that many files.
const MOST: u64 = 16_384;
/// Files that are kept for the database, the data folder, webhooks and witnesses.
const RESERVED_FILES: u64 = 256;
const WARNING_PAUSE: Duration = Duration::from_secs(60);

/// A connection's place in the order of all requests.
#[derive(Clone)]
pub(crate) struct LastUse {
    own: Arc<AtomicU64>,
    all: Arc<AtomicU64>,
}

impl LastUse {
    pub(crate) fn touch(&self) {
        self.own.store(self.all.fetch_add(1, Ordering::Relaxed), Ordering::Relaxed);
    }
}

pub(crate) struct Connections {
    pub(crate) tasks: JoinSet<()>,
    open: HashMap<Id, (AbortHandle, LastUse)>,
    uses: Arc<AtomicU64>,
    limit: usize,
    warned_at: Option<Instant>,
}

impl Connections {
    /// Raises the process's limit on open files as far as it needs and may, and takes its own from that.
    pub(crate) fn new() -> Self {
        let files = rlimit::increase_nofile_limit(MOST + RESERVED_FILES).unwrap_or(1_024);
        let limit = files.saturating_sub(RESERVED_FILES).max(files / 2).min(MOST);
        if limit < MOST {
            tracing::warn!(
                limit,
                "the limit on open files leaves room for few connections; raise `LimitNOFILE`"
            );
        }
        Self {
            tasks: JoinSet::new(),
            open: HashMap::new(),
            uses: Arc::default(),
            limit: limit as usize,
            warned_at: None,
        }
    }

    pub(crate) async fn add<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        serve: impl FnOnce(LastUse) -> F,
    ) {
        let last_use = LastUse { own: Arc::default(), all: Arc::clone(&self.uses) };
        last_use.touch();
        let task = self.tasks.spawn(serve(last_use.clone()));
        self.open.insert(task.id(), (task, last_use));
        if self.open.len() > self.limit {
            self.shed().await;
        }
    }

    /// Waits until one has ended. `None` if there is none.
    pub(crate) async fn next_end(&mut self) -> Option<()> {
        let ended = self.tasks.join_next_with_id().await?;
        self.open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
        Some(())
    }

    /// Closes a sixteenth of them, so that they need not be sorted for each that arrives.
    pub(crate) async fn shed(&mut self) {
        let mut by_age = Vec::from_iter(self.open.values());
        by_age.sort_by_cached_key(|(_, last_use)| last_use.own.load(Ordering::Relaxed));
        let (count, open_count) = (by_age.len().div_ceil(16), by_age.len());
        by_age[..count].iter().for_each(|(task, _)| task.abort());
        if self.warned_at.is_none_or(|at| at.elapsed() >= WARNING_PAUSE) {
            tracing::warn!(
                open_count,
                "there is no room for more connections, so the least active are closed"
            );
            self.warned_at = Some(Instant::now());
        }
        while self.open.len() > open_count - count && self.next_end().await.is_some() {}
    }
}
