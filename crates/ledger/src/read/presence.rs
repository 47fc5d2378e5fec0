//! Whether agents are online: the one value that is not in the log.

use std::collections::{HashMap, HashSet};

use govledger_model::{PrincipalId, Timestamp};

use uuid::Uuid;

use crate::Result;
use crate::read::current::Current;
use crate::read::loaded::LoadedCompany;

impl LoadedCompany {
    /// Notes a heartbeat. It counts here at once, and on other servers after [`Self::store_heartbeats`].
    pub(crate) fn note_heartbeat(&self, agent: PrincipalId) {
        self.unstored_heartbeats.lock().insert(agent.0, self.shared.now().micros());
    }

    pub(crate) async fn store_heartbeats(&self) -> Result<()> {
        let beats = self.unstored_heartbeats.lock().clone();
        if !beats.is_empty() {
            self.shared.store.put_heartbeats(self.id().0, beats.clone().into_iter().collect()).await?;
            self.unstored_heartbeats.lock().retain(|agent, at| beats.get(agent) != Some(at));
        }
        Ok(())
    }
}

impl Current {
    /// Those of these agents that have sent a heartbeat within the company's timeout.
    pub(super) async fn online(&self, agents: &[PrincipalId]) -> Result<HashSet<PrincipalId>> {
        if agents.is_empty() {
            return Ok(HashSet::new());
        }
        let mut seen_at: HashMap<Uuid, i64> = {
            let unstored = self.company.unstored_heartbeats.lock();
            agents.iter().filter_map(|agent| Some((agent.0, *unstored.get(&agent.0)?))).collect()
        };
        let others: Vec<Uuid> =
            agents.iter().map(|agent| agent.0).filter(|agent| !seen_at.contains_key(agent)).collect();
        if !others.is_empty() {
            seen_at.extend(self.reader().heartbeats(self.id().0, &others).await?);
        }
        let (now, timeout) = (self.company.shared.now(), self.state().settings().presence_timeout_seconds);
        let online =
            seen_at.into_iter().filter(|(_, at)| now < Timestamp::from_micros(*at).plus_seconds(timeout));
        Ok(online.map(|(agent, _)| agent.into()).collect())
    }
}
