//! What runs beside an agent: the hook, the MCP server and gateway, and the Python examples.

mod examples;
mod hook;
mod mcp;
