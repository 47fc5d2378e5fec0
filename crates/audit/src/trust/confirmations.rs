//! Which of a person's further keys they have owned to.
//!
//! An owner could vouch for a key of their own in a colleague's name. While the colleague's real key works, they might
//! never notice, so the further one is in doubt until they vouch for it themselves, or have no other left.

use std::collections::{BTreeMap, BTreeSet};

use govledger_model::{Fingerprint, PrincipalId};

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Pending,
    InDoubt,
    Theirs,
}

#[derive(Default)]
pub(super) struct Confirmations {
    /// Each person's keys that are not revoked, oldest first.
    held: BTreeMap<PrincipalId, Vec<(Fingerprint, Standing)>>,
    lacking: BTreeSet<Fingerprint>,
}

impl Confirmations {
    /// Whether a key was added beside another, and its holder has never confirmed it.
    pub(super) fn is_lacking(&self, key: &Fingerprint) -> bool {
        self.lacking.contains(key)
    }

    pub(super) fn is_in_doubt(&self, holder: PrincipalId, key: &Fingerprint) -> bool {
        self.held.get(&holder).into_iter().flatten().any(|it| it.0 == *key && it.1 != Standing::Theirs)
    }

    pub(super) fn add(&mut self, holder: PrincipalId, key: &Fingerprint, is_pending: bool) {
        let standing = if is_pending { Standing::Pending } else { Standing::Theirs };
        self.held.entry(holder).or_default().push((key.clone(), standing));
        self.lacking.extend(is_pending.then(|| key.clone()));
    }

    /// `confirms` if the holder vouches, with a key that is not in doubt.
    pub(super) fn vouch(&mut self, holder: PrincipalId, key: &Fingerprint, confirms: bool) {
        let held = self.held.entry(holder).or_default();
        for (_, standing) in held.iter_mut().filter(|it| it.0 == *key && it.1 != Standing::Theirs) {
            *standing = if confirms { Standing::Theirs } else { Standing::InDoubt };
        }
        succeed(held);
        if confirms {
            self.lacking.remove(key);
        }
    }

    pub(super) fn revoke(&mut self, holder: PrincipalId, key: &Fingerprint) {
        let held = self.held.entry(holder).or_default();
        held.retain(|it| it.0 != *key);
        succeed(held);
    }
}

fn succeed(held: &mut [(Fingerprint, Standing)]) {
    if held.iter().all(|it| it.1 != Standing::Theirs)
        && let Some((_, standing)) = held.iter_mut().find(|it| it.1 == Standing::InDoubt)
    {
        *standing = Standing::Theirs;
    }
}
