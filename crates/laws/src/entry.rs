//! What the laws are given of each event.

use std::sync::Arc;

use govledger_model::{CallTool, Event, Resource};
use serde_json::Value;

/// An event, with the part of its text record that the laws need.
#[derive(Debug, Clone)]
pub struct Entry {
    pub event: Event,
    /// Absent if the text record is erased or redacted. An event without one says nothing, and hides nothing.
    pub call: Option<Arc<Call>>,
}

/// What a tool call says, according to its text record or to the presentation of its request for approval.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Call {
    pub resource: Option<String>,
    pub resources: Option<Vec<String>>,
    pub commands: Option<Vec<String>>,
    pub mentions: Option<Vec<String>>,
    pub opaque: bool,
    pub arguments: Option<Value>,
}

impl Call {
    /// `resource`, and then `resources`.
    pub(crate) fn resources(&self) -> impl Iterator<Item = &str> {
        self.resource.iter().chain(self.resources.iter().flatten()).map(String::as_str)
    }

    pub(crate) fn commands(&self) -> impl Iterator<Item = &str> {
        self.commands.iter().flatten().map(String::as_str)
    }

    pub(crate) fn mentions(&self) -> impl Iterator<Item = &str> {
        self.mentions.iter().flatten().map(String::as_str)
    }

    pub(crate) fn is_unnamed(&self) -> bool {
        self.resource.is_none() && self.resources.is_none() && self.commands.is_none()
    }

    /// Whether both say the same of what they act on.
    pub(crate) fn has_subject_of(&self, other: &Self) -> bool {
        self.resources().eq(other.resources())
            && self.commands().eq(other.commands())
            && self.mentions().eq(other.mentions())
            && (self.opaque, self.is_unnamed()) == (other.opaque, other.is_unnamed())
    }
}

impl From<&CallTool> for Call {
    fn from(call: &CallTool) -> Self {
        let list = |names: &Option<Vec<Resource>>| {
            names.as_ref().map(|names| names.iter().map(Resource::to_string).collect())
        };
        Self {
            resource: call.resource.as_ref().map(Resource::to_string),
            resources: list(&call.resources),
            commands: list(&call.commands),
            mentions: list(&call.mentions),
            opaque: call.opaque == Some(true),
            arguments: call.arguments.clone(),
        }
    }
}
