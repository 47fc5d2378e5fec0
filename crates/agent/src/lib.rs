//! What runs beside an agent: the [`hook`], the [`gateway`] in front of an MCP server, and the [`mcp`] server.
//!
//! All three are clients of the HTTP API, and let nothing through that it has not authorized. They run on the
//! agent's machine, so this crate never depends on the ledger.

mod authorization;
pub mod gateway;
mod git;
pub mod hook;
pub mod mcp;
mod resource;
pub mod shell;

pub use authorization::DEFAULT_WAIT_SECONDS;
