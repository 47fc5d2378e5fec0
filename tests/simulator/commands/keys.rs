//! Commands about people's keys, and the signatures that other commands get.

use govledger_model::*;
use serde_json::json;

use super::{Choice, Dice, Sender, Weighted, body};
use crate::harness::OwnKey;

pub(super) const KINDS: &[Weighted] = &[(4, invite), (10, add), (9, vouch), (5, revoke), (4, step_up)];

/// Each person has so many to choose from, so that some come again.
const KEYS_AT_HAND: u64 = 5;

fn key_of(person: PrincipalId, number: u64) -> OwnKey {
    OwnKey::named(&format!("{number} of {person}"))
}

fn sign(dice: &Dice<'_>, (person, key): (PrincipalId, &OwnKey), statement: Statement) -> Box<Signature> {
    let nonce = Digest(if dice.chance(3) { [0; 32] } else { [(); 32].map(|()| dice.below(256) as u8) });
    let expires_at = if dice.chance(95) { dice.now.plus_seconds(600) } else { dice.expiry() };
    key.sign(&statement.by(person, &dice.state.company.verifier_key).once_until(nonce, expires_at)).into()
}

/// With one of the person's enrolled keys, which usually counts.
fn signature(dice: &Dice<'_>, person: PrincipalId, statement: Statement) -> Option<Box<Signature>> {
    let held =
        dice.mostly(dice.state.keys.held_by(person), |it| dice.state.key_status(it) == KeyStatus::Active)?;
    let key = (0..KEYS_AT_HAND)
        .map(|number| key_of(person, number))
        .find(|it| it.fingerprint() == held.key.fingerprint)?;
    Some(sign(dice, (person, &key), statement))
}

/// Signs a decision, a lift or a revocation, as its sender usually would.
pub(in crate::simulator) fn add_signature(
    dice: &Dice<'_>,
    person: PrincipalId,
    command: &mut Command,
) -> Option<()> {
    dice.state.keys.held_by(person).next()?;
    let statement = match &*command {
        Command::DecideApproval(id, body) => {
            Statement::decision(*id, body, dice.memory.request_hashes.get(id).copied().unwrap_or_default())
        }
        Command::Lift(id, _) => Statement::lift(*id, dice.state.agents.get(*id)?.flag.as_ref()?.id),
        Command::LiftAll(_) => Statement::lift_all(dice.state.company.emergency_stop_at),
        Command::RevokeKey(id, _) => about(Action::KeyRevoke, &dice.state.keys.get(*id)?.key),
        _ => return None,
    };
    *command.signature_mut()? = signature(dice, person, dice.maybe(90, statement)?);
    Some(())
}

fn about(action: Action, key: &Key) -> Statement {
    Statement::about_key(action, key.principal_id, key.fingerprint.clone())
}

fn invite(dice: &Dice<'_>) -> Choice {
    Some((dice.owner_or_admin()?, Command::Invite(dice.person()?)))
}

fn add(dice: &Dice<'_>) -> Choice {
    let invited =
        dice.pick(dice.state.tokens.after(None).filter(|it| it.invitation)).filter(|_| dice.chance(50));
    let invitation = invited.and_then(|token| {
        let (_, secret) =
            dice.memory.tokens.get(&token.principal_id)?.iter().find(|(id, _)| *id == token.id)?;
        Some((token.principal_id, Sender::Secret(token.principal_id, secret.clone())))
    });
    let (person, sender) = invitation.or_else(|| {
        let person = if dice.chance(50) { dice.pick(dice.state.agents.owners())?.id } else { dice.person()? };
        Some((person, Sender::Principal(person)))
    })?;
    let key = key_of(person, dice.below(KEYS_AT_HAND));
    let signature =
        sign(dice, (person, &key), Statement::about_key(Action::KeyAdd, person, key.fingerprint()));
    Some((
        sender,
        Command::AddKey(body(
            json!({"name": "Laptop", "public_key": key.public_key(), "signature": signature}),
        )),
    ))
}

/// A key, and its holder or an owner.
fn key_and_keeper<'a>(dice: &Dice<'a>) -> Option<(&'a Key, PrincipalId)> {
    let key = &dice.mostly(dice.state.keys.after(None), |it| it.key.status != KeyStatus::Revoked)?.key;
    Some((key, if dice.chance(40) { key.principal_id } else { dice.pick(dice.state.agents.owners())?.id }))
}

fn vouch(dice: &Dice<'_>) -> Choice {
    let (key, voucher) = key_and_keeper(dice)?;
    let of_owner = dice.state.agents.get(key.principal_id)?.is_owner() != dice.chance(5);
    let signature = signature(dice, voucher, Statement { of_owner, ..about(Action::KeyVouch, key) })?;
    Some((Sender::Principal(voucher), Command::VouchForKey(key.id, WithSignature { signature })))
}

fn revoke(dice: &Dice<'_>) -> Choice {
    let (key, revoker) = key_and_keeper(dice)?;
    Some((Sender::Principal(revoker), Command::RevokeKey(key.id, RevokeKey::default())))
}

fn step_up(dice: &Dice<'_>) -> Choice {
    step_up_of(dice, dice.pick(dice.state.keys.after(None))?.key.principal_id)
}

pub(super) fn step_up_of(dice: &Dice<'_>, person: PrincipalId) -> Choice {
    let (token, secret) = dice.best_token(person)?;
    let signature = signature(dice, person, Statement::step_up(token.id))?;
    Some((Sender::Secret(person, secret.clone()), Command::StepUpByKey(WithSignature { signature })))
}
