//! The HTTP API, with a module for each topic, and what the server sends out by itself.

mod access;
mod approvals;
mod authzen;
mod billing;
mod company;
pub(crate) mod conventions;
mod delegations;
mod erasure;
mod feed;
mod i1;
mod ownership;
mod policy;
mod principals;
mod receipts;
mod recording;
mod runs;
mod schemas;
mod schemathesis;
mod secrets;
mod settlements;
mod step_up;
mod suspension;
mod tasks;
mod tokens;
mod tool_calls;
mod webhooks;
mod witness;
