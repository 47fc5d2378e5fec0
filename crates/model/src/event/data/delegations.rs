//! What events record about delegations.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{DelegationId, Pattern, PrincipalId, Timestamp};

/// A delegation was made. Limits that it inherits from its parent are spelled out.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DelegationCreated {
    pub principal_id: PrincipalId,
    pub parent_id: Option<DelegationId>,
    pub scopes: Vec<Pattern>,
    /// They bind tool calls only.
    pub resources: Option<Vec<Pattern>>,
    pub budget: Option<u64>,
    pub expires_at: Option<Timestamp>,
}
