//! What runs beside an agent: the hook, the MCP server and gateway, and the Python examples.

mod examples;
mod hook;
mod mcp;
mod project;
mod runtimes;
mod shell;
