//! Open tasks, and deliveries for review.

use std::sync::Arc;

use govledger_model::{Event, ReviewDelivered, ReviewDelivery, Task, TaskChanged, TaskId, Text, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Record, State, feed::Changes};

/// A task, as its latest event states it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskRecord {
    pub id: TaskId,
    pub updated_at: Timestamp,
    /// Its texts all name their event.
    pub latest: TaskChanged,
}

impl TaskRecord {
    /// The resource.
    pub fn task(&self) -> Task {
        let latest = &self.latest;
        Task {
            id: self.id,
            title: latest.title.seq.map(Text::at),
            context: latest.context.as_ref().and_then(|context| context.seq).map(Text::at),
            state: latest.state,
            agent_id: latest.agent_id,
            priority: latest.priority,
            version: latest.version,
            aggregate_versions: latest.aggregate_versions,
            terminal_generation: latest.terminal_generation,
            created_by: latest.created_by,
            created_at: latest.created_at,
            updated_at: self.updated_at,
        }
    }
}

pub(crate) fn change(state: &mut State, event: &Event, changed: &TaskChanged, out: &mut Changes<'_>) {
    let mut latest = changed.clone();
    for text in std::iter::once(&mut latest.title).chain(&mut latest.context) {
        text.seq.get_or_insert(event.seq);
    }
    let task = Arc::new(TaskRecord { id: event.subject_as(), updated_at: event.at, latest });
    if changed.state.is_terminal() {
        state.tasks.remove(&task.id);
    } else {
        state.tasks.insert(task.id, task.clone());
    }
    out.record(Record::Task(task));
}

pub(crate) fn deliver(event: &Event, delivered: &ReviewDelivered, out: &mut Changes<'_>) {
    out.record(Record::ReviewDelivery(Arc::new(ReviewDelivery {
        id: event.id,
        task_id: event.subject_as(),
        reviewer_id: delivered.reviewer_id,
        summary: Some(Text::at(event.seq)),
        delivered_by: event.actor.id,
        delivered_at: event.at,
    })));
}
