//! People's own keys: invitations, enrolment, vouching, revocation, step-up and sign-in.

use govledger_model::{
    Action, AddKey, Cause, Ended, Fact, FieldError, Flaw, Forbidden, IssueToken, KeyAdded, KeyId, KeyRevoked,
    KeyStatus, KeyVouched, Kind, PrincipalId, Refusal, RevokeKey, Statement, SteppedUpByKey, TextRecord,
    Token, TokenId, TokenIssued, TokenKind, WithSignature, limits,
};
use govledger_projections::KeyRecord;

use crate::engine::answers::Reply;
use crate::engine::draft::Draft;
use crate::engine::signatures::check_statement;
use crate::topics::tokens;
use crate::{Caller, Ruled, require};

/// Whoever could mint a person's token mints one that can only enrol a key.
pub(crate) fn invite(by: &Caller<'_>, draft: &mut Draft<'_>, id: PrincipalId) -> Ruled {
    let person = by.agent(id)?;
    let body = IssueToken {
        kind: Some(TokenKind::Interactive),
        expires_at: Some(by.now.plus_seconds(limits::INVITATION_SECONDS)),
        ..IssueToken::default()
    };
    require(person.kind == Kind::Human, Refusal::Conflict("Only a person can be invited."))?;
    let issued = tokens::terms(by, person, &body)?;
    Ok(Reply::work(tokens::mint(draft, TokenIssued { invitation: true, ..issued })).created())
}

/// A person enrols a key, which signs for that. If they have one already, the new one waits for someone to vouch.
pub(crate) fn add(by: &Caller<'_>, draft: &mut Draft<'_>, body: &AddKey) -> Ruled {
    let (person, token) = by.member()?;
    require(token.kind == TokenKind::Interactive, Forbidden::InteractiveTokenRequired)?;
    let flawed = |why| Refusal::Invalid(vec![FieldError::new("/public_key", Flaw::Invalid).because(why)]);
    let public_key = match &body.public_key.ssh {
        Some(line) => govledger_signatures::ssh_public_key(line).map_err(flawed)?,
        None => body.public_key.clone(),
    };
    let (fingerprint, pending) =
        (govledger_signatures::fingerprint(&public_key).map_err(flawed)?, by.has_key());
    // A key steps up, so a token alone must not get one past an authenticator.
    if !pending && ((by.is_locked() && !token.invitation) || by.state.can_step_up(person.id)) {
        by.require_step_up()?;
        // Nor must an inviter who kept the link get their own key in behind the person's code.
        let is_meant = !token.invitation || by.state.tokens.key_named_by(token.id) == Some(&fingerprint);
        require(is_meant || !by.needs_step_up(), Refusal::StepUpRequired)?;
    }
    let statement = Statement::about_key(Action::KeyAdd, person.id, fingerprint.clone());
    govledger_signatures::verify(&public_key, &body.signature).map_err(Refusal::SignatureInvalid)?;
    check_statement(
        by.state,
        person.id,
        &body.signature,
        statement.by(person.id, &by.state.company.verifier_key),
        by.now,
    )?;

    let keys = &by.state.keys;
    if let Some(known) = keys.with_fingerprint(&fingerprint) {
        require(!known.is_disowned, Refusal::Conflict("This key was revoked for good. Make a new one."))?;
        let has_ended = known.key.principal_id == person.id && known.key.status == KeyStatus::Revoked;
        require(has_ended, Refusal::Conflict("This key is enrolled already."))?;
    }
    let has_room = keys.held_by(person.id).count() < limits::LIVE_KEYS;
    require(has_room, Refusal::LimitReached("You have 20 keys. Revoke some."))?;

    let id: KeyId = draft.new_id();
    let added = KeyAdded { public_key, pending, signature: body.signature.clone() };
    draft.record_with(
        id,
        Fact::KeyAdd(added),
        TextRecord { name: Some(body.name.clone()), ..TextRecord::default() },
    );
    if token.invitation {
        draft.record(token.id, Fact::TokenRevoke(Ended::by(Cause::Enrolment)));
    }
    Ok(Reply::Key(id).created())
}

/// An owner, or the holder with another key, signs that a key is the holder's. A revoked one stays so, and an audit then
/// trusts what it had signed.
pub(crate) fn vouch(by: &Caller<'_>, draft: &mut Draft<'_>, id: KeyId, body: &WithSignature) -> Ruled {
    let KeyRecord { key, .. } = find(by, id)?;
    require(
        body.signature.key != key.fingerprint,
        Refusal::SignatureInvalid("A key cannot vouch for itself."),
    )?;
    let statement = Statement::about_key(Action::KeyVouch, key.principal_id, key.fingerprint.clone());
    let statement = Statement { of_owner: by.is_an_owner(key.principal_id), ..statement };
    by.signed(draft, statement, Some(&body.signature), true)?;
    draft.record(
        id,
        Fact::KeyVouch(KeyVouched { principal_id: key.principal_id, signature: body.signature.clone() }),
    );
    Ok(Reply::Key(id))
}

/// The holder or an owner ends a key, with the tokens that it signed in with. The one that asks stays.
pub(crate) fn revoke(by: &Caller<'_>, draft: &mut Draft<'_>, id: KeyId, body: &RevokeKey) -> Ruled {
    let KeyRecord { key, .. } = find(by, id)?;
    let is_guarded = key.status == KeyStatus::Active;
    if is_guarded && !by.has_key() && !by.is(key.principal_id) {
        by.require_step_up()?;
    }
    require(key.status != KeyStatus::Revoked, Refusal::Conflict("This key is revoked."))?;
    let statement = Statement::about_key(Action::KeyRevoke, key.principal_id, key.fingerprint.clone());
    let signature = by.signed(draft, statement, body.signature.as_deref(), is_guarded && by.has_key())?;
    let ends = |token: &&Token| by.actor().token_id != Some(token.id.0);
    tokens::revoke_all(draft, by.state.tokens.copies_of(TokenId(id.0)).filter(ends), Cause::Revocation);
    draft.record_reasoned(
        id,
        Fact::KeyRevoke(KeyRevoked { principal_id: key.principal_id, cause: None, signature }),
    );
    Ok(Reply::Key(id))
}

/// Ends keys as part of another action.
pub(crate) fn revoke_all<'a>(draft: &mut Draft<'_>, keys: impl Iterator<Item = &'a KeyRecord>, cause: Cause) {
    for KeyRecord { key, .. } in keys.filter(|it| it.key.status != KeyStatus::Revoked) {
        let revoked = KeyRevoked { principal_id: key.principal_id, cause: Some(cause), signature: None };
        draft.record(key.id, Fact::KeyRevoke(revoked));
    }
}

/// A key that the caller may change: their own, or for an owner anyone's.
fn find<'a>(by: &Caller<'a>, id: KeyId) -> Ruled<&'a KeyRecord> {
    let record = by.state.keys.get(id).filter(|it| by.sees_key(&it.key)).ok_or(Refusal::NotFound)?;
    if !by.is(record.key.principal_id) {
        by.require_owner()?;
    }
    require(by.member()?.1.kind == TokenKind::Interactive, Forbidden::InteractiveTokenRequired)?;
    Ok(record)
}

/// Takes a signature in place of a code.
pub(crate) fn step_up(by: &Caller<'_>, draft: &mut Draft<'_>, body: &WithSignature) -> Ruled {
    let (_, token) = by.member()?;
    require(token.kind == TokenKind::Interactive, Forbidden::StepUpNotPossible)?;
    by.signed(draft, Statement::step_up(token.id), Some(&body.signature), true)?;
    draft.record(token.id, Fact::KeyStepUp(SteppedUpByKey { signature: body.signature.clone() }));
    Ok(Reply::work(token.id))
}

/// Mints the token that a browser's session stands for, for a caller whose credential is a passkey's signature.
pub(crate) fn sign_in(by: &Caller<'_>, draft: &mut Draft<'_>) -> Ruled {
    let (record, signature) = by.passkey().ok_or(Refusal::Unauthenticated)?;
    // Other tokens do not count, or their thief could keep the person from signing in to revoke them.
    let of_passkeys = tokens::live(by, record.key.principal_id).filter(|token| token.sign_in);
    require(
        of_passkeys.count() < limits::LIVE_TOKENS,
        Refusal::LimitReached("You have signed in 1,000 times in 12 hours."),
    )?;
    let issued = TokenIssued {
        expires_at: by.now.plus_seconds(limits::SIGN_IN_SECONDS),
        original_minter_id: record.original_minter_id,
        signature: Some(signature.clone().into()),
        ..tokens::plain_token(by, record.key.principal_id)
    };
    Ok(Reply::work(tokens::mint(draft, issued)).created())
}
