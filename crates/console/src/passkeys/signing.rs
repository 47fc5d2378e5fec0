//! Which of a form's commands a person signs, and what to tell one who cannot do that here.

use axum::http::StatusCode;
use govledger_model::{Command, KeyId, KeyStatus, Me, Refusal, Ruling, Signature, Statement, WithSignature};
use serde_json::json;

use super::{Prompt, Purpose};
use crate::{
    failure::{Failure, Result},
    visit::Visit,
};

pub(crate) fn has_key(me: &Me) -> bool {
    me.keys.iter().any(|key| key.status == KeyStatus::Active)
}

/// A vouch that is not signed yet. Its body cannot lack a signature, so it has one of no key until [`attach`].
pub(crate) fn vouch(key: KeyId) -> Result<Command> {
    let blank = json!({"key": format!("SHA256:{}", "A".repeat(43)), "statement": "?"});
    Ok(Command::VouchForKey(key, WithSignature { signature: serde_json::from_value(blank)? }))
}

pub(crate) fn takes_signature(command: &mut Command) -> bool {
    matches!(command, Command::VouchForKey(..)) || command.signature_mut().is_some()
}

pub(crate) fn attach(command: &mut Command, signature: Box<Signature>) {
    if let Command::VouchForKey(_, body) = command {
        body.signature = signature;
    } else if let Some(place) = command.signature_mut() {
        *place = Some(signature);
    }
}

impl Visit {
    /// Whether they have a passkey for this server, if not for the address that they came by.
    pub(crate) fn has_passkey(&self) -> bool {
        self.site.signers(&self.me).next().is_some()
    }

    pub(crate) fn can_sign_here(&self) -> bool {
        self.site.is_here && self.has_passkey()
    }

    /// What this person must sign for a command: what the rules need, and with a passkey every approval.
    pub(crate) async fn statement_for(&self, command: &mut Command) -> Result<Option<Statement>> {
        if !has_key(&self.me) || !takes_signature(command) {
            return Ok(None);
        }
        let approves =
            matches!(command, Command::DecideApproval(_, body) if body.decision == Ruling::Approved);
        let signing = self.reading.signing(command).await?;
        Ok(signing.filter(|it| it.is_needed || (approves && self.has_passkey())).map(|it| it.statement))
    }

    pub(crate) fn prompt(&self, purpose: Purpose, statement: Statement) -> Result<Prompt> {
        let passkeys = self.site.signers(&self.me).map(|(_, passkey)| passkey);
        Prompt::new(purpose, statement, (&self.site, self.now), passkeys)
    }

    /// For a command that must be signed, and came without a signature.
    #[expect(clippy::wildcard_enum_match_arm, reason = "no other command is signed")]
    pub(crate) fn unsigned(&self, command: &Command) -> Failure {
        let words = match command {
            Command::DecideApproval(id, _) => format!("approval approve {id}"),
            Command::Lift(agent, _) => format!("agent lift {agent} --reason REASON"),
            Command::LiftAll(_) => "stop --lift --reason REASON".to_owned(),
            Command::VouchForKey(..) => "key vouch FINGERPRINT".to_owned(),
            Command::RevokeKey(id, _) => format!("key revoke {id}"),
            _ => return Refusal::SignatureRequired.into(),
        };
        let has_ssh_key =
            self.me.keys.iter().any(|it| it.status == KeyStatus::Active && it.public_key.ssh.is_some());
        let detail = match (self.has_passkey(), has_ssh_key) {
            (true, _) if self.site.is_here => "You sign this with your passkey, which needs JavaScript.".to_owned(),
            (true, _) => "You sign this with your passkey, which does not work at this address.".to_owned(),
            (false, true) => format!(
                "You sign this with your SSH key, which a browser cannot use. Run: govledger {words} --sign-with KEY_FILE"
            ),
            (false, false) => {
                "Your passkey was made for another address of this server. Add one here, and have an owner revoke the old one and vouch for the new."
                    .to_owned()
            }
        };
        Failure::new(StatusCode::FORBIDDEN, Refusal::SignatureRequired.code(), &detail)
    }
}
