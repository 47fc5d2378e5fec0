//! The I1 view: who can trigger each personal agent.

use std::collections::BTreeSet;

use govledger_model::{I1Entry, Level, PrincipalId, Target, Timestamp};

use crate::{Principal, State};

impl State {
    /// The people who can trigger an agent: every active owner, and every active person who holds `trigger`
    /// on the instance or where the agent operates. It reads only the `trigger` grants on those targets.
    pub fn triggerers(&self, agent: PrincipalId, now: Timestamp) -> BTreeSet<PrincipalId> {
        self.triggerers_on(&self.trigger_targets(agent), now).collect()
    }

    /// The targets whose `trigger` grants reach an agent, of those that have any. Agents with the same ones have the
    /// same triggerers.
    pub fn trigger_targets(&self, agent: PrincipalId) -> BTreeSet<Target> {
        let places = self.access.operated_by(agent).chain([Target::Instance]);
        let targets = places.flat_map(|place| self.access.lineage(place));
        targets.filter(|target| self.access.grants_on(*target, Level::Trigger).next().is_some()).collect()
    }

    /// The owners, and those who hold `trigger` on exactly one of these targets. A person may come more than once.
    pub fn triggerers_on<'a>(
        &'a self,
        targets: &'a BTreeSet<Target>,
        now: Timestamp,
    ) -> impl Iterator<Item = PrincipalId> {
        let grants = targets.iter().flat_map(|target| self.access.grants_on(*target, Level::Trigger));
        let holders = (grants.filter(move |grant| now.is_before(grant.expires_at)))
            .flat_map(move |grant| self.grantees(grant, now));
        self.agents.owners().chain(holders).map(|person| person.id)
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
