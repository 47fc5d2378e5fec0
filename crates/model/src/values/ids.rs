//! Identifiers. Each kind of thing has its own type, so that one cannot stand in for another.

use std::{cmp::Ordering, fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

/// The position of an event in its company's log, from 1.
pub type Seq = u64;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)+) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
        #[derive(Serialize, Deserialize, ToSchema)]
        pub struct $name(pub Uuid);

        /// The order of its bytes, without the call of `memcmp` that each step through a map would cost.
        impl Ord for $name {
            #[inline]
            fn cmp(&self, other: &Self) -> Ordering {
                self.0.as_u128().cmp(&other.0.as_u128())
            }
        }

        impl PartialOrd for $name {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl From<Uuid> for $name {
            fn from(id: Uuid) -> Self {
                Self(id)
            }
        }

        impl From<$name> for Uuid {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl FromStr for $name {
            type Err = uuid::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }
    )+};
}

ids! {
    /// Names an authorized tool call.
    ActionId,
    /// Names an approval.
    ApprovalId,
    /// Names a run capability.
    CapabilityId,
    /// Names a channel.
    ChannelId,
    /// Names a company, and so a log.
    CompanyId,
    /// Ties together the events of one command.
    CorrelationId,
    /// Names a delegation.
    DelegationId,
    /// Names an event.
    EventId,
    /// Names a flag.
    FlagId,
    /// Names a grant.
    GrantId,
    /// Names a group.
    GroupId,
    /// Names a person's SSH key or passkey.
    KeyId,
    /// Names a person, model or service.
    PrincipalId,
    /// Names a rule of the policy.
    RuleId,
    /// Names a run.
    RunId,
    /// Names a space.
    SpaceId,
    /// Names a standing approval.
    StandingApprovalId,
    /// Names a task.
    TaskId,
    /// Names a token. It is not the secret.
    TokenId,
    /// Names an ownership transfer.
    TransferId,
}

impl RuleId {
    /// The id of a rule that its event gives none: one that a company starts with, or one of rules version 1.
    /// It is a version 8 UUID of the policy's revision and the rule's index, which sorts before all other ids.
    pub fn of_position(revision: u64, index: usize) -> Self {
        Self(Uuid::from_u128(u128::from(revision) << 80 | 8 << 76 | 2 << 62 | index as u128))
    }
}
