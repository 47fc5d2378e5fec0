//! A mutex that ignores poisoning, and ways to run costly work: aside, or once for concurrent callers.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::runtime::{Handle, RuntimeFlavor};

/// A mutex for data that is whole between any two statements, so that a panic elsewhere cannot spoil it.
#[derive(Default)]
pub(crate) struct Guarded<T>(Mutex<T>);

impl<T> Guarded<T> {
    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Runs work that may compute for long, while another thread takes over the tasks that were waiting for this one.
pub(crate) fn aside<T>(work: impl FnOnce() -> T) -> T {
    let has_threads = Handle::try_current().is_ok_and(|it| it.runtime_flavor() == RuntimeFlavor::MultiThread);
    if has_threads { tokio::task::block_in_place(work) } else { work() }
}

/// Work that runs once at a time, for all who wait. Each caller gets the result of a run that began after
/// it arrived, so sharing never makes a result stale.
pub(crate) struct SingleFlight<T> {
    started_runs: AtomicU64,
    latest: tokio::sync::Mutex<Option<(u64, T)>>,
}

impl<T> Default for SingleFlight<T> {
    fn default() -> Self {
        Self { started_runs: AtomicU64::new(0), latest: None.into() }
    }
}

impl<T: Clone> SingleFlight<T> {
    pub(crate) async fn join(&self, work: impl Future<Output = T>) -> T {
        let missed = self.started_runs.load(Ordering::SeqCst);
        let mut latest = self.latest.lock().await;
        if let Some((_, result)) = latest.as_ref().filter(|(run, _)| *run > missed) {
            return result.clone();
        }
        let run = self.started_runs.fetch_add(1, Ordering::SeqCst) + 1;
        let result = work.await;
        *latest = Some((run, result.clone()));
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn those_who_arrive_during_a_run_share_the_next_one() {
        let (flight, runs) = (SingleFlight::default(), AtomicU64::new(0));
        let join = || {
            flight.join(async {
                tokio::task::yield_now().await;
                runs.fetch_add(1, Ordering::SeqCst)
            })
        };
        assert_eq!(tokio::join!(join(), join(), join()), (0, 1, 1));
    }
}
