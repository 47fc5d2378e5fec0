//! Whether a person signed exactly what their command does.

use govledger_model::{Forbidden, KeyStatus, PrincipalId, Refusal, Signature, Statement, Timestamp, limits};
use govledger_projections::{KeyRecord, State};

use crate::engine::draft::Draft;
use crate::{Caller, Ruled, require};

/// What the sender of a command can sign for it.
#[derive(Debug, Clone, PartialEq)]
pub struct Signing {
    /// It has no nonce and no expiry yet.
    pub statement: Statement,
    /// The command is refused without it.
    pub is_needed: bool,
}

impl Caller<'_> {
    pub(crate) fn has_key(&self) -> bool {
        self.id().is_some_and(|id| self.state.has_key(id))
    }

    /// Checks the signature of a command that does what `statement` says, and returns it for the event.
    pub(crate) fn signed(
        &self,
        draft: &mut Draft<'_>,
        statement: Statement,
        signature: Option<&Signature>,
        is_needed: bool,
    ) -> Ruled<Option<Box<Signature>>> {
        let signer = self.member()?.0.id;
        let statement = statement.by(signer, &self.state.company.verifier_key);
        draft.signing = Some(Signing { statement: statement.clone(), is_needed });
        let Some(signature) = signature else {
            require(!is_needed || self.has_key(), Forbidden::KeyRequired)?;
            return require(!is_needed || self.is_dry_run(), Refusal::SignatureRequired).map(|()| None);
        };
        let key = self.state.keys.with_fingerprint(&signature.key).filter(|it| it.key.principal_id == signer);
        let key =
            key.ok_or(Refusal::SignatureInvalid("This key is not yours. Enrol it first, or use another."))?;
        check_with(self.state, key, signature, statement, self.now)?;
        Ok(Some(signature.clone().into()))
    }
}

/// Checks a signature of a key that is enrolled.
pub(crate) fn check_with(
    state: &State,
    record: &KeyRecord,
    signature: &Signature,
    expected: Statement,
    now: Timestamp,
) -> Ruled<()> {
    match state.key_status(record) {
        KeyStatus::Active => Ok(()),
        KeyStatus::Pending => {
            Err("This key is pending. Vouch for it with your earlier key. If that is lost, an owner revokes it and vouches for this one.")
        }
        KeyStatus::Lapsed => Err(
            "This key came through an admin who could no longer invite you. Ask an owner to vouch for it.",
        ),
        KeyStatus::Revoked => Err("This key is revoked."),
    }
    .map_err(Refusal::SignatureInvalid)?;
    govledger_signatures::verify(&record.key.public_key, signature).map_err(Refusal::SignatureInvalid)?;
    check_statement(state, record.key.principal_id, signature, expected, now)?;
    let counter = signature.webauthn.as_ref().map_or(0, |assertion| assertion.counter());
    require(
        counter > record.counter || record.counter == 0,
        Refusal::SignatureInvalid(
            "This passkey's counter has not risen, so it may have been copied. Try once more, and else revoke it.",
        ),
    )
}

/// Checks that a signature is over this statement, and is fresh and unused.
pub(crate) fn check_statement(
    state: &State,
    signer: PrincipalId,
    signature: &Signature,
    expected: Statement,
    now: Timestamp,
) -> Ruled<()> {
    let holds = |holds, otherwise| require(holds, Refusal::SignatureInvalid(otherwise));
    let signed = Statement::parse(&signature.statement).ok_or(Refusal::SignatureInvalid(
        "`statement` is not a statement in the canonical form of RFC 8785.",
    ))?;
    holds(
        signed == expected.once_until(signed.nonce, signed.expires_at),
        "The statement says something else than this command does. Read it again, and sign anew.",
    )?;
    holds(now < signed.expires_at, "The statement has expired. Sign anew, and check your clock.")?;
    holds(
        signed.expires_at <= now.plus_seconds(limits::STATEMENT_SECONDS),
        "A statement expires within 20 minutes. Check your clock.",
    )?;
    holds(!state.keys.has_used(signer, &signed), "This signature's nonce has been used. Sign anew.")
}
