//! Runs and tasks.

use std::collections::{BTreeMap, HashMap};

use govledger_model::{Event, PrincipalId, RunId, RunStarted, TaskChanged, TaskId, TaskState, Timestamp};

pub(crate) struct Run {
    pub(crate) agent: PrincipalId,
    /// How long the run stays open without a tool call. Only a session's run has such a limit.
    pub(crate) idle_seconds: Option<u64>,
    pub(crate) started_as_personal: bool,
    pub(crate) last_call_at: Timestamp,
    pub(crate) has_capability: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Task {
    pub(crate) agent: Option<PrincipalId>,
    pub(crate) state: TaskState,
}

#[derive(Default)]
pub(crate) struct Runs {
    pub(crate) open: HashMap<RunId, Run>,
    /// The agent of each, because a cost can be recorded long afterwards.
    finished: BTreeMap<RunId, PrincipalId>,
    /// Finished ones too, because they can be reopened.
    pub(crate) tasks: BTreeMap<TaskId, Task>,
}

impl Runs {
    /// The agent of a run, open or finished.
    pub(crate) fn agent_of(&self, id: RunId) -> Option<PrincipalId> {
        self.open.get(&id).map(|run| run.agent).or_else(|| self.finished.get(&id).copied())
    }

    pub(super) fn start(&mut self, event: &Event, started: &RunStarted) {
        let run = Run {
            agent: started.agent_id,
            idle_seconds: started.idle_seconds,
            started_as_personal: started.credential_holder_id.is_some(),
            last_call_at: event.at,
            has_capability: false,
        };
        self.open.insert(event.subject_as(), run);
    }

    pub(super) fn finish(&mut self, id: RunId) {
        self.finished.extend(self.open.remove(&id).map(|run| (id, run.agent)));
    }

    pub(super) fn put_task(&mut self, id: TaskId, task: &TaskChanged) {
        self.tasks.insert(id, Task { agent: task.agent_id, state: task.state });
    }
}
