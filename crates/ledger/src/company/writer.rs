//! The task that owns a company's state: it takes all that waits, commits it, and answers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::company::indexer::Indexer;
use crate::company::registry::{Entry, Registry};
use crate::company::snapshots::Snapshots;
use crate::read::loaded::LoadedCompany;
use crate::write::batch::QueuedCommand;
use crate::write::commit::{Committed, commit};
use crate::write::decide::Decided;
use crate::write::follower::Follower;
use crate::write::next_batch::{BATCH_JOBS, NextBatch};
use crate::write::queue::Queue;
use crate::write::refusals::RefusalLimiter;
use crate::write::submit::Job;

/// Also how soon a long poll learns of another server's commit.
const UPKEEP_PERIOD: Duration = Duration::from_millis(250);

struct Writer {
    registry: Arc<Registry>,
    queue: Arc<Queue<Job>>,
    was_used: Arc<AtomicBool>,
    follower: Follower,
    refusals: RefusalLimiter,
    snapshots: Snapshots,
    indexer: Indexer,
    /// The batch in hand, and afterwards what did not fit in it, or arrived during its commit.
    jobs: Vec<Job>,
    /// The first commands of those, as they were decided during that commit.
    early: Option<Decided>,
    last_used: Instant,
}

/// Serves a company until it is idle or the ledger closes.
pub(super) async fn run(registry: Arc<Registry>, Entry { company, queue, was_used }: Entry) {
    let closing = company.shared.closing.clone();
    let mut writer = Writer {
        registry,
        queue,
        was_used,
        follower: Follower::new(company),
        refusals: RefusalLimiter::default(),
        snapshots: Snapshots::default(),
        indexer: Indexer::default(),
        jobs: Vec::new(),
        early: None,
        last_used: Instant::now(),
    };
    let mut upkeep_at = Instant::now() + UPKEEP_PERIOD;
    while !closing.is_cancelled() {
        if !writer.serve_waiting().await {
            tokio::select! {
                () = writer.queue.arrival() => {}
                () = sleep_until(upkeep_at) => {}
                () = closing.cancelled() => {}
            }
        }
        if Instant::now() >= upkeep_at {
            writer.keep_up().await;
            if writer.is_idle() {
                writer.flush().await;
                if writer.jobs.is_empty() && writer.registry.unload_if_unused(writer.company(), &writer.queue)
                {
                    return;
                }
                writer.last_used = Instant::now();
            }
            upkeep_at = Instant::now() + UPKEEP_PERIOD;
        }
    }
    writer.queue.close();
    while writer.serve_waiting().await {}
    writer.flush().await;
}

impl Writer {
    fn company(&self) -> &Arc<LoadedCompany> {
        &self.follower.company
    }

    /// Serves one batch, if anything waits. It never waits for a batch to fill.
    async fn serve_waiting(&mut self) -> bool {
        // A batch that is decided goes to the store at once. What waits now is decided during its commit.
        if self.early.as_ref().is_none_or(|early| early.outcomes.len() < self.jobs.len()) {
            self.queue.take(&mut self.jobs, BATCH_JOBS);
        }
        let has_jobs = !self.jobs.is_empty();
        if has_jobs {
            self.serve().await;
            self.indexer.keep_up(&self.follower.company).await;
        }
        has_jobs
    }

    /// Commits the jobs in hand. If a batch of commands fails, the readers who waited with it get a try of their
    /// own: they asked for no write, and the store may well still be read.
    async fn serve(&mut self) {
        let queue = Arc::clone(&self.queue);
        let mut next = NextBatch::new(&queue);
        loop {
            let commands: Vec<&QueuedCommand> = self.jobs.iter().filter_map(Job::command).collect();
            let (has_commands, early) = (!commands.is_empty(), self.early.take());
            let error =
                match commit(&mut self.follower, &mut self.refusals, &commands, early, &mut next).await {
                    Ok(committed) => break self.answer(committed),
                    Err(error) => error,
                };
            self.company().shared.metrics.failed_batches.inc();
            for job in std::mem::take(&mut self.jobs) {
                match job {
                    Job::Command(queued, reply) => drop(reply.send((queued, Err(error.clone())))),
                    Job::Confirm(_) if has_commands => self.jobs.push(job),
                    Job::Confirm(reply) => drop(reply.send(Err(error.clone()))),
                }
            }
            if self.jobs.is_empty() {
                break;
            }
        }
        // Its outcomes are those of the first commands, so it is of no use behind one that was left over.
        self.early = next.decided.filter(|_| self.jobs.iter().all(|job| job.command().is_none()));
        self.jobs.append(&mut next.jobs);
    }

    /// Answers the jobs that the batch dealt with. A caller that has hung up misses its answer, nothing more.
    fn answer(&mut self, Committed { tip, outcomes }: Committed) {
        let timers_remain =
            self.follower.is_published() && tip.head.next_due.is_some_and(|due| due <= tip.chain.state.at);
        let mut outcomes = outcomes.into_iter();
        for job in std::mem::take(&mut self.jobs) {
            match job {
                Job::Command(queued, reply) => match outcomes.next() {
                    Some(outcome) => {
                        drop(reply.send((queued, outcome.map(|outcome| (outcome, Arc::clone(&tip))))))
                    }
                    None => self.jobs.push(Job::Command(queued, reply)),
                },
                Job::Confirm(_) if timers_remain => self.jobs.push(job),
                Job::Confirm(reply) => drop(reply.send(self.follower.tip())),
            }
        }
    }

    /// What a writer does between commands. Whatever fails here is tried again the next time.
    async fn keep_up(&mut self) {
        let company = Arc::clone(self.company());
        let is_awaited = company.published.receiver_count() > 0 && !company.shared.store.is_exclusive();
        let has_counts = self.refusals.due_at().is_some_and(|due| due <= company.shared.now());
        if is_awaited || has_counts {
            self.serve().await;
        }
        if let Err(error) = company.store_heartbeats().await {
            tracing::debug!(%error, "heartbeats are not stored yet");
        }
        self.snapshots.keep_up(&mut self.follower);
        self.indexer.keep_up(&company).await;
    }

    fn is_idle(&mut self) -> bool {
        if self.was_used.swap(false, Ordering::Relaxed) {
            self.last_used = Instant::now();
        }
        self.last_used.elapsed() >= self.company().shared.config.unload_after
    }

    /// Stores all that is only in memory.
    async fn flush(&mut self) {
        if self.refusals.make_due() {
            self.serve().await;
        }
        self.keep_up().await;
        self.snapshots.flush(&mut self.follower).await;
    }
}

/// However the writer ends, its company leaves memory, and the next use loads it afresh.
impl Drop for Writer {
    fn drop(&mut self) {
        self.queue.close();
        self.queue.take(&mut Vec::new(), usize::MAX);
        self.company().published.send_replace(None);
        self.registry.unload(self.company());
    }
}
