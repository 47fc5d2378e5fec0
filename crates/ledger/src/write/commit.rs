//! Commits a batch on top of the stored head, whoever else is appending and whatever fails.

use std::sync::Arc;
use std::time::Duration;

use govledger_store::{Access, Error as StoreError, Parts, Store, Transaction};
use tokio::time::Instant;
use uuid::Uuid;

use crate::integrity::chain::Tip;
use crate::integrity::feed_seals::FeedSealer;
use crate::integrity::loading;
use crate::write::batch::{Outcome, QueuedCommand};
use crate::write::decide::{Decided, decide};
use crate::write::follower::Follower;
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
pub(crate) async fn commit(
    follower: &mut Follower,
    refusals: &mut RefusalLimiter,
    commands: &[&QueuedCommand],
) -> Result<Committed> {
    let (store, deadline) = (follower.company.shared.store.clone(), Instant::now() + RETRY_FOR);
    loop {
        match attempt(follower, &store, refusals, commands).await {
            Err(Error::Store(StoreError::Contended(_))) if Instant::now() < deadline => {
                tokio::time::sleep(RETRY_PAUSE).await;
            }
            Err(error @ Error::Store(StoreError::Failed(_))) => {
                return Err(event_beyond_head(follower, &store).await.unwrap_or(error));
            }
            outcome => return outcome,
        }
    }
}

async fn attempt(
    follower: &mut Follower,
    store: &Store,
    refusals: &mut RefusalLimiter,
    commands: &[&QueuedCommand],
) -> Result<Committed> {
    let (company, mut is_fresh) = (follower.company.id().0, store.is_exclusive());
    follower.take_witnessed().await?;
    if !follower.is_published() {
        follower.refresh().await?;
        is_fresh = true;
    }
    let mut decided = decide(follower, store, refusals, commands).await?;
    // With nothing to write, no transaction would notice that another server has moved the head.
    if decided.batch.is_empty() && !is_fresh {
        follower.refresh().await?;
        if follower.tip()?.row != decided.base.row {
            decided = decide(follower, store, refusals, commands).await?;
        }
    }
    let mut open: Option<Transaction> = None;
    loop {
        if decided.batch.is_empty() {
            if let Some(transaction) = open {
                transaction.commit().await?;
            }
            if decided.outcomes.iter().flatten().any(|outcome| outcome.answer.replayed) {
                require_writable(store, company).await?;
            }
            *refusals = decided.batch.refusals;
            return Ok(Committed { tip: decided.base, outcomes: decided.outcomes });
        }
        let (began, is_locked) = (Instant::now(), open.is_some());
        let transaction = match open {
            Some(transaction) => transaction,
            None => store.begin(Access::Write).await?,
        };
        let tip = decided
            .base
            .followed_by(std::mem::take(&mut decided.batch.extension.chain), &follower.company.keys)?;
        if transaction.move_head(company, &decided.base.row, tip.row.clone()).await? {
            let committed = write(follower, transaction, refusals, decided, tip.into()).await;
            follower.company.shared.metrics.commit_seconds.observe(began.elapsed().as_secs_f64());
            return committed;
        }
        follower.company.shared.metrics.head_conflicts.inc();
        let row = transaction.lock_head(company).await?;
        if is_locked
            || row.as_ref().is_some_and(|row| row.size > decided.base.row.size + LOCKED_CATCH_UP_EVENTS)
        {
            transaction.commit().await?;
            follower.follow(store, row).await?;
            return Err(StoreError::Contended("other servers keep moving the head".into()).into());
        }
        follower.follow(&transaction, row).await?;
        decided = decide(follower, &transaction, refusals, commands).await?;
        open = Some(transaction);
    }
}

/// Writes the rest of a batch whose head has moved, and publishes it.
async fn write(
    follower: &mut Follower,
    transaction: Transaction,
    refusals: &mut RefusalLimiter,
    decided: Decided,
    tip: Arc<Tip>,
) -> Result<Committed> {
    let (company, Decided { batch, outcomes, .. }) = (Arc::clone(&follower.company), decided);
    let (store, extension) = (&company.shared.store, batch.extension);
    let erases = !extension.rows.erased.is_empty();
    extension.rows.write(&transaction, FeedSealer::new(&company.keys, &tip.chain)).await?;
    transaction.put_idempotency_records(company.id().0, batch.answers.added).await?;
    if let Err(error) = transaction.commit().await {
        follower.mark_stale();
        if !has_committed(store, company.id().0, &tip).await? {
            return Err(error.into());
        }
    }
    *refusals = batch.refusals;
    company.recent.lock().add(extension.finished);
    follower.advance(Arc::clone(&tip));
    company.shared.metrics.count_batch(outcomes.len(), &extension.kinds);
    if erases && let Err(error) = store.scrub().await {
        tracing::warn!(%error, "erased text stays in the write-ahead log until that is next reused");
    }
    Ok(Committed { tip, outcomes })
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
