//! The commands that wait for a company's writer: bounded, and served in turn by caller.

use std::collections::{HashMap, VecDeque};

use govledger_model::{PrincipalId, Problem};
use tokio::sync::Notify;

use crate::sync::Guarded;
use crate::{Error, Result};

const WAITING_PER_CALLER: usize = 1_024;
const WAITING_PER_COMPANY: usize = 8_192;

/// Where a command waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Lane {
    /// Absent for root and for the ledger itself.
    pub(crate) caller: Option<PrincipalId>,
    /// It goes before all that are not, and is let in when the company's queue is full.
    pub(crate) urgent: bool,
}

impl Lane {
    pub(crate) const LEDGER: Self = Self { caller: None, urgent: true };
}

pub(crate) struct Queue<T> {
    waiting: Guarded<Waiting<T>>,
    arrived: Notify,
}

struct Waiting<T> {
    lanes: HashMap<Lane, VecDeque<T>>,
    /// The lanes that are not empty, in the order of their turns: the urgent ones, then the others.
    turns: [VecDeque<Lane>; 2],
    count: usize,
    is_closed: bool,
}

impl<T> Default for Waiting<T> {
    fn default() -> Self {
        Self { lanes: HashMap::new(), turns: Default::default(), count: 0, is_closed: false }
    }
}

impl<T> Queue<T> {
    pub(crate) fn new() -> Self {
        Self { waiting: Guarded::default(), arrived: Notify::new() }
    }

    pub(crate) fn push(&self, lane: Lane, job: T) -> Result<()> {
        let later = |status, code, detail| Err(Error::Deferred(Problem::new(status, code, detail).into(), 1));
        let mut guard = self.waiting.lock();
        let waiting = &mut *guard;
        if waiting.is_closed {
            return Err(Error::Closing);
        }
        if waiting.lanes.get(&lane).is_some_and(|jobs| jobs.len() >= WAITING_PER_CALLER) {
            return later(
                429,
                "too_many_requests",
                "Too many of your commands are waiting. Send fewer at once.",
            );
        }
        if waiting.count >= WAITING_PER_COMPANY && !lane.urgent {
            return later(
                503,
                "overloaded",
                "Too many of the company's commands are waiting. Try again shortly.",
            );
        }
        let jobs = waiting.lanes.entry(lane).or_default();
        if jobs.is_empty() {
            waiting.turns[usize::from(!lane.urgent)].push_back(lane);
        }
        jobs.push_back(job);
        waiting.count += 1;
        drop(guard);
        self.arrived.notify_one();
        Ok(())
    }

    /// Adds waiting jobs to `batch` until it has `limit`, one from each lane in turn.
    pub(crate) fn take(&self, batch: &mut Vec<T>, limit: usize) {
        let Waiting { lanes, turns, count, .. } = &mut *self.waiting.lock();
        for turns in turns {
            while batch.len() < limit
                && let Some(lane) = turns.pop_front()
                && let Some(jobs) = lanes.get_mut(&lane)
            {
                batch.extend(jobs.pop_front());
                *count -= 1;
                if jobs.is_empty() {
                    lanes.remove(&lane);
                } else {
                    turns.push_back(lane);
                }
            }
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.lock().count == 0
    }

    /// Returns when a job may have arrived since the last call.
    pub(crate) async fn arrival(&self) {
        self.arrived.notified().await;
    }

    /// Refuses new jobs. Those that wait can still be taken.
    pub(crate) fn close(&self) {
        self.waiting.lock().is_closed = true;
    }
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    use super::*;

    fn lane(caller: u128, urgent: bool) -> Lane {
        Lane { caller: Some(Uuid::from_u128(caller).into()), urgent }
    }

    #[test]
    fn a_flood_neither_shuts_out_nor_delays_an_urgent_command() {
        let queue = Queue::new();
        for caller in 0..8 {
            (0..WAITING_PER_CALLER).for_each(|_| queue.push(lane(caller, false), caller).unwrap());
        }
        assert_eq!(queue.push(lane(0, false), 0).unwrap_err().problem().status, 429);
        assert_eq!(queue.push(lane(8, false), 8).unwrap_err().problem().status, 503);
        queue.push(lane(9, true), 9).unwrap();
        let mut batch = Vec::new();
        queue.take(&mut batch, 10);
        assert_eq!(batch, [9, 0, 1, 2, 3, 4, 5, 6, 7, 0]);
    }
}
