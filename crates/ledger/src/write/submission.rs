//! What a caller hands to the ledger, and what it gets back.

use govledger_model::{AnyResource, Command, CorrelationId, Receipted};
use govledger_rules::Secret;

use crate::auth::capabilities;
use crate::auth::keys::Keys;
use crate::{Error, Result};

/// A command, and how its sender wants it handled.
#[derive(Clone, Debug)]
pub struct Submission {
    /// What to do.
    pub command: Command,
    /// All its events carry this.
    pub correlation_id: CorrelationId,
    /// For 24 hours, the same command with this key gets the first answer again.
    pub idempotency_key: Option<String>,
    /// The version that the sender last read.
    pub if_match: Option<u64>,
    /// Run the rules, and record nothing.
    pub dry_run: bool,
    /// The sender's token does not count as stepped up, since another holder of it gave the code.
    pub ignores_step_up: bool,
}

impl From<Command> for Submission {
    fn from(command: Command) -> Self {
        let correlation_id = uuid::Uuid::now_v7().into();
        Self {
            command,
            correlation_id,
            idempotency_key: None,
            if_match: None,
            dry_run: false,
            ignores_step_up: false,
        }
    }
}

/// The answer to a command that was carried out.
#[derive(Clone, Debug)]
pub struct Answer {
    /// The resource, with its `receipt`.
    pub body: Receipted<AnyResource>,
    /// Whether the resource is new.
    pub created: bool,
    /// Whether this is the stored answer to an earlier request with the same idempotency key.
    pub replayed: bool,
}

impl Answer {
    /// Adds the new token, TOTP secret or capability. This comes last, so that no secret is ever stored.
    pub(crate) fn with_secret(mut self, secret: Option<Secret>, keys: &Keys) -> Result<Self> {
        if let Some(secret) = secret
            && !secret.reveal(&mut self.body.resource, |claims| capabilities::sign(claims, keys))?
        {
            return Err(Error::internal("an answer has no member for its secret"));
        }
        Ok(self)
    }
}
