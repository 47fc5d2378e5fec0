//! The policy of rules version 2, restated from the manual, and frozen as [`v1`](crate::v1) is.
//!
//! What version 2 did not change, such as the blocked classes and the order of modes, is taken from `v1`.

pub(crate) mod arguments;
mod conditions;
mod decision;
mod forms;
mod hosts;
pub(crate) mod loosening;
pub(crate) mod masks;
mod names;
mod pattern;
pub(crate) mod quorums;
mod rule;
mod rulebook;
mod shelf;
mod stars;
mod usage;

use govledger_model::{Class, RuleId};
use uuid::Uuid;

pub use self::decision::outcome_of;
pub(crate) use self::{
    decision::{Decision, Question},
    forms::Name,
    pattern::{Pattern, permits},
    rule::Rule,
    rulebook::Rulebook,
    stars::matches_narrowly,
    usage::Strain,
};
use crate::v1::Ordered;

/// How far off the expiry of a signed statement may be.
pub(crate) const STATEMENT_SECONDS: u64 = 1_200;
/// How long the token of a sign-in lasts.
pub(crate) const SIGN_IN_SECONDS: u64 = 12 * 3_600;
/// How long an invitation lasts.
pub(crate) const INVITATION_SECONDS: u64 = 7 * 86_400;
/// How many of the deciding rules an event names.
pub(crate) const NAMED_RULES: usize = 16;
/// How long after a call an owner can correct its settlement.
pub(crate) const CORRECTION_SECONDS: u64 = 90 * 86_400;
/// The text record of a refused call: 4 KiB of arguments, 4 KiB of names, and the record's own members.
pub(crate) const REFUSAL_RECORD_BYTES: usize = 2 * 4_096 + 512;

/// The id of a rule that its event gives none.
fn id_of_position(revision: u64, index: usize) -> RuleId {
    RuleId(Uuid::from_u128(u128::from(revision) << 80 | 8 << 76 | 2 << 62 | index as u128))
}

/// How well something matches. Whatever matches narrowly also matches widely.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    None,
    Wide,
    Narrow,
}

impl Fit {
    fn of(narrowly: bool, widely: impl FnOnce() -> bool) -> Self {
        match narrowly {
            true => Self::Narrow,
            false if widely() => Self::Wide,
            false => Self::None,
        }
    }
}

impl Ordered for Class {
    fn order(self) -> u8 {
        match self {
            Self::Read => 0,
            Self::Write => 1,
            Self::Delete => 2,
            Self::BulkUpdate => 3,
            Self::Payment => 4,
            Self::CustomerMessage => 5,
            Self::PermissionChange => 6,
            Self::CrossTenant => 7,
        }
    }
}
