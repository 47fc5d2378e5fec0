//! What is left to do after a large emergency stop, or after its end.
//!
//! Such a stop is one event, so that it holds at once. Its flags are then timers that are always due, and no command
//! or read overtakes a timer.

use std::sync::Arc;

use govledger_model::{Event, Kind, PrincipalId, Seq, Status, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Principal, State, Timer};

/// A pass over the models, in the order of their ids, that flags them or lifts their flags.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sweep {
    lifts: bool,
    /// The event that began it, whose actor, time and reason its flags and lifts have.
    pub(crate) seq: Seq,
    pub(crate) by: Option<PrincipalId>,
    pub(crate) at: Timestamp,
    /// The last model that it has reached.
    after: Option<PrincipalId>,
}

impl State {
    /// Whether flags or lifts of an emergency stop have yet to be recorded.
    pub fn is_sweeping(&self) -> bool {
        self.company.sweep.is_some()
    }

    /// The emergency stop whose flags have yet to be recorded. Its text has their reason.
    pub fn unfinished_stop(&self) -> Option<Seq> {
        self.company.sweep.filter(|sweep| !sweep.lifts).map(|sweep| sweep.seq)
    }

    pub(crate) fn sweep_timers(&self) -> impl Iterator<Item = Timer> + '_ {
        self.company.sweep.into_iter().flat_map(|Sweep { lifts, after, .. }| {
            let timer = move |model: &Principal| match lifts {
                true => model.has_flag_of_stop().then_some(Timer::LiftAfterStop(model.id)),
                false => Some(Timer::FlagAfterStop(model.id)),
            };
            let is_model = |it: &&Principal| it.kind == Kind::Model && it.status != Status::Deleted;
            self.agents.after(after).filter(is_model).filter_map(timer)
        })
    }
}

pub(crate) fn begin(state: &mut State, event: &Event, lifts: bool) {
    set(state, Sweep { lifts, seq: event.seq, by: event.actor.id, at: event.at, after: None });
}

/// Moves the sweep past the subject of a flag or lift, and returns it, if the event is one of its own.
pub(crate) fn advance(state: &mut State, event: &Event) -> Option<Sweep> {
    let sweep = state.company.sweep.filter(|_| event.actor == govledger_model::Actor::SYSTEM)?;
    set(state, Sweep { after: Some(event.subject_as()), ..sweep });
    Some(sweep)
}

fn set(state: &mut State, sweep: Sweep) {
    Arc::make_mut(&mut state.company).sweep = Some(sweep);
    if state.sweep_timers().next().is_none() {
        Arc::make_mut(&mut state.company).sweep = None;
    }
}
