//! Open runs.

use std::collections::BTreeMap;

use govledger_model::{Event, PrincipalId, RunId, RunStarted, Timestamp};

pub(crate) struct Run {
    pub(crate) agent: PrincipalId,
    /// How long the run stays open without a tool call. Only a session's run has such a limit.
    pub(crate) idle_seconds: Option<u64>,
    pub(crate) last_call_at: Timestamp,
    pub(crate) has_capability: bool,
}

#[derive(Default)]
pub(crate) struct Runs {
    pub(crate) open: BTreeMap<RunId, Run>,
}

impl Runs {
    pub(super) fn start(&mut self, event: &Event, started: &RunStarted) {
        let (agent, idle_seconds) = (started.agent_id, started.idle_seconds);
        let run = Run { agent, idle_seconds, last_call_at: event.at, has_capability: false };
        self.open.insert(event.subject_as(), run);
    }
}
