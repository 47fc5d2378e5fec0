//! The minters of a credential: those who saw its secret, or that of a token which led to it.

use std::{collections::BTreeSet, sync::Arc};

use govledger_model::PrincipalId;

use crate::version::Version;

/// Root's tokens have none.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Minters(Arc<Lists>);

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Lists {
    /// The last who minted for another.
    original: Option<PrincipalId>,
    all: BTreeSet<PrincipalId>,
    /// `all`, and the owners whom a later owner's minting has dropped from it.
    ever: BTreeSet<PrincipalId>,
    /// Those who were no owner when they minted.
    relays: BTreeSet<PrincipalId>,
    /// Version 1 lost track of the relays at each api token, and at each token that an owner minted.
    relays_in_version_1: BTreeSet<PrincipalId>,
}

impl Minters {
    pub(crate) fn original(&self) -> Option<PrincipalId> {
        self.0.original
    }

    pub(crate) fn all(&self) -> &BTreeSet<PrincipalId> {
        &self.0.all
    }

    pub(crate) fn ever(&self) -> &BTreeSet<PrincipalId> {
        &self.0.ever
    }

    pub(crate) fn relays(&self) -> &BTreeSet<PrincipalId> {
        &self.0.relays
    }

    /// All that a version of the rules knows of.
    pub(crate) fn known_in(&self, version: Version) -> impl Iterator<Item = PrincipalId> {
        let known = match version {
            Version::One => &self.0.relays_in_version_1,
            Version::Two => &self.0.all,
        };
        known.iter().copied().chain(self.0.original)
    }

    /// The minters of what `minter` mints for another, with a token that has these.
    pub(crate) fn passed_on_by(&self, minter: PrincipalId, is_owner: bool) -> Self {
        let mut lists = Lists { original: Some(minter), ..Lists::clone(&self.0) };
        if is_owner {
            lists.all.clone_from(&lists.relays);
            lists.relays_in_version_1.clear();
        } else {
            lists.relays.insert(minter);
            lists.relays_in_version_1.insert(minter);
        }
        lists.all.insert(minter);
        lists.ever.insert(minter);
        Self(Arc::new(lists))
    }

    /// The minters of the first token of someone who names themselves owner, with a token that has these.
    pub(super) fn of_own_succession(&self) -> Self {
        Self(Arc::new(Lists { all: self.0.relays.clone(), ..Lists::clone(&self.0) }))
    }

    /// These minters, on an api token.
    pub(super) fn of_api_token(mut self) -> Self {
        if !self.0.relays_in_version_1.is_empty() {
            Arc::make_mut(&mut self.0).relays_in_version_1.clear();
        }
        self
    }
}
