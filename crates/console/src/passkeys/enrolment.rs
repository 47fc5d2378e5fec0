//! Making a passkey, which then signs its own enrolment.

use axum::http::StatusCode;
use govledger_model::{
    Action, AddKey, Fingerprint, KeyStatus, Label, Me, Passkey, PublicKey, Refusal, Settings, Statement,
    Timestamp,
};

use super::{Answers, Prompt, Prompts, Purpose, Site, signing};
use crate::{
    failure::{Failure, Result},
    fields::Fields,
};

/// The action of the form that adds a passkey.
pub(crate) const ADD: &str = "add-passkey";
/// The name of a passkey whose holder gave it none.
const UNNAMED: &str = "Passkey";

/// Whether the rules want a step-up before this person's first key. A page asks for it before any touch is spent.
pub(crate) fn needs_code(me: &Me, settings: &Settings) -> bool {
    let is_guarded = me.totp_enrolled || me.credential.locked;
    settings.step_up_required && is_guarded && !signing::has_key(me) && me.step_up_fresh_until.is_none()
}

/// An invitation ends with the enrolment, so its new key also signs in, unless that must wait for a vouch.
pub(crate) fn prompts(site: &Site, me: &Me, fields: &Fields, now: Timestamp) -> Result<Prompts> {
    name(fields)?;
    let Some(passkey) = Answers::of(fields, site)?.created else {
        let kept = site.passkeys(me).filter(|(key, _)| key.status != KeyStatus::Lapsed);
        return Prompts::to_create(site, me, kept.map(|(_, passkey)| passkey));
    };
    let (id, (_, fingerprint)) = (me.principal.id, public(&passkey)?);
    let statement = Statement::about_key(Action::KeyAdd, id, fingerprint).by(id, &me.company.verifier_key);
    let mut prompts = vec![Prompt::new(Purpose::Enrolment, statement, (site, now), [&passkey])?];
    if me.credential.invitation && !signing::has_key(me) {
        prompts.push(Prompt::new(Purpose::SignIn, Statement::sign_in(), (site, now), [&passkey])?);
    }
    Ok(Prompts::to_sign(prompts))
}

pub(crate) fn body(site: &Site, fields: &Fields) -> Result<AddKey> {
    let (name, answers) = (name(fields)?, Answers::of(fields, site)?);
    let unmade = || {
        let detail = "No passkey was made. That needs JavaScript, and a browser that has passkeys.";
        Failure::new(StatusCode::BAD_REQUEST, "no_passkey", detail)
    };
    let (public_key, fingerprint) = public(answers.created.as_ref().ok_or_else(unmade)?)?;
    let signature = answers.to(Purpose::Enrolment).ok_or_else(unmade)?.by(fingerprint);
    Ok(AddKey { name, public_key, signature })
}

fn name(fields: &Fields) -> Result<Label> {
    fields.clone().with("name", fields.get("name").or(Some(UNNAMED))).required("name")
}

fn public(passkey: &Passkey) -> Result<(PublicKey, Fingerprint)> {
    let key = PublicKey { ssh: None, passkey: Some(passkey.clone()) };
    let fingerprint = govledger_signatures::fingerprint(&key).map_err(Refusal::SignatureInvalid)?;
    Ok((key, fingerprint))
}
