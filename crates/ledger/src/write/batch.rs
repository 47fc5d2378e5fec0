//! The commands that share one commit. Each is decided against the state that the one before it left.

use govledger_model::{
    Command, CorrelationId, Digest, LogRotated, RULES_VERSION, Reason, Receipted, Refusal, Seq, Timestamp,
};
use govledger_projections::Record;
use govledger_rules::{Changes, Context, Credential, Request, Secret, Supplied, Verdict};
use uuid::Uuid;

use crate::integrity::chain::Chain;
use crate::write::encode::Extension;

use crate::auth::keys::{Entropy, Keys};
use crate::clock::Moment;
use crate::read::current::check_clock;
use crate::read::texts::Texts;
use crate::sync::aside;
use crate::write::erasure::TextSearch;
use crate::write::idempotency::{IdempotencyKey, StoredAnswers, can_be_replayed};
use crate::write::refusals::RefusalLimiter;
use crate::{Answer, Bearer, Error, Result, Submission};

/// A batch takes no further command once its events and texts have this size.
const BATCH_BYTES: usize = 4 << 20;
/// It takes no further timers beyond this. Their events are small, and each changes several rows.
const TIMER_BYTES: usize = 512 << 10;

/// A command that waits for its writer, with all that could be looked up for it beforehand.
pub(crate) struct QueuedCommand {
    pub(crate) submission: Submission,
    pub(crate) bearer: Bearer,
    pub(crate) idempotency_key: Option<IdempotencyKey>,
    /// The finished work that it names, as of the event `recalled_at`.
    pub(crate) recalled: Vec<Record>,
    pub(crate) recalled_at: Seq,
    /// For a signed decision: the hash of the event that asked.
    pub(crate) request_hash: Option<Digest>,
    /// For the erasure of a person: their texts, as of the same event.
    pub(crate) text_search: Option<TextSearch>,
}

impl QueuedCommand {
    pub(crate) fn new(submission: Submission, bearer: Bearer) -> Self {
        Self {
            submission,
            bearer,
            idempotency_key: None,
            recalled: Vec::new(),
            recalled_at: 0,
            request_hash: None,
            text_search: None,
        }
    }

    /// Whether it is the one command that a log takes after a loss.
    pub(crate) fn resumes(&self) -> bool {
        self.bearer.is_root() && matches!(self.submission.command, Command::ResumeLog(_))
    }

    /// Whether it is the other command that an unanchored log takes.
    pub(crate) fn accepts(&self) -> bool {
        self.bearer.is_root() && matches!(self.submission.command, Command::AcceptLog(_))
    }
}

/// An answer as the writer leaves it: without its text and its secret.
pub(crate) struct Outcome {
    pub(crate) answer: Answer,
    pub(crate) secret: Option<Secret>,
    /// The texts of the command's own events.
    pub(crate) texts: Texts,
}

pub(crate) struct Batch {
    pub(crate) extension: Extension,
    pub(crate) answers: StoredAnswers,
    pub(crate) refusals: RefusalLimiter,
    keys: Keys,
    rule_keys: govledger_rules::Keys,
    pub(crate) clock: Timestamp,
    /// How far off that the system's clock is, after a leap.
    leap_seconds: i64,
    /// Whether it leaves timers due, which no command may overtake.
    is_closed: bool,
    entropy: Entropy,
}

impl Batch {
    pub(crate) fn new(chain: Chain, keys: &Keys, clock: Timestamp) -> Result<Self> {
        Ok(Self {
            extension: Extension::of(keys.company, chain),
            answers: StoredAnswers::default(),
            refusals: RefusalLimiter::default(),
            keys: keys.clone(),
            rule_keys: keys.for_rules(),
            clock,
            leap_seconds: 0,
            is_closed: false,
            entropy: Entropy::new()?,
        })
    }

    /// Whether it has nothing to store.
    pub(crate) fn is_empty(&self) -> bool {
        self.extension.kinds.is_empty() && self.answers.added.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.is_closed || self.extension.size_bytes >= BATCH_BYTES
    }

    pub(crate) fn set_clock(&mut self, moment: Moment) {
        (self.clock, self.leap_seconds) = (moment.now, moment.leap_seconds);
    }

    fn context(&self, correlation_id: CorrelationId, entropy: [u8; 32]) -> Context<'_> {
        Context {
            company: self.keys.company,
            clock: self.clock,
            correlation_id,
            keys: &self.rule_keys,
            entropy,
        }
    }

    /// Records the counts of refusals that are due, and then the timers that are, until the batch is full.
    pub(crate) fn record_due(&mut self) -> Result<()> {
        let state = &self.extension.chain.state;
        if !state.is_sweeping() && self.refusals.due_at().is_some_and(|due| due <= self.clock.max(state.at)) {
            for counts in self.refusals.take_counts() {
                self.upgrade()?;
                let context = self.context(Uuid::now_v7().into(), [0; 32]);
                self.record(govledger_rules::aggregate(&self.extension.chain.state, counts, &context))?;
            }
        }
        while !self.is_full() && self.record_timers()? {
            self.is_closed = self.extension.size_bytes >= TIMER_BYTES && self.has_due_timers();
        }
        Ok(())
    }

    fn has_due_timers(&self) -> bool {
        let state = &self.extension.chain.state;
        state.next_due().is_some_and(|due| due <= self.clock.max(state.at))
    }

    /// Records some of the timers that are due, and returns whether there were any.
    fn record_timers(&mut self) -> Result<bool> {
        if !self.has_due_timers() {
            return Ok(false);
        }
        let state = &self.extension.chain.state;
        let changes = govledger_rules::due(state, &self.context(Uuid::now_v7().into(), [0; 32]));
        self.record(Some(changes.ok_or_else(|| Error::internal("a timer is due and has no effect"))?))?;
        Ok(true)
    }

    fn record(&mut self, changes: Option<Changes>) -> Result<()> {
        let Some(changes) = changes else { return Ok(()) };
        let encoded = self.extension.encode(changes, &mut self.entropy)?;
        self.extension.append(encoded).map(drop)
    }

    /// Moves a company of an earlier release to the present rules, before the first command that they would decide.
    /// Root's two repairs of a log mean the same under both, and must work where nothing else may be appended.
    pub(crate) fn upgrade_for(&mut self, queued: &QueuedCommand) -> Result<()> {
        let (state, submission) = (&self.extension.chain.state, &queued.submission);
        let is_repair = matches!(submission.command, Command::ResumeLog(_) | Command::ResetClock(_));
        if state.company.rules_version >= RULES_VERSION
            || submission.dry_run
            || is_repair
            || self.replay(queued).is_some()
        {
            return Ok(());
        }
        self.check_clock(queued)?;
        self.upgrade()
    }

    /// The present rules have timers that the old ones lacked, and no command may overtake one that is due.
    fn upgrade(&mut self) -> Result<()> {
        let context = self.context(Uuid::now_v7().into(), [0; 32]);
        if let changes @ Some(_) = govledger_rules::upgrade(&self.extension.chain.state, &context) {
            self.record(changes)?;
            while self.record_timers()? {}
        }
        Ok(())
    }

    /// Records all that is due, however much that is, and then the handover to a new master key.
    pub(crate) fn rotate(&mut self, next: LogRotated, reason: Option<&Reason>) -> Result<()> {
        while self.record_timers()? {}
        self.upgrade()?;
        let context = self.context(Uuid::now_v7().into(), [0; 32]);
        self.record(govledger_rules::rotate(&self.extension.chain.state, next, reason, &context))
    }

    /// The events whose presentations the rules need for a command.
    pub(crate) fn calls_needed(&self, queued: &QueuedCommand, recalled: &[Record]) -> Vec<Seq> {
        let context = self.context(queued.submission.correlation_id, [0; 32]);
        govledger_rules::calls_needed(
            &self.extension.chain.state,
            &request(queued, recalled, &Supplied::Nothing),
            &context,
        )
    }

    /// Whether the rules would allow a command now. Nothing is kept.
    pub(crate) fn would_allow(&self, queued: &QueuedCommand, supplied: &Supplied) -> bool {
        let context = self.context(queued.submission.correlation_id, [0; 32]);
        govledger_rules::decide(&self.extension.chain.state, &request(queued, &[], supplied), &context)
            .outcome
            .is_ok()
    }

    /// Decides one command, and keeps its events or its refusal. An error is that command's alone, unless it
    /// leaves the batch not [whole](Extension::require_whole).
    pub(crate) fn decide(
        &mut self,
        queued: &QueuedCommand,
        recalled: &[Record],
        supplied: &Supplied,
    ) -> Result<Outcome> {
        let mut decide = || self.decide_here(queued, recalled, supplied);
        if queued.submission.command.operation().may_be_large { aside(decide) } else { decide() }
    }

    fn decide_here(
        &mut self,
        queued: &QueuedCommand,
        recalled: &[Record],
        supplied: &Supplied,
    ) -> Result<Outcome> {
        let (submission, entropy) = (&queued.submission, self.entropy.draw());
        self.check_clock(queued)?;
        if let Some(stored) = self.replay(queued) {
            return Ok(Outcome { answer: stored?, secret: None, texts: Texts::default() });
        }
        let (request, context) =
            (request(queued, recalled, supplied), self.context(submission.correlation_id, entropy));
        let verdict = govledger_rules::decide(&self.extension.chain.state, &request, &context);
        let outcome = if submission.dry_run { self.dry_run(verdict) } else { self.keep(queued, verdict) };
        self.is_closed |= self.extension.chain.state.is_sweeping();
        outcome
    }

    fn check_clock(&self, queued: &QueuedCommand) -> Result<()> {
        let (command, signs_in) =
            (&queued.submission.command, matches!(*queued.bearer.credential, Credential::Passkey(_)));
        let moment = Moment { now: self.clock, leap_seconds: self.leap_seconds };
        if command.operation().only_restricts {
            Ok(())
        } else if matches!(command, Command::ResetClock(_)) {
            moment.require_certain()
        } else if signs_in || matches!(command, Command::StepUp(_) | Command::StepUpByKey(_)) {
            // A locked token can flag nothing until it has stepped up, nor a passkey until it has signed in.
            check_clock(Moment { leap_seconds: 0, ..moment }, &self.extension.chain.state)
        } else {
            check_clock(moment, &self.extension.chain.state)
        }
    }

    /// The stored answer to a command that was sent before, if its sender may still have it.
    fn replay(&self, queued: &QueuedCommand) -> Option<Result<Answer>> {
        let stored = self.answers.replay(queued.idempotency_key?, &queued.submission.command)?;
        let context = self.context(queued.submission.correlation_id, [0; 32]);
        govledger_rules::may_replay(
            &self.extension.chain.state,
            &request(queued, &[], &Supplied::Nothing),
            &context,
        )
        .map(|_| stored)
    }

    fn keep(&mut self, queued: &QueuedCommand, mut verdict: Verdict) -> Result<Outcome> {
        if let Some(event) = verdict.countable_refusal()
            && !self.refusals.admit(event, self.clock)
        {
            verdict.changes = None;
        }
        let encoded =
            verdict.changes.map(|changes| self.extension.encode(changes, &mut self.entropy)).transpose()?;
        let receipt = encoded.as_ref().map(|encoded| encoded.receipt);
        let texts = encoded.map(|encoded| self.extension.append(encoded)).transpose()?.unwrap_or_default();
        let success = verdict.outcome.map_err(|refusal| {
            // What the caller may not see must look like what does not exist, to the byte.
            let receipt = receipt.filter(|_| refusal != Refusal::NotFound);
            Error::refused(&refusal, govledger_model::Problem { receipt, ..refusal.problem() })
        })?;
        let answer = Answer {
            body: Receipted { resource: success.answer, receipt },
            created: success.created,
            replayed: false,
        };
        debug_assert!(
            can_be_replayed(&answer, &queued.submission.command),
            "the table of operations names another answer"
        );
        if let Some(key) = queued.idempotency_key {
            self.answers.add(key, &answer, &self.keys, self.clock)?;
        }
        Ok(Outcome { answer, secret: success.secret, texts })
    }

    /// The answer of a dry run, which meets the same limits, and shows nothing that only a record would make.
    fn dry_run(&mut self, Verdict { changes, outcome }: Verdict) -> Result<Outcome> {
        let opens_approval = changes.as_ref().is_some_and(|changes| changes.events.len() > 1);
        let encoded = changes.map(|changes| self.extension.encode(changes, &mut self.entropy)).transpose()?;
        let success = outcome.map_err(|refusal| {
            let mut problem = refusal.problem();
            problem.approval_id.take_if(|_| opens_approval);
            Error::refused(&refusal, problem)
        })?;
        let answer = Answer {
            body: Receipted { resource: success.answer, receipt: None },
            created: success.created,
            replayed: false,
        };
        Ok(Outcome { answer, secret: None, texts: encoded.map(|encoded| encoded.texts).unwrap_or_default() })
    }
}

fn request<'a>(queued: &'a QueuedCommand, recalled: &'a [Record], supplied: &'a Supplied) -> Request<'a> {
    let (submission, credential) = (&queued.submission, &*queued.bearer.credential);
    let (command, dry_run, if_match) = (&submission.command, submission.dry_run, submission.if_match);
    Request {
        command,
        credential,
        dry_run,
        ignores_step_up: queued.submission.ignores_step_up,
        if_match,
        recalled,
        request_hash: queued.request_hash,
        supplied,
    }
}
