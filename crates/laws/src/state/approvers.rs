//! Who counts for a quorum, as the company is now.

use govledger_model::{PrincipalId, Quorum, Timestamp};

use super::State;
use crate::v2::quorums::names_people;

/// The people who could approve what one requester asks for.
pub(crate) struct Approvers<'a> {
    pub(crate) state: &'a State,
    pub(crate) requester: Option<PrincipalId>,
    pub(crate) now: Timestamp,
}

impl Approvers<'_> {
    pub(crate) fn belongs(&self, person: PrincipalId, quorum: &Quorum) -> bool {
        let State { principals, access, .. } = self.state;
        let is_named = if names_people(quorum) {
            let custodian = self.requester.and_then(|id| principals.get(id)?.custodian);
            quorum.group_id.is_some_and(|group| access.is_member(group, person, self.now))
                || (quorum.accountable_owner && custodian == Some(person))
        } else {
            principals.get(person).is_some_and(|it| it.is_owner_or_admin())
        };
        is_named
            && principals.is_active_person(person)
            && (!quorum.owners_only || principals.owners.contains(&person))
    }

    /// Whether these different people meet every quorum.
    pub(crate) fn meet(&self, people: &[PrincipalId], quorums: &[Quorum]) -> bool {
        quorums.iter().all(|quorum| {
            people.iter().filter(|person| self.belongs(**person, quorum)).count() >= quorum.count as usize
        })
    }
}
