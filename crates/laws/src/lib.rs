//! The rules of govledger, restated as checks over a log.
//!
//! This crate depends only on the model's data types and on the check of signatures, so a mistake in the rules or the projections cannot
//! hide itself. [`Laws::judge`] checks each event against every [`Law`], and only then learns from it.
//!
//! | Module | Holds |
//! |---|---|
//! | `actions` | the table that says, for each action, what the laws must check |
//! | `laws` | a module for each law |
//! | `state` | what the laws remember of a company, and how each action changes that |
//! | `text` | what the laws read of a text record |
//! | `v1` | the limits, patterns and orderings of rules version 1, frozen |
//! | `v2` | the patterns, conditions, precedence, limits, quorums and masks of rules version 2, frozen |
//!
//! A new action does not compile until it has a row in `actions`, and an arm in `state`, `vocabulary` and `texts`.
#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod actions;
mod case;
mod entry;
mod judge;
mod laws;
mod state;
mod text;
mod v1;
mod v2;
mod version;

pub use self::{
    entry::Entry,
    judge::{Breach, Laws},
    laws::{Law, erasure_is_recorded::MissingTexts},
    text::Text,
    v2::outcome_of,
    version::RULES_VERSION,
};

use self::entry::Call;

/// Whether a law holds, and if not, how it is broken.
type Holds<T = ()> = Result<T, &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Holds {
    if holds { Ok(()) } else { Err(otherwise) }
}
