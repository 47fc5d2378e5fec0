//! The data that events of several topics share.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::words;

words! {
    /// Why an event happened as part of another action, which holds the authority for it.
    Cause {
        /// A principal was disabled, deleted or deprovisioned.
        Departure = "departure",
        /// A person became an owner, and someone who is none could have kept this credential.
        Promotion = "promotion",
        /// An admin filled a vacancy.
        Succession = "succession",
        /// Root recovered an owner.
        Recovery = "recovery",
        /// Root created the company.
        Founding = "founding",
        /// Every model was flagged at once.
        EmergencyStop = "emergency_stop",
        /// Root resumed the log after a loss.
        Resumption = "resumption",
        /// The operator replaced the master key.
        Rotation = "rotation",
        /// A session made no tool call for too long.
        Idle = "idle",
        /// The rules that decide the call of an approval have changed.
        PolicyChanged = "policy_changed",
        /// The token that it is a copy of was revoked, or the passkey that got it, or all of its holder's were.
        Revocation = "revocation",
        /// Whoever minted it is no longer an admin or owner.
        Demotion = "demotion",
        /// The person whose leaving opened the transfer is back.
        Return = "return",
        /// An owner ended the emergency stop.
        StopLifted = "stop_lifted",
        /// The invitation was used to enrol a key.
        Enrolment = "enrolment",
    }
}

/// The data of an event whose action and subject say everything.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NoData {}

/// The data of an event that ends its subject.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Ended {
    pub cause: Option<Cause>,
    /// It had ended already.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub no_change: bool,
}

impl Ended {
    /// Ended as part of another action.
    pub fn by(cause: Cause) -> Self {
        Self { cause: Some(cause), no_change: false }
    }
}
