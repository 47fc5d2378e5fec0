//! People's own keys, and the invitations with which they enrol their first.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Fingerprint, KeyId, Label, PrincipalId, PublicKey, Reason, Signature, Text, Timestamp, words};

words! {
    /// Whether a key counts.
    KeyStatus {
        Active = "active",
        /// Its holder had another, and has not vouched for it. On an owner's vouch it counts once the others are revoked.
        Pending = "pending",
        /// It came through someone who may no longer give its holder a token. An owner can vouch for it.
        Lapsed = "lapsed",
        Revoked = "revoked",
    }
}

/// Enrols a key of the caller.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AddKey {
    /// What to call it, such as "Work laptop".
    pub name: Label,
    pub public_key: PublicKey,
    /// Of the new key itself.
    pub signature: Box<Signature>,
}

/// A body that only gives a signature.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WithSignature {
    pub signature: Box<Signature>,
}

/// Revokes a key, for good.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RevokeKey {
    pub reason: Option<Reason>,
    /// Needed from a caller who has a key, unless the one that ends is pending.
    pub signature: Option<Box<Signature>>,
}

/// A person's SSH key or passkey.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Key {
    pub id: KeyId,
    pub principal_id: PrincipalId,
    #[schema(value_type = Option<String>)]
    pub name: Option<Text>,
    pub fingerprint: Fingerprint,
    pub public_key: PublicKey,
    pub status: KeyStatus,
    /// The last who vouched for it: an owner, or its holder with another key.
    pub vouched_by: Option<PrincipalId>,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}
