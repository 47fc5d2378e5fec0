//! A store that fails on purpose, for testing what is built on it.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::Mutex;

use crate::{Connection, Database, Dialect, Error, Result, Statement, Store, Value};

/// When a statement fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The statement never reaches the database.
    Before,
    /// The statement takes effect, and its reply is lost.
    After,
    /// The statement fails, and is still on its way, as in a proxy's buffer.
    Hold,
    /// The statement succeeds, and then the one that was held takes effect.
    Release,
}

type Plan = Arc<dyn Fn(&Statement) -> Option<Fault> + Send + Sync>;

#[derive(Clone)]
struct Faulty {
    database: Arc<dyn Database>,
    plan: Plan,
    held: Arc<Mutex<Option<Statement>>>,
}

struct FaultyConnection {
    inner: Box<dyn Connection>,
    faults: Faulty,
}

impl Store {
    /// The same database, where each statement first asks `plan` whether to fail.
    ///
    /// A commit is `Statement::Script("COMMIT")`. Of a [`Statement::Commit`], the plan is shown each part in turn.
    pub fn with_faults(self, plan: impl Fn(&Statement) -> Option<Fault> + Send + Sync + 'static) -> Self {
        let database = Arc::clone(&self.readers.database);
        let faulty = Faulty { database, plan: Arc::new(plan), held: Arc::default() };
        Self::over(Arc::new(faulty), self.readers.size, self.lock)
    }
}

fn fault_of(plan: &Plan, statement: &Statement) -> Option<Fault> {
    let Statement::Commit(commit) = statement else { return plan(statement) };
    let parts = [Statement::Query(commit.guard.clone()), Statement::Insert(commit.inserts.clone())];
    parts
        .iter()
        .find_map(|part| plan(part))
        .map(|_| Fault::Before)
        .or_else(|| plan(&Statement::Script("COMMIT")))
}

#[async_trait]
impl Database for Faulty {
    fn dialect(&self) -> Dialect {
        self.database.dialect()
    }

    async fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(Box::new(FaultyConnection { inner: self.database.connect().await?, faults: self.clone() }))
    }
}

#[async_trait]
impl Connection for FaultyConnection {
    async fn run(&mut self, statement: Statement) -> Result<Vec<Vec<Value>>> {
        match fault_of(&self.faults.plan, &statement) {
            None => return self.inner.run(statement).await,
            Some(Fault::After) => drop(self.inner.run(statement).await?),
            Some(Fault::Before) => {}
            Some(Fault::Hold) => *self.faults.held.lock().await = Some(statement),
            Some(Fault::Release) => {
                let rows = self.inner.run(statement).await;
                if let Some(held) = self.faults.held.lock().await.take() {
                    self.faults.database.connect().await?.run(held).await?;
                }
                return rows;
            }
        }
        Err(Error::Failed("an injected fault".into()))
    }

    async fn close(self: Box<Self>) {
        self.inner.close().await;
    }
}
