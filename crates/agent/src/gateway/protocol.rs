//! How MCP is written down: JSON, JSON-RPC messages, lines, and the headers of Streamable HTTP.

pub(super) mod headers;
pub(super) mod json;
pub(super) mod lines;
pub(super) mod message;
