//! An event's free text, which stays off the chain so that it can be erased.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::{CallTool, Digest, Label, Name, Note, Presentation, Reason, Resource, Seq};

/// The free text of one event. Stored, it also has the members `seq` and `salt`.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TextRecord {
    pub reason: Option<Reason>,
    pub name: Option<Label>,
    pub role: Option<Label>,
    pub adapter_type: Option<Label>,
    pub adapter_config: Option<Value>,
    pub skills: Option<Vec<Label>>,
    pub external_id: Option<Label>,
    pub title: Option<Label>,
    pub context: Option<Value>,
    pub session: Option<Label>,
    pub resource: Option<Resource>,
    pub resources: Option<Vec<Resource>>,
    pub commands: Option<Vec<Resource>>,
    pub mentions: Option<Vec<Resource>>,
    pub opaque: Option<bool>,
    pub note: Option<Note>,
    pub arguments: Option<Value>,
    pub presentation: Option<Box<Presentation>>,
    pub subject: Option<Value>,
    pub risk_domain: Option<Label>,
    pub r#type: Option<Label>,
    pub payload: Option<Value>,
    pub summary: Option<String>,
    /// Present if this is the record of a refused call, and holds only a part of it.
    pub truncated: Option<Truncated>,
}

/// The whole text of a call, as JSON with its secrets masked, of which a refusal keeps a part.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Truncated {
    pub bytes: usize,
    pub sha256: Digest,
}

impl TextRecord {
    /// A record that holds only a reason, if there is one.
    pub fn reason<'a>(reason: impl Into<Option<&'a Reason>>) -> Self {
        Self { reason: reason.into().cloned(), ..Self::default() }
    }

    /// A record that holds what a tool call says.
    pub fn of_call(call: &CallTool) -> Self {
        let CallTool { resource, resources, commands, mentions, opaque, note, arguments, .. } = call.clone();
        Self { resource, resources, commands, mentions, opaque, note, arguments, ..Self::default() }
    }

    /// The call that this records, given the tool and the amount that its event says were sent.
    pub fn into_call(self, tool: Name, amount: Option<u64>) -> CallTool {
        let Self { resource, resources, commands, mentions, opaque, note, arguments, .. } = self;
        CallTool {
            resource,
            resources,
            commands,
            mentions,
            opaque,
            note,
            arguments,
            amount,
            ..CallTool::of(tool)
        }
    }

    /// Whether there is no text, so that the event needs no record.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The stored form: one line of JSON. The salt keeps the record's digest from betraying erased text.
    pub fn to_line(&self, seq: Seq, salt: [u8; 16]) -> serde_json::Result<Vec<u8>> {
        #[derive(Serialize)]
        struct Line<'a> {
            seq: Seq,
            salt: String,
            #[serde(flatten)]
            text: &'a TextRecord,
        }
        serde_json::to_vec(&Line { seq, salt: hex::encode(salt), text: self })
    }
}
