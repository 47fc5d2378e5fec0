//! The I1 view: who can trigger each personal agent.

use std::collections::BTreeSet;

use govledger_model::{I1Entry, Level, PrincipalId, Target, Timestamp};

use crate::{Principal, State};

impl State {
    /// The people who can trigger an agent: every active owner, and every active person who holds `trigger`
    /// on the instance or where the agent operates. It reads only the `trigger` grants on those targets.
    pub fn triggerers(&self, agent: PrincipalId, now: Timestamp) -> BTreeSet<PrincipalId> {
        let targets = self.access.operated_by(agent).chain([Target::Instance]);
        let holders =
            targets.flat_map(|target| self.holders(target, Level::Trigger, now)).map(|(person, _)| person);
        holders.chain(self.agents.owners()).map(|person| person.id).collect()
    }

    /// A personal agent's entry in the view.
    pub fn i1_entry(&self, agent: &Principal, now: Timestamp) -> Option<I1Entry> {
        Some(I1Entry {
            agent_id: agent.id,
            credential_holder_id: agent.billing.holder()?,
            active: agent.is_active(),
            targets: self.access.operated_by(agent.id).collect(),
            triggerers: self.triggerers(agent.id, now).into_iter().collect(),
        })
    }
}
