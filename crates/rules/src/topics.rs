//! The rules themselves, with a function for each command.
//!
//! A rule checks in the order of the manual (visibility, authority, step-up, state), and then states every
//! effect as an event.

pub(crate) mod access;
pub(crate) mod approvals;
pub(crate) mod billing;
pub(crate) mod chains;
pub(crate) mod company;
pub(crate) mod delegations;
pub(crate) mod departure;
pub(crate) mod grants;
pub(crate) mod i1;
pub(crate) mod keys;
pub(crate) mod log;
pub(crate) mod minted;
pub(crate) mod obstacles;
pub(crate) mod ownership;
pub(crate) mod policy;
pub(crate) mod preview;
pub(crate) mod principals;
pub(crate) mod promotion;
pub(crate) mod runs;
pub(crate) mod settlements;
pub(crate) mod setup;
pub(crate) mod step_up;
pub(crate) mod suspension;
pub(crate) mod tasks;
pub(crate) mod tokens;
pub(crate) mod tool_calls;
