//! What events record about the policy.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{PolicyRule, PrincipalId, RuleId};

/// The policy changed. With `no_change`, it keeps its revision.
///
/// Rules version 1 records the whole policy. Version 2 records what differs, and a large change takes several
/// events with the same revision.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicySet {
    pub revision: u64,
    /// In version 1, every rule and every observed agent.
    pub rules: Option<Vec<PolicyRule>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub observe_agent_ids: Vec<PrincipalId>,
    /// The rules that are new or edited, each whole, with its `id` and `version`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub put: Vec<PolicyRule>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<RuleId>,
    /// The agents that are observed from now on, and those that are no longer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub observed: Vec<PrincipalId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unobserved: Vec<PrincipalId>,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub no_change: bool,
}
