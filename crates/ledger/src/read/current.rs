//! A company as of one commit: what every read works from.

use std::sync::Arc;

use govledger_model::{CompanyId, Timestamp};
use govledger_projections::State;
use govledger_rules::Caller;
use govledger_store::Reader;
use tokio::time::{Instant, timeout_at};

use crate::auth::keys::Keys;
use crate::clock::{Moment, SLACK_SECONDS};
use crate::integrity::chain::Tip;
use crate::integrity::head::Head;
use crate::integrity::merkle::StoredTree;
use crate::read::loaded::LoadedCompany;
use crate::{Bearer, Error, Result};

/// Refuses a clock that has just leapt, and one that is far behind the log, by which nothing would expire on time.
pub(crate) fn check_clock(clock: Moment, state: &State) -> Result<()> {
    clock.require_certain()?;
    if clock.now.plus_seconds(SLACK_SECONDS) < state.at { Err(Error::ClockFault) } else { Ok(()) }
}

/// One commit of a company. Holding it keeps the company in memory.
#[derive(Clone)]
pub(crate) struct Current {
    pub(crate) company: Arc<LoadedCompany>,
    pub(crate) tip: Arc<Tip>,
}

impl Current {
    pub(crate) fn id(&self) -> CompanyId {
        self.company.id()
    }

    pub(crate) fn state(&self) -> &State {
        &self.tip.chain.state
    }

    pub(crate) fn head(&self) -> &Head {
        &self.tip.head
    }

    pub(crate) fn keys(&self) -> &Keys {
        &self.company.keys
    }

    pub(crate) fn reader(&self) -> &Reader {
        &self.company.reader
    }

    pub(crate) fn tree(&self) -> StoredTree<'_> {
        StoredTree { reader: self.reader(), company: self.id(), head: self.head() }
    }

    /// The time that rules go by.
    pub(crate) fn now(&self) -> Timestamp {
        self.company.shared.now().max(self.state().at)
    }

    /// Checks that the credential is live as of this commit.
    pub(crate) fn caller<'a>(&'a self, bearer: &'a Bearer) -> Result<Caller<'a>> {
        Ok(Caller::new(self.state(), &bearer.credential, self.now())?)
    }

    /// Fails where a tool call would: a question must not be answered with yes while the store could not
    /// record a flag, or while the clock is at fault.
    pub(crate) fn require_able_to_decide(&self) -> Result<()> {
        if self.company.shared.store.is_failing() {
            return Err(govledger_store::Error::Failed("the latest write failed".into()).into());
        }
        check_clock(self.company.shared.clock.read(), self.state())
    }

    /// The company after a later commit, by any server. None at the deadline, or when waits have ended.
    pub(crate) async fn next(&self, deadline: Instant) -> Result<Option<Self>> {
        let mut published = self.company.published.subscribe();
        let moved = async {
            published.wait_for(|tip| tip.as_ref().is_none_or(|tip| tip.row != self.tip.row)).await.is_ok()
        };
        match self.company.shared.waits_ended.run_until_cancelled(timeout_at(deadline, moved)).await {
            Some(Ok(true)) => Arc::clone(&self.company).current().await.map(Some),
            _ => Ok(None),
        }
    }
}
