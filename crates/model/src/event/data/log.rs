//! What events record about the log itself.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{PrincipalId, Seq, Timestamp, TokenId};

/// The text of these earlier events is gone. A long list takes several events.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Erased {
    pub sequences: Vec<Seq>,
    pub principal_id: Option<PrincipalId>,
}

/// Refusals that came too fast to record singly, as rules version 1 counted them.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RefusalsAggregated {
    pub counts: Vec<RefusalCount>,
}

/// How often one caller was refused for one cause.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RefusalCount {
    /// Absent for root.
    pub principal_id: Option<PrincipalId>,
    pub action: crate::Action,
    pub code: String,
    pub count: u64,
    /// For tool calls, `tool:<name>`. Absent for the rest, once a caller has named too many different tools.
    pub action_type: Option<String>,
    /// The sum of their amounts.
    pub amount: Option<u64>,
}

/// Root gave up a lost history, and the log goes on under a new key and origin.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LogResumed {
    /// The signed checkpoint that the log no longer reaches.
    pub abandoned_checkpoint: Option<String>,
    pub epoch: u64,
    pub verifier_key: String,
    /// The last epoch's signature over the new key, so that trust in a pinned key carries over.
    pub handover: String,
}

/// The master key was replaced, and the log goes on under a new key and origin. No event was lost.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LogRotated {
    pub epoch: u64,
    pub verifier_key: String,
    /// The last epoch's signature over the new key, so that trust in a pinned key carries over.
    pub handover: String,
    /// Tokens that waited for a code of an authenticator that is now void, and whose holders have no other way in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unlocked_token_ids: Vec<TokenId>,
}

/// Root let the log's time go back to the clock's.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ClockReset {
    pub previous_at: Timestamp,
}

/// The events after this one follow a later version of the rules.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LogUpgraded {
    pub rules_version: u32,
}
