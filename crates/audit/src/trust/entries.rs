//! What a report says of each decision, and of each break in the chain of trust.

use govledger_model::{Action, Fingerprint, Seq, Timestamp};
use serde::Serialize;
use serde_with::skip_serializing_none;
use uuid::Uuid;

use crate::Party;

/// An approval, a lift, or the end of an emergency stop.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct DecisionEntry {
    /// The event.
    pub sequence: Seq,
    /// When.
    pub at: Timestamp,
    /// What it did.
    pub action: Action,
    /// The approval or the agent.
    pub subject: Option<Uuid>,
    /// What was approved, such as `tool:refund`.
    pub action_type: Option<String>,
    /// Its amount.
    pub amount: Option<u64>,
    /// Who decided.
    pub person: Party,
    /// The key that signed.
    pub key: Option<Fingerprint>,
    /// Why it rests on the server's word, if it does.
    pub reason: Option<Unproven>,
    /// Text is erased, redacted or masked, so the call that was made is known to be the approved one only in its tool
    /// and amount.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub use_not_compared: bool,
}

/// Why a decision rests on the server's word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unproven {
    /// Nobody signed it.
    NoSignature,
    /// It is signed, and the audit was given no key to trust.
    NoPinnedKey,
    /// It is signed with a key that does not lead to a pinned one.
    UntrustedKey,
    /// It would have needed the person's trusted key, which was taken away without a trusted signature.
    KeyRemoved,
}

impl Unproven {
    /// The reason, to follow "It".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::NoSignature => "is not signed",
            Self::NoPinnedKey => "is signed, but no key was pinned",
            Self::UntrustedKey => "is signed with a key that does not lead to the pinned one",
            Self::KeyRemoved => {
                "is not signed, and the person's key was taken away without a trusted signature"
            }
        }
    }

    /// Whether someone may have acted in the name of a person who signs.
    pub fn follows_a_break(self) -> bool {
        matches!(self, Self::UntrustedKey | Self::KeyRemoved)
    }
}

/// A place where only the server's word says who a person is.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct BreakEntry {
    /// The event.
    pub sequence: Seq,
    /// When.
    pub at: Timestamp,
    /// What happened.
    pub kind: BreakKind,
    /// To whom.
    pub person: Party,
    /// To which key.
    pub key: Option<Fingerprint>,
}

/// What breaks the chain of trust.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BreakKind {
    /// Root made the person an owner, and gave out their token.
    Recovery,
    /// No trusted key vouched for this key.
    UnvouchedKey,
    /// This trusted key was revoked without a trusted signature.
    UnsignedRevocation,
}

impl BreakEntry {
    /// What happened. It holds the person's name as it is.
    pub fn in_words(&self) -> String {
        let (person, key) = (&self.person, self.key.as_deref().unwrap_or_default());
        match self.kind {
            BreakKind::Recovery => format!("The operator recovered ownership for {person}"),
            BreakKind::UnvouchedKey => format!("No trusted key vouched for the key {key} of {person}"),
            BreakKind::UnsignedRevocation => {
                format!("The key {key} of {person} was revoked without a trusted signature")
            }
        }
    }
}
