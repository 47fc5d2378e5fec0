//! The state of a govledger company, as a pure function of its events.
//!
//! [`apply_command`] never decides and never fails: events state every effect, so a later change of the
//! rules cannot change how an old log replays. Each topic has a module with its part of the [`State`], the
//! questions that the part answers, and the events that change it.
#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod access;
mod apply;
mod approvals;
mod billing;
mod company;
mod custody;
mod delegations;
mod feed;
mod footprints;
mod groups;
mod i1;
mod index;
mod keys;
mod levels;
mod minters;
mod ownership;
mod principals;
mod record;
mod rights;
mod runs;
mod standing_approvals;
mod starters;
mod state;
mod step_up;
mod suspension;
mod sweep;
mod tasks;
mod timers;
mod tokens;
mod tool_calls;
mod warnings;

pub use self::{
    access::AccessState,
    apply::{apply_command, recall},
    approvals::{Approvals, Rejection},
    company::CompanyState,
    delegations::Delegations,
    groups::GroupState,
    keys::{KeyRecord, Keys},
    minters::Minters,
    ownership::Ownership,
    principals::{Agents, Principal},
    record::Record,
    rights::{RightsChange, rights_change},
    runs::Runs,
    standing_approvals::{ApprovedCall, StandingApprovals},
    state::State,
    step_up::{Authenticators, Totp},
    tasks::TaskRecord,
    timers::Timer,
    tokens::Tokens,
    tool_calls::{ActionRecord, Reservations},
};
