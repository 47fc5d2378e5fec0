//! Connects govledger to the programs around it.
//!
//! Beside an agent run [`mcp`], [`gateway`] and [`hook`], which are clients of the HTTP API and let nothing
//! through that it has not authorized. Beside the ledger run [`webhooks`] and [`witness`], which follow the
//! log and never hold up a command.

mod authorization;
mod followers;
mod following;
pub mod gateway;
pub mod hook;
pub mod mcp;
mod peer;
mod resource;
pub mod webhooks;
pub mod witness;

pub use authorization::DEFAULT_WAIT_SECONDS;
pub use followers::Followers;
