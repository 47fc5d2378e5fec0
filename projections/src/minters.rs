//! Whoever mints a token sees its secret, and may have kept it. So each credential remembers its minters.

use std::collections::BTreeMap;
use std::sync::Arc;

use govledger_model::{Actor, PrincipalId};
use serde::{Deserialize, Serialize};

use crate::State;

/// Everyone besides its holder who may have a copy of a credential: whoever minted it, whoever minted the token that
/// they used, and so on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Minters(Arc<BTreeMap<PrincipalId, MintedAs>>);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum MintedAs {
    Owner,
    NonOwner,
    /// As an owner, and another owner has minted since. Only with that owner's token could they have a copy.
    EarlierOwner,
}

impl Minters {
    /// All but the earlier owners.
    pub fn all(&self) -> impl Iterator<Item = PrincipalId> + '_ {
        self.with_earlier_owners().filter(|minter| self.contains(*minter))
    }

    /// Everyone from whom the credential descends.
    pub fn with_earlier_owners(&self) -> impl Iterator<Item = PrincipalId> + '_ {
        self.0.keys().copied()
    }

    /// Those who were no owner when they minted.
    pub fn non_owners(&self) -> impl Iterator<Item = PrincipalId> + '_ {
        self.0.iter().filter(|(_, minted)| **minted == MintedAs::NonOwner).map(|(minter, _)| *minter)
    }

    /// Whether this principal is one of them, and no earlier owner.
    pub fn contains(&self, principal: PrincipalId) -> bool {
        self.0.get(&principal).is_some_and(|minted| *minted != MintedAs::EarlierOwner)
    }

    /// An owner can replace what an earlier owner minted. But an owner's token that came from an admin stays that
    /// admin's means, whatever is minted with it.
    pub(crate) fn supersede_owners(&mut self) {
        let owners = Arc::make_mut(&mut self.0).values_mut().filter(|minted| **minted == MintedAs::Owner);
        owners.for_each(|minted| *minted = MintedAs::EarlierOwner);
    }
}

impl State {
    /// The minters of the token, run capability or passkey that an actor used.
    pub fn minters_of(&self, actor: Actor) -> Minters {
        let used = actor.token_id.unwrap_or_default();
        let of_passkey = || self.keys.get(used.into()).map(|key| key.minters.clone());
        self.runs
            .capability_minters(used.into())
            .or_else(of_passkey)
            .unwrap_or_else(|| self.tokens.minters(used.into()))
    }

    /// The minters of a credential that an actor mints now.
    pub(crate) fn minters_of_new(&self, actor: Actor, holder: PrincipalId) -> Minters {
        let minters = self.minters_of(actor);
        match actor.id.filter(|id| *id != holder) {
            Some(minter) => self.passed_on(minters, minter),
            None => minters,
        }
    }

    /// The minters of what `minter` makes for another, with a credential that has these.
    pub(crate) fn passed_on(&self, mut minters: Minters, minter: PrincipalId) -> Minters {
        let Some(minter) = self.agents.get(minter) else { return minters };
        if minter.is_owner() {
            minters.supersede_owners();
        }
        let minted = Arc::make_mut(&mut minters.0).entry(minter.id).or_insert(MintedAs::Owner);
        let only_as_owner = minter.is_owner() && *minted != MintedAs::NonOwner;
        *minted = if only_as_owner { MintedAs::Owner } else { MintedAs::NonOwner };
        minters
    }
}
