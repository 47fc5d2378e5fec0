//! People's keys, and the nonces that they have signed.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use govledger_model::{
    Digest, Event, Fingerprint, KeyAdded, KeyId, KeyVouched, PrincipalId, PublicKey, Signature, Statement,
};

use super::{Minters, State, relation::Relation};

pub(crate) struct Key {
    pub(crate) holder: PrincipalId,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) public: PublicKey,
    pub(crate) is_pending: bool,
    pub(crate) is_vouched: bool,
    /// Those of the token that enrolled it, or of the key that last vouched for it.
    pub(crate) minters: Minters,
    /// Those of them who were no owner then.
    pub(crate) untrusted: BTreeSet<PrincipalId>,
}

#[derive(Default)]
pub(crate) struct Keys {
    /// The keys that no event has ended.
    pub(crate) live: BTreeMap<KeyId, Key>,
    /// They can still be vouched for.
    pub(crate) ended: BTreeMap<KeyId, Key>,
    ids: BTreeMap<Fingerprint, KeyId>,
    held: Relation<PrincipalId, KeyId>,
    /// For each key that was ever added, who may add it again.
    pub(crate) known: BTreeMap<Fingerprint, Option<PrincipalId>>,
    pub(crate) nonces: HashSet<(PrincipalId, Digest)>,
}

impl Keys {
    pub(crate) fn find(&self, fingerprint: &Fingerprint) -> Option<&Key> {
        self.live.get(self.ids.get(fingerprint)?)
    }

    pub(crate) fn held_by(&self, person: PrincipalId) -> impl Iterator<Item = &Key> {
        self.held.of(person).filter_map(|id| self.live.get(&id))
    }

    pub(super) fn add(
        &mut self,
        event: &Event,
        added: &KeyAdded,
        minters: &Minters,
        owners: &BTreeSet<PrincipalId>,
    ) {
        let (id, holder, fingerprint) =
            (event.subject_as(), event.actor.id.unwrap_or_default(), &added.signature.key);
        let key = Key {
            holder,
            fingerprint: fingerprint.clone(),
            public: added.public_key.clone(),
            is_pending: added.pending,
            is_vouched: false,
            minters: minters.clone(),
            untrusted: minters.all() - owners,
        };
        self.live.insert(id, key);
        self.ids.insert(fingerprint.clone(), id);
        self.held.add(holder, id);
        self.known.insert(fingerprint.clone(), None);
    }

    pub(super) fn vouch(&mut self, id: KeyId, vouched: &KeyVouched, owners: &BTreeSet<PrincipalId>) {
        let Some(voucher) = self.find(&vouched.signature.key) else { return };
        let (mut minters, mut untrusted) = (voucher.minters.clone(), voucher.untrusted.clone());
        let is_by_another = voucher.holder != vouched.principal_id;
        if is_by_another {
            minters = minters.passed_on_by(voucher.holder, true);
            untrusted = minters.all() - owners;
        }
        if let Some(key) = self.live.get_mut(&id) {
            key.is_pending &= is_by_another;
            (key.is_vouched, key.minters, key.untrusted) = (true, minters, untrusted);
        }
        self.fill_vacancy(vouched.principal_id);
    }

    /// If all of a person's keys are pending, and an owner has vouched for just one, that ceases to be.
    fn fill_vacancy(&mut self, person: PrincipalId) {
        if self.held_by(person).any(|key| !key.is_pending) {
            return;
        }
        let vouched = self.held.of(person).filter(|id| self.live.get(id).is_some_and(|key| key.is_vouched));
        if let [id] = Vec::from_iter(vouched)[..]
            && let Some(key) = self.live.get_mut(&id)
        {
            key.is_pending = false;
        }
    }

    pub(super) fn end(&mut self, id: KeyId, may_return: bool) {
        if let Some(key) = self.live.remove(&id) {
            self.held.remove(key.holder, id);
            self.ids.remove(&key.fingerprint);
            self.known.insert(key.fingerprint.clone(), may_return.then_some(key.holder));
            self.fill_vacancy(key.holder);
            self.ended.insert(id, key);
        }
    }

    pub(super) fn use_signature(&mut self, event: &Event, signature: &Signature) {
        self.nonces.extend(event.actor.id.zip(Statement::parse(&signature.statement).map(|it| it.nonce)));
    }
}

impl State {
    /// A key counts unless it is pending, or came through a non-owner who could not mint its holder's token now.
    pub(crate) fn counts(&self, key: &Key) -> bool {
        let owners = &self.principals.owners;
        let could_mint = |relay: &PrincipalId| {
            let is_admin = self.principals.get(*relay).is_some_and(|it| it.is_owner_or_admin());
            *relay == key.holder || owners.contains(relay) || (is_admin && !owners.contains(&key.holder))
        };
        !key.is_pending && key.minters.relays().iter().all(could_mint)
    }

    /// A person's keys that count.
    pub(crate) fn keys_of(&self, person: PrincipalId) -> impl Iterator<Item = &Key> {
        self.keys.held_by(person).filter(|key| self.counts(key))
    }

    pub(crate) fn has_key(&self, person: PrincipalId) -> bool {
        self.keys_of(person).next().is_some()
    }

    /// Whether a person has a confirmed authenticator or a key.
    pub(crate) fn can_step_up(&self, person: PrincipalId) -> bool {
        self.authenticators.confirmed.contains_key(&person) || self.has_key(person)
    }
}
