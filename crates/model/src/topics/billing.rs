//! Who pays for a model, and invariant I1: only its holder can trigger a personal agent.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{PrincipalId, Reason, Target, words};

words! {
    /// Whose subscription a model runs on.
    BillingMode {
        Organization = "organization",
        Personal = "personal",
    }
}

words! {
    /// Whether an agent has sent a heartbeat lately. It is the one value that is not in the log.
    PresenceState {
        Online = "online",
        Offline = "offline",
    }
}

/// A billing mode with the holder that it implies.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Billing {
    #[default]
    Organization,
    Personal {
        holder: PrincipalId,
    },
}

impl Billing {
    /// Personal exactly if there is a holder.
    pub fn held_by(holder: Option<PrincipalId>) -> Self {
        holder.map_or(Self::Organization, |holder| Self::Personal { holder })
    }

    /// The mode alone.
    pub fn mode(self) -> BillingMode {
        match self {
            Self::Organization => BillingMode::Organization,
            Self::Personal { .. } => BillingMode::Personal,
        }
    }

    /// The person whose subscription it is.
    pub fn holder(self) -> Option<PrincipalId> {
        match self {
            Self::Organization => None,
            Self::Personal { holder } => Some(holder),
        }
    }
}

/// Switches one model.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetBillingMode {
    pub billing_mode: BillingMode,
    /// Present exactly for `personal`.
    pub credential_holder_id: Option<PrincipalId>,
    pub reason: Reason,
}

/// Changes whose subscription a personal agent runs on.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetCredentialHolder {
    pub credential_holder_id: PrincipalId,
    pub reason: Reason,
}

/// Switches several models, all or none.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetAllBillingModes {
    pub billing_mode: BillingMode,
    /// Required for `personal`. Without it, every personal agent.
    #[schema(min_items = 1)]
    pub agent_ids: Option<Vec<PrincipalId>>,
    /// Present exactly for `personal`.
    pub credential_holder_id: Option<PrincipalId>,
    pub reason: Reason,
}

/// Switches agents to `organization` in the same command, so that it does not break I1.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ResolveI1 {
    #[schema(min_items = 1)]
    pub switch_to_organization: Vec<PrincipalId>,
    pub reason: Reason,
}

/// What an adapter says of itself: evidence, never permission. A member left out keeps its last value.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Heartbeat {
    pub reported_billing_mode: Option<BillingMode>,
    pub billing_modes_supported: Option<Vec<BillingMode>>,
}

/// The result of switching several models.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BillingModesSet {
    pub changed_agent_ids: Vec<PrincipalId>,
}

/// What an agent's heartbeats say.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Presence {
    pub state: PresenceState,
    pub reported_billing_mode: Option<BillingMode>,
    pub billing_modes_supported: Option<Vec<BillingMode>>,
    pub billing_mode_matches: Option<bool>,
}

/// The answer to a heartbeat.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct HeartbeatAnswer {
    /// The agent.
    pub id: PrincipalId,
    pub presence: Presence,
}

/// A personal agent that someone besides its holder could trigger, or whose holder is no owner.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct I1Conflict {
    pub agent_id: PrincipalId,
    pub credential_holder_id: PrincipalId,
    /// The extra people, or the first 30 of them.
    pub principal_ids: Vec<PrincipalId>,
    /// How many they are, if not all are listed.
    pub principal_count: Option<usize>,
    /// Its latest report supports `organization`.
    pub organization_ready: bool,
}

impl I1Conflict {
    /// How many extra people it does not list.
    pub fn unlisted_count(&self) -> usize {
        self.principal_count.unwrap_or_default().saturating_sub(self.principal_ids.len())
    }
}

/// The conflicts of one command.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct I1Conflicts {
    /// The first of them.
    pub listed: Vec<I1Conflict>,
    /// How many there are.
    pub count: usize,
}

/// A personal agent, where it operates, and who can trigger it.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct I1Entry {
    pub agent_id: PrincipalId,
    pub credential_holder_id: PrincipalId,
    /// I1 binds only active agents.
    pub active: bool,
    pub targets: Vec<Target>,
    pub triggerers: Vec<PrincipalId>,
}
