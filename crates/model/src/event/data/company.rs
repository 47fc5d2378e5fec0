//! What events record about a company and its settings.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::Settings;

/// A company was created. Its first owner and that owner's token follow in the same command.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CompanyCreated {
    pub rules_version: u32,
    /// The key that signs the checkpoints of the first epoch.
    pub verifier_key: String,
    pub settings: Settings,
    /// The rules of the policy's first revision.
    pub policy_rules: Vec<crate::PolicyRule>,
}

/// The settings as they are from now on.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SettingsUpdated {
    pub settings: Settings,
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub no_change: bool,
}
