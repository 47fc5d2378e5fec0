//! What events record about flags and the emergency stop.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Cause, DelegationId, FlagId, Signature};

/// A model was flagged. With `no_change`, this flag was open already, and has one more reason.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentFlagged {
    pub flag_id: FlagId,
    pub cause: Option<Cause>,
    /// The delegations that authorized it, root first. Empty where no scope was needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delegation_chain: Vec<DelegationId>,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub no_change: bool,
}

/// A flag was lifted.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FlagLifted {
    pub flag_id: FlagId,
    pub cause: Option<Cause>,
    /// The actor's, with a key that only they hold.
    pub signature: Option<Box<Signature>>,
}

/// Every model is flagged.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AllFlagged {
    /// How many were not before.
    pub flagged_count: usize,
    /// The flags follow this event, as the system's. Nothing else happens until every model has one.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub flags_follow: bool,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub no_change: bool,
}

/// The emergency stop has ended.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AllLifted {
    /// How many flags ended with it.
    pub lifted_count: usize,
    /// The lifts follow this event, as the system's. Nothing else happens until all of those flags have ended.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub lifts_follow: bool,
    /// The actor's, with a key that only they hold.
    pub signature: Option<Box<Signature>>,
}
