//! Decides the commands that arrive during a commit, so that the next commit can begin the moment that one ends.
//!
//! All of it rests on a batch that may yet fail. So nothing of it is told or written before that batch is durable,
//! and otherwise its commands are decided again.

use std::pin::pin;
use std::sync::Arc;

use uuid::Uuid;

use crate::integrity::chain::Tip;
use crate::read::loaded::LoadedCompany;
use crate::write::batch::QueuedCommand;
use crate::write::decide::Decided;
use crate::write::queue::Queue;
use crate::write::refusals::RefusalLimiter;
use crate::write::submit::Job;

/// The most jobs in one batch.
pub(crate) const BATCH_JOBS: usize = 256;

/// A batch on its way to the disk.
pub(crate) struct InFlight<'a> {
    pub(crate) company: &'a LoadedCompany,
    pub(crate) tip: &'a Arc<Tip>,
    pub(crate) refusals: &'a RefusalLimiter,
    /// The work that it finishes and the idempotency records that it adds, sorted. Nobody else knows them yet.
    pub(crate) touched: &'a [Uuid],
}

impl InFlight<'_> {
    /// Whether a command can be decided only once this batch is in the store.
    fn holds_up(&self, queued: &QueuedCommand) -> bool {
        let key = queued.idempotency_key.map(|key| key.id);
        queued.submission.command.names_work().chain(key).any(|id| self.touched.binary_search(&id).is_ok())
    }
}

/// The jobs that were taken from the queue during a commit.
pub(crate) struct NextBatch<'a> {
    queue: &'a Queue<Job>,
    pub(crate) jobs: Vec<Job>,
    /// The first of their commands.
    pub(crate) decided: Option<Decided>,
}

impl<'a> NextBatch<'a> {
    pub(crate) fn new(queue: &'a Queue<Job>) -> Self {
        Self { queue, jobs: Vec::new(), decided: None }
    }

    /// Decides what arrives until the commit has ended, and returns how that ended.
    pub(crate) async fn decide_during<T>(
        &mut self,
        commit: impl Future<Output = T>,
        batch: InFlight<'_>,
    ) -> T {
        let (mut commit, mut seen_count) = (pin!(commit), 0);
        self.decided = None;
        loop {
            // Those who are ready go first: the commit's task, and requests that are about to arrive. To decide many
            // commands in a row costs far less than to be woken for each.
            tokio::select! {
                biased;
                outcome = &mut commit => return outcome,
                () = tokio::task::yield_now() => {}
            }
            self.queue.take(&mut self.jobs, BATCH_JOBS);
            let has_room =
                self.decide_from(seen_count, &batch).await.is_some() && self.jobs.len() < BATCH_JOBS;
            seen_count = self.jobs.len();
            tokio::select! {
                biased;
                outcome = &mut commit => return outcome,
                () = self.queue.arrival(), if has_room => {}
            }
        }
    }

    /// `None` once a command has to wait. All behind it wait too, so that the order of the queue holds.
    async fn decide_from(&mut self, first: usize, batch: &InFlight<'_>) -> Option<()> {
        let commands = Vec::from_iter(self.jobs[first..].iter().filter_map(Job::command));
        if commands.is_empty() {
            return Some(());
        }
        // The flags of a large stop come first, and need its text from the store.
        if batch.tip.chain.state.unfinished_stop().is_some() {
            return None;
        }
        let free =
            &commands[..commands.iter().position(|queued| batch.holds_up(queued)).unwrap_or(commands.len())];
        // An error shows again when the commands are decided after the commit.
        let begun = self.decided.take().map(Ok);
        let mut decided = begun
            .unwrap_or_else(|| Decided::after(Arc::clone(batch.tip), batch.company, batch.refusals))
            .ok()?;
        decided.prepare_for(free, batch.company, &batch.company.shared.store).await.ok()?;
        let decided = self.decided.insert(decided);
        let decides = |queued: &&&QueuedCommand| {
            !decided.batch.is_full() && decided.try_decide(batch.company, queued).is_none()
        };
        let count = free.iter().take_while(decides).count();
        batch.company.shared.metrics.overlapped_commands.inc_by(count as u64);
        (count == commands.len()).then_some(())
    }
}
