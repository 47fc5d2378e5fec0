//! Tokens, and the step-up that makes one fresh.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{CompanyId, Fingerprint, Label, PrincipalId, Reason, Timestamp, TokenId, words};

words! {
    /// What a token is for.
    TokenKind {
        /// A program's. It can neither step up nor decide approvals.
        Api = "api",
        /// A person's own.
        Interactive = "interactive",
    }
}

words! {
    /// Whether a token, grant, delegation or standing approval still counts.
    Validity {
        Active = "active",
        Revoked = "revoked",
        Expired = "expired",
    }
}

/// The company that a token of the form `gl_<company id>_<secret>` belongs to.
pub fn company_of_token(token: &str) -> Option<CompanyId> {
    token.strip_prefix("gl_")?.split_once('_')?.0.parse().ok()
}

/// Mints a token for `principal_id`, or with `recover` and the root token, recovers an owner.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct IssueToken {
    pub principal_id: Option<PrincipalId>,
    pub kind: Option<TokenKind>,
    /// By default in 90 days, and at most in 365.
    pub expires_at: Option<Timestamp>,
    pub recover: Option<Recover>,
    /// Required for a recovery.
    pub reason: Option<Reason>,
    /// Recover although an owner or admin has a live token, and revoke this person's.
    pub revoke_existing: Option<bool>,
}

/// Whom to recover as an owner: an existing person, or a new one. A `name` that an owner has means that owner.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Recover {
    pub principal_id: Option<PrincipalId>,
    pub name: Option<Label>,
}

/// Marks the caller's token as fresh.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StepUp {
    /// The current code of the caller's authenticator.
    pub code: Label,
    /// With an invitation, and only then: the key that it may add, since the inviter may have kept the link.
    pub key: Option<Fingerprint>,
}

/// A token.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub id: TokenId,
    pub principal_id: PrincipalId,
    pub kind: TokenKind,
    pub status: Validity,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub original_minter_id: Option<PrincipalId>,
    /// The token with which it was minted, or the passkey with which its holder signed in. Absent if root minted it.
    pub minted_with: Option<TokenId>,
    /// It can do nothing until it has stepped up.
    pub locked: bool,
    /// It can only enrol a key, and ends with that.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub invitation: bool,
    /// A passkey signed in with it, and only that session stands for it.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub sign_in: bool,
    pub stepped_up_at: Option<Timestamp>,
    /// The secret. It is shown only when the token is minted.
    pub token: Option<String>,
}

/// A new TOTP secret. It is shown only this once, and counts from the first step-up with one of its codes.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Enrolment {
    /// The person.
    pub id: PrincipalId,
    /// In base 32.
    pub secret: Option<String>,
    pub otpauth_uri: Option<String>,
}

/// The result of revoking all tokens of a principal.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TokensRevoked {
    /// The principal.
    pub id: PrincipalId,
    pub revoked_token_ids: Vec<TokenId>,
    /// Their passkeys that still sign in. Revoke any that they do not know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passkey_ids: Vec<crate::KeyId>,
}
