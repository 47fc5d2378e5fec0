//! MCP tasks: calls that go on after their request has been answered.
//!
//! In 2025-11-25 the client asks for a task, and fetches its result with `tasks/result`. From 2026-07-28 on the
//! server decides, and `tasks/get` has the result.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use govledger_model::Outcome;
use serde_json::Value;
use tokio::{sync::Notify, time::timeout};
use tokio_util::sync::DropGuard;

use super::{
    Session,
    answers::questions_in,
    calls::{Call, outcome_of},
    turn::Turn,
};
use crate::gateway::{
    Locked,
    protocol::{
        json::{self, Object},
        message::{self, Answer, INVALID_PARAMS, Request},
    },
};

/// How many tasks that have ended can still be asked about, and the size of all their ids.
const ENDED_TASKS: usize = 10_000;
const ENDED_BYTES: usize = 4 << 20;
/// A task with a longer id is not followed, so its call stays unsettled.
const ID_BYTES: usize = 8 << 10;
/// How often the gateway itself asks after a task, in case that the client never does.
const POLL_INTERVAL: Duration = Duration::from_secs(30);
const SHORTEST_POLL_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Tasks {
    /// None once it has ended.
    known: HashMap<String, Option<Task>>,
    ended: VecDeque<String>,
    ended_bytes: usize,
}

struct Task {
    call: Arc<Call>,
    /// What it last asked the client.
    questions: Value,
    ends_soon: Arc<Notify>,
    _polling: DropGuard,
}

impl Tasks {
    pub(super) fn knows(&self, id: &str) -> bool {
        self.known.contains_key(id)
    }

    fn running(&mut self, id: &str) -> Option<&mut Task> {
        self.known.get_mut(id)?.as_mut()
    }

    fn end(&mut self, id: &str) -> Option<Arc<Call>> {
        let task = self.known.get_mut(id)?.take()?;
        self.ended.push_back(id.to_owned());
        self.ended_bytes += id.len();
        while (self.ended.len() > ENDED_TASKS || self.ended_bytes > ENDED_BYTES)
            && let Some(oldest) = self.ended.pop_front()
        {
            self.ended_bytes -= oldest.len();
            self.known.remove(&oldest);
        }
        Some(task.call)
    }
}

impl Session {
    pub(super) fn has_task(&self, params: &Object) -> bool {
        params.text("taskId").is_some_and(|id| self.tasks.locked().knows(&id))
    }

    /// Lets a call last as long as the task that it has become.
    pub(super) fn adopt_task(self: &Arc<Self>, turn: &Turn, call: Arc<Call>, state: &Object) {
        let Some(id) = state.text("taskId").filter(|id| id.len() <= ID_BYTES) else {
            tracing::warn!(action = %call.action.id, "cannot follow a task: its id is no text of at most 8 KiB");
            return self.forget(&call);
        };
        let (ends_soon, polling) = (Arc::new(Notify::new()), self.closing.child_token());
        let params = message::params_like(&turn.request.params).with("taskId", &id);
        let task = Task {
            call,
            questions: Value::Null,
            ends_soon: ends_soon.clone(),
            _polling: polling.clone().drop_guard(),
        };
        self.tasks.locked().known.insert(id.clone(), Some(task));
        // The client will never learn of a task that came after its cancellation.
        let is_unwanted = turn.is_cancelled();
        // The state of a new task has no result, so its status alone cannot tell success from a tool's error.
        if state.text("status").is_some_and(|status| !matches!(status.as_str(), "working" | "input_required"))
        {
            ends_soon.notify_one();
        }
        let session = self.clone();
        tokio::spawn(polling.run_until_cancelled_owned(async move {
            if is_unwanted {
                let _ = timeout(POLL_INTERVAL, session.link.ask("tasks/cancel", params.clone())).await;
                ends_soon.notify_one();
            }
            session.poll(&id, &params, &ends_soon).await;
        }));
    }

    async fn poll(&self, id: &str, params: &Object, ends_soon: &Notify) {
        let mut pause = POLL_INTERVAL;
        loop {
            pause = match timeout(pause, ends_soon.notified()).await {
                Ok(()) => SHORTEST_POLL_INTERVAL,
                Err(_) => POLL_INTERVAL.min(pause * 2),
            };
            let Ok(answer) = timeout(POLL_INTERVAL, self.link.ask("tasks/get", params.clone())).await else {
                continue;
            };
            match answer {
                Ok(Answer::Result(state)) => self.task_is(id, &state),
                // The server no longer knows it, so nobody knows its outcome.
                Ok(Answer::Error(error)) if error.get("code") == Some(INVALID_PARAMS) => {
                    let call = self.tasks.locked().end(id);
                    call.inspect(|call| self.forget(call));
                }
                Ok(Answer::Error(_)) | Err(_) => {}
            }
        }
    }

    /// Learns from the answer to a client's request about a task.
    pub(super) fn task_answered(&self, Request { method, params, .. }: &Request, answer: &Answer) {
        let id = params.text("taskId").unwrap_or_default();
        match answer {
            Answer::Result(_) if method == "tasks/result" => self.end_task(&id, outcome_of(answer)),
            Answer::Result(state) => self.task_is(&id, state),
            Answer::Error(_) => {}
        }
        // A cancellation may be only acknowledged, and an error may be the task's or the request's.
        if method == "tasks/cancel" || answer.result().is_none() {
            self.tasks.locked().running(&id).inspect(|task| task.ends_soon.notify_one());
        }
    }

    /// Settles a task whose state says that it has ended.
    pub(super) fn task_is(&self, id: &str, state: &Object) {
        match state.text("status").as_deref() {
            Some("completed") => self.end_task(id, outcome_of(&Answer::Result(state.object("result")))),
            Some("failed" | "cancelled") => self.end_task(id, Outcome::Failed),
            Some("input_required") => {
                if let Some(task) = self.tasks.locked().running(id) {
                    task.questions = questions_in(state);
                }
            }
            _ => {}
        }
    }

    fn end_task(&self, id: &str, outcome: Outcome) {
        let call = self.tasks.locked().end(id);
        call.inspect(|call| self.settle(call, outcome));
    }

    /// With one set of credentials for all, the server would list the tasks of other agents too.
    pub(super) fn leave_out_tasks(&self, list: &mut Object) {
        let mut tasks = list.get::<Vec<Object>>("tasks").unwrap_or_default();
        tasks.retain(|task| self.has_task(task));
        tasks.iter().for_each(|task| self.task_is(&task.text("taskId").unwrap_or_default(), task));
        list.set("tasks", &tasks);
    }

    /// Passes on the answers to a task's questions.
    pub(super) async fn update_task(&self, turn: &Turn) -> Result<Option<Answer>> {
        let mut params = turn.request.params.clone();
        self.note_answered_roots(&mut params);
        let id = params.text("taskId").unwrap_or_default();
        let task = self.tasks.locked().running(&id).map(|task| (task.call.clone(), task.questions.clone()));
        let (call, questions) = task.context("that task has ended")?;
        let answers = params.raw("inputResponses").map(|it| json::exact(it.get())).transpose()?;
        self.record_answers(&[call], questions, answers.unwrap_or_default()).await?;
        let exchange = self.link.start(&turn.request.method, params, Some(turn.origin()), Vec::new());
        Ok(turn
            .answer_of(exchange)
            .await
            .map(|answer| answer.unwrap_or_else(|lost| turn.without_answer(&lost))))
    }
}
