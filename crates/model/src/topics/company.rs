//! Companies and their settings.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{CompanyId, Currency, Label, PrincipalId, Text, Timestamp};

/// The version of the rules. A new company starts with it, and an older one is moved to it by `log.upgrade`.
pub const RULES_VERSION: u32 = 2;

/// Creates a company with its first owner.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateCompany {
    pub name: Label,
    pub owner: Named,
    pub settings: Option<UpdateSettings>,
}

/// A body that only gives a name.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Named {
    pub name: Label,
}

/// Changes the settings that it names.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateSettings {
    pub step_up_required: Option<bool>,
    #[schema(minimum = 60, maximum = 3_600)]
    pub step_up_max_age_seconds: Option<u64>,
    #[schema(minimum = 1, maximum = 315_360_000)]
    pub transfer_window_seconds: Option<u64>,
    #[schema(minimum = 1, maximum = 315_360_000)]
    pub approval_ttl_seconds: Option<u64>,
    #[schema(minimum = 100, maximum = 4_000)]
    pub reason_max_chars: Option<usize>,
    #[schema(minimum = 1, maximum = 315_360_000)]
    pub mismatch_alert_after_seconds: Option<u64>,
    #[schema(minimum = 1, maximum = 315_360_000)]
    pub presence_timeout_seconds: Option<u64>,
    pub currency: Option<Currency>,
}

/// A company's settings. They are in its log, so a replay needs no configuration.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Settings {
    pub step_up_required: bool,
    pub step_up_max_age_seconds: u64,
    pub transfer_window_seconds: u64,
    pub approval_ttl_seconds: u64,
    pub reason_max_chars: usize,
    pub mismatch_alert_after_seconds: u64,
    pub presence_timeout_seconds: u64,
    pub currency: Currency,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            step_up_required: true,
            step_up_max_age_seconds: 300,
            transfer_window_seconds: 259_200,
            approval_ttl_seconds: 86_400,
            reason_max_chars: 500,
            mismatch_alert_after_seconds: 300,
            presence_timeout_seconds: 90,
            currency: Currency::default(),
        }
    }
}

impl Settings {
    /// These settings, with the values that `update` names.
    pub fn with(&self, update: &UpdateSettings) -> Self {
        Self {
            step_up_required: update.step_up_required.unwrap_or(self.step_up_required),
            step_up_max_age_seconds: update.step_up_max_age_seconds.unwrap_or(self.step_up_max_age_seconds),
            transfer_window_seconds: update.transfer_window_seconds.unwrap_or(self.transfer_window_seconds),
            approval_ttl_seconds: update.approval_ttl_seconds.unwrap_or(self.approval_ttl_seconds),
            reason_max_chars: update.reason_max_chars.unwrap_or(self.reason_max_chars),
            mismatch_alert_after_seconds: update
                .mismatch_alert_after_seconds
                .unwrap_or(self.mismatch_alert_after_seconds),
            presence_timeout_seconds: update
                .presence_timeout_seconds
                .unwrap_or(self.presence_timeout_seconds),
            currency: update.currency.as_ref().unwrap_or(&self.currency).clone(),
        }
    }
}

/// A new company, with all that its first owner needs.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewCompany {
    pub id: CompanyId,
    pub owner_id: PrincipalId,
    /// The owner's token. It is shown only this once.
    pub token: Option<String>,
    pub verifier_key: String,
}

/// One page of the server's companies.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CompanyPage {
    pub items: Vec<Company>,
    /// The companies of this page that are not served, and so are not among its items.
    #[serde(default)]
    pub damaged: Vec<DamagedCompany>,
    /// Pass it as `cursor` for the next page. Absent on the last.
    pub next_cursor: Option<String>,
}

/// A company whose log is broken, rolled back or unanchored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DamagedCompany {
    pub id: CompanyId,
    /// The code of the 503 that its requests get.
    pub code: String,
    /// What is wrong, and what to do.
    pub detail: String,
}

/// A company.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Company {
    pub id: CompanyId,
    #[schema(value_type = Option<String>)]
    pub name: Option<Text>,
    pub created_at: Timestamp,
    /// The key that signs checkpoints now.
    pub verifier_key: String,
    /// Rises once with each command that changes rights.
    pub permission_version: u64,
    /// There is no active human owner, so every model is suspended.
    pub oversight_vacant: bool,
    /// Since when an emergency stop is in force. It covers new models too.
    pub emergency_stop_at: Option<Timestamp>,
}
