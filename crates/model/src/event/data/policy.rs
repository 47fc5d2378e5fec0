//! What events record about the policy.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{PolicyRule, PrincipalId};

/// The policy as it is from now on. With `no_change`, it keeps its revision.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicySet {
    pub revision: u64,
    pub rules: Vec<PolicyRule>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub observe_agent_ids: Vec<PrincipalId>,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub no_change: bool,
}
