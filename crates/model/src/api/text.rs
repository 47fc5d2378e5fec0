//! References to text, which is kept off the chain so that it can be erased.
//!
//! State, views, snapshots and stored answers hold only references. A [`Filler`] replaces them by the text, as
//! the last step before an answer leaves.

use std::fmt;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Digest, PresenceState, PrincipalId, Seq};

/// A member of a resource whose value is in a text record, under the same name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Text<T = String> {
    /// The reference, as state holds it.
    Stored {
        #[serde(rename = "$text")]
        seq: Seq,
    },
    /// The value, as a client receives it.
    Shown(T),
}

impl<T> Text<T> {
    /// A reference to the text record of event `seq`.
    pub fn at(seq: Seq) -> Self {
        Self::Stored { seq }
    }

    /// The event whose text this refers to, unless it has been filled.
    pub fn seq(&self) -> Option<Seq> {
        match self {
            Self::Stored { seq } => Some(*seq),
            Self::Shown(_) => None,
        }
    }

    /// The value, once it has been filled.
    pub fn shown(&self) -> Option<&T> {
        match self {
            Self::Stored { .. } => None,
            Self::Shown(value) => Some(value),
        }
    }
}

impl<T: fmt::Display> fmt::Display for Text<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // A user's own JSON may have the shape of a reference, and must still show as what it is.
            Self::Stored { seq } => write!(formatter, r#"{{"$text":{seq}}}"#),
            Self::Shown(value) => value.fmt(formatter),
        }
    }
}

/// The hash of an event, which does not exist yet when the event is applied.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum EventHash {
    /// The reference, as state holds it.
    Of {
        #[serde(rename = "$hash")]
        seq: Seq,
    },
    /// The hash, as a client receives it.
    Shown(Digest),
}

/// Visits each member of a resource that state cannot hold, and may give it its value.
pub trait Filler {
    /// A member whose value is the member `name` of a text record. Erased text becomes `None`.
    fn text<T: DeserializeOwned>(&mut self, name: &'static str, text: &mut Option<Text<T>>);

    /// A member whose value is the hash of an event.
    fn hash(&mut self, hash: &mut EventHash);

    /// Whether an agent is online, which is not in the log.
    fn presence(&mut self, agent: PrincipalId, state: &mut PresenceState);
}
