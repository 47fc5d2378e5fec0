//! People's own keys, and the statements that those have signed.

use std::sync::Arc;

use govledger_model::{
    Event, Fingerprint, Key, KeyAdded, KeyId, KeyRevoked, KeyStatus, KeyVouched, PrincipalId, Signature,
    Statement, Text,
};
use imbl::{OrdMap, OrdSet};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::index::{self, Index};
use crate::{Minters, Principal, State};

/// A key, with what the rules need to know of where it came from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KeyRecord {
    /// Its status here is never `lapsed`: [`State::key_status`] knows.
    pub key: Key,
    /// Those of the token that enrolled it, or of the key that last vouched for it. Any of them could hold it.
    pub minters: Minters,
    pub original_minter_id: Option<PrincipalId>,
    /// Those of the minters who were no owner when it came to count.
    pub untrusted_minters: Vec<PrincipalId>,
    /// The highest that a passkey has reported. One that is synced between devices reports 0.
    pub counter: u32,
    /// Someone revoked this very key, so it may be in the wrong hands.
    pub is_disowned: bool,
}

/// Every key that was ever added.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Keys {
    all: OrdMap<KeyId, Arc<KeyRecord>>,
    latest: OrdMap<Fingerprint, KeyId>,
    held: Index<PrincipalId, KeyId>,
    /// Each signer with the first half of each nonce. None is forgotten, since a reset of the clock revives statements.
    nonces: OrdSet<(PrincipalId, Uuid)>,
}

impl Keys {
    /// The key with this id.
    pub fn get(&self, id: KeyId) -> Option<&KeyRecord> {
        self.all.get(&id).map(Arc::as_ref)
    }

    /// The keys after `id`, oldest first.
    pub fn after(&self, id: Option<KeyId>) -> impl DoubleEndedIterator<Item = &KeyRecord> {
        index::after(&self.all, id)
    }

    /// The latest enrolment of a key.
    pub fn with_fingerprint(&self, fingerprint: &Fingerprint) -> Option<&KeyRecord> {
        self.get(*self.latest.get(fingerprint)?)
    }

    /// A person's keys that are not revoked.
    pub fn held_by(&self, person: PrincipalId) -> impl Iterator<Item = &KeyRecord> {
        self.held.get(person).filter_map(|id| self.get(id))
    }

    /// Whether a person has signed a statement with the nonce of this one.
    pub fn has_used(&self, signer: PrincipalId, statement: &Statement) -> bool {
        self.nonces.contains(&(signer, short_nonce(statement)))
    }
}

fn short_nonce(statement: &Statement) -> Uuid {
    Uuid::from_bytes(std::array::from_fn(|index| statement.nonce.0[index]))
}

impl State {
    /// An admin who gave a person the token for a key may have enrolled their own. So it counts only while that
    /// admin could mint that person's tokens anyway.
    pub fn key_status(&self, record: &KeyRecord) -> KeyStatus {
        let holder = record.key.principal_id;
        let is_owners = self.agents.get(holder).is_some_and(Principal::is_owner);
        let may_mint = |id| {
            id == holder
                || self.agents.get(id).is_some_and(|it| it.is_owner() || (it.is_admin() && !is_owners))
        };
        let has_lapsed = record.key.status == KeyStatus::Active && !record.minters.non_owners().all(may_mint);
        if has_lapsed { KeyStatus::Lapsed } else { record.key.status }
    }

    /// A key, as it is now.
    pub fn key(&self, record: &KeyRecord) -> Key {
        Key { status: self.key_status(record), ..record.key.clone() }
    }

    /// A person's keys that count.
    pub fn active_keys(&self, person: PrincipalId) -> impl Iterator<Item = &KeyRecord> {
        self.keys.held_by(person).filter(|it| self.key_status(it) == KeyStatus::Active)
    }

    /// Whether a person has a key that counts.
    pub fn has_key(&self, person: PrincipalId) -> bool {
        self.active_keys(person).next().is_some()
    }

    /// Whether a person can sign in without a token.
    pub fn has_passkey(&self, person: PrincipalId) -> bool {
        self.active_keys(person).any(|it| it.key.public_key.passkey.is_some())
    }

    /// Whether a person has a confirmed authenticator or a key.
    pub fn can_step_up(&self, person: PrincipalId) -> bool {
        self.authenticators.confirmed(person).is_some() || self.has_key(person)
    }

    fn non_owners_among(&self, minters: &Minters) -> Vec<PrincipalId> {
        minters.all().filter(|id| !self.agents.get(*id).is_some_and(Principal::is_owner)).collect()
    }
}

pub(crate) fn add(state: &mut State, event: &Event, added: &KeyAdded) {
    let (id, holder, minters) =
        (event.subject_as(), event.actor.id.unwrap_or_default(), state.minters_of(event.actor));
    let key = Key {
        id,
        principal_id: holder,
        name: Some(Text::at(event.seq)),
        fingerprint: added.signature.key.clone(),
        public_key: added.public_key.clone(),
        status: if added.pending { KeyStatus::Pending } else { KeyStatus::Active },
        vouched_by: None,
        created_at: event.at,
        revoked_at: None,
    };
    let token = state.tokens.get(event.actor.token_id.unwrap_or_default().into());
    let (original_minter_id, untrusted_minters) =
        (token.and_then(|it| it.original_minter_id), state.non_owners_among(&minters));
    state.keys.latest.insert(key.fingerprint.clone(), id);
    state.keys.held.set(holder, id, true);
    let record =
        KeyRecord { key, minters, original_minter_id, untrusted_minters, counter: 0, is_disowned: false };
    state.keys.all.insert(id, record.into());
}

pub(crate) fn vouch(state: &mut State, event: &Event, vouched: &KeyVouched) {
    let Some(mut voucher) = state.keys.with_fingerprint(&vouched.signature.key).cloned() else { return };
    // An owner could have vouched for a key of their own, as they could have kept a token.
    if let Some(owner) = event.actor.id.filter(|id| *id != vouched.principal_id) {
        voucher.minters = state.passed_on(voucher.minters, owner);
        (voucher.original_minter_id, voucher.untrusted_minters) =
            (Some(owner), state.non_owners_among(&voucher.minters));
    }
    let KeyRecord { minters, original_minter_id, untrusted_minters, .. } = voucher;
    index::change(&mut state.keys.all, event.subject_as(), |it| {
        it.key.vouched_by = event.actor.id;
        if it.key.status == KeyStatus::Pending && event.actor.id == Some(vouched.principal_id) {
            it.key.status = KeyStatus::Active;
        }
        (it.minters, it.original_minter_id, it.untrusted_minters) =
            (minters, original_minter_id, untrusted_minters);
    });
    succeed(&mut state.keys, vouched.principal_id);
}

/// A further key that an owner vouched for could be that owner's. So it counts only in place of the person's earlier
/// ones, whose end they cannot miss, and only if no other waits for that place.
fn succeed(keys: &mut Keys, holder: PrincipalId) {
    let has_none = keys.held_by(holder).all(|it| it.key.status == KeyStatus::Pending);
    let vouched = keys.held_by(holder).filter(|it| has_none && it.key.vouched_by.is_some());
    if let [id] = Vec::from_iter(vouched.map(|it| it.key.id))[..] {
        index::change(&mut keys.all, id, |it| it.key.status = KeyStatus::Active);
    }
}

pub(crate) fn revoke(state: &mut State, event: &Event, revoked: &KeyRevoked) {
    state.keys.held.set(revoked.principal_id, event.subject_as(), false);
    index::change(&mut state.keys.all, event.subject_as(), |it| {
        (it.key.status, it.key.revoked_at, it.is_disowned) =
            (KeyStatus::Revoked, Some(event.at), revoked.cause.is_none());
    });
    succeed(&mut state.keys, revoked.principal_id);
}

pub(crate) fn use_signature(state: &mut State, event: &Event, signature: &Signature) {
    let keys = &mut state.keys;
    keys.nonces.extend(event.actor.id.zip(Statement::parse(&signature.statement).as_ref().map(short_nonce)));
    if let (Some(&id), Some(assertion)) = (keys.latest.get(&signature.key), &signature.webauthn) {
        index::change(&mut keys.all, id, |it| it.counter = assertion.counter());
    }
}
