//! A gateway in front of any MCP server.
//!
//! It relays JSON-RPC messages rather than speaking MCP itself, so client and server agree on a version and on
//! capabilities as they would without it. Only what is known to be harmless passes unasked.
//!
//! | Folder | Holds |
//! |---|---|
//! | `front` | the two ways in for a client: standard input, and Streamable HTTP |
//! | `session` | one agent's connection: each request is authorized, forwarded, answered and settled |
//! | `call` | what a request asks for, in the ledger's terms |
//! | `server` | the two ways to a server: a child process, and Streamable HTTP |
//! | `protocol` | JSON, JSON-RPC, lines and headers |

mod backlog;
mod call;
mod front;
mod options;
mod protocol;
mod server;
mod session;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::{
    front::{
        http::{Listening, listen},
        stdio::relay,
    },
    options::{Options, ToolArgument},
    server::{Credentials, Remote, Server},
};

trait Locked<T> {
    /// No lock is held across a step that can fail, so a poisoned one guards nothing half done.
    fn locked(&self) -> MutexGuard<'_, T>;
}

impl<T> Locked<T> for Mutex<T> {
    fn locked(&self) -> MutexGuard<'_, T> {
        self.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
