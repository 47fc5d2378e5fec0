//! Flags, vacancies, and the suspension that follows from them.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{FlagId, PrincipalId, Reason, Signature, Text, Timestamp, words};

words! {
    /// Why a model is suspended.
    SuspensionReason {
        /// The company has no active human owner.
        OversightVacant = "oversight_vacant",
        /// An unlifted flag names the model.
        Flagged = "agent_malfunction_flagged",
        /// The person who answered for the model has left, and nobody took over within the transfer window.
        CustodyVacant = "custody_vacant",
    }
}

/// A body that only gives a reason.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WithReason {
    pub reason: Reason,
}

/// A body that may give a reason.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WithOptionalReason {
    pub reason: Option<Reason>,
}

/// Lifts the open flag on a model.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Lift {
    pub reason: Reason,
    /// Lift only this flag, so that a late repeat cannot lift a newer one.
    pub flag_id: Option<FlagId>,
    /// Needed from a person who has a key.
    pub signature: Option<Box<Signature>>,
}

/// Ends the emergency stop.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LiftAll {
    pub reason: Reason,
    /// Needed from a person who has a key.
    pub signature: Option<Box<Signature>>,
}

/// A flag on a model.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Flag {
    pub id: FlagId,
    pub agent_id: PrincipalId,
    #[schema(value_type = Option<String>)]
    pub reason: Option<Text>,
    /// Absent for root.
    pub flagged_by: Option<PrincipalId>,
    pub flagged_at: Timestamp,
    pub lifted_by: Option<PrincipalId>,
    pub lifted_at: Option<Timestamp>,
    /// While it is open: every reason for it, oldest first. `reason` is the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<FlagReason>,
}

/// One of the reasons why a flag is open.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FlagReason {
    #[schema(value_type = Option<String>)]
    pub reason: Option<Text>,
    /// Absent for root.
    pub flagged_by: Option<PrincipalId>,
    pub flagged_at: Timestamp,
    /// It is an emergency stop's. A flag that has no other reason ends with the stop.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub emergency_stop: bool,
}

/// Whether an agent is suspended, and why.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Suspension {
    /// The agent.
    pub id: PrincipalId,
    pub suspended: bool,
    /// The first of `reason_codes`.
    pub reason_code: Option<SuspensionReason>,
    pub reason_codes: Vec<SuspensionReason>,
    pub flag: Option<Flag>,
}

/// The result of an emergency stop.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EmergencyStop {
    /// Every model, whether its flag is new or was open already.
    pub flagged_agent_ids: Vec<PrincipalId>,
}

/// The end of an emergency stop.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StopLifted {
    pub lifted_agent_ids: Vec<PrincipalId>,
    /// The models whose flag has a reason besides the stop, and stays open.
    pub flagged_agent_ids: Vec<PrincipalId>,
}
