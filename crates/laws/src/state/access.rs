//! Spaces, channels, their operators, groups and grants.

use std::collections::{BTreeMap, BTreeSet};

use govledger_model::{
    GrantCreated, GrantId, GroupId, Level, Member, OperatorMode, OperatorSet, PrincipalId, Target, Timestamp,
};
use uuid::Uuid;

use super::relation::Relation;
use crate::v1::is_live;

/// A space or a channel.
struct Place {
    parent: Target,
    mode: OperatorMode,
    named_operator: Option<PrincipalId>,
}

#[derive(Default)]
pub(crate) struct Access {
    places: BTreeMap<Target, Place>,
    children: Relation<Target, Target>,
    /// The places that name each agent as their operator.
    operated_by: Relation<PrincipalId, Target>,
    pub(crate) group_ids: BTreeSet<GroupId>,
    /// When each membership of a group expires, if it does.
    pub(crate) memberships: BTreeMap<(GroupId, PrincipalId), Option<Timestamp>>,
    members: Relation<GroupId, PrincipalId>,
    groups: Relation<PrincipalId, GroupId>,
    pub(crate) grants: BTreeMap<GrantId, GrantCreated>,
    grants_to: Relation<(Uuid, Target), GrantId>,
    grants_at: Relation<(Target, Level), GrantId>,
}

impl Access {
    pub(crate) fn has(&self, target: Target) -> bool {
        target == Target::Instance || self.places.contains_key(&target)
    }

    /// A target, then its space if it is a channel, then the instance.
    fn ancestors(&self, target: Target) -> impl Iterator<Item = Target> {
        std::iter::successors(Some(target), |inner| self.places.get(inner).map(|place| place.parent))
    }

    /// The agent that operates a space or channel, whether named there or inherited.
    pub(crate) fn operator_of(&self, target: Target) -> Option<PrincipalId> {
        let mut places = self.ancestors(target).filter_map(|target| self.places.get(&target));
        places.find(|place| place.mode != OperatorMode::Inherit)?.named_operator
    }

    pub(crate) fn is_member(&self, group: GroupId, person: PrincipalId, now: Timestamp) -> bool {
        self.memberships.get(&(group, person)).is_some_and(|expires_at| is_live(now, *expires_at))
    }

    fn live_grant(&self, id: GrantId, now: Timestamp) -> Option<&GrantCreated> {
        self.grants.get(&id).filter(|grant| is_live(now, grant.expires_at))
    }

    /// The live grants of a principal and its groups, on a target or above it.
    pub(crate) fn effective_grants(
        &self,
        person: PrincipalId,
        target: Target,
        now: Timestamp,
    ) -> impl Iterator<Item = &GrantCreated> {
        let groups = self.groups.of(person).filter(move |group| self.is_member(*group, person, now));
        (groups.map(Uuid::from).chain([person.0]))
            .flat_map(move |subject| {
                self.ancestors(target).flat_map(move |on| self.grants_to.of((subject, on)))
            })
            .filter_map(move |id| self.live_grant(id, now))
    }

    /// Everyone to whom a live grant gives `trigger` on an agent, active or not, and perhaps more than once.
    pub(crate) fn triggerers(&self, agent: PrincipalId, now: Timestamp) -> impl Iterator<Item = PrincipalId> {
        (self.operated_by.of(agent))
            .flat_map(|named| self.children.of(named).chain([named]))
            .filter(move |place| self.operator_of(*place) == Some(agent))
            .chain([Target::Instance])
            .flat_map(|place| self.ancestors(place))
            .flat_map(|target| self.grants_at.of((target, Level::Trigger)))
            .filter_map(move |id| self.live_grant(id, now))
            .flat_map(move |grant| {
                let group = grant.subject_id.into();
                let members =
                    self.members.of(group).filter(move |person| self.is_member(group, *person, now));
                members.chain([grant.subject_id.into()])
            })
    }

    pub(super) fn add_member(&mut self, group: GroupId, member: &Member) {
        self.memberships.insert((group, member.user_id), member.expires_at);
        self.members.add(group, member.user_id);
        self.groups.add(member.user_id, group);
    }

    pub(super) fn remove_member(&mut self, group: GroupId, person: PrincipalId) {
        self.memberships.remove(&(group, person));
        self.members.remove(group, person);
        self.groups.remove(person, group);
    }

    pub(super) fn add_grant(&mut self, id: GrantId, grant: &GrantCreated) {
        let target = Target::new(grant.target_kind, grant.target_id);
        self.grants_to.add((grant.subject_id, target), id);
        self.grants_at.add((target, grant.level), id);
        self.grants.insert(id, grant.clone());
    }

    pub(super) fn end_grant(&mut self, id: GrantId) {
        let Some(grant) = self.grants.remove(&id) else { return };
        let target = Target::new(grant.target_kind, grant.target_id);
        self.grants_to.remove((grant.subject_id, target), id);
        self.grants_at.remove((target, grant.level), id);
    }

    pub(super) fn create(&mut self, target: Target, parent: Target) {
        self.places.insert(target, Place { parent, mode: OperatorMode::Inherit, named_operator: None });
        self.children.add(parent, target);
    }

    pub(super) fn set_operator(&mut self, target: Target, set: &OperatorSet) {
        let Some(place) = self.places.get_mut(&target) else { return };
        if let Some(old) = place.named_operator {
            self.operated_by.remove(old, target);
        }
        (place.mode, place.named_operator) = (set.mode, set.agent_id);
        if let Some(new) = set.agent_id {
            self.operated_by.add(new, target);
        }
    }
}
