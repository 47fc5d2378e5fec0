//! A first-come, first-served pool that takes back only connections that are known to be clean.
//!
//! sqlx's own pool pings around every use and keeps redialling a dead server until its timeout. This one
//! spends no round trip, fails as soon as a dial does, and closes any connection whose statement failed, was
//! cancelled or left a transaction open.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::{Connection, Database, Error, Result, Statement, Value};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
pub(crate) const QUEUE_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Pool {
    pub(crate) database: Arc<dyn Database>,
    pub(crate) size: usize,
    permits: Arc<Semaphore>,
    idle: Mutex<Vec<Box<dyn Connection>>>,
    /// Whether the latest dial got no answer at all, as from a host that is gone.
    is_silent: AtomicBool,
    lone_dial: Semaphore,
}

/// A connection out of the pool. Unless it is released, it is closed.
pub(crate) struct Lease {
    pool: Arc<Pool>,
    connection: Box<dyn Connection>,
    _permit: OwnedSemaphorePermit,
}

impl Pool {
    pub(crate) fn new(database: Arc<dyn Database>, size: usize) -> Arc<Self> {
        let (permits, lone_dial) = (Arc::new(Semaphore::new(size)), Semaphore::new(1));
        Arc::new(Self { database, size, permits, idle: Mutex::default(), is_silent: false.into(), lone_dial })
    }

    /// Leases a connection and runs a first statement on it, which must be safe to run twice: an idle
    /// connection may have died unnoticed, and then a new one gets the same statement.
    pub(crate) async fn start(
        self: &Arc<Self>,
        statement: Statement,
        deadline: Duration,
    ) -> Result<(Lease, Vec<Vec<Value>>)> {
        let permit = self.permit().await?;
        let lease = |connection| Lease { pool: Arc::clone(self), connection, _permit: permit };
        let idle = self.idle().pop();
        if let Some(mut connection) = idle {
            match self.run(connection.as_mut(), statement.clone(), deadline).await {
                Err(Error::Disconnected(_)) => self.idle().clear(),
                rows => return rows.map(|rows| (lease(connection), rows)),
            }
        }
        let mut connection = self.dial().await?;
        let rows = self.run(connection.as_mut(), statement, deadline).await?;
        Ok((lease(connection), rows))
    }

    /// Leases a connection, which may have died unnoticed.
    pub(crate) async fn lease(self: &Arc<Self>) -> Result<Lease> {
        let (permit, idle) = (self.permit().await?, self.idle().pop());
        let connection = match idle {
            Some(connection) => connection,
            None => self.dial().await?,
        };
        Ok(Lease { pool: Arc::clone(self), connection, _permit: permit })
    }

    async fn permit(&self) -> Result<OwnedSemaphorePermit> {
        let waiting = timeout(QUEUE_TIMEOUT, Arc::clone(&self.permits).acquire_owned());
        waiting
            .await
            .map_err(|_| Error::TimedOut)?
            .map_err(|_| Error::Disconnected("the store is closed".into()))
    }

    /// While the database is silent, one caller at a time waits for it and the others fail at once.
    async fn dial(&self) -> Result<Box<dyn Connection>> {
        let turn = self.is_silent.load(Ordering::Relaxed).then(|| self.lone_dial.try_acquire());
        let _turn = turn.transpose().map_err(|_| Error::TimedOut)?;
        let dialled = timeout(CONNECT_TIMEOUT, self.database.connect()).await;
        self.is_silent.store(dialled.is_err(), Ordering::Relaxed);
        dialled.map_err(|_| Error::TimedOut)?
    }

    async fn run(
        &self,
        connection: &mut dyn Connection,
        statement: Statement,
        deadline: Duration,
    ) -> Result<Vec<Vec<Value>>> {
        timeout(deadline, connection.run(statement)).await.unwrap_or_else(|_| {
            // The idle ones lead to the same place, and each would cost another caller its deadline.
            self.idle().clear();
            Err(Error::TimedOut)
        })
    }

    pub(crate) async fn close(&self) {
        self.permits.close();
        let idle = std::mem::take(&mut *self.idle());
        for connection in idle {
            timeout(CONNECT_TIMEOUT, connection.close()).await.unwrap_or_default();
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Box<dyn Connection>>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lease {
    pub(crate) async fn run(&mut self, statement: Statement, deadline: Duration) -> Result<Vec<Vec<Value>>> {
        self.pool.run(self.connection.as_mut(), statement, deadline).await
    }

    pub(crate) fn release(self) {
        if !self.pool.permits.is_closed() {
            self.pool.idle().push(self.connection);
        }
    }
}
