//! All that a company's decisions depend on.

use std::sync::Arc;

use govledger_model::{Seq, Settings, TaskId, Timestamp};
use govledger_policy::PolicyState;
use imbl::{OrdMap, OrdSet};
use serde::{Deserialize, Serialize};

use crate::{
    AccessState, Agents, Approvals, Authenticators, CompanyState, Delegations, Keys, Ownership, Reservations,
    Runs, StandingApprovals, TaskRecord, Tokens, custody::Vacancies, footprints::Footprints, timers::Timers,
};

/// A company's authority and open work. What is not here is finished, and no free text is here.
///
/// Its collections are persistent: a clone takes constant time and shares all that it does not change.
/// Equal states serialize to equal bytes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The last event applied.
    pub seq: Seq,
    /// That event's time.
    pub at: Timestamp,
    pub permission_version: u64,
    pub company: Arc<CompanyState>,
    pub policy: PolicyState,
    pub agents: Agents,
    pub tokens: Tokens,
    pub authenticators: Authenticators,
    pub keys: Keys,
    pub ownership: Ownership,
    pub access: AccessState,
    pub delegations: Delegations,
    pub approvals: Approvals,
    pub standing_approvals: StandingApprovals,
    pub runs: Runs,
    pub reservations: Reservations,
    pub(crate) tasks: OrdMap<TaskId, Arc<TaskRecord>>,
    pub(crate) erased: OrdSet<Seq>,
    /// The events that are erasures.
    pub(crate) erasures: OrdSet<Seq>,
    pub(crate) vacancies: Vacancies,
    pub(crate) footprints: Footprints,
    pub(crate) timers: Timers,
}

impl State {
    /// Rises whenever the serialized form or the meaning of a state changes, which outdates snapshots.
    pub const VERSION: u32 = 8;

    /// The company's settings.
    pub fn settings(&self) -> &Settings {
        &self.company.settings
    }

    /// The events that erasures have named, in order.
    pub fn erased(&self) -> impl Iterator<Item = Seq> + '_ {
        self.erased.iter().copied()
    }

    /// Whether an erasure has named this event.
    pub fn is_erased(&self, seq: Seq) -> bool {
        self.erased.contains(&seq)
    }

    /// Whether this event is an erasure.
    pub fn is_erasure(&self, seq: Seq) -> bool {
        self.erasures.contains(&seq)
    }
}
