//! What the server has said and the client has yet to read. While that is too much, the server is not read either.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use super::{protocol::lines::MESSAGE_BYTES, server::Ending};

const BACKLOG_BYTES: usize = 2 * MESSAGE_BYTES;

/// Where the lines for a client go.
pub(crate) type Outlet = mpsc::Sender<Queued>;
/// A message's share of the backlog. The gateway's own short messages take none.
pub(crate) type Share = Option<OwnedSemaphorePermit>;

/// A line on its way to the client.
pub(crate) struct Queued {
    pub(crate) line: String,
    pub(crate) share: Share,
}

impl From<String> for Queued {
    fn from(line: String) -> Self {
        Self { line, share: None }
    }
}

pub(crate) struct Backlog {
    room: Arc<Semaphore>,
    ending: Ending,
}

impl Backlog {
    pub(crate) fn new(ending: Ending) -> Self {
        Self { room: Arc::new(Semaphore::new(BACKLOG_BYTES)), ending }
    }

    /// Waits for room. Each front drops a client that has stopped reading, which makes room.
    pub(crate) async fn reserve(&self, bytes: usize) -> Share {
        let bytes = u32::try_from(bytes.min(BACKLOG_BYTES)).unwrap_or(u32::MAX);
        tokio::select! {
            biased;
            share = self.room.clone().acquire_many_owned(bytes) => share.ok(),
            // The server has been ended, and its last few messages may settle calls.
            () = self.ending.out_of_time() => {
                self.room.close();
                None
            }
        }
    }
}
