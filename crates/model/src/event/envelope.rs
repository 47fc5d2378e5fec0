//! The envelope that every event shares, and its one serialized form.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    Action, CompanyId, CorrelationId, Digest, EventId, Fact, Family, PrincipalId, Seq, Timestamp, words,
};

/// The version of the log format.
pub const FORMAT_VERSION: u32 = 1;

words! {
    /// Whether a command was carried out or refused.
    Decision {
        Allow = "allow",
        Deny = "deny",
    }
}

words! {
    /// Who can cause an event.
    ActorKind {
        Principal = "principal",
        /// The holder of the server's root token.
        Root = "root",
        /// The ledger itself, when a timer comes due.
        System = "system",
    }
}

/// Who caused an event, taken from the credential alone.
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Actor {
    pub kind: ActorKind,
    pub id: Option<PrincipalId>,
    /// The token, or the run capability, that the principal used.
    pub token_id: Option<Uuid>,
}

impl Actor {
    pub const ROOT: Self = Self { kind: ActorKind::Root, id: None, token_id: None };
    pub const SYSTEM: Self = Self { kind: ActorKind::System, id: None, token_id: None };

    /// A principal with the token or capability that it used.
    pub fn principal(id: PrincipalId, token_id: impl Into<Uuid>) -> Self {
        Self { kind: ActorKind::Principal, id: Some(id), token_id: Some(token_id.into()) }
    }
}

/// One entry of a company's log.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    pub company: CompanyId,
    pub id: EventId,
    pub correlation_id: CorrelationId,
    /// Whether this is the last event of its command.
    pub end: bool,
    pub seq: Seq,
    /// The hash of the event before; all zeros for the first.
    pub prev: Digest,
    pub at: Timestamp,
    pub actor: Actor,
    /// The thing acted on. Each [`Fact`] says which.
    pub subject: Option<Uuid>,
    pub fact: Fact,
    /// The SHA-256 of the event's text record.
    pub text: Option<Digest>,
}

/// Why a line is not an event that this version understands.
#[derive(Debug, thiserror::Error)]
pub enum EventError {
    #[error("not a valid event: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("log format version {0} is unknown to this version of govledger")]
    UnknownVersion(u32),
    #[error("the action `{}` is unknown to this version of govledger", .0.escape_debug())]
    UnknownAction(String),
}

/// An event as it is written, with its members in order.
#[skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line<'a, Data> {
    v: u32,
    company: CompanyId,
    id: EventId,
    correlation_id: CorrelationId,
    end: bool,
    seq: Seq,
    prev: Digest,
    at: Timestamp,
    actor: Actor,
    #[serde(borrow)]
    action: Cow<'a, str>,
    decision: Decision,
    subject: Option<Uuid>,
    data: Data,
    text: Option<Digest>,
}

impl Event {
    /// What was done, or refused.
    pub fn action(&self) -> Action {
        self.fact.action()
    }

    /// Whether the event records a command that was carried out, or one that was refused.
    pub fn decision(&self) -> Decision {
        if matches!(self.fact, Fact::Refused(..)) { Decision::Deny } else { Decision::Allow }
    }

    /// The family of the event's receipt.
    pub fn family(&self) -> Family {
        self.fact.family()
    }

    /// The subject as the type of id that the fact gives it. Nil, which names nothing, if there is none.
    pub fn subject_as<Id: From<Uuid>>(&self) -> Id {
        self.subject.unwrap_or_default().into()
    }

    /// The bytes to hash and store. They are made once, and never made again to verify.
    pub fn to_line(&self) -> serde_json::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(1_024);
        let line = Line {
            v: FORMAT_VERSION,
            company: self.company,
            id: self.id,
            correlation_id: self.correlation_id,
            end: self.end,
            seq: self.seq,
            prev: self.prev,
            at: self.at,
            actor: self.actor,
            action: self.action().as_str().into(),
            decision: self.decision(),
            subject: self.subject,
            data: &self.fact,
            text: self.text,
        };
        serde_json::to_writer(&mut bytes, &line)?;
        Ok(bytes)
    }

    /// Reads stored bytes. Anything unknown is an error, because it might be a revocation.
    pub fn parse(bytes: &[u8]) -> Result<Self, EventError> {
        // One check of the encoding is quicker than one for each string.
        let text = str::from_utf8(bytes).map_err(serde::de::Error::custom);
        let line: Line<'_, &RawValue> =
            text.and_then(serde_json::from_str).map_err(|error| explain(bytes, error))?;
        if line.v != FORMAT_VERSION {
            return Err(EventError::UnknownVersion(line.v));
        }
        let action = line.action.parse().map_err(|_| EventError::UnknownAction(line.action.to_string()))?;
        Ok(Self {
            company: line.company,
            id: line.id,
            correlation_id: line.correlation_id,
            end: line.end,
            seq: line.seq,
            prev: line.prev,
            at: line.at,
            actor: line.actor,
            subject: line.subject,
            fact: Fact::parse(action, line.decision, line.data.get())?,
            text: line.text,
        })
    }
}

/// A later format may have any shape, so its version is the better explanation of a failure to parse.
fn explain(bytes: &[u8], error: serde_json::Error) -> EventError {
    #[derive(Deserialize)]
    struct Versioned {
        v: u32,
    }
    match serde_json::from_slice(bytes) {
        Ok(Versioned { v }) if v != FORMAT_VERSION => EventError::UnknownVersion(v),
        _ => EventError::Malformed(error),
    }
}
