//! What the browser is to ask of a passkey, as WebAuthn's options with their bytes in base64url.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use govledger_model::{Digest, Me, Passkey, Statement, Text, Timestamp, Verbatim, limits};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Site;
use crate::failure::{Failure, Result};

/// ES256, EdDSA and RS256, by their numbers in COSE.
const ALGORITHMS: [i32; 3] = [-7, -8, -257];
const TIMEOUT_MILLISECONDS: u32 = 180_000;

/// What a signature is for.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    SignIn,
    StepUp,
    Enrolment,
    /// The form's command with this index.
    Command(usize),
}

/// All that a form needs of a passkey now. Most need nothing.
#[derive(Default, Serialize)]
pub(crate) struct Prompts {
    /// A passkey must be made first. The script then asks again.
    create: Option<Value>,
    sign: Vec<Prompt>,
    /// If the person cancels, the form is sent all the same, and comes back asking for a code.
    has_alternative: bool,
}

/// One statement to sign.
#[derive(Serialize)]
pub(crate) struct Prompt {
    purpose: Purpose,
    statement: Verbatim,
    options: Value,
}

impl Prompt {
    /// With no `passkeys`, the browser offers all that it has for the site.
    pub(crate) fn new<'a>(
        purpose: Purpose,
        statement: Statement,
        (site, now): (&Site, Timestamp),
        passkeys: impl IntoIterator<Item = &'a Passkey>,
    ) -> Result<Self> {
        let statement = statement.once_until(random()?, now.plus_seconds(limits::STATEMENT_SECONDS / 2));
        let statement = statement.to_text().map_err(|_| internal("The statement is too long to sign."))?;
        let options = json!({
            "rpId": site.rp_id,
            "challenge": govledger_signatures::challenge(&statement),
            "allowCredentials": descriptors(passkeys),
            "userVerification": "required",
            "timeout": TIMEOUT_MILLISECONDS,
        });
        Ok(Self { purpose, statement, options })
    }
}

impl Prompts {
    pub(crate) fn to_sign(sign: Vec<Prompt>) -> Self {
        Self { sign, ..Self::default() }
    }

    pub(crate) fn or_a_code(self, has_alternative: bool) -> Self {
        Self { has_alternative, ..self }
    }

    /// A device keeps one passkey for a user handle. So another try replaces the last, and what must stay is `kept`.
    pub(super) fn to_create<'a>(
        site: &Site,
        me: &Me,
        kept: impl IntoIterator<Item = &'a Passkey>,
    ) -> Result<Self> {
        let shown = |name: &Option<Text>| name.as_ref().map_or_else(|| "unnamed".to_owned(), Text::to_string);
        let name = format!("{} at {}", shown(&me.principal.name), shown(&me.company.name));
        let handle = [*me.company_id.0.as_bytes(), *me.principal.id.0.as_bytes()].concat();
        let options = json!({
            "rp": {"id": site.rp_id, "name": "govledger"},
            "user": {"id": BASE64_URL_SAFE_NO_PAD.encode(handle), "name": name, "displayName": name},
            // Nothing rests on this challenge: the new key proves itself by signing its enrolment.
            "challenge": BASE64_URL_SAFE_NO_PAD.encode(random()?.0),
            "pubKeyCredParams": ALGORITHMS.map(|alg| json!({"type": "public-key", "alg": alg})),
            "authenticatorSelection":
                {"residentKey": "required", "requireResidentKey": true, "userVerification": "required"},
            "excludeCredentials": descriptors(kept),
            "timeout": TIMEOUT_MILLISECONDS,
        });
        Ok(Self { create: Some(options), ..Self::default() })
    }
}

impl IntoResponse for Prompts {
    fn into_response(self) -> Response {
        Json(self).into_response()
    }
}

fn descriptors<'a>(passkeys: impl IntoIterator<Item = &'a Passkey>) -> Vec<Value> {
    passkeys.into_iter().map(|it| json!({"type": "public-key", "id": it.credential_id})).collect()
}

fn random() -> Result<Digest> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|_| internal("The server has no source of random numbers."))?;
    Ok(Digest(bytes))
}

fn internal(detail: &str) -> Failure {
    Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", detail)
}
