//! What the laws are given of each event.

use govledger_model::Event;

/// An event, with the one part of its text record that the laws need.
#[derive(Debug, Clone)]
pub struct Entry {
    pub event: Event,
    pub resource: Resource,
}

/// What a tool call acts on, according to the event's text record.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resource {
    /// The event names no resource.
    Absent,
    Named(String),
    /// The text record is erased or redacted.
    Unknown,
}

impl Resource {
    /// The resource, or `fallback` if the resource is unknown.
    pub(crate) fn or<'a>(&'a self, fallback: Option<&'a str>) -> Option<&'a str> {
        match self {
            Self::Absent => None,
            Self::Named(resource) => Some(resource),
            Self::Unknown => fallback,
        }
    }

    /// An unknown resource may equal any other, so that an erasure cannot make a lawful log unlawful.
    pub(crate) fn may_equal(&self, other: &Self) -> bool {
        self == other || *self == Self::Unknown || *other == Self::Unknown
    }
}
