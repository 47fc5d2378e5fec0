//! Authenticators, and the wrong codes that lock a person out of step-up.

use govledger_model::{Digest, Event, PrincipalId, SteppedUp, Timestamp, TotpEnrolled, limits};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::{Minters, Principal, State};

/// How many used steps to remember: more than can be valid at once.
const USED_STEPS: usize = 4;

/// A person's authenticator.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Totp {
    /// With the master key, it gives the secret.
    pub nonce: Digest,
    /// Those of the token that enrolled it. Any of them could have enrolled, and so hold the secret.
    pub minters: Minters,
    /// Those of them who were no owner at the enrolment.
    pub untrusted_minters: Vec<PrincipalId>,
    /// The latest steps whose codes were used.
    pub used_steps: Vec<u64>,
}

/// All that step-up needs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Authenticators {
    confirmed: OrdMap<PrincipalId, Totp>,
    unconfirmed: OrdMap<PrincipalId, Totp>,
    wrong_codes: OrdMap<PrincipalId, Vec<Timestamp>>,
}

impl Authenticators {
    /// The authenticator that a person is known to have, because they have given one of its codes.
    pub fn confirmed(&self, person: PrincipalId) -> Option<&Totp> {
        self.confirmed.get(&person)
    }

    /// The one that they have begun to enrol. It may never have reached a phone.
    pub fn unconfirmed(&self, person: PrincipalId) -> Option<&Totp> {
        self.unconfirmed.get(&person)
    }

    /// Both, the confirmed one first.
    pub fn of(&self, person: PrincipalId) -> impl Iterator<Item = &Totp> {
        self.confirmed(person).into_iter().chain(self.unconfirmed(person))
    }

    /// The people who have either.
    pub fn people(&self) -> impl Iterator<Item = PrincipalId> {
        let others = self.unconfirmed.keys().filter(|person| !self.confirmed.contains_key(*person));
        self.confirmed.keys().chain(others).copied()
    }

    /// The times of a person's latest wrong codes, oldest first, at most [`limits::WRONG_CODES`].
    pub fn wrong_codes(&self, person: PrincipalId) -> &[Timestamp] {
        self.wrong_codes.get(&person).map_or(&[], Vec::as_slice)
    }

    /// Rules version 1 counted an authenticator from its enrolment on.
    pub(crate) fn unconfirm_unused(&mut self) {
        let all = std::mem::take(&mut self.confirmed);
        (self.unconfirmed, self.confirmed) =
            all.into_iter().partition(|(_, totp)| totp.used_steps.is_empty());
    }
}

pub(crate) fn enrol(state: &mut State, event: &Event, enrolled: &TotpEnrolled) {
    let minters = state.minters_of(event.actor);
    let is_owner = |id: &PrincipalId| state.agents.get(*id).is_some_and(Principal::is_owner);
    let untrusted_minters = minters.all().filter(|minter| !is_owner(minter)).collect();
    let totp = Totp { nonce: enrolled.nonce, minters, untrusted_minters, used_steps: Vec::new() };
    let Authenticators { confirmed, unconfirmed, .. } = &mut state.authenticators;
    if enrolled.unconfirmed { unconfirmed } else { confirmed }.insert(event.subject_as(), totp);
}

pub(crate) fn use_code(state: &mut State, event: &Event, stepped: &SteppedUp) {
    let (authenticators, person) = (&mut state.authenticators, event.actor.id.unwrap_or_default());
    if stepped.confirms {
        authenticators.confirmed.extend(authenticators.unconfirmed.remove_with_key(&person));
    }
    if let Some(totp) = authenticators.confirmed.get_mut(&person) {
        push_keeping(&mut totp.used_steps, stepped.step, USED_STEPS);
    }
}

pub(crate) fn reset(state: &mut State, event: &Event) {
    let person: PrincipalId = event.subject_as();
    state.authenticators.confirmed.remove(&person);
    state.authenticators.unconfirmed.remove(&person);
}

pub(crate) fn count_wrong_code(state: &mut State, event: &Event) {
    if let Some(person) = event.actor.id {
        push_keeping(
            state.authenticators.wrong_codes.entry(person).or_default(),
            event.at,
            limits::WRONG_CODES,
        );
    }
}

fn push_keeping<T>(latest: &mut Vec<T>, item: T, most: usize) {
    latest.push(item);
    latest.drain(..latest.len().saturating_sub(most));
}
