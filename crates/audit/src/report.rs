//! What an audit found.

use std::fmt;

use govledger_log::Checkpoint;
use govledger_model::{Action, ActorKind, Decision, Fingerprint, PrincipalId, Seq, Timestamp};
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::{BreakEntry, Check, DecisionEntry, Finding};

/// The outcome of any verification.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Every check passed.
    Verified,
    /// A check failed.
    Broken,
    /// The input, a trusted key or knowledge of the version is missing.
    #[default]
    CannotVerify,
}

impl Verdict {
    /// The exit status of a command that ends with this verdict.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Verified => 0,
            Self::Broken => 1,
            Self::CannotVerify => 3,
        }
    }
}

/// The result of an audit. It prints as a one-line summary.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Report {
    /// The outcome.
    pub verdict: Verdict,
    /// How many events, from the first on, passed every check.
    pub checked_count: u64,
    /// The first event that is changed, missing or unlawful.
    pub first_bad_sequence: Option<Seq>,
    /// The check that failed, or could not be made.
    pub check: Option<Check>,
    /// Why, in a sentence that is safe to print on a terminal.
    pub detail: Option<String>,
    /// What the export claims to be.
    pub checkpoint: Option<Checkpoint>,
    /// The key that the auditor trusted.
    pub key: Option<String>,
    /// The earlier checkpoint that the log was held against.
    pub anchor: Option<Checkpoint>,
    /// How far each required witness vouches for the log.
    pub witnesses: Vec<Coverage>,
    /// The checks that the whole log passed. Empty unless it is verified.
    pub checked: Vec<Check>,
    /// What even a verified log has not shown.
    pub not_checked: Vec<NotChecked>,
    /// What became of the text records.
    pub texts: TextCounts,
    /// Every erasure.
    pub erasures: Vec<ErasureEntry>,
    /// Every time that a history was given up.
    pub resumes: Vec<ResumeEntry>,
    /// Every time that the master key was replaced.
    pub rotations: Vec<RotationEntry>,
    /// Every time that the operator accepted a database which no anchor vouched for.
    pub accepts: Vec<AcceptEntry>,
    /// Every time that the log's clock was set back.
    pub clock_resets: Vec<ClockResetEntry>,
    /// The settlements for more than was left of a budget of the agent's chain.
    pub overruns: Sample<OverrunEntry>,
    /// The settlements that an owner corrected.
    pub corrections: Sample<CorrectionEntry>,
    /// The tool calls, allowed or paused, that were decided on text which is masked in the log.
    pub decided_on_secret_count: u64,
    /// The people's keys that the auditor trusted.
    pub pinned_keys: Vec<Fingerprint>,
    /// Every approval and lift whose signature leads to a pinned key.
    pub signed_decisions: Vec<DecisionEntry>,
    /// Every other one. They rest on the server's word.
    pub unsigned_decisions: Vec<DecisionEntry>,
    /// With a pinned key, every place where the chain from it is broken.
    pub trust_breaks: Vec<BreakEntry>,
}

/// Events that could be too many to list.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Sample<Entry> {
    /// How many there are.
    pub count: u64,
    /// The first 100.
    pub first: Vec<Entry>,
}

impl<Entry> Default for Sample<Entry> {
    fn default() -> Self {
        Self { count: 0, first: Vec::new() }
    }
}

impl<Entry> Sample<Entry> {
    const LISTED: usize = 100;

    pub(crate) fn push(&mut self, entry: Entry) {
        self.count += 1;
        self.first.extend((self.first.len() < Self::LISTED).then_some(entry));
    }
}

/// Someone whom a report mentions. It prints as the name, or else as the id.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Party {
    /// A principal, root or the system.
    pub kind: ActorKind,
    /// Which principal.
    pub id: Option<PrincipalId>,
    /// Its latest name, unless that is erased or redacted.
    pub name: Option<String>,
}

impl Party {
    pub(crate) fn of(kind: ActorKind, id: Option<PrincipalId>) -> Self {
        Self { kind, id, name: None }
    }

    pub(crate) fn principal(id: PrincipalId) -> Self {
        Self::of(ActorKind::Principal, Some(id))
    }
}

impl fmt::Display for Party {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, self.id) {
            (Some(name), _) => name.fmt(formatter),
            (None, Some(id)) => id.fmt(formatter),
            (None, None) => self.kind.fmt(formatter),
        }
    }
}

/// A check that was left out, in whole or in part.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct NotChecked {
    /// Which.
    pub check: Check,
    /// Why, and what that leaves open.
    pub detail: String,
}

/// The text records that the events name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct TextCounts {
    /// Present, and as recorded.
    pub checked_count: u64,
    /// Absent, by a recorded erasure.
    pub erased_count: u64,
    /// Left out of a redacted export.
    pub unchecked_count: u64,
}

/// What one witness has seen.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Coverage {
    /// Its name.
    pub witness: String,
    /// The last event that its cosignature covers.
    pub up_to_sequence: Seq,
    /// That event's time, by the log's clock.
    pub up_to_time: Timestamp,
    /// When it signed, by its own clock.
    pub cosigned_at: Timestamp,
}

/// An event that erased text.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ErasureEntry {
    /// The event, which lists what it erased.
    pub sequence: Seq,
    /// When.
    pub at: Timestamp,
    /// Who erased.
    pub actor_id: Option<PrincipalId>,
    /// Whose text, if it was a person's.
    pub principal_id: Option<PrincipalId>,
    /// How many records it lists.
    pub text_count: usize,
    /// `actor_id`, with a name.
    pub erased_by: Party,
    /// `principal_id`, with a name.
    pub person: Option<Party>,
    /// What it erased, in at most 10 kinds: first the eraser's own events, and then the most frequent.
    pub erased: Vec<ErasedTexts>,
    /// How many texts it erased of other kinds.
    pub unlisted_count: u64,
}

/// The events of one actor and action that lost their text to one erasure.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ErasedTexts {
    /// Whose events they are.
    pub actor: Party,
    /// What they did, or tried to.
    pub action: Action,
    /// Whether they were allowed or refused.
    pub decision: Decision,
    /// How many there are.
    pub count: u64,
}

/// An event by which root accepted a database that no anchor vouched for.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AcceptEntry {
    /// The event.
    pub sequence: Seq,
    /// When.
    pub at: Timestamp,
}

/// A settlement for more than was left of a budget of the agent's chain.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct OverrunEntry {
    /// The event.
    pub sequence: Seq,
    /// When.
    pub at: Timestamp,
    /// Who spent it.
    pub agent: Party,
    /// How much of it was charged to no budget.
    pub amount: u64,
}

/// An event by which an owner changed what a call counts for.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CorrectionEntry {
    /// The event.
    pub sequence: Seq,
    /// When.
    pub at: Timestamp,
    /// The owner.
    pub corrected_by: Party,
    /// The event of the call.
    pub call_sequence: Seq,
    /// What counted before.
    pub old_amount: u64,
    /// The overrun that the call had besides.
    pub cleared_overrun: u64,
    /// What counts since.
    pub amount: u64,
}

/// An event by which root gave up a history and began a new epoch.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ResumeEntry {
    /// The event.
    pub sequence: Seq,
    /// When.
    pub at: Timestamp,
    /// The epoch that it began.
    pub epoch: u64,
    /// That epoch's key.
    pub verifier_key: String,
    /// How far the lost history had come.
    pub abandoned_checkpoint: Option<Checkpoint>,
}

/// An event by which the operator replaced the master key and began a new epoch.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RotationEntry {
    /// The event.
    pub sequence: Seq,
    /// When.
    pub at: Timestamp,
    /// The epoch that it began.
    pub epoch: u64,
    /// That epoch's key.
    pub verifier_key: String,
}

/// An event by which root set the log's clock back.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ClockResetEntry {
    /// The event.
    pub sequence: Seq,
    /// The time before.
    pub from: Timestamp,
    /// The time after.
    pub to: Timestamp,
}

impl Report {
    /// This report, with the verdict that `finding` calls for.
    pub(crate) fn with(self, finding: Finding) -> Self {
        Self {
            verdict: finding.verdict,
            checked_count: finding
                .sequence
                .map_or(self.checked_count, |bad| self.checked_count.min(bad.saturating_sub(1))),
            first_bad_sequence: finding.sequence.filter(|_| finding.verdict == Verdict::Broken),
            check: Some(finding.check),
            detail: Some(finding.detail),
            ..self
        }
    }
}

impl From<Finding> for Report {
    fn from(finding: Finding) -> Self {
        Self::default().with(finding)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (check, detail) =
            (self.check.map_or("", Check::name), self.detail.as_deref().unwrap_or_default());
        match (self.verdict, self.first_bad_sequence) {
            (Verdict::Verified, _) if self.checked_count == 1 => write!(formatter, "verified: 1 event"),
            (Verdict::Verified, _) => write!(formatter, "verified: {} events", self.checked_count),
            (Verdict::Broken, Some(seq)) => write!(formatter, "broken at seq {seq} ({check}): {detail}"),
            (Verdict::Broken, None) => write!(formatter, "broken ({check}): {detail}"),
            (Verdict::CannotVerify, _) => write!(formatter, "cannot verify ({check}): {detail}"),
        }
    }
}
