//! Who counts for a quorum, as the company is now.

use govledger_model::{PrincipalId, Quorum, Timestamp};

use super::{Minters, State};
use crate::v2::quorums::names_people;

/// The people who could approve what one requester asks for.
pub(crate) struct Approvers<'a> {
    pub(crate) state: &'a State,
    pub(crate) requester: Option<PrincipalId>,
    /// Those of the request. Absent where only an owner's approval is weighed, which they cannot bear on.
    pub(crate) minters: Option<&'a Minters>,
    pub(crate) now: Timestamp,
}

impl Approvers<'_> {
    /// Whether the quorum names a person.
    pub(crate) fn belongs(&self, person: PrincipalId, quorum: &Quorum) -> bool {
        let State { principals, access, .. } = self.state;
        let is_named = if names_people(quorum) {
            quorum.group_id.is_some_and(|group| access.is_member(group, person, self.now))
                || self.is_accountable(person, quorum)
        } else {
            principals.get(person).is_some_and(|it| it.is_owner_or_admin())
        };
        is_named
            && principals.is_active_person(person)
            && (!quorum.owners_only || principals.owners.contains(&person))
    }

    /// Whether a person could have sent the request themself, with a credential that they minted. An owner is
    /// trusted not to have.
    pub(crate) fn could_have_asked(&self, person: PrincipalId) -> bool {
        self.minters.is_some_and(|minters| minters.all().contains(&person))
            && !self.state.principals.owners.contains(&person)
    }

    /// Whether a person's approval counts towards the quorum.
    pub(crate) fn counts(&self, person: PrincipalId, quorum: &Quorum) -> bool {
        self.belongs(person, quorum)
            && (!self.could_have_asked(person) || self.is_accountable(person, quorum))
    }

    fn is_accountable(&self, person: PrincipalId, quorum: &Quorum) -> bool {
        quorum.accountable_owner
            && self.requester.and_then(|id| self.state.principals.get(id)?.custodian) == Some(person)
    }

    /// Whether these different people meet every quorum.
    pub(crate) fn meet(&self, people: &[PrincipalId], quorums: &[Quorum]) -> bool {
        quorums.iter().all(|quorum| {
            people.iter().filter(|person| self.counts(**person, quorum)).count() >= quorum.count as usize
        })
    }
}
