//! Commits a batch on top of the stored head, whoever else is appending and whatever fails.

use std::sync::Arc;
use std::time::Duration;

use govledger_model::{Action, Decision, Seq};
use govledger_projections::Record;
use govledger_store::{Access, Append, Appended, Error as StoreError, Parts, Store};
use tokio::time::Instant;
use uuid::Uuid;

use crate::integrity::chain::Tip;
use crate::integrity::feed_seals::FeedSealer;
use crate::integrity::loading;
use crate::write::batch::{Batch, Outcome, QueuedCommand};
use crate::write::decide::{Decided, decide};
use crate::write::follower::Follower;
use crate::write::next_batch::{InFlight, NextBatch};
use crate::write::refusals::RefusalLimiter;
use crate::{Error, Result};

/// How long a batch that loses to other transactions is tried again.
const RETRY_FOR: Duration = Duration::from_secs(5);
const RETRY_PAUSE: Duration = Duration::from_millis(5);
/// A server that is further behind catches up without the head's lock, so that the others can go on.
const LOCKED_CATCH_UP_EVENTS: u64 = 4_096;

/// A batch whose outcomes may be told.
pub(crate) struct Committed {
    pub(crate) tip: Arc<Tip>,
    pub(crate) outcomes: Vec<Result<Outcome>>,
}

/// Decides and commits as many of the commands as fit in one transaction. After an error none has an answer.
///
/// `early` has decided the first of them during the commit before. `next` does the same during this one.
pub(crate) async fn commit(
    follower: &mut Follower,
    refusals: &mut RefusalLimiter,
    commands: &[&QueuedCommand],
    mut early: Option<Decided>,
    next: &mut NextBatch<'_>,
) -> Result<Committed> {
    let (store, deadline) = (follower.company.shared.store.clone(), Instant::now() + RETRY_FOR);
    let mut commit = Commit { follower, store: &store, refusals, commands };
    loop {
        match commit.attempt(early.take(), next).await {
            Err(Error::Store(StoreError::Contended(_))) if Instant::now() < deadline => {
                tokio::time::sleep(RETRY_PAUSE).await;
            }
            Err(error @ Error::Store(StoreError::Failed(_) | StoreError::Rejected(_))) => {
                return Err(event_beyond_head(commit.follower, &store).await.unwrap_or(error));
            }
            outcome => return outcome,
        }
    }
}

struct Commit<'a> {
    follower: &'a mut Follower,
    store: &'a Store,
    refusals: &'a mut RefusalLimiter,
    commands: &'a [&'a QueuedCommand],
}

/// What counts once a batch is durable.
struct Sealed {
    tip: Arc<Tip>,
    outcomes: Vec<Result<Outcome>>,
    refusals: RefusalLimiter,
    finished: Vec<(Seq, Record)>,
    kinds: Vec<(Action, Decision)>,
    erases: bool,
    began: Instant,
}

impl Commit<'_> {
    /// Decides with no lock, and appends if the head is still where this server left it.
    async fn attempt(&mut self, early: Option<Decided>, next: &mut NextBatch<'_>) -> Result<Committed> {
        let (store, mut is_fresh) = (self.store, self.store.is_exclusive());
        self.follower.take_witnessed().await?;
        if !self.follower.is_published() {
            self.follower.refresh().await?;
            is_fresh = true;
        } else if self.follower.has_rival && !self.commands.is_empty() {
            return self.attempt_under_lock().await;
        }
        let mut decided = decide(self.follower, store, self.refusals, self.commands, early).await?;
        // With nothing to write, no transaction would notice that another server has moved the head.
        if decided.batch.is_empty() && !is_fresh {
            self.follower.refresh().await?;
            if self.follower.tip()?.row != decided.base.row {
                decided = decide(self.follower, store, self.refusals, self.commands, None).await?;
            }
        }
        if decided.batch.is_empty() {
            return self.answer_without_writing(decided).await;
        }
        let (append, sealed) = self.seal(decided)?;
        let records = append.rows.answers.iter().map(|answer| answer.id);
        let mut touched =
            Vec::from_iter(sealed.finished.iter().filter_map(|(_, it)| it.work_id()).chain(records));
        let (appending, company) = (store.append(append), &*self.follower.company);
        let appended = if self.follower.is_published() && sealed.outcomes.len() == self.commands.len() {
            touched.sort_unstable();
            let batch = InFlight { company, tip: &sealed.tip, refusals: &sealed.refusals, touched: &touched };
            next.decide_during(appending, batch).await?
        } else {
            appending.await?
        };
        if let Appended::HeadMoved = appended {
            company.shared.metrics.head_conflicts.inc();
            return self.attempt_under_lock().await;
        }
        self.publish(appended, sealed).await
    }

    /// Locks the head, catches up with it and decides then, which another server cannot undo.
    async fn attempt_under_lock(&mut self) -> Result<Committed> {
        let known = self.follower.tip().ok();
        let transaction = self.store.begin(Access::Write).await?;
        let row = transaction.lock_head(self.follower.company.id().0).await?;
        self.follower.has_rival = known.as_ref().map(|tip| &tip.row) != row.as_ref();
        if known.zip(row.as_ref()).is_some_and(|(tip, row)| row.size > tip.row.size + LOCKED_CATCH_UP_EVENTS)
        {
            transaction.commit().await?;
            self.follower.follow(self.store, row).await?;
            return Err(keeps_moving());
        }
        self.follower.follow(&transaction, row).await?;
        let decided = decide(self.follower, &transaction, self.refusals, self.commands, None).await?;
        if decided.batch.is_empty() {
            transaction.commit().await?;
            return self.answer_without_writing(decided).await;
        }
        let (append, sealed) = self.seal(decided)?;
        let appended = transaction.append(&append).await?;
        self.publish(appended, sealed).await
    }

    async fn answer_without_writing(&mut self, decided: Decided) -> Result<Committed> {
        if decided.outcomes.iter().flatten().any(|outcome| outcome.answer.replayed) {
            require_writable(self.store, self.follower.company.id().0).await?;
        }
        *self.refusals = decided.batch.refusals;
        Ok(Committed { tip: decided.base, outcomes: decided.outcomes })
    }

    fn seal(&self, Decided { base, batch, outcomes }: Decided) -> Result<(Append, Sealed)> {
        let (keys, Batch { extension, answers, refusals, .. }) = (&self.follower.company.keys, batch);
        let tip = Arc::new(base.followed_by(extension.chain, keys)?);
        let mut rows = extension.rows.seal(FeedSealer::new(keys, &tip.chain));
        rows.answers = answers.added;
        let (finished, kinds, erases) = (extension.finished, extension.kinds, !rows.erased.is_empty());
        let append = Append { expected: base.row.clone(), head: tip.row.clone(), rows };
        Ok((append, Sealed { tip, outcomes, refusals, finished, kinds, erases, began: Instant::now() }))
    }

    /// Makes a batch the latest, if it is durable.
    async fn publish(&mut self, appended: Appended, sealed: Sealed) -> Result<Committed> {
        let (company, Sealed { tip, outcomes, .. }) = (Arc::clone(&self.follower.company), &sealed);
        company.shared.metrics.commit_seconds.observe(sealed.began.elapsed().as_secs_f64());
        match appended {
            Appended::Committed => {}
            Appended::HeadMoved => return Err(keeps_moving()),
            Appended::Unknown(error) => {
                self.follower.mark_stale();
                // A batch is recognized by its last event, and one of idempotency records alone has none.
                if sealed.kinds.is_empty() {
                    return Err(error.into());
                }
                self.require_committed(tip, error).await?;
            }
        }
        company.shared.metrics.count_batch(outcomes.len(), &sealed.kinds);
        *self.refusals = sealed.refusals;
        company.recent.lock().add(sealed.finished);
        self.follower.advance(Arc::clone(&sealed.tip));
        if sealed.erases
            && let Err(error) = self.store.scrub().await
        {
            tracing::warn!(%error, "erased text is still in the database's files; will retry");
        }
        Ok(Committed { tip: sealed.tip, outcomes: sealed.outcomes })
    }

    /// Looks for a batch whose commit failed with `error`. If the head that it followed is gone, it can no longer arrive,
    /// and may be decided again. That is usual after a restart of the database, which kills idle connections unnoticed.
    async fn require_committed(&mut self, tip: &Tip, error: StoreError) -> Result<()> {
        let (store, company) = (self.store, self.follower.company.id().0);
        if has_committed(store, company, tip).await? {
            return Ok(());
        }
        let has_moved = match (self.follower.tip(), store.head(company).await) {
            (Ok(followed), Ok(stored)) => stored.as_ref() != Some(&followed.row),
            _ => false,
        };
        if !has_moved {
            return Err(error.into());
        }
        // The batch itself may have moved it, if its commit was still on the way at the first look.
        has_committed(store, company, tip).await?.then_some(()).ok_or_else(keeps_moving)
    }
}

fn keeps_moving() -> Error {
    StoreError::Contended("other servers keep moving the head".into()).into()
}

/// After a commit whose reply was lost. It never fails as contended: the batch would be tried again, and might
/// then be there twice.
pub(crate) async fn has_committed(store: &Store, company: Uuid, tip: &Tip) -> Result<bool> {
    let deadline = Instant::now() + RETRY_FOR;
    loop {
        match wait_until_durable(store, company).await {
            Ok(()) => break,
            Err(StoreError::Contended(_)) if Instant::now() < deadline => {
                tokio::time::sleep(RETRY_PAUSE).await
            }
            Err(StoreError::Contended(_)) => return Err(StoreError::TimedOut.into()),
            Err(error) => return Err(error.into()),
        }
    }
    let last = store.chunk(company, tip.head.size - 1, tip.head.size, Parts::Hash).await?;
    Ok(last.first().is_some_and(|line| line.hash == tip.head.hash.0))
}

/// A replay acknowledges and authorizes as the first answer would have, so it needs a store that takes writes.
async fn require_writable(store: &Store, company: Uuid) -> Result<(), StoreError> {
    if !store.is_exclusive() {
        wait_until_durable(store, company).await
    } else if store.is_failing() {
        store.check().await
    } else {
        Ok(())
    }
}

/// Waits until the company's open transaction has ended, and all its commits are as durable as a new one.
///
/// PostgreSQL shows a commit whose session was ended, even if the synchronous standby lacks it. Only a later
/// write waits for the standby to get it.
async fn wait_until_durable(store: &Store, company: Uuid) -> Result<(), StoreError> {
    let transaction = store.begin(Access::Write).await?;
    // SQLite would skip a write that changes nothing, and a full disk would then seem to take writes.
    if let Some(row) = transaction.lock_head(company).await?.filter(|_| !store.is_exclusive()) {
        transaction.move_head(company, &row, row.clone()).await?;
    }
    transaction.commit().await
}

/// An append also fails where somebody has put an event beyond the head, and that deserves its own name.
async fn event_beyond_head(follower: &mut Follower, store: &Store) -> Option<Error> {
    let tip = follower.tip().ok()?;
    let Err(Error::Damaged(_)) =
        loading::check_nothing_follows(store, &follower.company.keys, &tip.row).await
    else {
        return None;
    };
    follower.reload(store).await.ok()?;
    follower.tip().err()
}
