//! Spaces, channels, groups, grants and operators: who may read, write and trigger where.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    ChannelId, GrantId, GroupId, I1Conflict, PrincipalId, Reason, ResolveI1, SpaceId, Text, Timestamp,
    Validity, words,
};

words! {
    /// How much a grant allows. Each level includes those before it.
    Level {
        Read = "read",
        Write = "write",
        Trigger = "trigger",
    }
}

words! {
    /// What a grant allows besides its level.
    GrantCapability {
        /// Granting and revoking, up to one's own level.
        Manage = "manage",
    }
}

words! {
    /// Who can hold a grant.
    SubjectKind {
        User = "user",
        Group = "group",
        Agent = "agent",
    }
}

words! {
    /// What a grant can be on. Each holds the next.
    TargetKind {
        Instance = "instance",
        Space = "space",
        Channel = "channel",
    }
}

words! {
    /// How a space or channel gets its operator.
    OperatorMode {
        Agent = "agent",
        None = "none",
        /// For a channel: its space's.
        Inherit = "inherit",
    }
}

words! {
    /// Where a level comes from.
    SourceKind {
        Owner = "owner",
        /// The principal's own grant on this target.
        Direct = "direct",
        /// A group's grant on this target.
        Group = "group",
        /// A grant on something that holds this target.
        Inherited = "inherited",
    }
}

/// What a grant is on.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
#[serde(tag = "kind", content = "id", rename_all = "snake_case")]
pub enum Target {
    #[default]
    Instance,
    Space(SpaceId),
    Channel(ChannelId),
}

impl Target {
    /// The id of the space or channel.
    pub fn id(self) -> Option<Uuid> {
        match self {
            Self::Instance => None,
            Self::Space(id) => Some(id.0),
            Self::Channel(id) => Some(id.0),
        }
    }

    /// The target that a kind and an id spell. A missing id is nil, which names nothing.
    pub fn new(kind: TargetKind, id: Option<Uuid>) -> Self {
        match kind {
            TargetKind::Instance => Self::Instance,
            TargetKind::Space => Self::Space(id.unwrap_or_default().into()),
            TargetKind::Channel => Self::Channel(id.unwrap_or_default().into()),
        }
    }
}

/// Gives a person, group or agent a level on a target and all below it.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateGrant {
    pub subject_kind: SubjectKind,
    pub subject_id: Uuid,
    pub target_kind: TargetKind,
    /// Absent exactly for the instance.
    pub target_id: Option<Uuid>,
    pub level: Level,
    pub capabilities: Option<Vec<GrantCapability>>,
    pub expires_at: Option<Timestamp>,
    pub reason: Reason,
    pub resolve_i1: Option<ResolveI1>,
}

/// Adds a person to a group.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AddMember {
    pub user_id: PrincipalId,
    pub expires_at: Option<Timestamp>,
    pub resolve_i1: Option<ResolveI1>,
}

/// Says which agent operates a space or channel.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetOperator {
    pub mode: OperatorMode,
    /// Present exactly for the mode `agent`.
    pub agent_id: Option<PrincipalId>,
    pub reason: Reason,
    pub resolve_i1: Option<ResolveI1>,
}

/// A person's place in a group.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Member {
    pub user_id: PrincipalId,
    pub expires_at: Option<Timestamp>,
}

/// Who operates a space or channel.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Operator {
    pub mode: OperatorMode,
    pub agent_id: Option<PrincipalId>,
    /// The agent that answers here, named or inherited.
    pub effective_agent_id: Option<PrincipalId>,
}

/// A space, which holds channels.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Space {
    pub id: SpaceId,
    #[schema(value_type = Option<String>)]
    pub name: Option<Text>,
    pub version: u64,
    pub operator: Operator,
}

/// A channel.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Channel {
    pub id: ChannelId,
    pub space_id: SpaceId,
    #[schema(value_type = Option<String>)]
    pub name: Option<Text>,
    pub version: u64,
    pub operator: Operator,
}

/// A group of people.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Group {
    pub id: GroupId,
    #[schema(value_type = Option<String>)]
    pub name: Option<Text>,
    /// Its members, or 1,000 of them. `/groups/{id}/members` lists all.
    pub members: Vec<Member>,
    /// How many they are, if not all are listed.
    pub member_count: Option<usize>,
}

/// A grant.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Grant {
    pub id: GrantId,
    pub subject_kind: SubjectKind,
    pub subject_id: Uuid,
    pub target_kind: TargetKind,
    pub target_id: Option<Uuid>,
    pub level: Level,
    pub capabilities: Vec<GrantCapability>,
    pub status: Validity,
    pub expires_at: Option<Timestamp>,
    #[schema(value_type = Option<String>)]
    pub reason: Option<Text>,
    pub created_by: Option<PrincipalId>,
    pub created_at: Timestamp,
}

impl Grant {
    /// What it is on.
    pub fn target(&self) -> Target {
        Target::new(self.target_kind, self.target_id)
    }
}

/// A principal's level on a target, and why.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Access {
    pub principal_id: PrincipalId,
    pub level: Level,
    pub sources: Vec<Source>,
}

/// One reason for a level.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Source {
    pub kind: SourceKind,
    pub grant_id: Option<GrantId>,
    pub group_id: Option<GroupId>,
}

words! {
    /// What lets a principal start an agent.
    StartRightKind {
        Owner = "owner",
        Admin = "admin",
        /// A `trigger` grant where the agent operates, or above.
        Grant = "grant",
        /// A delegation with the scope `run.write`.
        Delegation = "delegation",
    }
}

/// One right to start an agent. The ids are absent where the caller may not see what they name.
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StartRight {
    pub kind: StartRightKind,
    pub grant_id: Option<GrantId>,
    /// The group that holds the grant.
    pub group_id: Option<GroupId>,
    /// The space or channel that the grant is on. Absent for the whole company.
    pub target_id: Option<Uuid>,
    pub delegation_id: Option<crate::DelegationId>,
}

/// A principal who can start an agent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Starter {
    pub principal_id: PrincipalId,
    pub rights: Vec<StartRight>,
}

/// What a grant would do.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct GrantPreview {
    pub allowed: bool,
    /// The first 1,000.
    pub effects: Vec<Effect>,
    pub effect_count: usize,
    /// The first 1,000.
    pub invariant_violations: Vec<I1Conflict>,
    pub violation_count: usize,
    pub hints: Vec<String>,
    /// The same in sentences, a line each.
    pub text: String,
}

/// A principal whose level a grant would raise.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Effect {
    pub principal_id: PrincipalId,
    pub old_level: Option<Level>,
    pub new_level: Level,
}
