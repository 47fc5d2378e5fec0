//! Spaces, channels, their operators, groups and grants.

use std::sync::Arc;

use govledger_model::{
    Channel, ChannelCreated, ChannelId, Event, FeedType, Grant, GrantCreated, GrantId, GroupId, Level,
    Member, Operator, OperatorMode, OperatorSet, PrincipalId, ResourceKind, Space, SpaceId, Target, Text,
    Timestamp, Validity,
};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::{
    GroupState, Record, State, Timer,
    feed::Changes,
    index::{self, Index},
};

/// The targets, and who holds what on them. The indexes hold only grants that no event has ended, and make
/// each question cost as much as its answer, however many other grants there are.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AccessState {
    spaces: OrdMap<SpaceId, Arc<Space>>,
    channels: OrdMap<ChannelId, Arc<Channel>>,
    groups: OrdMap<GroupId, Arc<GroupState>>,
    grants: OrdMap<GrantId, Arc<Grant>>,
    channels_by_space: Index<SpaceId, ChannelId>,
    operated: Index<PrincipalId, Target>,
    memberships: Index<PrincipalId, (GroupId, Option<Timestamp>)>,
    grants_by_subject: Index<Uuid, (Target, GrantId)>,
    /// The instance is under the nil id.
    grants_by_target: Index<Uuid, (Level, GrantId)>,
}

impl AccessState {
    /// The space with this id.
    pub fn space(&self, id: SpaceId) -> Option<&Space> {
        self.spaces.get(&id).map(Arc::as_ref)
    }

    /// The channel with this id.
    pub fn channel(&self, id: ChannelId) -> Option<&Channel> {
        self.channels.get(&id).map(Arc::as_ref)
    }

    /// The group with this id.
    pub fn group(&self, id: GroupId) -> Option<&GroupState> {
        self.groups.get(&id).map(Arc::as_ref)
    }

    /// The grant with this id, live or not.
    pub fn grant(&self, id: GrantId) -> Option<&Grant> {
        self.grants.get(&id).map(Arc::as_ref)
    }

    /// The spaces after `id`, oldest first.
    pub fn spaces_after(&self, id: Option<SpaceId>) -> impl DoubleEndedIterator<Item = &Space> {
        index::after(&self.spaces, id)
    }

    /// The channels after `id`, oldest first.
    pub fn channels_after(&self, id: Option<ChannelId>) -> impl DoubleEndedIterator<Item = &Channel> {
        index::after(&self.channels, id)
    }

    /// The groups after `id`, oldest first.
    pub fn groups_after(&self, id: Option<GroupId>) -> impl DoubleEndedIterator<Item = &GroupState> {
        index::after(&self.groups, id)
    }

    /// The grants after `id`, oldest first.
    pub fn grants_after(&self, id: Option<GrantId>) -> impl DoubleEndedIterator<Item = &Grant> {
        index::after(&self.grants, id)
    }

    /// The channels of a space.
    pub fn channels_of(&self, space: SpaceId) -> impl Iterator<Item = &Channel> {
        self.channels_by_space.get(space).filter_map(|id| self.channel(id))
    }

    /// Every space and channel.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        let spaces = self.spaces.keys().map(|id| Target::Space(*id));
        spaces.chain(self.channels.keys().map(|id| Target::Channel(*id)))
    }

    /// Whether a target exists.
    pub fn has(&self, target: Target) -> bool {
        match target {
            Target::Instance => true,
            Target::Space(id) => self.spaces.contains_key(&id),
            Target::Channel(id) => self.channels.contains_key(&id),
        }
    }

    /// A target and those that hold it, innermost first. Nothing, if it does not exist.
    pub fn lineage(&self, target: Target) -> impl Iterator<Item = Target> {
        std::iter::successors(self.has(target).then_some(target), |target| match target {
            Target::Channel(id) => self.channel(*id).map(|channel| Target::Space(channel.space_id)),
            Target::Space(_) => Some(Target::Instance),
            Target::Instance => None,
        })
    }

    /// The spaces and channels that an agent operates, by name or by inheritance.
    pub fn operated_by(&self, agent: PrincipalId) -> impl Iterator<Item = Target> {
        self.operated.get(agent)
    }

    /// The groups that a person is in.
    pub fn groups_of(&self, person: PrincipalId, now: Timestamp) -> impl Iterator<Item = GroupId> {
        self.memberships
            .get(person)
            .filter(move |(_, expires_at)| now.is_before(*expires_at))
            .map(|(group, _)| group)
    }

    /// The grants that name a person, group or agent.
    pub fn grants_of(&self, subject: Uuid) -> impl Iterator<Item = &Grant> {
        self.grants_by_subject.get(subject).filter_map(|(_, id)| self.grant(id))
    }

    /// The grants that name this subject and exactly this target.
    pub(crate) fn grants_between(&self, subject: Uuid, target: Target) -> impl Iterator<Item = &Grant> {
        let entries = self.grants_by_subject.from(subject, (target, GrantId::default()));
        entries.take_while(move |(on, _)| *on == target).filter_map(|(_, id)| self.grant(id))
    }

    /// The grants of at least `level` on exactly this target.
    pub(crate) fn grants_on(&self, target: Target, level: Level) -> impl Iterator<Item = &Grant> {
        let key = target.id().unwrap_or_default();
        self.grants_by_target.from(key, (level, GrantId::default())).filter_map(|(_, id)| self.grant(id))
    }

    fn move_operator(&mut self, target: Target, operator: &mut Operator, new: Operator) {
        for (agent, present) in [(operator.effective_agent_id, false), (new.effective_agent_id, true)] {
            if let Some(agent) = agent {
                self.operated.set(agent, target, present);
            }
        }
        *operator = new;
    }

    /// Stores a channel with this operator, working out whom it inherits.
    fn put_channel(
        &mut self,
        mut channel: Channel,
        mode: OperatorMode,
        agent_id: Option<PrincipalId>,
        out: &mut Changes<'_>,
    ) {
        let inherited = self.space(channel.space_id).and_then(|space| space.operator.agent_id);
        let effective_agent_id = if mode == OperatorMode::Inherit { inherited } else { agent_id };
        self.move_operator(
            Target::Channel(channel.id),
            &mut channel.operator,
            Operator { mode, agent_id, effective_agent_id },
        );
        let payload = json!({ "space_id": channel.space_id, "operator": channel.operator });
        out.announce(
            FeedType::ChannelUpdated,
            ResourceKind::Channel,
            channel.id,
            Some(channel.version),
            payload,
        );
        let channel = Arc::new(channel);
        self.channels.insert(channel.id, channel.clone());
        out.record(Record::Channel(channel));
    }

    fn put_space(&mut self, space: Space, out: &mut Changes<'_>) {
        let payload = json!({ "operator": space.operator });
        out.announce(FeedType::SpaceUpdated, ResourceKind::Space, space.id, Some(space.version), payload);
        let space = Arc::new(space);
        self.spaces.insert(space.id, space.clone());
        out.record(Record::Space(space));
    }
}

const NO_OPERATOR: Operator = Operator { mode: OperatorMode::None, agent_id: None, effective_agent_id: None };

pub(crate) fn create_space(state: &mut State, event: &Event, out: &mut Changes<'_>) {
    let space =
        Space { id: event.subject_as(), name: Some(Text::at(event.seq)), version: 1, operator: NO_OPERATOR };
    state.access.put_space(space, out);
}

pub(crate) fn create_channel(
    state: &mut State,
    event: &Event,
    created: &ChannelCreated,
    out: &mut Changes<'_>,
) {
    let (id, space_id) = (event.subject_as(), created.space_id);
    let channel =
        Channel { id, space_id, name: Some(Text::at(event.seq)), version: 1, operator: NO_OPERATOR };
    state.access.channels_by_space.set(space_id, id, true);
    state.access.put_channel(channel, OperatorMode::Inherit, None, out);
}

pub(crate) fn set_space_operator(state: &mut State, event: &Event, set: &OperatorSet, out: &mut Changes<'_>) {
    let access = &mut state.access;
    let Some(mut space) = access.space(event.subject_as()).cloned() else { return };
    let operator = Operator { mode: set.mode, agent_id: set.agent_id, effective_agent_id: set.agent_id };
    access.move_operator(Target::Space(space.id), &mut space.operator, operator);
    space.version += 1;
    let inherits = |channel: &&Channel| channel.operator.mode == OperatorMode::Inherit;
    let heirs: Vec<_> = access.channels_of(space.id).filter(inherits).cloned().collect();
    access.put_space(space, out);
    for channel in heirs {
        access.put_channel(channel, OperatorMode::Inherit, None, out);
    }
}

pub(crate) fn set_channel_operator(
    state: &mut State,
    event: &Event,
    set: &OperatorSet,
    out: &mut Changes<'_>,
) {
    let Some(mut channel) = state.access.channel(event.subject_as()).cloned() else { return };
    channel.version += 1;
    state.access.put_channel(channel, set.mode, set.agent_id, out);
}

pub(crate) fn create_group(state: &mut State, event: &Event, out: &mut Changes<'_>) {
    let group = Arc::new(GroupState::new(event.subject_as(), event.seq));
    state.access.groups.insert(group.id, group.clone());
    out.announce(FeedType::GroupChanged, ResourceKind::Group, group.id, None, json!({}));
    out.record(Record::Group(group));
}

/// Replaces a person's place in a group by `member`, or by nothing.
pub(crate) fn set_member(
    state: &mut State,
    event: &Event,
    person: PrincipalId,
    member: Option<&Member>,
    out: &mut Changes<'_>,
) {
    let mut old = None;
    let changed = index::change(&mut state.access.groups, event.subject_as(), |group| {
        old = group.set(person, member.map(|member| (event.seq, member.clone())));
    });
    let Some(group) = changed else { return };
    for (member, present) in [(old.as_ref(), false), (member, true)] {
        if let Some(member) = member {
            state.access.memberships.set(person, (group.id, member.expires_at), present);
            state.timers.set(member.expires_at, Timer::Member(group.id, person), present);
        }
    }
    let payload = json!({ "user_id": person, "member": member.is_some() });
    out.announce(FeedType::GroupChanged, ResourceKind::Group, group.id, None, payload);
    out.record(Record::Group(group));
}

pub(crate) fn create_grant(state: &mut State, event: &Event, created: &GrantCreated, out: &mut Changes<'_>) {
    let grant = Arc::new(Grant {
        id: event.subject_as(),
        subject_kind: created.subject_kind,
        subject_id: created.subject_id,
        target_kind: created.target_kind,
        target_id: created.target_id,
        level: created.level,
        capabilities: created.capabilities.clone(),
        status: Validity::Active,
        expires_at: created.expires_at,
        reason: Some(Text::at(event.seq)),
        created_by: event.actor.id,
        created_at: event.at,
    });
    state.access.grants.insert(grant.id, grant.clone());
    reindex_grant(state, grant, out);
}

pub(crate) fn end_grant(state: &mut State, event: &Event, status: Validity, out: &mut Changes<'_>) {
    if let Some(grant) =
        index::change(&mut state.access.grants, event.subject_as(), |grant| grant.status = status)
    {
        reindex_grant(state, grant, out);
    }
}

fn reindex_grant(state: &mut State, grant: Arc<Grant>, out: &mut Changes<'_>) {
    let is_live = grant.status == Validity::Active;
    state.access.grants_by_subject.set(grant.subject_id, (grant.target(), grant.id), is_live);
    state.access.grants_by_target.set(grant.target_id.unwrap_or_default(), (grant.level, grant.id), is_live);
    state.timers.set(grant.expires_at, Timer::Grant(grant.id), is_live);
    let payload = json!({
        "subject_kind": grant.subject_kind, "subject_id": grant.subject_id, "target_kind": grant.target_kind,
        "target_id": grant.target_id, "level": grant.level, "status": grant.status,
    });
    out.announce(FeedType::GrantChanged, ResourceKind::Grant, grant.id, None, payload);
    out.record(Record::Grant(grant));
}
