//! What the laws read of a text record.

use std::{fmt, sync::Arc};

use govledger_model::{PrincipalId, Timestamp};
use serde::{
    Deserialize, Deserializer,
    de::{Error, IgnoredAny, MapAccess, Visitor},
};
use serde_json::Value;

use crate::Call;

/// A member of a text record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Member {
    Seq,
    Salt,
    Reason,
    Name,
    Role,
    AdapterType,
    AdapterConfig,
    Skills,
    ExternalId,
    Title,
    Context,
    Session,
    Resource,
    Resources,
    Commands,
    Mentions,
    Opaque,
    Note,
    Arguments,
    Presentation,
    Subject,
    RiskDomain,
    Type,
    Payload,
    Summary,
    Truncated,
}

/// A set of members, a bit for each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Members(u32);

impl Members {
    pub(crate) fn with(self, members: impl IntoIterator<Item = Member>) -> Self {
        Self(members.into_iter().fold(self.0, |bits, member| bits | 1 << member as u32))
    }

    pub(crate) fn has(self, member: Member) -> bool {
        self.with([member]) == self
    }

    pub(crate) fn is_within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }
}

/// What a request for approval showed to its decider, besides the call.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Presentation {
    pub(crate) agent: Option<PrincipalId>,
    pub(crate) action: Option<String>,
    /// A tool call's resource, or a native action's subject.
    pub(crate) resource: Option<Value>,
    pub(crate) amount: Option<u64>,
    #[serde(default)]
    pub(crate) amount_from_arguments: bool,
    pub(crate) sent_amount: Option<u64>,
    pub(crate) currency: Option<String>,
    pub(crate) expires_at: Option<Timestamp>,
    pub(crate) note: Option<String>,

    // These move into the record's `Call`.
    resources: Option<Vec<String>>,
    commands: Option<Vec<String>>,
    mentions: Option<Vec<String>>,
    #[serde(default)]
    opaque: bool,
    arguments: Option<Value>,
}

impl Presentation {
    fn take_call(&mut self) -> Call {
        Call {
            resource: self.resource.as_ref().and_then(Value::as_str).map(str::to_owned),
            resources: self.resources.take(),
            commands: self.commands.take(),
            mentions: self.mentions.take(),
            opaque: self.opaque,
            arguments: self.arguments.take(),
        }
    }
}

/// A text record. The default is that of an event which has none, and so says nothing and hides nothing.
#[derive(Debug, Clone, Default)]
pub struct Text {
    pub(crate) members: Members,
    pub(crate) bytes: usize,
    /// What a tool call says, or what a request for approval showed in its place.
    pub(crate) call: Arc<Call>,
    pub(crate) presentation: Option<Box<Presentation>>,
    pub(crate) subject: Option<Box<Value>>,
    pub(crate) role: Option<Box<str>>,
    name: Option<Box<str>>,
}

impl Text {
    /// Reads a stored record. A member that is unknown, repeated or of the wrong type is an error, because a
    /// reader of the log could take from it what the laws did not see.
    pub fn read(bytes: &[u8]) -> serde_json::Result<Self> {
        Ok(Self { bytes: bytes.len(), ..serde_json::from_slice(bytes)? })
    }

    /// The name that it gives to its event's subject.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a text record")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Text, A::Error> {
        let mut text = Text::default();
        let call = Arc::make_mut(&mut text.call);
        while let Some(member) = map.next_key()? {
            if text.members.has(member) {
                return Err(Error::custom("a member is repeated"));
            }
            text.members = text.members.with([member]);
            match member {
                Member::Name => text.name = map.next_value()?,
                Member::Role => text.role = map.next_value()?,
                Member::Subject => text.subject = map.next_value()?,
                Member::Presentation => text.presentation = map.next_value()?,
                Member::Resource => call.resource = map.next_value()?,
                Member::Resources => call.resources = map.next_value()?,
                Member::Commands => call.commands = map.next_value()?,
                Member::Mentions => call.mentions = map.next_value()?,
                Member::Opaque => call.opaque = map.next_value()?,
                Member::Arguments => call.arguments = map.next_value()?,
                Member::Seq
                | Member::Salt
                | Member::Reason
                | Member::AdapterType
                | Member::AdapterConfig
                | Member::Skills
                | Member::ExternalId
                | Member::Title
                | Member::Context
                | Member::Session
                | Member::Note
                | Member::RiskDomain
                | Member::Type
                | Member::Payload
                | Member::Summary
                | Member::Truncated => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        if let Some(shown) = &mut text.presentation {
            *call = shown.take_call();
        }
        Ok(text)
    }
}
