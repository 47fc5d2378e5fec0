//! The events of a command, while its rule is still writing them.

use govledger_model::{
    Action, Actor, CallTool, Digest, Event, Fact, Reason, Refusal, RefusalKind, Seq, TextRecord, Timestamp,
};
use govledger_projections::{Record, State};
use uuid::{Builder, Uuid};

use crate::{
    Changes, Context, Request, Ruled, Secret, Signing, Supplied,
    engine::changes::Trial,
    engine::secrets::{self, Masking},
    require,
};

/// The id that an event about no particular thing has as its subject.
pub(crate) const NO_SUBJECT: Uuid = Uuid::nil();

pub(crate) struct Draft<'a> {
    state: &'a State,
    pub(crate) context: &'a Context<'a>,
    request: Option<&'a Request<'a>>,
    actor: Actor,
    now: Timestamp,
    ids_made: u128,
    events: Vec<Event>,
    texts: Vec<TextRecord>,
    pub(crate) secret: Option<Secret>,
    /// What a refusal would name in place of the command's own action and subject.
    pub(crate) attempted: Option<(Action, Uuid)>,
    /// Where a refusal would have happened, if the command alone does not say.
    pub(crate) refusal_kind: Option<RefusalKind>,
    /// The events whose presentation the rule has asked for.
    pub(crate) calls_needed: Vec<Seq>,
    /// What the rule has found that its sender can sign.
    pub(crate) signing: Option<Signing>,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(state: &'a State, context: &'a Context<'a>, actor: Actor, now: Timestamp) -> Self {
        Self {
            state,
            context,
            request: None,
            actor,
            now,
            ids_made: 0,
            events: Vec::new(),
            texts: Vec::new(),
            secret: None,
            attempted: None,
            refusal_kind: None,
            calls_needed: Vec::new(),
            signing: None,
        }
    }

    pub(crate) fn answering(self, request: &'a Request<'a>) -> Self {
        Self { request: Some(request), ..self }
    }

    /// A version 7 UUID. After the time come the command's place in the log and a counter, so that ids sort
    /// in the order of their making, which keeps lists in order and indexes compact.
    pub(crate) fn new_id<Id: From<Uuid>>(&mut self) -> Id {
        self.ids_made += 1;
        let place = (u128::from(self.state.seq as u32) << 18) + self.ids_made;
        let bits = place << 24 | self.context.correlation_id.0.as_u128() & 0xff_ffff;
        let millis = u128::from(self.now.micros().unsigned_abs() / 1_000);
        let packed = millis << 80 | (bits >> 62 & 0xfff) << 64 | bits & ((1 << 62) - 1);
        let id = Builder::from_u128(packed).with_version(uuid::Version::SortRand);
        id.with_variant(uuid::Variant::RFC4122).into_uuid().into()
    }

    /// Adds an event that has no text.
    pub(crate) fn record(&mut self, subject: impl Into<Uuid>, fact: Fact) {
        self.record_masked(subject, fact, TextRecord::default());
    }

    /// Adds an event whose text is the reason that the command gave.
    pub(crate) fn record_reasoned(&mut self, subject: impl Into<Uuid>, fact: Fact) {
        self.record_with(subject, fact, TextRecord::reason(self.reason()));
    }

    /// Adds an event, with the secrets in its text masked.
    pub(crate) fn record_with(&mut self, subject: impl Into<Uuid>, fact: Fact, mut text: TextRecord) {
        self.mask(&mut text);
        self.record_masked(subject, fact, text);
    }

    pub(crate) fn mask(&self, text: &mut TextRecord) -> Masking {
        secrets::mask(&self.context.keys.masker(self.actor.id.unwrap_or_default()), text)
    }

    /// Adds an event whose text has been through [`Self::mask`]. A second time would mask the masks.
    pub(crate) fn record_masked(&mut self, subject: impl Into<Uuid>, fact: Fact, text: TextRecord) {
        let event = Event {
            company: self.context.company,
            id: self.new_id(),
            correlation_id: self.context.correlation_id,
            end: false,
            seq: self.state.seq + self.events.len() as u64 + 1,
            prev: Digest::default(),
            at: self.now,
            actor: self.actor,
            subject: Some(subject.into()).filter(|subject| *subject != NO_SUBJECT),
            fact,
            text: None,
        };
        self.events.push(event);
        self.texts.push(text);
    }

    pub(crate) fn reason(&self) -> Option<&'a Reason> {
        self.request?.command.reason()
    }

    pub(crate) fn request_hash(&self) -> Option<Digest> {
        self.request?.request_hash
    }

    pub(crate) fn supplied(&self) -> Option<&'a Supplied> {
        Some(self.request?.supplied)
    }

    /// The tool call that the text of this event presents, unless that is erased.
    pub(crate) fn presented_call(&mut self, seq: Option<Seq>) -> Option<CallTool> {
        let seq = seq.filter(|seq| !self.state.is_erased(*seq))?;
        self.calls_needed.push(seq);
        let Some(Supplied::Calls(calls)) = self.supplied() else { return None };
        calls.get(&seq)?.call()
    }

    /// The subject of the latest event.
    pub(crate) fn last_subject<Id: From<Uuid>>(&self) -> Id {
        self.events.last().map_or(NO_SUBJECT, Event::subject_as).into()
    }

    /// The state with the events so far, for a command whose later steps build on its earlier ones.
    pub(crate) fn staged(&self) -> State {
        Trial::of(self.state, &self.events).state
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// Forgets the events so far.
    pub(crate) fn discard(&mut self) {
        self.events.clear();
        self.texts.clear();
    }

    /// The transfer, approval, task, run, action or token with this id, open or finished.
    pub(crate) fn work(&self, id: impl Into<Uuid>) -> Option<Record> {
        let id = id.into();
        let is_it = |record: &&Record| record.work_id() == Some(id) && record.is_finished();
        self.state.open_work(id).or_else(|| self.request?.recalled.iter().find(is_it).cloned())
    }

    /// Honours `If-Match`.
    pub(crate) fn match_version(&self, version: u64) -> Ruled<()> {
        let expected = self.request.and_then(|request| request.if_match);
        require(expected.is_none_or(|expected| expected == version), Refusal::VersionConflict)
    }

    /// Insists on `If-Match`.
    pub(crate) fn require_version(&self, version: u64) -> Ruled<()> {
        require(self.request.is_some_and(|it| it.if_match.is_some()), Refusal::PreconditionRequired)?;
        self.match_version(version)
    }

    /// Takes the events so far, as a whole command.
    pub(crate) fn finish(&mut self) -> Option<Changes> {
        self.events.last_mut()?.end = true;
        Some(Changes::new(std::mem::take(&mut self.events), std::mem::take(&mut self.texts)))
    }
}
