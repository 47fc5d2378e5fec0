//! Who holds which level on a target, through owners' rights, grants and groups.

use govledger_model::{Grant, Level, PrincipalId, Target, Timestamp};

use crate::{Principal, State};

impl State {
    /// The live grants that reach a principal on a target: its own and its groups', there or above.
    pub fn grants_for(
        &self,
        principal: PrincipalId,
        target: Target,
        now: Timestamp,
    ) -> impl Iterator<Item = &Grant> {
        let subjects =
            std::iter::once(principal.0).chain(self.access.groups_of(principal, now).map(|group| group.0));
        subjects
            .flat_map(move |subject| {
                self.access.lineage(target).flat_map(move |on| self.access.grants_between(subject, on))
            })
            .filter(move |grant| now.is_before(grant.expires_at))
    }

    /// A principal's level on a target. The highest wins, and owners have everything.
    pub fn level_on(&self, principal: &Principal, target: Target, now: Timestamp) -> Option<Level> {
        if principal.is_owner() {
            return Some(Level::Trigger);
        }
        self.grants_for(principal.id, target, now)
            .map(|grant| grant.level)
            .max()
            .filter(|_| principal.is_active())
    }

    /// Whether a principal's role or grants show it a target.
    pub fn sees_target(&self, principal: PrincipalId, target: Target, now: Timestamp) -> bool {
        let sees =
            |principal: &Principal| principal.is_admin() || self.level_on(principal, target, now).is_some();
        self.access.has(target) && self.agents.get(principal).is_some_and(sees)
    }

    /// The active principals whom a grant names, itself or through its group.
    pub fn grantees<'a>(&'a self, grant: &'a Grant, now: Timestamp) -> impl Iterator<Item = &'a Principal> {
        let group = self.access.group(grant.subject_id.into());
        (group.into_iter().flat_map(move |group| group.members(now)))
            .map(|member| member.user_id)
            .chain([grant.subject_id.into()])
            .filter_map(|id| self.agents.get(id))
            .filter(|principal| principal.is_active())
    }

    /// Each active principal with a live grant of at least `level` on a target or above, once per grant.
    pub fn holders(
        &self,
        target: Target,
        level: Level,
        now: Timestamp,
    ) -> impl Iterator<Item = (&Principal, &Grant)> {
        (self.access.lineage(target))
            .flat_map(move |on| self.access.grants_on(on, level))
            .filter(move |grant| now.is_before(grant.expires_at))
            .flat_map(move |grant| self.grantees(grant, now).map(move |principal| (principal, grant)))
    }
}
