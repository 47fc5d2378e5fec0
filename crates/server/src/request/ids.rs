//! The ids in a path.
//!
//! Text that is no id becomes the nil UUID, which names nothing. It then meets the same checks in the same
//! order, and gets the same 404, as any other unknown id.

use govledger_model::{Family, ReceiptId};
use uuid::{Uuid, fmt::Hyphenated};

use super::ApiRequest;

/// One id in a path.
pub(crate) trait Id {
    fn parse(text: &str) -> Self;
}

/// All the ids of a path: a tuple of none, one or two.
pub(crate) trait Ids {
    fn of(request: &ApiRequest) -> Self;
}

macro_rules! ids {
    ($($name:ident),+) => {$(
        impl Id for govledger_model::$name {
            fn parse(text: &str) -> Self {
                Self(text.parse().map_or(Uuid::nil(), Hyphenated::into_uuid))
            }
        }
    )+};
}

ids!(ActionId, ApprovalId, ChannelId, CompanyId, DelegationId, EventId, FlagId, GrantId, GroupId);
ids!(KeyId, PrincipalId, RuleId, RunId, SpaceId, StandingApprovalId, TaskId, TokenId, TransferId);

impl Id for ReceiptId {
    fn parse(text: &str) -> Self {
        text.parse().unwrap_or(Self(Family::Governance, Uuid::nil().into()))
    }
}

impl Ids for () {
    fn of(_: &ApiRequest) {}
}

impl<T: Id> Ids for (T,) {
    fn of(request: &ApiRequest) -> Self {
        (request.id(0),)
    }
}

impl<First: Id, Second: Id> Ids for (First, Second) {
    fn of(request: &ApiRequest) -> Self {
        (request.id(0), request.id(1))
    }
}
