//! The life of a call: authorized, forwarded, answered, settled.

use std::{
    collections::BTreeMap,
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::{Result, anyhow, bail, ensure};
use govledger_client::Error;
use govledger_model::{
    ActionId, AuthorizedAction, CallTool, Outcome, RecordRunEvent, Settle, WithOptionalReason,
};
use serde_json::json;
use tokio::{
    sync::{Notify, OwnedSemaphorePermit},
    task::spawn_blocking,
    time::sleep,
};

use super::{Front, Session, turn::Turn};
use crate::{
    authorization::{authorize_action, explain, is_passing},
    gateway::{
        Locked,
        call::{
            catalog::Catalog,
            paths::Folders,
            question::{Asked, Question},
        },
        protocol::{
            headers,
            json::Object,
            message::{Answer, CALL_TOOL, HEADER_MISMATCH},
        },
        server::{Lost, Server, link::Exchange},
    },
};

/// The `type` of the run's event.
const NO_RESULT_EVENT: &str = "mcp.no_result";
const SETTLEMENT_TRIES: u32 = 5;
/// How often a call that waits for a person reports progress.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

/// A call that the ledger has authorized, and that is not yet settled.
pub(super) struct Call {
    pub(super) asked: Arc<Asked>,
    pub(super) judged: CallTool,
    pub(super) action: AuthorizedAction,
    _room: Arc<OwnedSemaphorePermit>,
}

/// The calls that the server is working on, as requests or as tasks.
pub(super) type Running = BTreeMap<ActionId, Arc<Call>>;

/// A refusal that is already worded for the model.
#[derive(Debug)]
pub(super) struct Refused(pub(super) String);

impl std::fmt::Display for Refused {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

pub(super) fn refused(error: &Error) -> anyhow::Error {
    anyhow!(Refused(explain(error)))
}

pub(super) fn in_words(error: &anyhow::Error) -> String {
    error
        .downcast_ref::<Refused>()
        .map_or_else(|| format!("govledger blocked this call: {error:#}"), Refused::to_string)
}

impl Session {
    /// Sees a request through that could make the server act.
    pub(super) async fn govern(
        self: &Arc<Self>,
        turn: &Turn,
        room: Arc<OwnedSemaphorePermit>,
    ) -> Option<Answer> {
        let request = &turn.request;
        let answer = match request.method.as_str() {
            "tasks/update" if self.has_task(&request.params) => self.update_task(turn).await,
            // With one set of credentials for all, the server cannot tell whose task it is.
            method if method.starts_with("tasks/") && self.front != Front::Stdio => {
                Err(anyhow!("no call of this session has started that task"))
            }
            _ => self.call(turn, room).await,
        };
        answer.unwrap_or_else(|error| {
            // The ledger has a receipt of its own refusals, and never hears of these.
            if !error.is::<Refused>() {
                let tool = request.params.text("name").unwrap_or_else(|| request.method.clone());
                let (tool, why) = (format!("{tool:.100}"), format!("{:.500}", format!("{error:#}")));
                tracing::warn!(run = %self.run, tool, why, "blocked a call");
            }
            Some(request.refusal(&in_words(&error)))
        })
    }

    async fn call(self: &Arc<Self>, turn: &Turn, room: Arc<OwnedSemaphorePermit>) -> Result<Option<Answer>> {
        let (params, asked) = (&turn.request.params, Arc::new(Asked::of(&turn.request)?));
        // A call is charged even if it fails, so a server that may be down is first asked for its tools.
        let has_amount = self.options.amounts.iter().any(|it| it.tool == asked.tool);
        if has_amount && matches!(self.options.server, Server::Remote(_)) {
            self.tools.mark_stale();
        }
        // Even a call without arguments needs its tool's schema, whose defaults may be paths.
        let catalog =
            if turn.request.method == CALL_TOOL { self.catalog(params).await? } else { Arc::default() };
        let mismatch = |sent| headers::mismatch(catalog.schema(&asked.tool), &asked.arguments, sent);
        if let Some(header) = turn.request.mirrors.as_deref().and_then(mismatch) {
            let why = format!("govledger: the header `{header}` must say what its argument says");
            return Ok(Some(Answer::error(HEADER_MISMATCH, &why)));
        }
        let mut params = params.clone();
        self.note_answered_roots(&mut params);
        let call = match self.next_round(&asked, &params).await? {
            Some(call) => call,
            None => {
                let (question, folders) = self.question(&asked, &catalog).await?;
                let round = params.clone();
                let question = spawn_blocking(move || question.with_round(&round, &folders)).await??;
                let action = self.authorize(turn, &question).await?;
                Arc::new(Call { asked, judged: question.call, action, _room: room })
            }
        };
        let exchange = self.forward(turn, params, &call, &catalog).await;
        let exchange = exchange.inspect_err(|error| {
            self.record_no_result(&call, &Lost::unsent(format!("{error:#}")));
            self.settle(&call, Outcome::Failed);
        })?;
        let answer = turn.answer_of(exchange).await;
        // Some servers answer a cancellation with an error, whatever has become of the call.
        if turn.is_cancelled() && matches!(answer, None | Some(Ok(Answer::Error(_)))) {
            self.record_no_result(&call, &Lost::unanswered("the client cancelled the call"));
        }
        Ok(match answer {
            Some(Ok(answer)) => {
                self.conclude(turn, call, &answer);
                Some(answer)
            }
            Some(Err(lost)) => {
                // So the next call finds an outage before it is authorized and charged.
                self.tools.mark_stale();
                self.record_no_result(&call, &lost);
                // Where nobody knows the outcome, the action stays unsettled and its reservation stands.
                if lost.may_have_run {
                    self.forget(&call)
                } else {
                    self.settle(&call, Outcome::Failed)
                }
                Some(turn.without_answer(&lost))
            }
            None => {
                self.settle(&call, Outcome::Failed);
                None
            }
        })
    }

    /// The question as things stand now, and the folders that it went by.
    async fn question(&self, asked: &Arc<Asked>, catalog: &Arc<Catalog>) -> Result<(Question, Folders)> {
        let (asked, catalog, options) = (asked.clone(), catalog.clone(), self.options.clone());
        let folders = self.folders.locked().clone();
        spawn_blocking(move || Ok((asked.question(&options, &catalog, &folders)?, folders))).await?
    }

    async fn authorize(&self, turn: &Turn, question: &Question) -> Result<AuthorizedAction> {
        let call = question.call.clone().in_session(self.run.clone());
        let (given_up, approval, paused) = (self.closing.child_token(), Mutex::new(None), Notify::new());
        let on_pause = |id| {
            *approval.locked() = Some(id);
            paused.notify_one();
        };
        let wait_seconds = self.options.wait_seconds;
        let mut decision = pin!(authorize_action(&self.ledger, &call, wait_seconds, &given_up, on_pause));
        let decision = loop {
            tokio::select! {
                decision = &mut decision => break decision,
                () = turn.abandoned(), if !given_up.is_cancelled() => given_up.cancel(),
                () = paused.notified() => {}
                () = sleep(PROGRESS_INTERVAL) => {}
            }
            if let Some(id) = approval.locked().filter(|_| !given_up.is_cancelled()) {
                turn.report(&format!("govledger is waiting for a person to approve {id}"));
            }
        };
        let error = match decision {
            Ok(action) => return Ok(action),
            Err(error) => error,
        };
        if is_passing(&error) {
            tracing::warn!(run = %self.run, %error, "blocked a call, since the ledger cannot authorize it");
        }
        let waiting =
            approval.locked().filter(|_| turn.is_cancelled() && error.code() == Some("approval_required"));
        if let Some(id) = waiting {
            let reason = WithOptionalReason { reason: "The client cancelled the call".parse().ok() };
            if let Err(error) = self.ledger.withdraw_approval(id, &reason).await {
                tracing::warn!(approval = %id, %error, "cannot withdraw");
            }
        }
        let is_about_places =
            matches!(error.code(), Some("policy_denied" | "no_mutation_policy" | "delegation_required"));
        let hint = if question.has_relative_path && is_about_places {
            "\nA relative path is judged at every place that it could mean. An absolute one may pass."
        } else {
            ""
        };
        bail!(Refused(explain(&error) + hint))
    }

    /// A link or a root can change while a call waits, so its places are found once more.
    async fn forward(
        &self,
        turn: &Turn,
        params: Object,
        call: &Arc<Call>,
        catalog: &Arc<Catalog>,
    ) -> Result<Exchange> {
        let (question, folders) = self.question(&call.asked, catalog).await?;
        let mirrors = headers::of_arguments(catalog.schema(&call.asked.tool), &call.asked.arguments);
        let present = self.folders.locked();
        ensure!(
            question.lies_within(&call.judged) && (*present == folders || !question.has_relative_path),
            "a path in it leads elsewhere than when it was judged; repeat the call"
        );
        ensure!(!turn.is_abandoned() && !self.is_closing(), "the connection is closing");
        self.running.locked().insert(call.action.id, call.clone());
        Ok(self.link.start(&turn.request.method, params, Some(turn.origin()), mirrors))
    }

    /// Settles a call by its answer, unless that says that it goes on.
    fn conclude(self: &Arc<Self>, turn: &Turn, call: Arc<Call>, answer: &Answer) {
        let result = answer.result().cloned().unwrap_or_default();
        let task = match result.text("resultType").as_deref() {
            Some("input_required") if turn.is_cancelled() => return self.settle(&call, Outcome::Failed),
            Some("input_required") => return self.await_round(call, &result),
            Some("task") => Some(result),
            _ => result.get::<Object>("task").filter(|_| turn.request.params.has("task")),
        };
        match task.filter(|task| task.has("taskId")) {
            Some(task) => self.adopt_task(turn, call, &task),
            None => self.settle(&call, outcome_of(answer)),
        }
    }

    /// Says why the server has given no result, since `failed` alone does not tell whether the call ran.
    fn record_no_result(&self, call: &Call, Lost { why, may_have_run }: &Lost) {
        let (action, run, ledger) = (call.action.id, call.action.run_id, self.ledger.clone());
        tracing::warn!(%action, may_have_run, why, "a call has no result");
        let payload = Some(json!({ "action_id": action, "may_have_run": may_have_run, "why": why }));
        self.work.spawn(async move {
            let recorded = async {
                let event = RecordRunEvent { r#type: NO_RESULT_EVENT.parse()?, payload };
                anyhow::Ok(ledger.record_run_event(run, &event).await?)
            };
            if let Err(error) = recorded.await {
                tracing::warn!(%action, %error, "cannot record why a call has no result");
            }
        });
    }

    pub(super) fn forget(&self, call: &Call) {
        self.running.locked().remove(&call.action.id);
    }

    pub(super) fn settle(&self, call: &Call, outcome: Outcome) {
        self.forget(call);
        let action = call.action.id;
        let settlement =
            self.ledger.settle(action, &Settle { outcome, amount: None }).idempotency_key(action);
        self.work.spawn(async move {
            for tries in 1..=SETTLEMENT_TRIES {
                let Err(error) = settlement.send().await else { return };
                if !is_passing(&error) || tries == SETTLEMENT_TRIES {
                    return tracing::warn!(%action, %error, "cannot settle");
                }
                sleep(Duration::from_secs(1 << tries)).await;
            }
        });
    }
}

pub(super) fn outcome_of(answer: &Answer) -> Outcome {
    match answer {
        Answer::Result(result) if result.get("isError") != Some(true) => Outcome::Succeeded,
        Answer::Result(_) | Answer::Error(_) => Outcome::Failed,
    }
}
