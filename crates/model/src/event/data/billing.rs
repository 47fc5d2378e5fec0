//! What events record about billing modes.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{BillingMode, Cause, PrincipalId};

/// The billing of the subject, or of the listed agents, was set.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BillingSet {
    /// For `set_all`, those that changed. Agents whose old billing differs go in separate events.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub agent_ids: Vec<PrincipalId>,
    pub old_billing_mode: BillingMode,
    pub new_billing_mode: BillingMode,
    pub old_credential_holder_id: Option<PrincipalId>,
    /// Present exactly for `personal`.
    pub credential_holder_id: Option<PrincipalId>,
    pub cause: Option<Cause>,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub no_change: bool,
}
