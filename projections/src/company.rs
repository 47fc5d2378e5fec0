//! The company itself: its key, settings and erasures.

use std::sync::Arc;

use govledger_model::{
    CompanyCreated, CompanyId, Erased, Erasure, Event, LogResumed, LogRotated, LogUpgraded, Settings,
    SettingsUpdated, Text, Timestamp, Token,
};
use govledger_policy::PolicyState;
use serde::{Deserialize, Serialize};

use crate::{Record, State, custody, feed::Changes, suspension, sweep::Sweep};

/// What is true of the company as a whole.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CompanyState {
    pub id: CompanyId,
    pub created_at: Timestamp,
    pub rules_version: u32,
    /// The key of the current epoch. Its name is the log's origin.
    pub verifier_key: String,
    pub settings: Settings,
    /// Since when an emergency stop is in force.
    pub emergency_stop_at: Option<Timestamp>,
    pub(crate) sweep: Option<Sweep>,
}

impl CompanyState {
    /// Stored views must equal a replay, so the events of rules version 1 give the same rows and feed items for ever.
    pub fn is_of_version_1(&self) -> bool {
        self.rules_version == 1
    }
}

pub(crate) fn create(state: &mut State, event: &Event, created: &CompanyCreated) {
    state.company = Arc::new(CompanyState {
        id: event.company,
        created_at: event.at,
        rules_version: created.rules_version,
        verifier_key: created.verifier_key.clone(),
        settings: created.settings.clone(),
        emergency_stop_at: None,
        sweep: None,
    });
    state.policy = PolicyState::new(1, &created.policy_rules, &[]);
}

pub(crate) fn update_settings(state: &mut State, updated: &SettingsUpdated) {
    if updated.settings.currency != state.settings().currency {
        state.policy.forget_amounts();
    }
    Arc::make_mut(&mut state.company).settings = updated.settings.clone();
}

pub(crate) fn upgrade(state: &mut State, upgraded: &LogUpgraded, out: &mut Changes<'_>) {
    Arc::make_mut(&mut state.company).rules_version = upgraded.rules_version;
    state.authenticators.unconfirm_unused();
    // An unconfirmed authenticator locks no token.
    let is_freed =
        |token: &&Token| token.locked && state.authenticators.unconfirmed(token.principal_id).is_some();
    for id in Vec::from_iter(state.tokens.after(None).filter(is_freed).map(|token| token.id)) {
        crate::tokens::unlock(state, id, out);
    }
    custody::arm_timers(state);
    // Version 1 let a new model run during a stop, which was then over in all but name.
    if state.agents.models().any(|model| model.flag.is_none()) {
        suspension::end_stop(state);
    }
}

pub(crate) fn resume(state: &mut State, resumed: &LogResumed) {
    let company = Arc::make_mut(&mut state.company);
    // A resumption has flagged every model itself.
    (company.verifier_key, company.sweep) = (resumed.verifier_key.clone(), None);
}

pub(crate) fn rotate(state: &mut State, rotated: &LogRotated, out: &mut Changes<'_>) {
    Arc::make_mut(&mut state.company).verifier_key.clone_from(&rotated.verifier_key);
    rotated.unlocked_token_ids.iter().for_each(|id| crate::tokens::unlock(state, *id, out));
}

pub(crate) fn erase(state: &mut State, event: &Event, erased: &Erased, out: &mut Changes<'_>) {
    state.erased.extend(erased.sequences.iter().copied());
    state.erasures.insert(event.seq);
    out.record(Record::Erasure(Arc::new(Erasure {
        id: event.id,
        sequences: erased.sequences.clone(),
        principal_id: erased.principal_id,
        reason: Some(Text::at(event.seq)),
        erased_by: event.actor.id,
        erased_at: event.at,
    })));
}
