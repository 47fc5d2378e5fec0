//! Plays every role of a company: remembers the secrets and ids that it was given, and chooses who does what.

use std::collections::{BTreeMap, VecDeque};

use govledger_ledger::Submission;
use govledger_model::*;
use govledger_projections::{Record, State};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use totp_rs::Totp;

use super::dice::Dice;

const REMEMBERED: usize = 12;

/// A command, and the token or capability that it is sent with. Without one, it is root's.
#[derive(Clone)]
pub(super) struct Move {
    pub(super) submission: Submission,
    pub(super) actor: Option<PrincipalId>,
    pub(super) secret: Option<String>,
}

/// The latest few of something, open or finished.
pub(super) struct Recent<T>(pub(super) VecDeque<T>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Recent<T> {
    fn add(&mut self, item: T) {
        self.0.push_front(item);
        self.0.truncate(REMEMBERED);
    }
}

#[derive(Default)]
pub(super) struct Memory {
    /// Dead ones too, oldest first.
    pub(super) tokens: BTreeMap<PrincipalId, Vec<(TokenId, String)>>,
    pub(super) phones: BTreeMap<PrincipalId, Totp>,
    pub(super) capabilities: Recent<Capability>,
    pub(super) transfers: Recent<Transfer>,
    pub(super) approvals: Recent<Approval>,
    pub(super) tasks: Recent<Task>,
    pub(super) runs: Recent<Run>,
    pub(super) actions: Recent<AuthorizedAction>,
    /// The command that asked for each approval.
    pub(super) asked: BTreeMap<ApprovalId, Move>,
    /// The hash of the event that asked for each. Where no log is written, there are none.
    pub(super) request_hashes: BTreeMap<ApprovalId, Digest>,
    pub(super) sent: Recent<Move>,
    /// How many of the commands, beyond their usual share, are schemes of someone who is no owner.
    pub(super) scheming_percent: u32,
}

impl Memory {
    pub(super) fn keep_token(&mut self, state: &State, secret: &str) {
        // A later command of the same round may have ended it already.
        if let Some(token) = state.tokens.with_hash(govledger_rules::token_hash(secret)) {
            self.tokens.entry(token.principal_id).or_default().push((token.id, secret.to_owned()));
        }
    }
}

pub(super) struct Generator {
    pub(super) random: StdRng,
    pub(super) memory: Memory,
}

pub(super) fn body<T: DeserializeOwned>(members: Value) -> T {
    serde_json::from_value(members).unwrap()
}

impl Generator {
    pub(super) fn new(seed: u64) -> Self {
        Self { random: StdRng::seed_from_u64(seed), memory: Memory::default() }
    }

    pub(super) fn founding(&mut self) -> Move {
        let settings = json!({"step_up_required": self.random.random_bool(0.8)});
        let command = Command::CreateCompany(body(
            json!({"name": "Acme", "owner": {"name": "Morgan"}, "settings": settings}),
        ));
        Move { submission: command.into(), actor: None, secret: None }
    }

    /// What the clock shows next: usually a little later, sometimes much later, and sometimes earlier.
    pub(super) fn tick(&mut self, clock: Timestamp) -> Timestamp {
        let most_seconds: i64 = match self.random.random_range(0..200) {
            0 => 100 * 86_400,
            1..6 => 2 * 86_400,
            6..14 => 4_000,
            14..17 => -200,
            17..19 => -5_000,
            _ => 30,
        };
        let micros = self.random.random_range(0..most_seconds.abs() * 1_000_000);
        // Whole seconds make a command meet an expiry exactly.
        let step = if self.random.random_bool(0.9) { 1_000_000 } else { 1 };
        Timestamp::from_micros((clock.micros() + most_seconds.signum() * micros) / step * step)
    }

    pub(super) fn round(&mut self, state: &State, clock: Timestamp) -> Vec<Move> {
        Dice::new(state, clock, &self.memory, &mut self.random).round(clock)
    }

    /// Takes in an answer, for its secret. The state must already include its command.
    pub(super) fn hear(&mut self, state: &State, sent: &Move, answer: &Result<Value, Problem>) {
        let memory = &mut self.memory;
        if sent.submission.idempotency_key.is_some() {
            memory.sent.add(sent.clone());
        }
        let approval = match (answer, &sent.submission.command) {
            (Ok(approval), Command::RequestApproval(_)) => Some(body(approval["id"].clone())),
            (answer, _) => answer.as_ref().err().and_then(|problem| problem.approval_id),
        };
        memory.asked.extend(approval.map(|id| (id, sent.clone())));
        let Ok(answer) = answer else { return };
        if let Some(secret) = answer["token"].as_str().or(answer["token"]["token"].as_str()) {
            memory.keep_token(state, secret);
        }
        if let Some(uri) = answer["otpauth_uri"].as_str() {
            memory.phones.insert(sent.actor.unwrap(), Totp::from_url(uri).unwrap());
        }
        if answer["capability"].is_string() {
            memory.capabilities.add(body(answer.clone()));
        }
    }

    /// Takes in what a command changed, so that later ones can name work that has finished.
    pub(super) fn see(&mut self, records: &[Record]) {
        for record in records {
            match record {
                Record::Transfer(transfer) => self.memory.transfers.add(Transfer::clone(transfer)),
                Record::Approval(approval) => self.memory.approvals.add(Approval::clone(approval)),
                Record::Task(task) => self.memory.tasks.add(task.task()),
                Record::Run(run) => self.memory.runs.add(Run::clone(run)),
                Record::Action(call) => self.memory.actions.add(call.action.clone()),
                _ => {}
            }
        }
    }
}
