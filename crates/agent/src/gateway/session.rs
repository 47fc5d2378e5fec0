//! One agent's connection to the server.

mod answers;
mod calls;
mod from_server;
mod tasks;
mod tools;
mod turn;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

use anyhow::Result;
use govledger_client::Client;
use govledger_model::Label;
use serde_json::Value;
use tokio::{sync::Semaphore, time::timeout};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use uuid::Uuid;

use self::{answers::Awaited, calls::Running, tasks::Tasks, tools::Tools, turn::Turn};
use super::{
    Locked, Options,
    backlog::Outlet,
    call::paths::Folders,
    protocol::{
        json::Object,
        lines::MESSAGE_BYTES,
        message::{
            Answer, CANCELLED, DISCOVER, INITIALIZE, INITIALIZED, INVALID_REQUEST, Id, LIST_TOOLS, LISTEN,
            Message, Notification, PROGRESS, Request,
        },
    },
    server::{
        Ending,
        link::{Exchange, Incoming, Link},
    },
};

/// Requests that only set up the connection or list what the server has.
const HARMLESS_REQUESTS: [&str; 9] = [
    INITIALIZE,
    DISCOVER,
    "ping",
    "logging/setLevel",
    LIST_TOOLS,
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "tasks/list",
];
/// The notifications that pass. Any other is dropped: a lax server would run a `tools/call` that has no id.
const HARMLESS_NOTIFICATIONS: [&str; 4] =
    [INITIALIZED, PROGRESS, "notifications/roots/list_changed", "notifications/tasks/status"];
/// What a subscription can ask for unasked, besides the session's own tasks.
const HARMLESS_TOPICS: [&str; 3] = ["toolsListChanged", "promptsListChanged", "resourcesListChanged"];

/// The size of all open requests and unsettled calls, each of which counts as [`REQUEST_BYTES`] more than it has.
const OPEN_BYTES: usize = 2 * MESSAGE_BYTES;
const REQUEST_BYTES: usize = 6 << 10;
/// How long the ledger has to take the last settlements.
const GRACE: Duration = Duration::from_secs(5);

/// How the client is connected.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Front {
    Stdio,
    /// Streamable HTTP with a handshake and a session id.
    HttpSession,
    /// Streamable HTTP from 2026-07-28 on. Several clients may share one token, and hanging up cancels a request.
    HttpStateless,
}

pub(super) struct Session {
    ledger: Client,
    run: Label,
    options: Arc<Options>,
    front: Front,
    link: Arc<Link>,
    /// For what belongs to no request.
    general: Outlet,
    /// What cancels each open request, by its id.
    open: Mutex<HashMap<String, CancellationToken>>,
    room: Arc<Semaphore>,
    /// For the bytes in `general`, where no client may be listening.
    unheard_room: Arc<Semaphore>,
    folders: Mutex<Folders>,
    tools: Tools,
    running: Mutex<Running>,
    awaited: Mutex<Awaited>,
    tasks: Mutex<Tasks>,
    work: TaskTracker,
    closing: CancellationToken,
    ended: CancellationToken,
    /// Why it ended, if not because it was closed.
    failure: OnceLock<String>,
}

impl Session {
    /// Starts the server, or prepares to reach it. Once `stopping` is cancelled, the session ends in a hurry.
    pub(super) fn open(
        ledger: Client,
        options: Arc<Options>,
        front: Front,
        general: Outlet,
        stopping: &CancellationToken,
    ) -> Result<Arc<Self>> {
        let run = options.session.clone().map_or_else(|| format!("mcp-{}", Uuid::now_v7()).parse(), Ok)?;
        let closing = stopping.child_token();
        let ending = Ending { closing: closing.clone(), stopping: stopping.clone() };
        let (link, incoming) = Link::open(&options.server, ending)?;
        let session = Arc::new(Self {
            ledger,
            run,
            folders: Mutex::new(Folders::of(&options)),
            options,
            front,
            link,
            general,
            open: Mutex::default(),
            room: Arc::new(Semaphore::new(OPEN_BYTES)),
            unheard_room: Arc::new(Semaphore::new(MESSAGE_BYTES)),
            tools: Tools::default(),
            running: Mutex::default(),
            awaited: Mutex::default(),
            tasks: Mutex::default(),
            work: TaskTracker::new(),
            closing,
            ended: CancellationToken::new(),
            failure: OnceLock::new(),
        });
        tokio::spawn(session.clone().live(incoming));
        Ok(session)
    }

    /// Gives up every call that has not been forwarded, and lets the server finish.
    pub(super) fn close(&self) {
        self.closing.cancel();
    }

    pub(super) fn is_closing(&self) -> bool {
        self.closing.is_cancelled()
    }

    /// Whether a client waits for the result of a call that the server has.
    pub(super) fn is_busy(&self) -> bool {
        let has_calls = !self.running.locked().is_empty();
        has_calls && !self.link.busy_outlets().is_empty()
    }

    /// Waits until the server has gone and the ledger knows all that the gateway does. Returns what went wrong.
    pub(super) async fn ended(&self) -> Option<&str> {
        self.ended.cancelled().await;
        self.failure.get().map(String::as_str)
    }

    async fn live(self: Arc<Self>, mut incoming: Incoming) {
        while let Some((message, outlet, share)) = incoming.next().await {
            self.server_said(message, outlet, share).await;
        }
        let why = incoming.finish().await;
        if !self.is_closing() {
            self.fail(why);
        }
        self.work.close();
        if timeout(GRACE, self.work.wait()).await.is_err() {
            tracing::warn!("the ledger has not taken every settlement");
        }
        self.ended.cancel();
    }

    fn fail(&self, why: String) {
        let _ = self.failure.set(why);
        self.close();
    }

    /// Takes a message of the client's, of so many bytes. What answers it goes to `outlet`.
    pub(super) async fn client_said(self: &Arc<Self>, message: Message, bytes: usize, outlet: Outlet) {
        match message {
            Message::Request(request) => {
                if let Err(line) = self.admit(request, bytes, outlet.clone()) {
                    let _ = outlet.send(line.into()).await;
                }
            }
            Message::Notification(notification) => self.notify(&notification),
            Message::Response(id, answer) => self.client_answered(id, answer, bytes),
        }
    }

    fn admit(self: &Arc<Self>, request: Request, bytes: usize, outlet: Outlet) -> Result<(), String> {
        let Some(room) = self.reserve(bytes).map(Arc::new) else {
            let why = "govledger blocked this call: too many requests are unanswered";
            return Err(request.refusal(why).to_line(&request.id));
        };
        let (key, cancelled) = (request.id.key(), CancellationToken::new());
        if self.front != Front::HttpStateless {
            let mut open = self.open.locked();
            if open.contains_key(&key) {
                let why = "a request with this id is still open";
                return Err(Answer::error(INVALID_REQUEST, why).to_line(&request.id));
            }
            open.insert(key.clone(), cancelled.clone());
        }
        let turn = Turn::new(request, outlet, cancelled, self.front);
        // It starts here, so that it reaches the server before what the client says next.
        let exchange = self.is_harmless(&turn.request).then(|| {
            self.link.start(
                &turn.request.method,
                turn.request.params.clone(),
                Some(turn.origin()),
                Vec::new(),
            )
        });
        let session = self.clone();
        self.work.spawn(async move {
            let answer = match exchange {
                Some(exchange) => session.pass(&turn, exchange).await,
                None => session.govern(&turn, room.clone()).await,
            };
            session.open.locked().remove(&key);
            turn.reply(answer).await;
            // Only now, or a client that does not read could leave any number of answers waiting.
            drop(room);
        });
        Ok(())
    }

    fn reserve(&self, bytes: usize) -> Option<tokio::sync::OwnedSemaphorePermit> {
        self.room.clone().try_acquire_many_owned(u32::try_from(bytes + REQUEST_BYTES).ok()?).ok()
    }

    /// Whether a request passes unasked. A task's call has been authorized, and even a flagged agent may end it.
    fn is_harmless(&self, Request { method, params, .. }: &Request) -> bool {
        match method.as_str() {
            "tasks/get" | "tasks/result" | "tasks/cancel" => {
                self.has_task(params) && !params.has("inputResponses")
            }
            LISTEN => {
                let topics = params.object("notifications");
                let is_own = |task: &Value| task.as_str().is_some_and(|id| self.tasks.locked().knows(id));
                let is_harmless = |topic: &str| match topics.get::<Vec<Value>>(topic) {
                    Some(items) => items.iter().all(|item| topic == "taskIds" && is_own(item)),
                    None => HARMLESS_TOPICS.contains(&topic) || !topics.has(topic),
                };
                params.names().all(|name| matches!(name, "notifications" | "_meta"))
                    && (params.get::<Object>("notifications").is_some() || !params.has("notifications"))
                    && topics.names().all(is_harmless)
            }
            method => HARMLESS_REQUESTS.contains(&method),
        }
    }

    /// Sees a request through that needs no authorization.
    async fn pass(self: &Arc<Self>, turn: &Turn, exchange: Exchange) -> Option<Answer> {
        let request = &turn.request;
        let mut answer = match turn.answer_of(exchange).await? {
            Ok(answer) => answer,
            Err(lost) => {
                if !self.is_closing() {
                    tracing::warn!(method = request.method, why = lost.why, "a request has no answer");
                }
                return Some(turn.without_answer(&lost));
            }
        };
        match (request.method.as_str(), &mut answer) {
            (INITIALIZE, Answer::Result(result)) => self.announce_changes(result),
            (LIST_TOOLS, Answer::Result(result)) => {
                if let Err(error) = self.leave_out_tools(&request.params, result).await {
                    return Some(request.refusal(&format!("govledger: {error:#}")));
                }
            }
            ("tasks/list", Answer::Result(result)) => self.leave_out_tasks(result),
            ("tasks/get" | "tasks/result" | "tasks/cancel", answer) => self.task_answered(request, answer),
            _ => {}
        }
        Some(answer)
    }

    fn notify(&self, notification: &Notification) {
        let Notification { method, params } = notification;
        if method == CANCELLED {
            Id::of(params, "requestId")
                .and_then(|id| self.open.locked().get(&id.key()).map(CancellationToken::cancel));
        } else if HARMLESS_NOTIFICATIONS.contains(&method.as_str()) {
            self.link.send(notification.to_line());
        } else {
            tracing::warn!(method = format!("{method:.100}"), "dropped a notification");
        }
    }
}
