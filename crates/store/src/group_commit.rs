//! Appends to a log, beside the caller. On SQLite, all companies that wait for its one writer share a commit.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::oneshot;

use crate::database::STATEMENT_TIMEOUT;
use crate::pool::Lease;
use crate::{Access, Commit, Dialect, Error, HeadRow, Result, Rows, Statement, Store, Transaction, heads};

/// A commit takes no further company once it has so many, or so much to write.
const GROUP_COMPANIES: usize = 64;
const GROUP_BYTES: usize = 4 << 20;

/// Rows for the end of a company's log. A company has one of these under way at a time.
pub struct Append {
    /// The head that they follow.
    pub expected: HeadRow,
    /// The head that they lead to.
    pub head: HeadRow,
    /// What to write.
    pub rows: Rows,
}

/// What became of an append that the database did not refuse.
#[derive(Clone, Debug)]
pub enum Appended {
    /// It is durable.
    Committed,
    /// The head is not the expected one, so nothing was written.
    HeadMoved,
    /// The commit failed, and may have taken effect.
    Unknown(Error),
}

type Waiter = (Append, oneshot::Sender<Result<Appended>>);

/// The appends that wait for SQLite's writer.
#[derive(Default)]
pub(crate) struct Waiting(Mutex<VecDeque<Waiter>>);

impl Waiting {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Waiter>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next group, and whether any are left.
    fn take(&self) -> (Vec<Waiter>, bool) {
        let (mut waiting, mut group, mut size_bytes) = (self.lock(), Vec::new(), 0);
        while let Some(waiter) =
            waiting.pop_front_if(|_| group.len() < GROUP_COMPANIES && size_bytes < GROUP_BYTES)
        {
            size_bytes += waiter.0.rows.size_bytes();
            group.push(waiter);
        }
        (group, !waiting.is_empty())
    }
}

impl Store {
    /// Begins an append, which goes on whether or not it is awaited. After an error, nothing of it was written.
    pub fn append(&self, append: Append) -> impl Future<Output = Result<Appended>> + use<> {
        let ((reply, outcome), store) = (oneshot::channel(), self.clone());
        if !append.rows.only_inserts() || self.known_log_keys(append.rows.company).is_none() {
            tokio::spawn(async move {
                let outcome = async {
                    store.learn_log_keys(append.rows.company).await?;
                    store.append_in_steps(&append).await
                };
                reply.send(outcome.await)
            });
        } else if self.dialect == Dialect::Postgres {
            tokio::spawn(async move {
                store.commit_group(store.writers.lease().await, vec![(append, reply)]).await
            });
        } else {
            let mut waiting = self.waiting.lock();
            waiting.push_back((append, reply));
            if waiting.len() == 1 {
                tokio::spawn(store.commit_waiting());
            }
        }
        async {
            outcome
                .await
                .unwrap_or_else(|_| Ok(Appended::Unknown(Error::Disconnected("the store is closed".into()))))
        }
    }

    /// Whoever has come by the time that the writer is free is in the group.
    async fn commit_waiting(self) {
        loop {
            let lease = self.writers.lease().await;
            let (group, some_are_left) = self.waiting.take();
            self.commit_group(lease, group).await;
            if !some_are_left {
                return;
            }
        }
    }

    async fn commit_group(&self, lease: Result<Lease>, group: Vec<Waiter>) {
        let (appends, replies): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let outcome = match lease {
            Ok(lease) => self.commit_at_once(lease, &appends).await,
            Err(error) => Err(error),
        };
        match &outcome {
            Ok(Appended::HeadMoved) => {}
            Ok(Appended::Unknown(error)) | Err(error) => self.note_write(Some(error)),
            Ok(Appended::Committed) => self.note_write(None),
        }
        let is_shared = appends.len() > 1;
        for (append, reply) in appends.iter().zip(replies) {
            drop(reply.send(match outcome.clone() {
                // The cause may be the head or the rows of one company, which must not fail the others.
                Err(Error::Rejected(_)) => self.append_in_steps(append).await,
                // So it may here, or a connection that had died while idle. If the head is still there, that proves
                // that the first try had no effect. Otherwise nothing is known.
                Ok(Appended::Unknown(error)) if is_shared || matches!(error, Error::Disconnected(_)) => {
                    match self.append_in_steps(append).await {
                        Ok(Appended::Committed) => Ok(Appended::Committed),
                        _ => Ok(Appended::Unknown(error)),
                    }
                }
                outcome => outcome,
            }));
        }
    }

    async fn commit_at_once(&self, mut lease: Lease, appends: &[Append]) -> Result<Appended> {
        let mut all = Vec::with_capacity(appends.len());
        for Append { rows, .. } in appends {
            let keys = self.known_log_keys(rows.company);
            all.push((keys.ok_or_else(|| Error::Rejected("a company has no log".into()))?, rows));
        }
        let (guard, inserts) = (heads::move_all(self.dialect, appends), self.inserts(&all).await?);
        let commit = Statement::Commit(Commit { guard, guarded_rows: appends.len(), inserts });
        match lease.run(commit, STATEMENT_TIMEOUT).await {
            Ok(rows) => {
                lease.release();
                Ok(if rows.is_empty() { Appended::HeadMoved } else { Appended::Committed })
            }
            Err(error) if error.concerns_one_company() => Err(error),
            Err(error) => Ok(Appended::Unknown(error)),
        }
    }

    async fn append_in_steps(&self, append: &Append) -> Result<Appended> {
        self.begin(Access::Write).await?.append(append).await
    }
}

impl Transaction {
    /// Appends and commits. After an error, nothing was written.
    pub async fn append(self, Append { expected, head, rows }: &Append) -> Result<Appended> {
        if !self.move_head(rows.company, expected, head.clone()).await? {
            return self.commit().await.map(|()| Appended::HeadMoved);
        }
        self.write(rows).await?;
        Ok(self.commit().await.map_or_else(Appended::Unknown, |()| Appended::Committed))
    }
}
