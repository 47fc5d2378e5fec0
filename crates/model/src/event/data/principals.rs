//! What events record about people, models and services.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Cause, DelegationId, FieldDigests, FlagId, Kind, PrincipalId, Rank, Status};

/// A principal was created, active. With `no_change`, its `external_id` named the subject already.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentCreated {
    pub kind: Kind,
    pub rank: Rank,
    /// Present exactly for models and services.
    pub owner_id: Option<PrincipalId>,
    pub digests: FieldDigests,
    pub cause: Option<Cause>,
    /// The delegations that authorized it, root first. Empty where no scope was needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delegation_chain: Vec<DelegationId>,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub no_change: bool,
    /// The model was created during an emergency stop, and begins with this flag.
    pub flag_id: Option<FlagId>,
}

/// A principal changed. Only what differs from before is present.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentUpdated {
    pub rank: Option<Rank>,
    pub status: Option<Status>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub digests: FieldDigests,
    pub cause: Option<Cause>,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub no_change: bool,
}

/// A principal has left, and is disabled.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentDeprovisioned {
    pub successor_id: Option<PrincipalId>,
    /// All that they minted for others was revoked, and not only what they minted as a non-owner.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub revoke_minted: bool,
    /// None of it was.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub keep_minted: bool,
    /// The delegations that authorized it, root first. Empty where no scope was needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delegation_chain: Vec<DelegationId>,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub no_change: bool,
}

/// A person became an owner.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnerAdded {
    pub old_rank: Rank,
    pub cause: Option<Cause>,
}

/// Root made a person an active owner.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnerRecovered {
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub revoke_existing: bool,
}
