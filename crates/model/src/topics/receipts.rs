//! Receipts, and the answers that verify them.

use std::{collections::BTreeMap, fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    Action, AggregateVersions, CorrelationId, Decision, Digest, Event, EventId, EventOutcome, Flaw,
    PrincipalId, RefusalKind, Seq, Timestamp, values::deserialize_parsed, words,
};

words! {
    /// What kind of thing a receipt is for. Every family verifies in the same way.
    Family {
        Governance = "governance",
        /// The outcome of a task or run.
        Terminal = "terminal",
        RunEvent = "run_event",
        Spend = "spend",
        ReviewDelivery = "review_delivery",
    }
}

/// Names a receipt: `<family>:<event id>`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ReceiptId(pub Family, pub EventId);

impl ReceiptId {
    /// The id of an event's receipt.
    pub fn of(event: &Event) -> Self {
        Self(event.family(), event.id)
    }
}

impl fmt::Display for ReceiptId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.0, self.1)
    }
}

impl FromStr for ReceiptId {
    type Err = Flaw;

    fn from_str(text: &str) -> Result<Self, Flaw> {
        let parse = |(family, id): (&str, &str)| Some(Self(family.parse().ok()?, id.parse().ok()?));
        text.split_once(':').and_then(parse).ok_or(Flaw::Invalid)
    }
}

impl Serialize for ReceiptId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for ReceiptId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_parsed(deserializer, "a receipt id")
    }
}

/// Points to the last event of a command.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReceiptRef {
    #[schema(value_type = String)]
    pub id: ReceiptId,
    pub sequence: Seq,
    pub hash: Digest,
}

/// An event, as the API shows it.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    #[schema(value_type = String)]
    pub id: ReceiptId,
    pub sequence: Seq,
    pub at: Timestamp,
    /// What happened, for people. Its wording may change.
    pub sentence: String,
    pub action: Action,
    pub decision: Decision,
    pub outcome: EventOutcome,
    pub refusal: Option<RefusalKind>,
    /// The `code` of the problem that the caller got.
    pub deny_reason: Option<String>,
    pub actor_id: Option<PrincipalId>,
    /// Who minted the token that the actor used, and so may have kept it. Absent for a token from root.
    pub token_minter_id: Option<PrincipalId>,
    pub subject_id: Option<Uuid>,
    pub correlation_id: CorrelationId,
    /// The event's data, and its `reason` unless that was erased.
    pub details: Value,
    /// The event's text record, without `seq` and `salt`: names, reasons, and all that a call says.
    pub text: Option<Value>,
    /// The event had text, which is erased or redacted.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub text_missing: bool,
    pub previous_hash: Digest,
    pub receipt_hash: Digest,
    /// Which outcome of its task this is. A run ends only once, so for a run it is 1.
    pub terminal_generation: Option<u64>,
    pub verification_supported: bool,
}

/// Whether a receipt is what the log holds.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReceiptVerification {
    /// [`ReceiptVerification::SCHEMA`].
    pub schema: String,
    pub verified: bool,
    /// Only the Merkle proof was checked, not the whole chain.
    pub quick: bool,
    pub hash_matches: bool,
    pub previous_link_matches: bool,
    pub evidence: ReceiptEvidence,
}

impl ReceiptVerification {
    pub const SCHEMA: &str = "hsm.company_os.receipt_verification.v1";
}

/// What a receipt's verification compared.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReceiptEvidence {
    pub sequence: Seq,
    pub stored_hash: String,
    pub computed_hash: String,
    /// Absent if the stored event is too damaged to read.
    pub previous_hash: Option<String>,
    /// Absent if the event before it is gone.
    pub expected_previous_hash: Option<String>,
    /// Absent from a quick verification.
    pub company_chain: Option<ChainEvidence>,
    /// In a quick verification: the event lies under the sealed root.
    pub inclusion_proof_valid: Option<bool>,
    /// The stored text is the one that the event names. Absent if the event has none, or it was erased.
    pub text_matches: Option<bool>,
}

/// A walk of the stored chain up to the sealed head.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChainEvidence {
    pub valid: bool,
    pub checked_count: u64,
    pub first_bad_sequence: Option<Seq>,
    pub expected_head_hash: String,
}

words! {
    /// The first part of a view's row that differs from a replay.
    DriftKind {
        State = "state",
        Metadata = "metadata",
        Context = "context",
        Operational = "operational",
        RunSnapshot = "run_snapshot",
        /// Any part of a run.
        Lifecycle = "lifecycle",
        /// There is a row, and no event.
        MissingHistory = "missing_history",
        ReplayFailed = "replay_failed",
    }
}

/// One part of a task or run, replayed and as its view has it. Free text is left out.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PartEvidence {
    pub matches: bool,
    pub replayed: Option<Value>,
    pub stored: Option<Value>,
}

/// Whether a task's view agrees with its history.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TaskVerification {
    /// [`TaskVerification::SCHEMA`].
    pub schema: String,
    pub verified: bool,
    pub has_drift: bool,
    pub drift_kind: Option<DriftKind>,
    pub aggregate_versions: AggregateVersions,
    /// By the parts of `aggregate_versions`.
    pub evidence: BTreeMap<String, PartEvidence>,
}

impl TaskVerification {
    pub const SCHEMA: &str = "hsm.company_os.task_verification.v1";
}

/// Whether a run's view agrees with its history.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RunVerification {
    /// [`RunVerification::SCHEMA`].
    pub schema: String,
    pub verified: bool,
    pub has_drift: bool,
    pub drift_kind: Option<DriftKind>,
    pub aggregate_version: u64,
    /// It has one part, `lifecycle`.
    pub evidence: BTreeMap<String, PartEvidence>,
}

impl RunVerification {
    pub const SCHEMA: &str = "hsm.company_os.run_verification.v1";
}
