//! What runs beside an agent: the hook, the MCP server and gateway, and the Python package.

mod hook;
mod mcp;
mod project;
mod python;
mod runtimes;
mod shell;
