//! What the browser's passkey has answered.

use axum::http::StatusCode;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use govledger_ledger::{Ledger, Session};
use govledger_model::{Assertion, Fingerprint, Me, Passkey, Refusal, Signature, Verbatim};
use serde::Deserialize;
use uuid::Uuid;

use super::{FIELD, Purpose, Site};
use crate::{
    failure::{Failure, Result},
    fields::Fields,
};

const UNREADABLE: Refusal = Refusal::SignatureInvalid("The passkey's answer cannot be read. Try again.");

/// Each was given on a page of the console's own origin.
#[derive(Default, Deserialize)]
pub(crate) struct Answers {
    /// The passkey that has just been made.
    pub(super) created: Option<Passkey>,
    signed: Vec<Answer>,
}

#[derive(Deserialize)]
pub(super) struct Answer {
    purpose: Purpose,
    statement: Verbatim,
    credential_id: String,
    user_handle: Option<String>,
    assertion: Assertion,
}

impl Answers {
    /// The ledger checks only an origin's host, and another port of that host may serve anything.
    pub(crate) fn of(fields: &Fields, site: &Site) -> Result<Self> {
        let Some(json) = fields.get(FIELD) else { return Ok(Self::default()) };
        let answers: Self = serde_json::from_str(json).map_err(|_| UNREADABLE)?;
        for Answer { assertion, .. } in &answers.signed {
            if govledger_signatures::client_origin(assertion).map_err(Refusal::SignatureInvalid)?
                != site.origin
            {
                let detail = format!("The passkey was used on another page than {}.", site.origin);
                return Err(Failure::new(StatusCode::FORBIDDEN, "foreign_signature", &detail));
            }
        }
        match &answers.created {
            Some(passkey) if *passkey.rp_id != site.rp_id => Err(UNREADABLE.into()),
            _ => Ok(answers),
        }
    }

    pub(super) fn to(&self, purpose: Purpose) -> Option<&Answer> {
        self.signed.iter().find(|answer| answer.purpose == purpose)
    }

    /// The signature for this purpose, by one of the person's passkeys.
    pub(crate) fn signature(&self, purpose: Purpose, site: &Site, me: &Me) -> Result<Option<Box<Signature>>> {
        let Some(answer) = self.to(purpose) else { return Ok(None) };
        let (key, _) =
            (site.passkeys(me).find(|(_, passkey)| *passkey.credential_id == answer.credential_id))
                .ok_or(Refusal::SignatureInvalid("That passkey is not yours, or has been revoked."))?;
        Ok(Some(answer.by(key.fingerprint.clone())))
    }

    /// Begins the session of whoever signed in. The user handle says in which company to look for them.
    pub(crate) async fn sign_in(&self, ledger: &Ledger) -> Result<Session> {
        let answer = self.to(Purpose::SignIn).ok_or(Refusal::Unauthenticated)?;
        let handle = answer.user_handle.as_ref().and_then(|it| BASE64_URL_SAFE_NO_PAD.decode(it).ok());
        let ids = handle.as_ref().and_then(|handle| {
            let (company, person) = handle.split_at_checked(size_of::<Uuid>())?;
            Some((Uuid::from_slice(company).ok()?.into(), Uuid::from_slice(person).ok()?.into()))
        });
        let signed = (answer.statement.clone(), answer.assertion.clone());
        Ok(ledger.sign_in(ids.ok_or(Refusal::Unauthenticated)?, &answer.credential_id, signed).await?)
    }

    /// The same for a passkey that was asked by its id, and so need not name its holder.
    pub(crate) async fn sign_in_as(&self, ledger: &Ledger, me: &Me) -> Result<Session> {
        let answer = self.to(Purpose::SignIn).ok_or(Refusal::Unauthenticated)?;
        let signed = (answer.statement.clone(), answer.assertion.clone());
        Ok(ledger.sign_in((me.company_id, me.principal.id), &answer.credential_id, signed).await?)
    }
}

impl Answer {
    pub(super) fn by(&self, key: Fingerprint) -> Box<Signature> {
        let (statement, webauthn) = (self.statement.clone(), Some(self.assertion.clone()));
        Signature { key, statement, ssh: None, webauthn }.into()
    }
}
