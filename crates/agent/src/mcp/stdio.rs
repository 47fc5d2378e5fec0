//! Standard input and output, on which no request is read while the client is behind with the answers.

use std::{io, time::Duration};

use rmcp::{
    RoleServer,
    service::{RxJsonRpcMessage, TxJsonRpcMessage},
    transport::{Transport, async_rw::AsyncRwTransport},
};
use tokio::{
    io::{Stdin, Stdout},
    time::timeout,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// Above the largest body that the ledger takes, so that one that is too large gets the ledger's refusal.
const REQUEST_BYTES: usize = 4 << 20;
const WAITING_ANSWERS: usize = 16;
/// How long the client has to take an answer.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Stdio {
    lines: AsyncRwTransport<RoleServer, Stdin, Stdout>,
    /// The answers that the client has yet to take.
    waiting: TaskTracker,
    stalled: CancellationToken,
}

impl Stdio {
    /// The token is cancelled if the client stops reading.
    pub(super) fn new() -> (Self, CancellationToken) {
        let lines = AsyncRwTransport::new(tokio::io::stdin(), tokio::io::stdout())
            .with_max_line_length(REQUEST_BYTES);
        let (waiting, stalled) = (TaskTracker::new(), CancellationToken::new());
        // Only a closed tracker tells when it is empty. It still takes new work.
        waiting.close();
        (Self { lines, waiting, stalled: stalled.clone() }, stalled)
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (sent, stalled) = (self.lines.send(message), self.stalled.clone());
        self.waiting.track_future(async move {
            timeout(STALL_TIMEOUT, sent).await.inspect_err(|_| stalled.cancel())?
        })
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        if self.waiting.len() >= WAITING_ANSWERS {
            self.waiting.wait().await;
        }
        self.lines.receive().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.lines.close().await
    }
}
