//! The life of a request: authorized, forwarded, answered, settled.

use std::{collections::HashMap, time::Duration};

use govledger_client::{Client, Error};
use govledger_model::{ActionId, Outcome, Settle};
use serde::Deserialize;
use serde_json::Value;
use tokio::{
    sync::mpsc::UnboundedSender,
    task::{JoinError, JoinSet},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    Options,
    message::{self, CANCELLED, Id, Message, Request},
    question,
};
use crate::authorization::{authorize, explain};

const OPEN_REQUESTS: usize = 10_000;
const SETTLEMENT_TRIES: u32 = 5;

enum Stage {
    Authorizing(CancellationToken),
    /// If the server never answers, nobody knows the outcome. The action then stays unsettled, and its
    /// reservation stands.
    Forwarded(Option<ActionId>),
}

pub(super) struct Decision(Request, Result<ActionId, Error>);

/// Tracks the requests in flight. Its methods return what to answer to the client, if anything.
pub(super) struct Relay {
    client: Client,
    options: Options,
    to_server: Option<UnboundedSender<Value>>,
    open: HashMap<Id, Stage>,
    decisions: JoinSet<Decision>,
    settlements: TaskTracker,
    hung_up: CancellationToken,
}

impl Relay {
    pub(super) fn new(client: Client, options: Options, to_server: UnboundedSender<Value>) -> Self {
        Self {
            client,
            options,
            to_server: Some(to_server),
            open: HashMap::new(),
            decisions: JoinSet::new(),
            settlements: TaskTracker::new(),
            hung_up: CancellationToken::new(),
        }
    }

    pub(super) fn client_said(&mut self, line: &[u8]) -> Option<Value> {
        match Message::parse(line) {
            Some(Message::Request(request)) => return self.admit(request),
            Some(Message::Notification { method, params }) => self.notify(&method, &params),
            Some(Message::Response(response)) => self.forward(response),
            None if line.trim_ascii().is_empty() => {}
            None => return Some(message::invalid(None, "expected one JSON-RPC message on each line")),
        }
        None
    }

    fn admit(&mut self, request: Request) -> Option<Value> {
        if self.open.contains_key(&request.id) {
            return Some(message::invalid(Some(&request.id), "a request with this id is still open"));
        }
        if self.open.len() >= OPEN_REQUESTS {
            return Some(request.refusal("govledger blocked this call: too many requests are unanswered"));
        }
        if request.is_harmless() {
            self.forward(request.to_json());
            self.open.insert(request.id, Stage::Forwarded(None));
            return None;
        }
        let call = match question::about(&request, &self.options) {
            Ok(call) => call,
            Err(error) => return Some(request.refusal(&format!("govledger blocked this call: {error:#}"))),
        };
        let (client, wait, cancelled) =
            (self.client.clone(), self.options.wait_seconds, self.hung_up.child_token());
        self.open.insert(request.id.clone(), Stage::Authorizing(cancelled.clone()));
        self.decisions
            .spawn(async move { Decision(request, authorize(&client, &call, wait, &cancelled).await) });
        None
    }

    fn notify(&self, method: &str, params: &Value) {
        let stage = Id::deserialize(&params["requestId"]).ok().and_then(|id| self.open.get(&id));
        match (stage, message::notification(method, params)) {
            (Some(Stage::Authorizing(cancelled)), _) if method == CANCELLED => cancelled.cancel(),
            (_, Some(notification)) => self.forward(notification),
            (_, None) => tracing::warn!(method, "dropped a notification"),
        }
    }

    pub(super) async fn next_decision(&mut self) -> Option<Result<Decision, JoinError>> {
        self.decisions.join_next().await
    }

    pub(super) fn decided(&mut self, Decision(request, decision): Decision) -> Option<Value> {
        let is_wanted = matches!(self.open.remove(&request.id), Some(Stage::Authorizing(cancelled)) if !cancelled.is_cancelled());
        match decision {
            Ok(action) if is_wanted => {
                self.forward(request.to_json());
                self.open.insert(request.id, Stage::Forwarded(Some(action)));
            }
            Ok(action) => self.settle(action, Outcome::Failed),
            Err(error) => return is_wanted.then(|| request.refusal(&explain(&error))),
        }
        None
    }

    pub(super) fn server_said(&mut self, line: &[u8]) {
        let Some((id, outcome)) = message::response(line) else { return };
        if let Some(&Stage::Forwarded(action)) = self.open.get(&id) {
            self.open.remove(&id);
            if let Some((action, outcome)) = action.zip(outcome) {
                self.settle(action, outcome);
            }
        }
    }

    /// Gives up every call that has not been forwarded, and closes the server's input.
    pub(super) fn hang_up(&mut self) {
        self.hung_up.cancel();
        self.to_server = None;
    }

    /// Waits until the ledger knows all that the gateway does.
    pub(super) async fn finish(mut self) {
        self.hang_up();
        while let Some(Ok(decision)) = self.next_decision().await {
            self.decided(decision);
        }
        self.settlements.close();
        self.settlements.wait().await;
    }

    fn forward(&self, message: Value) {
        // If the server has gone, the end of its output says so.
        let _ = self.to_server.as_ref().map(|server| server.send(message));
    }

    fn settle(&self, action: ActionId, outcome: Outcome) {
        let call = self.client.settle(action, &Settle { outcome, amount: None }).idempotency_key(action);
        self.settlements.spawn(async move {
            for tries in 1..=SETTLEMENT_TRIES {
                let Err(error) = call.send().await else { return };
                let may_pass = error.problem().is_none_or(|problem| matches!(problem.status, 429 | 500..));
                if !may_pass || tries == SETTLEMENT_TRIES {
                    return tracing::warn!(%action, %error, "cannot settle");
                }
                tokio::time::sleep(Duration::from_secs(1 << tries)).await;
            }
        });
    }
}
