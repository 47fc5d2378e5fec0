//! A whole policy, and what it makes of a call.

pub(crate) mod call;
mod explain;
pub(crate) mod index;
mod mention;
mod precedence;
pub(crate) mod reach;
pub(crate) mod rule_set;
pub(crate) mod search;
pub(crate) mod state;
mod usage;
pub(crate) mod verdict;
