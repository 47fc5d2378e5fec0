//! The wrapped server: a process or a remote one. Both take [`Outgoing`] messages, and give [`Event`]s.

mod credentials;
mod event_stream;
mod large_message;
pub(super) mod link;
mod process;
mod remote;

use std::{ffi::OsString, time::Duration};

use anyhow::Result;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio_util::sync::CancellationToken;

pub use self::{credentials::Credentials, remote::Remote};
use super::protocol::headers::Mirror;

/// How long a server has to finish once its client has gone.
const GRACE: Duration = Duration::from_secs(5);

/// The MCP server behind the gateway.
#[derive(Clone)]
pub enum Server {
    /// A program and its arguments. It speaks MCP on standard input and output.
    Command(Vec<OsString>),
    /// One that speaks Streamable HTTP.
    Remote(Remote),
}

struct Outgoing {
    line: String,
    /// None for a notification or a response.
    request: Option<Sent>,
    /// Its share of the bytes that may wait for the server.
    _room: OwnedSemaphorePermit,
}

/// What HTTP needs to know of a request.
struct Sent {
    number: u64,
    is_handshake: bool,
    mirrors: Vec<Mirror>,
    /// Nobody waits for its answer any more.
    dropped: CancellationToken,
}

enum Event {
    /// A message, and the request in whose HTTP response it came.
    Message(String, Option<u64>),
    /// The beginning of a line that is too long.
    TooLong(Vec<u8>),
    /// This request will get no answer.
    Lost(u64, Lost),
}

/// Why a request has no answer.
#[derive(Debug, Clone)]
pub(super) struct Lost {
    pub(super) why: String,
    /// If so, nobody knows the outcome.
    pub(super) may_have_run: bool,
}

impl Lost {
    pub(super) fn unsent(why: impl Into<String>) -> Self {
        Self { why: why.into(), may_have_run: false }
    }

    pub(super) fn unanswered(why: impl Into<String>) -> Self {
        Self { why: why.into(), may_have_run: true }
    }
}

/// A server's end of its [`link`].
struct Port {
    outgoing: mpsc::UnboundedReceiver<Outgoing>,
    events: mpsc::Sender<Event>,
    ending: Ending,
}

/// The two ways to end a connection.
#[derive(Clone)]
pub(super) struct Ending {
    /// The client has gone, and the server may finish what it has.
    pub(super) closing: CancellationToken,
    /// The gateway itself is told to stop.
    pub(super) stopping: CancellationToken,
}

impl Ending {
    /// Completes when the server has had its time.
    pub(super) async fn out_of_time(&self) {
        let patience = async {
            self.closing.cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        self.stopping.run_until_cancelled(patience).await;
    }
}

impl Port {
    /// The next message for the server. What was queued before the close still comes.
    async fn next(outgoing: &mut mpsc::UnboundedReceiver<Outgoing>, ending: &Ending) -> Option<Outgoing> {
        tokio::select! {
            biased;
            message = outgoing.recv() => message,
            () = ending.closing.cancelled() => None,
        }
    }
}

impl Server {
    /// Connects. The task ends with the connection, and says why.
    fn start(&self, port: Port) -> Result<tokio::task::JoinHandle<String>> {
        Ok(match self {
            Self::Command(command) => tokio::spawn(process::run(process::start(command)?, port)),
            Self::Remote(remote) => tokio::spawn(remote::run(remote.clone(), port)),
        })
    }
}
