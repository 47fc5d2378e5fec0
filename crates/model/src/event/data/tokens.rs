//! What events record about tokens and step-up.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Cause, DelegationId, Digest, Fingerprint, PrincipalId, Signature, Timestamp, TokenKind};

/// A token was minted.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenIssued {
    pub principal_id: PrincipalId,
    pub kind: TokenKind,
    /// The SHA-256 of the token.
    pub token_hash: Digest,
    pub expires_at: Timestamp,
    /// Who may have kept a copy: the actor, or for one's own token, the original minter of the token used.
    /// Absent for root.
    pub original_minter_id: Option<PrincipalId>,
    /// Another principal minted it for a person who has TOTP or a key. While the company requires step-up, it can
    /// do nothing until it has stepped up.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub locked: bool,
    /// It can only enrol a key, and ends with that.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub invitation: bool,
    /// Present if its holder signed in with a passkey. The actor's `token_id` is then that key's id.
    pub signature: Option<Box<Signature>>,
    pub cause: Option<Cause>,
    /// The delegations that authorized it, root first. Empty where no scope was needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delegation_chain: Vec<DelegationId>,
}

/// A person has a new TOTP secret, which is derived from the master key and this event's `nonce`.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TotpEnrolled {
    pub nonce: Digest,
    /// That of the token used.
    pub original_minter_id: Option<PrincipalId>,
    /// It counts only once a code has confirmed it. Always so from rules version 2 on.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub unconfirmed: bool,
}

/// A correct code marked a token as fresh, until `step_up_max_age_seconds` have passed.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SteppedUp {
    /// The 30-second step whose code is now used.
    pub step: u64,
    /// The code was of the unconfirmed authenticator, which now replaces any other.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub confirms: bool,
    /// For an invitation, the key that it may now add.
    pub key: Option<Fingerprint>,
}
