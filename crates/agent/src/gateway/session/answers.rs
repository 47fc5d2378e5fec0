//! What a client answers when the server asks for input. An answer steers a call that has been authorized, so it is
//! held against the policy and recorded before the server gets it.
//!
//! Up to 2025-11-25 the server sends a request of its own. From 2026-07-28 on it ends a round with the result
//! `input_required`, and the client repeats its request with the answers.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Result, bail};
use govledger_model::{ExplainCall, Mode, Outcome, RecordRunEvent, RuleMatch, limits};
use serde_json::{Value, json};
use tokio::{task::spawn_blocking, time::sleep};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    Front, Session,
    calls::{Call, Refused, in_words, refused},
};
use crate::gateway::{
    Locked,
    call::question::{Asked, ROUND_MEMBERS, with_places_in},
    protocol::{
        json::{self, Object},
        message::{Answer, Id, REFUSED, Request},
    },
};

/// The `type` of the run's event.
const EVENT_TYPE: &str = "mcp.input";
/// How long a call waits for its next round. After that its run has closed, and could record no answer.
const ROUND_PATIENCE: Duration = Duration::from_secs(limits::SESSION_IDLE_SECONDS);
const QUESTION_BYTES: usize = 16 << 10;
const OPEN_QUESTIONS: usize = 1_000;
const METHOD_BYTES: usize = 1 << 10;

/// What the server has asked, and the client has yet to answer.
#[derive(Default)]
pub(super) struct Awaited {
    rounds: Vec<Round>,
    /// The server's requests, by id.
    requests: HashMap<String, (String, Value)>,
}

struct Round {
    call: Arc<Call>,
    state: Option<blake3::Hash>,
    questions: Value,
    _timer: DropGuard,
}

impl Session {
    /// Keeps a call open for the request that goes on with it.
    pub(super) fn await_round(self: &Arc<Self>, call: Arc<Call>, result: &Object) {
        self.forget(&call);
        let (session, id, timer) = (self.clone(), call.action.id, CancellationToken::new());
        let (state, questions) = (state_of(result), questions_in(result));
        self.awaited.locked().rounds.push(Round {
            call,
            state,
            questions,
            _timer: timer.clone().drop_guard(),
        });
        self.work.spawn(timer.run_until_cancelled_owned(async move {
            session.closing.run_until_cancelled(sleep(ROUND_PATIENCE)).await;
            let round = session.awaited.locked().rounds.extract_if(.., |it| it.call.action.id == id).next();
            round.inspect(|round| session.settle(&round.call, Outcome::Failed));
        }));
    }

    /// The call that a request goes on with: the same tool and arguments, and the state that the server gave out.
    /// Each round can be answered once.
    pub(super) async fn next_round(&self, asked: &Asked, params: &Object) -> Result<Option<Arc<Call>>> {
        if !ROUND_MEMBERS.iter().any(|name| params.has(name)) {
            return Ok(None);
        }
        let answers = params.raw("inputResponses").map(|it| json::exact(it.get())).transpose()?;
        let state = state_of(params);
        let is_it = |round: &mut Round| {
            round.state == state
                && state.is_some() == params.has("requestState")
                && *round.call.asked == *asked
        };
        let round = self.awaited.locked().rounds.extract_if(.., is_it).next();
        let Some(Round { call, questions, .. }) = round else { return Ok(None) };
        let recorded =
            self.record_answers(std::slice::from_ref(&call), questions, answers.unwrap_or_default()).await;
        recorded.inspect_err(|_| self.settle(&call, Outcome::Failed))?;
        Ok(Some(call))
    }

    /// Notes a request of the server's. False if it has too many open, or the name of its method is too long to keep.
    pub(super) fn expect_answer(&self, Request { id, method, params, .. }: &Request) -> bool {
        let question = shown(&params.to_line());
        let requests = &mut self.awaited.locked().requests;
        let has_room = requests.len() < OPEN_QUESTIONS && method.len() <= METHOD_BYTES;
        if has_room {
            requests.insert(id.key(), (method.clone(), json!({ "method": method, "params": question })));
        }
        has_room
    }

    pub(super) fn expect_no_answer(&self, id: &Id) {
        self.awaited.locked().requests.remove(&id.key());
    }

    /// Takes the client's response to a request of the server's.
    pub(super) fn client_answered(self: &Arc<Self>, id: Id, mut answer: Answer, bytes: usize) {
        let Some((method, question)) = self.awaited.locked().requests.remove(&id.key()) else {
            return tracing::warn!("dropped a response to a request that the server has not made");
        };
        if let Answer::Result(result) = &mut answer {
            self.note_roots(result);
        }
        // The protocol does not say which call a request belongs to, so its answer must suit them all.
        let calls: Vec<_> = self.running.locked().values().cloned().collect();
        let steers = !calls.is_empty() && !matches!(method.as_str(), "ping" | "roots/list" | "tasks/get");
        let Some(result) = answer.result().filter(|_| steers).map(Object::to_line) else {
            return self.link.send(answer.to_line(&id));
        };
        let (session, room) = (self.clone(), self.reserve(bytes));
        self.work.spawn(async move {
            let recorded = async {
                anyhow::ensure!(room.is_some(), "too many requests are unanswered");
                session.record_answers(&calls, question, json::exact(&result)?).await
            };
            let answer =
                recorded.await.map_or_else(|error| Answer::error(REFUSED, &in_words(&error)), |()| answer);
            session.link.send(answer.to_line(&id));
        });
    }

    /// Notes the roots among the `inputResponses` of these parameters.
    pub(super) fn note_answered_roots(&self, params: &mut Object) {
        params.edit("inputResponses", |answers| {
            for name in answers.names().map(str::to_owned).collect::<Vec<_>>() {
                if has_roots(&answers.object(&name)) {
                    answers.edit(&name, |answer| self.note_roots(answer));
                }
            }
        });
    }

    /// Roots tell a server where it may work. Over HTTP the client is elsewhere, and must not open this machine's
    /// folders to itself.
    fn note_roots(&self, answer: &mut Object) {
        if !has_roots(answer) {
            return;
        }
        let roots =
            answer.get::<Vec<Object>>("roots").filter(|_| self.front == Front::Stdio).unwrap_or_default();
        roots.iter().for_each(|root| self.folders.locked().add_root(root.text("uri").as_deref()));
        answer.retain(|name| name == "_meta");
        answer.set("roots", &roots);
    }

    /// Refuses answers that name a place which the policy guards, and records the others. A flagged agent can record
    /// nothing, so its calls stop here.
    pub(super) async fn record_answers(
        &self,
        calls: &[Arc<Call>],
        questions: Value,
        answers: Value,
    ) -> Result<()> {
        let Some(last) = calls.last() else { return Ok(()) };
        // A root is no place that the call acts on. The paths below it are judged when a call names them.
        let mut steering = answers.clone();
        if let Some(members) = steering.as_object_mut() {
            members.retain(|name, answer| name == "content" || answer.get("roots").is_none());
        }
        let steering = Arc::new(steering);
        for call in calls {
            self.judge_answers(call, &steering).await?;
        }
        let actions: Vec<_> = calls.iter().map(|call| call.action.id).collect();
        let payload = json!({ "action_ids": actions, "questions": questions, "answers": answers });
        let event = RecordRunEvent { r#type: EVENT_TYPE.parse()?, payload: Some(payload) };
        self.ledger.record_run_event(last.action.run_id, &event).await.map_err(|error| refused(&error))?;
        Ok(())
    }

    async fn judge_answers(&self, call: &Call, answers: &Arc<Value>) -> Result<()> {
        let (judged, answers, folders) =
            (call.judged.clone(), answers.clone(), self.folders.locked().clone());
        let answered = spawn_blocking(move || with_places_in(judged, &answers, &folders)).await??;
        let asked = ExplainCall { agent_id: call.action.agent_id, call: answered };
        let said = self.ledger.explain_call(&asked).await.map_err(|error| refused(&error))?.value;
        // The call has used its own approval and budget, so a refusal for those says nothing of the answers.
        let binding = ["policy_denied", "no_mutation_policy", "delegation_required", "agent_suspended"];
        if let Some(code) = said.refusal.filter(|code| binding.contains(&code.as_str())) {
            let detail = if code == "policy_denied" {
                said.detail.as_str()
            } else {
                "The agent may no longer make the call."
            };
            bail!(Refused(format!("govledger refused this answer: {detail} ({code})")));
        }
        let pauses_anew = |it: &&RuleMatch| {
            it.decides
                && it.mode == Mode::Approval
                && it.rule.id.is_some_and(|id| !call.action.rule_ids.contains(&id))
        };
        let place = said.matches.iter().filter(pauses_anew).find_map(|it| it.on.as_ref());
        if let Some(place) = place.filter(|_| asked.call.mentions != call.judged.mentions) {
            bail!(Refused(format!(
                "govledger refused this answer: `{place}` needs an approval, which only a call that names it can ask for"
            )));
        }
        Ok(())
    }
}

/// Some servers match names in any letter case.
fn has_roots(answer: &Object) -> bool {
    answer.names().any(|name| name.to_uppercase() == "ROOTS")
}

fn state_of(object: &Object) -> Option<blake3::Hash> {
    object.text("requestState").map(|state| blake3::hash(state.as_bytes()))
}

pub(super) fn questions_in(result: &Object) -> Value {
    result.raw("inputRequests").map(|questions| shown(questions.get())).unwrap_or_default()
}

/// The server's questions, as the ledger can hold them.
fn shown(text: &str) -> Value {
    let whole =
        Some(text).filter(|text| text.len() <= QUESTION_BYTES).and_then(|text| json::exact(text).ok());
    whole.unwrap_or_else(|| text[..text.floor_char_boundary(QUESTION_BYTES)].into())
}
