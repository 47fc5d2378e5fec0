//! What events record about people's keys and signatures.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Cause, Fingerprint, Name, PrincipalId, Verbatim};

/// The public half of a person's key. It has exactly one member.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PublicKey {
    /// The line of a `.pub` file. Its comment is not kept.
    pub ssh: Option<Verbatim>,
    pub passkey: Option<Passkey>,
}

/// A WebAuthn credential.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Passkey {
    /// In base64url.
    pub credential_id: Verbatim,
    /// What the browser's `getPublicKey()` gives, a DER SubjectPublicKeyInfo, in base64url.
    pub public_key: Verbatim,
    /// The host name of the console.
    pub rp_id: Name,
}

/// A person's signature. It has `ssh` or `webauthn`, as its key is.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    pub key: Fingerprint,
    /// The text that was signed: a JSON object in the canonical form of RFC 8785.
    pub statement: Verbatim,
    /// What `ssh-keygen -Y sign -n govledger` writes.
    pub ssh: Option<Verbatim>,
    pub webauthn: Option<Assertion>,
}

/// A passkey's answer to the challenge that is the SHA-256 of a statement. Each member is in base64url.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Assertion {
    pub authenticator_data: Verbatim,
    pub client_data_json: Verbatim,
    pub signature: Verbatim,
}

impl Assertion {
    /// The counter in its authenticator data, or 0.
    pub fn counter(&self) -> u32 {
        let data = BASE64_URL_SAFE_NO_PAD.decode(&*self.authenticator_data).unwrap_or_default();
        data.get(33..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u32::from_be_bytes(*bytes))
    }
}

/// The actor enrolled a key, which signed for that.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyAdded {
    pub public_key: PublicKey,
    /// The actor has a key already, so this one counts only once that has vouched for it, or on an owner's vouch in its place.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub pending: bool,
    pub signature: Box<Signature>,
}

/// The actor, its holder or an owner, signed that a key is this person's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyVouched {
    pub principal_id: PrincipalId,
    pub signature: Box<Signature>,
}

/// A person's key has ended. Without a cause, it can never be added again.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyRevoked {
    pub principal_id: PrincipalId,
    pub cause: Option<Cause>,
    pub signature: Option<Box<Signature>>,
}

/// A signature marked a token as fresh, as a code would.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SteppedUpByKey {
    pub signature: Box<Signature>,
}
