//! What a person signs.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use uuid::Uuid;

use crate::{
    Action, ApprovalId, DecideApproval, Digest, Fingerprint, FlagId, Flaw, PrincipalId, Remember, Ruling,
    Timestamp, TokenId, Verbatim,
};

/// What a person says with their key. Its one text is its JSON in the canonical form of RFC 8785.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Statement {
    /// The log's origin. A sign-in has none, since the passkey is not known when it is asked.
    pub origin: Option<String>,
    /// Who signs. A sign-in names nobody.
    pub signer_id: Option<PrincipalId>,
    pub action: Action,
    /// The approval, the agent, the token, or the person whose key it is.
    pub subject: Option<Uuid>,
    pub decision: Option<Ruling>,
    /// The hash of the event that asked for the approval.
    pub request_hash: Option<Digest>,
    /// The standing approval that the decision asks for.
    pub remember: Option<Remember>,
    pub flag_id: Option<FlagId>,
    /// When the emergency stop began that it ends.
    pub emergency_stop_at: Option<Timestamp>,
    /// The key that is added, vouched for or revoked.
    pub key: Option<Fingerprint>,
    /// The key that is vouched for is an owner's, so trust passes on to those that it vouches for.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub of_owner: bool,
    pub nonce: Digest,
    pub expires_at: Timestamp,
}

impl Statement {
    /// One that names nothing but its action. It still needs [`by`](Self::by) and [`once_until`](Self::once_until).
    pub fn of(action: Action) -> Self {
        Self {
            origin: None,
            signer_id: None,
            action,
            subject: None,
            decision: None,
            request_hash: None,
            remember: None,
            flag_id: None,
            emergency_stop_at: None,
            key: None,
            of_owner: false,
            nonce: Digest::default(),
            expires_at: Timestamp::default(),
        }
    }

    /// Decides the approval that the event with this hash asked for.
    pub fn decision(id: ApprovalId, body: &DecideApproval, request_hash: Digest) -> Self {
        Self {
            subject: Some(id.0),
            decision: Some(body.decision),
            request_hash: Some(request_hash),
            remember: body.remember.clone(),
            ..Self::of(Action::ApprovalDecide)
        }
    }

    /// Lifts this flag.
    pub fn lift(agent: PrincipalId, flag_id: FlagId) -> Self {
        Self { subject: Some(agent.0), flag_id: Some(flag_id), ..Self::of(Action::AgentLift) }
    }

    /// Ends the emergency stop that began then.
    pub fn lift_all(emergency_stop_at: Option<Timestamp>) -> Self {
        Self { emergency_stop_at, ..Self::of(Action::AgentLiftAll) }
    }

    /// Adds, vouches for or revokes a person's key.
    pub fn about_key(action: Action, holder: PrincipalId, key: Fingerprint) -> Self {
        Self { subject: Some(holder.0), key: Some(key), ..Self::of(action) }
    }

    /// Marks this token as fresh.
    pub fn step_up(token: TokenId) -> Self {
        Self { subject: Some(token.0), ..Self::of(Action::KeyStepUp) }
    }

    /// Gets a token with a passkey. It takes no [`by`](Self::by).
    pub fn sign_in() -> Self {
        Self::of(Action::TokenIssue)
    }

    /// Names the signer, and the log by its present verifier key.
    pub fn by(self, signer: PrincipalId, verifier_key: &str) -> Self {
        Self { origin: verifier_key.split('+').next().map(str::to_owned), signer_id: Some(signer), ..self }
    }

    /// Makes it unlike any other, and gives it an end.
    pub fn once_until(self, nonce: Digest, expires_at: Timestamp) -> Self {
        Self { nonce, expires_at, ..self }
    }

    /// The text to sign.
    pub fn to_text(&self) -> Result<Verbatim, Flaw> {
        serde_json_canonicalizer::to_string(self).map_err(|_| Flaw::Invalid)?.parse()
    }

    /// Reads a text that [`to_text`](Self::to_text) could have written, and no other spelling of it.
    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok().filter(|it: &Self| it.to_text().is_ok_and(|own| *own == *text))
    }
}
