//! Whether to offer a form, and what else would end with it. The command's own rule is asked, and nothing is recorded.

use govledger_ledger::{Consequences, Obstacle};
use govledger_model::{Body, Command, PrincipalId, Refusal, Token};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{failure::Result, fields::Fields, visit::Visit};

/// A body with these members, for a command that is only asked about.
pub(crate) fn sample<T: Body + DeserializeOwned + ToSchema>(members: Value) -> Result<T> {
    Fields::default().body_with(&[], members)
}

/// The same with a reason.
pub(crate) fn reasoned<T: Body + DeserializeOwned + ToSchema>(mut members: Value) -> Result<T> {
    members["reason"] = "?".into();
    sample(members)
}

/// A body with nothing but a reason.
pub(crate) fn because<T: Body + DeserializeOwned + ToSchema>() -> Result<T> {
    reasoned(json!({}))
}

impl Visit {
    /// Whether this person could send the command, with a code if it asks for one.
    pub(crate) fn may(&self, command: Command) -> Result<bool> {
        Ok(matches!(self.reading.would_allow(&command)?, Ok(()) | Err(Refusal::PreconditionRequired)))
    }

    /// None if they could not.
    pub(crate) fn consequences(&self, command: Command) -> Result<Option<Consequences>> {
        Ok(self.reading.consequences(&command)?.ok())
    }

    /// Whether a token stands for a sign-in with a passkey.
    pub(crate) fn is_by_passkey(&self, token: &Token) -> Result<bool> {
        let keys = &self.reading.rules()?.state.keys;
        Ok(token.minted_with.is_some_and(|id| keys.get(id.0.into()).is_some()))
    }

    /// Why a person or agent can do nothing now.
    pub(crate) fn obstacle_to(&self, principal: PrincipalId) -> Result<Option<Obstacle>> {
        Ok(self.reading.rules()?.obstacle_to_principal(principal))
    }
}
