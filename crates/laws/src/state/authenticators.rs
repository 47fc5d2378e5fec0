//! TOTP authenticators, and wrong codes.

use std::collections::{BTreeMap, BTreeSet};

use govledger_model::{Event, PrincipalId, SteppedUp, Timestamp};

use super::{Minters, relation::Relation};
use crate::v1;

pub(crate) struct Authenticator {
    /// Those of the token that enrolled it. Any of them could have enrolled, and so hold the secret.
    pub(crate) minters: Minters,
    /// Those of them who were no owner then.
    pub(crate) untrusted: BTreeSet<PrincipalId>,
    /// The TOTP time steps whose codes were used, and are recent enough to be replayed.
    pub(crate) used_steps: Vec<u64>,
    was_ever_used: bool,
}

#[derive(Default)]
pub(crate) struct Authenticators {
    /// In version 1, an enrolment counts as confirmed at once.
    pub(crate) confirmed: BTreeMap<PrincipalId, Authenticator>,
    pub(crate) unconfirmed: BTreeMap<PrincipalId, Authenticator>,
    /// For each minter, the people who ever enrolled with a token of theirs.
    enrolled_through: Relation<PrincipalId, PrincipalId>,
    /// Until when each recent wrong code counts against its person.
    pub(crate) wrong_codes: BTreeMap<PrincipalId, Vec<Timestamp>>,
}

impl Authenticators {
    /// A person's authenticators, confirmed or not.
    pub(crate) fn of(&self, person: PrincipalId) -> impl Iterator<Item = &Authenticator> {
        self.confirmed.get(&person).into_iter().chain(self.unconfirmed.get(&person))
    }

    /// The people whose authenticators may have this minter.
    pub(crate) fn enrolled_through(&self, minter: PrincipalId) -> impl Iterator<Item = PrincipalId> {
        self.enrolled_through.of(minter)
    }

    pub(super) fn enrol(
        &mut self,
        person: PrincipalId,
        minters: &Minters,
        owners: &BTreeSet<PrincipalId>,
        is_unconfirmed: bool,
    ) {
        minters.ever().iter().for_each(|minter| self.enrolled_through.add(*minter, person));
        let enrolled = if is_unconfirmed { &mut self.unconfirmed } else { &mut self.confirmed };
        enrolled.insert(
            person,
            Authenticator {
                minters: minters.clone(),
                untrusted: minters.all() - owners,
                used_steps: Vec::new(),
                was_ever_used: false,
            },
        );
    }

    pub(super) fn use_code(&mut self, person: PrincipalId, stepped: &SteppedUp) {
        if stepped.confirms {
            self.confirmed.extend(self.unconfirmed.remove_entry(&person));
        }
        if let Some(used) = self.confirmed.get_mut(&person) {
            used.used_steps.retain(|step| step.abs_diff(stepped.step) <= 2 * v1::TOTP_DRIFT_STEPS);
            used.used_steps.push(stepped.step);
            used.was_ever_used = true;
        }
    }

    pub(super) fn reset(&mut self, person: PrincipalId) {
        self.confirmed.remove(&person);
        self.unconfirmed.remove(&person);
    }

    /// On the move to version 2, an authenticator that never gave a code becomes unconfirmed.
    pub(super) fn unconfirm_unused(&mut self) {
        self.unconfirmed.extend(self.confirmed.extract_if(.., |_, it| !it.was_ever_used));
    }

    pub(super) fn count_wrong_code(&mut self, event: &Event) {
        let counted = self.wrong_codes.entry(event.actor.id.unwrap_or_default()).or_default();
        counted.drain(..counted.len().saturating_sub(v1::WRONG_CODES - 1));
        counted.push(event.at.plus_seconds(v1::WRONG_CODES_WINDOW_SECONDS));
    }

    /// After a clock reset, used and wrong TOTP codes would lie in the future and lock people out.
    pub(super) fn forget_codes(&mut self) {
        self.wrong_codes.clear();
        self.confirmed.values_mut().for_each(|authenticator| authenticator.used_steps.clear());
    }
}
