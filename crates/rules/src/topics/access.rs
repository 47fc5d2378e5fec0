//! Spaces, channels, their operators, and groups. All of it is an owner's to change.

use govledger_model::{
    AddMember, ChannelCreated, ChannelId, Fact, Forbidden, GroupId, Kind, Member, MemberRemoved, Named,
    NoData, Operator, OperatorSet, PrincipalId, Refusal, SetOperator, SpaceId, Target, TextRecord,
};

use crate::engine::answers::Reply;
use crate::engine::draft::Draft;
use crate::engine::visibility::visible;
use crate::topics::{billing, principals};
use crate::{Caller, Ruled, require};

pub(crate) fn create_space(by: &Caller<'_>, draft: &mut Draft<'_>, body: &Named) -> Ruled {
    by.require_owner()?;
    let id = draft.new_id();
    draft.record_with(id, Fact::SpaceCreate(NoData {}), name(body));
    Ok(Reply::Space(id).created())
}

/// Creates a channel: an owner may, and whoever manages its space.
pub(crate) fn create_channel(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    space_id: SpaceId,
    body: &Named,
) -> Ruled {
    let space = visible(by.state.access.space(space_id), |_| by.sees_target(Target::Space(space_id)))?;
    require(by.is_owner() || by.manages(Target::Space(space_id)), Forbidden::OwnerOnly)?;
    draft.match_version(space.version)?;
    let id = draft.new_id();
    draft.record_with(id, Fact::ChannelCreate(ChannelCreated { space_id }), name(body));
    Ok(Reply::Channel(id).created())
}

pub(crate) fn set_space_operator(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    id: SpaceId,
    body: &SetOperator,
) -> Ruled {
    let space = visible(by.state.access.space(id), |_| by.sees_target(Target::Space(id)))?;
    let set = change_operator(by, draft, &space.operator, space.version, body)?;
    draft.record_reasoned(id, Fact::SpaceOperatorSet(set));
    Ok(Reply::Space(id))
}

pub(crate) fn set_channel_operator(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    id: ChannelId,
    body: &SetOperator,
) -> Ruled {
    let channel = visible(by.state.access.channel(id), |_| by.sees_target(Target::Channel(id)))?;
    let set = change_operator(by, draft, &channel.operator, channel.version, body)?;
    draft.record_reasoned(id, Fact::ChannelOperatorSet(set));
    Ok(Reply::Channel(id))
}

/// The checks of setting an operator, which needs `If-Match`. If the operator stays the same, `resolve_i1` is
/// ignored.
fn change_operator(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    old: &Operator,
    version: u64,
    body: &SetOperator,
) -> Ruled<OperatorSet> {
    let agent = body.agent_id.map(|id| by.agent(id)).transpose()?;
    by.require_owner()?;
    by.require_step_up()?;
    draft.require_version(version)?;
    if let Some(agent) = agent {
        require(agent.kind != Kind::Human, Refusal::NotModelBacked)?;
        principals::require_present(agent)?;
    }
    let no_change = (old.mode, old.agent_id) == (body.mode, body.agent_id);
    billing::resolve_i1(by, draft, body.resolve_i1.as_ref().filter(|_| !no_change))?;
    Ok(OperatorSet { mode: body.mode, agent_id: body.agent_id, no_change })
}

pub(crate) fn create_group(by: &Caller<'_>, draft: &mut Draft<'_>, body: &Named) -> Ruled {
    by.require_owner()?;
    let id = draft.new_id();
    draft.record_with(id, Fact::GroupCreate(NoData {}), name(body));
    Ok(Reply::Group(id).created())
}

/// Adds an active person to a group, unless they are in it.
pub(crate) fn add_member(by: &Caller<'_>, draft: &mut Draft<'_>, id: GroupId, body: &AddMember) -> Ruled {
    let is_member = check_membership(by, id, body.user_id)?;
    require(
        by.agent(body.user_id)?.is_active_person(),
        Refusal::Conflict("Only an active person can join a group."),
    )?;
    require(!is_member, Refusal::Conflict("This person is in the group already."))?;
    billing::resolve_i1(by, draft, body.resolve_i1.as_ref())?;
    draft.record(id, Fact::GroupMemberAdd(Member { user_id: body.user_id, expires_at: body.expires_at }));
    Ok(Reply::Group(id).created())
}

pub(crate) fn remove_member(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    id: GroupId,
    user_id: PrincipalId,
) -> Ruled {
    let is_member = check_membership(by, id, user_id)?;
    draft.record(id, Fact::GroupMemberRemove(MemberRemoved { user_id, no_change: !is_member }));
    Ok(Reply::Group(id))
}

/// The checks of joining and of leaving. Returns whether the person is a member now.
fn check_membership(by: &Caller<'_>, id: GroupId, person: PrincipalId) -> Ruled<bool> {
    visible(by.state.access.group(id), |group| by.sees_group(group))?;
    by.agent(person)?;
    by.require_owner()?;
    by.require_step_up()?;
    Ok(by.state.access.groups_of(person, by.now).any(|group| group == id))
}

fn name(body: &Named) -> TextRecord {
    TextRecord { name: Some(body.name.clone()), ..TextRecord::default() }
}
