//! What events record about spaces, channels, groups and grants.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{GrantCapability, Level, OperatorMode, PrincipalId, SpaceId, SubjectKind, TargetKind, Timestamp};

/// A channel was created. It inherits its operator.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChannelCreated {
    pub space_id: SpaceId,
}

/// The operator of a space or channel was set.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OperatorSet {
    pub mode: OperatorMode,
    pub agent_id: Option<PrincipalId>,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub no_change: bool,
}

/// A person left a group.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MemberRemoved {
    pub user_id: PrincipalId,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub no_change: bool,
}

/// A grant was made.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GrantCreated {
    pub subject_kind: SubjectKind,
    pub subject_id: Uuid,
    pub target_kind: TargetKind,
    pub target_id: Option<Uuid>,
    pub level: Level,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub capabilities: Vec<GrantCapability>,
    pub expires_at: Option<Timestamp>,
}
