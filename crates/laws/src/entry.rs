//! What the laws are given of each event.

use govledger_model::{CallTool, Digest, Event, Resource};
use serde_json::Value;

use crate::{
    Text,
    v2::masks::{Comparison, has_mask, has_mask_within},
};

/// An event, with its text record.
#[derive(Debug, Clone)]
pub struct Entry {
    pub event: Event,
    /// The hash of the event's line.
    pub hash: Digest,
    /// Absent if the record is erased or redacted.
    pub text: Option<Text>,
}

/// What a tool call says, according to its text record or to the presentation of its request for approval.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Call {
    pub(crate) resource: Option<String>,
    pub(crate) resources: Option<Vec<String>>,
    pub(crate) commands: Option<Vec<String>>,
    pub(crate) mentions: Option<Vec<String>>,
    pub(crate) opaque: bool,
    pub(crate) arguments: Option<Value>,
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

    /// Whether it says no more of what it acts on than a call of version 1 could.
    pub(crate) fn has_at_most_one_resource(&self) -> bool {
        self.resources.is_none() && self.commands.is_none() && self.mentions.is_none() && !self.opaque
    }

    pub(crate) fn has_mask(&self) -> bool {
        self.resources().chain(self.commands()).chain(self.mentions()).any(has_mask)
            || self.arguments.as_ref().is_some_and(has_mask_within)
    }

    /// Whether a call that is made says the same of what it acts on as this approved one.
    pub(crate) fn has_subject_of(&self, made: &Self, comparison: Comparison) -> bool {
        let lists =
            |call: &'_ Self| (call.resources().count(), call.commands().count(), call.mentions().count());
        let [approved_names, made_names] =
            [self, made].map(|call| call.resources().chain(call.commands()).chain(call.mentions()));
        (lists(self), self.opaque, self.is_unnamed()) == (lists(made), made.opaque, made.is_unnamed())
            && approved_names.zip(made_names).all(|(approved, made)| comparison.are_alike(approved, made))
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
