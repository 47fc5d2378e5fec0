//! Step-up: a TOTP code, usable once, that marks one token as fresh.

use govledger_model::{
    Digest, Ended, Fact, FieldError, Flaw, Forbidden, PrincipalId, Refusal, StepUp, SteppedUp, TokenKind,
    TotpEnrolled, limits,
};
use totp_rs::{Builder, Totp};

use crate::engine::answers::Reply;
use crate::engine::draft::Draft;
use crate::{Caller, Keys, Ruled, Secret, require};

/// Gives a person a new TOTP secret, which counts from its first code on. That needs step-up from one who can.
pub(crate) fn enrol(by: &Caller<'_>, draft: &mut Draft<'_>) -> Ruled {
    let (person, token) = by.member()?;
    require(token.kind == TokenKind::Interactive, Forbidden::StepUpNotPossible)?;
    if by.state.can_step_up(person.id) {
        by.require_step_up()?;
    }
    let nonce = Digest(blake3::derive_key("govledger v1 totp nonce", &draft.context.entropy));
    let totp = authenticator(draft.context.keys, person.id, nonce)?;
    let otpauth_uri = totp.to_url().map_err(|_| UNUSABLE)?;
    draft.secret = Some(Secret::Totp { secret: totp.secret().to_base32(), otpauth_uri });
    draft.record(
        person.id,
        Fact::TotpEnrol(TotpEnrolled {
            nonce,
            original_minter_id: token.original_minter_id,
            unconfirmed: true,
        }),
    );
    Ok(Reply::Enrolment(person.id).created())
}

/// Takes a code of this 30-second step or a neighbouring one. Five wrong codes lock the person out for a while.
pub(crate) fn step_up(by: &Caller<'_>, draft: &mut Draft<'_>, body: &StepUp) -> Ruled {
    let (person, token) = by.member()?;
    require(token.kind == TokenKind::Interactive, Forbidden::StepUpNotPossible)?;
    if token.invitation != body.key.is_some() {
        let flaw = FieldError::new("/key", if token.invitation { Flaw::Required } else { Flaw::Invalid });
        let why = "An invitation names the fingerprint of the key that it will add. No other token does.";
        return Err(Refusal::Invalid(vec![flaw.because(why)]));
    }
    let authenticators = &by.state.authenticators;
    require(authenticators.of(person.id).next().is_some(), Refusal::TotpNotEnrolled)?;
    if let Some([first, .., last]) =
        authenticators.wrong_codes(person.id).last_chunk::<{ limits::WRONG_CODES }>()
    {
        let opens_at = first.plus_seconds(limits::WRONG_CODES_WINDOW_SECONDS);
        if (*last..opens_at).contains(&by.now) {
            return Err(Refusal::StepUpLocked {
                retry_after_seconds: opens_at.seconds() - by.now.seconds() + 1,
            });
        }
    }
    let accepted_by = |enrolled: Option<&govledger_projections::Totp>, confirms| {
        let totp = authenticator(draft.context.keys, person.id, enrolled?.nonce).ok()?;
        let step = totp.check(&body.code.replace(' ', ""), by.now.seconds())?;
        (!enrolled?.used_steps.contains(&step)).then_some(SteppedUp { step, confirms, key: body.key.clone() })
    };
    let stepped = accepted_by(authenticators.confirmed(person.id), false)
        .or_else(|| accepted_by(authenticators.unconfirmed(person.id), true));
    draft.record(token.id, Fact::TokenStepUp(stepped.ok_or(Refusal::StepUpFailed)?));
    Ok(Reply::work(token.id))
}

/// An owner takes a person's TOTP away, after a lost phone.
pub(crate) fn reset(by: &Caller<'_>, draft: &mut Draft<'_>, id: PrincipalId) -> Ruled {
    let person = by.agent(id)?;
    by.require_owner()?;
    by.require_step_up()?;
    draft.match_version(person.version)?;
    draft.record(
        id,
        Fact::TotpReset(Ended { cause: None, no_change: by.state.authenticators.of(id).next().is_none() }),
    );
    Ok(Reply::Agent(id))
}

const UNUSABLE: Refusal = Refusal::Conflict("No authenticator can be made for this principal.");

/// The secret is in neither the log nor the database: it takes the master key to derive it.
fn authenticator(keys: &Keys, person: PrincipalId, nonce: Digest) -> Ruled<Totp> {
    let mut secret = [0; 20];
    blake3::Hasher::new_keyed(&keys.totp)
        .update(person.0.as_bytes())
        .update(&nonce.0)
        .finalize_xof()
        .fill(&mut secret);
    let builder = Builder::new().with_secret(totp_rs::Secret::new_stack(secret));
    builder.with_account_name(person.to_string()).with_issuer(Some("govledger")).build().map_err(|_| UNUSABLE)
}
