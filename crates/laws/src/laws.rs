//! The laws, each in a module of its name.

pub(crate) mod actor_had_authority;
mod always_owned;
pub(crate) mod approval_binds;
pub(crate) mod erasure_is_recorded;
mod flag_lifts_once;
pub(crate) mod i1;
pub(crate) mod policy_was_followed;
mod reserved_needs_owner;
mod signed_by_person;
mod step_up_was_fresh;
mod suspended_never_acts;
pub(crate) mod within_delegation;

use crate::{Holds, case::Case};

/// Something that holds in every lawful log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Law {
    /// A principal was active, with a live token and the needed role, grant or scope, when its command
    /// began. Root and the system did only what is theirs.
    ActorHadAuthority,
    /// No suspended principal acted or was dispatched, settlements, withdrawals and heartbeats aside.
    SuspendedNeverActs,
    /// Reserved actions came from an active human owner, succession, or root where the rules say so.
    ReservedNeedsOwner,
    /// Actions that need step-up had it.
    StepUpWasFresh,
    /// Only models are flagged, a flag is lifted at most once, and the end of a stop lifts only the stop's.
    FlagLiftsOnce,
    /// Custody is unbroken, and changes only by acceptance or force-assignment.
    AlwaysOwned,
    /// Only its credential holder can trigger a personal agent.
    I1,
    /// Every delegated action lay inside its live chain, budget included.
    WithinDelegation,
    /// Every tool call was permitted by the policy then in force, with an approval where that required one.
    PolicyWasFollowed,
    /// Each approval was decided by another, entitled human, and used once, in time, for that action.
    ApprovalBinds,
    /// Each signature is its actor's over exactly that event, none is used twice, and none is missing where it was needed.
    SignedByPerson,
    /// Text is missing only where an erasure says so.
    ErasureIsRecorded,
}

impl Law {
    /// Every law.
    pub const ALL: [Self; 12] = [
        Self::ActorHadAuthority,
        Self::SuspendedNeverActs,
        Self::ReservedNeedsOwner,
        Self::StepUpWasFresh,
        Self::FlagLiftsOnce,
        Self::AlwaysOwned,
        Self::I1,
        Self::WithinDelegation,
        Self::PolicyWasFollowed,
        Self::ApprovalBinds,
        Self::SignedByPerson,
        Self::ErasureIsRecorded,
    ];

    /// The name that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Self::ActorHadAuthority => "actor_had_authority",
            Self::SuspendedNeverActs => "suspended_never_acts",
            Self::ReservedNeedsOwner => "reserved_needs_owner",
            Self::StepUpWasFresh => "step_up_was_fresh",
            Self::FlagLiftsOnce => "flag_lifts_once",
            Self::AlwaysOwned => "always_owned",
            Self::I1 => "i1",
            Self::WithinDelegation => "within_delegation",
            Self::PolicyWasFollowed => "policy_was_followed",
            Self::ApprovalBinds => "approval_binds",
            Self::SignedByPerson => "signed_by_person",
            Self::ErasureIsRecorded => "erasure_is_recorded",
        }
    }
}

type EventLaw = (Law, fn(&Case<'_>) -> Holds);

/// The check of each law, in the order in which the rules check. An event that breaks several laws is
/// reported under the first.
pub(crate) const EVENT_LAWS: [EventLaw; 12] = [
    (Law::SuspendedNeverActs, suspended_never_acts::check),
    (Law::ReservedNeedsOwner, reserved_needs_owner::check),
    (Law::ActorHadAuthority, actor_had_authority::check),
    (Law::SignedByPerson, signed_by_person::check),
    (Law::StepUpWasFresh, step_up_was_fresh::check),
    (Law::FlagLiftsOnce, flag_lifts_once::check),
    (Law::AlwaysOwned, always_owned::check),
    (Law::I1, i1::check),
    (Law::WithinDelegation, within_delegation::check),
    (Law::PolicyWasFollowed, policy_was_followed::check),
    (Law::ApprovalBinds, approval_binds::check),
    (Law::ErasureIsRecorded, erasure_is_recorded::check),
];
