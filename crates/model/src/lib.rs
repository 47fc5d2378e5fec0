//! The vocabulary of govledger. Nothing here decides anything, reads a clock or does I/O.
//!
//! | Folder | Holds |
//! |---|---|
//! | `event` | what is hashed, and so frozen: the envelope, every action and its data |
//! | `api` | the table of [`operations`], commands, queries, refusals and problems |
//! | `topics` | the bodies and resources of each topic |
//! | [`view`] | the `view_*` tables |
//! | `values` | ids, digests, times and checked strings |
#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod api;
mod event;
pub mod limits;
mod topics;
mod values;
pub mod view;

pub use self::{api::*, event::*, topics::*, values::*};

/// Lets serde leave out a flag that is not set.
fn is_false(flag: &bool) -> bool {
    !flag
}
