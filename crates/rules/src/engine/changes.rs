//! The events of a decided command, and how they reach the state.
//!
//! Most commands are tried on a copy of the state, because their answer or the invariant I1 depends on the result, and
//! a refusal must leave no trace. Refusals, timers, and the calls and settlements that change no rights need no trial.
//! They change their batch's one working state in place, and so copy nothing that an earlier command has copied.

use govledger_model::{Event, TextRecord};
use govledger_projections::{Record, State, apply_command};

/// The events of one command. Nothing has changed yet.
pub struct Changes {
    /// The events. They still lack `prev` and `text`, which are hashes of stored bytes.
    pub events: Vec<Event>,
    /// The text record of each event.
    pub texts: Vec<TextRecord>,
    trial: Option<Box<Trial>>,
}

/// What a command made of a copy of the state.
pub(crate) struct Trial {
    pub(crate) state: State,
    pub(crate) records: Vec<Record>,
}

impl Trial {
    pub(crate) fn of(before: &State, events: &[Event]) -> Self {
        let mut state = before.clone();
        let records = apply_command(&mut state, events);
        Self { state, records }
    }
}

impl Changes {
    pub(crate) fn new(events: Vec<Event>, texts: Vec<TextRecord>) -> Self {
        Self { events, texts, trial: None }
    }

    /// Keeps the result of a trial of these events, so that they are not applied twice.
    pub(crate) fn tried(self, trial: Trial) -> Self {
        Self { trial: Some(trial.into()), ..self }
    }

    /// Changes the state that the command was decided on, and returns what changed, in order.
    pub fn apply(self, state: &mut State) -> Vec<Record> {
        match self.trial {
            Some(trial) => {
                *state = trial.state;
                trial.records
            }
            None => apply_command(state, &self.events),
        }
    }
}
