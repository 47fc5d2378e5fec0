//! An event's free text, which stays off the chain so that it can be erased.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::{Label, Presentation, Reason, Resource, Seq};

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
    pub arguments: Option<Value>,
    pub presentation: Option<Box<Presentation>>,
    pub subject: Option<Value>,
    pub risk_domain: Option<Label>,
    pub r#type: Option<Label>,
    pub payload: Option<Value>,
    pub summary: Option<String>,
}

impl TextRecord {
    /// A record that holds only a reason, if there is one.
    pub fn reason<'a>(reason: impl Into<Option<&'a Reason>>) -> Self {
        Self { reason: reason.into().cloned(), ..Self::default() }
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
