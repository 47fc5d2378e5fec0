//! Whoever mints a token sees its secret, and may have kept it. So each credential remembers its minters.

use std::collections::BTreeMap;
use std::sync::Arc;

use govledger_model::{Actor, PrincipalId};
use serde::{Deserialize, Serialize};

use crate::State;

/// Everyone besides its holder who may have a copy of a credential: whoever minted it, whoever minted the token that
/// they used, and so on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Minters(Arc<BTreeMap<PrincipalId, Minted>>);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Minted {
    AsOwner,
    AsNonOwner,
}

impl Minters {
    /// All of them.
    pub fn all(&self) -> impl Iterator<Item = PrincipalId> + '_ {
        self.0.keys().copied()
    }

    /// Those who were no owner when they minted.
    pub fn non_owners(&self) -> impl Iterator<Item = PrincipalId> + '_ {
        self.0.iter().filter(|(_, minted)| **minted == Minted::AsNonOwner).map(|(minter, _)| *minter)
    }

    /// Whether this principal is one of them.
    pub fn contains(&self, principal: PrincipalId) -> bool {
        self.0.contains_key(&principal)
    }
}

impl State {
    /// The minters of the token or run capability that an actor used.
    pub fn minters_of(&self, actor: Actor) -> Minters {
        let used = actor.token_id.unwrap_or_default();
        self.runs.capability_minters(used.into()).unwrap_or_else(|| self.tokens.minters(used.into()))
    }

    /// The minters of a credential that an actor mints now.
    pub(crate) fn minters_of_new(&self, actor: Actor, holder: PrincipalId) -> Minters {
        let mut minters = self.minters_of(actor);
        let Some(minter) = actor.id.filter(|id| *id != holder).and_then(|id| self.agents.get(id)) else {
            return minters;
        };
        let entries = Arc::make_mut(&mut minters.0);
        if minter.is_owner() {
            // An owner can replace what an earlier owner minted. But an owner's token that came from an admin stays
            // that admin's means, whatever is minted with it.
            entries.retain(|_, minted| *minted == Minted::AsNonOwner);
            entries.entry(minter.id).or_insert(Minted::AsOwner);
        } else {
            entries.insert(minter.id, Minted::AsNonOwner);
        }
        minters
    }
}
